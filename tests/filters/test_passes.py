"""Filters of several passes, and filters that change with time: the examples, against NumPy."""

import json

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

import viewer
from tests.support.display import ROOT
from tests.support.filters import apply_filter
from tests.support.kernels import saved
from tests.support.pictures import GREY8, RGB8, largest_difference, noise
from viewer.cli.main import main
from viewer.editing.edit import Edit
from viewer.engine.frames import frame_source
from viewer.engine.stages import FilterLibrary
from viewer.engine.timeline import Playthrough
from viewer.media.opening import open_input
from viewer.media.read_options import ReadOptions
from viewer.pipeline.download import to_array
from viewer.pipeline.export import edited

EXAMPLES = ROOT / "examples"
PIXELS = noise(37, 21, RGB8)
STEPS = """
#define AT (int2)(get_global_id(0), get_global_id(1))
kernel void copy(global const float *from, global float *to) {
    to[get_global_id(0)] = from[get_global_id(0)];
}
kernel void shift(global const float *from, global float *to) {
    to[get_global_id(0)] = from[(get_global_id(0) + 1) % get_global_size(0)];
}
kernel void scale(read_only image2d_t from, write_only image2d_t to, float by) {
    write_imagef(to, AT, by * read_imagef(from, AT));
}
kernel void spoil(global float *to) { to[get_global_id(0) + 1] = log(-1.0f - get_global_id(0)); }
kernel void brighten(global const uchar *previous, global uchar *dst) {
    dst[get_global_id(0)] = previous[get_global_id(0)] + 10;
}
"""


def played(device, path, option, **reading):
    """Each frame, as an export makes it. There is no trial."""
    edit = Edit(filters=[option])
    with open_input(path, ReadOptions(**reading)) as opened:
        stages = Playthrough(device, opened, FilterLibrary(device).stages(edit, vet=False), edit)
        return [to_array(edited(frame_source(device, f), stages.at(f), edit)) for f in opened.frames()]


def test_a_separable_blur_rounds_only_once(each_device):
    expected = ndimage.gaussian_filter(PIXELS.astype(float), (2, 2, 0), mode="nearest", truncate=3)
    result = apply_filter(each_device, PIXELS, f"{EXAMPLES / 'separable.cl'}:sigma=2")
    assert largest_difference(result, expected) < 0.501


def test_histogram_equalisation(each_device):
    planes = np.moveaxis(PIXELS // 3, 2, 0)
    ranks = [np.bincount(plane.ravel()).cumsum()[plane] / plane.size for plane in planes]
    result = apply_filter(each_device, PIXELS // 3, EXAMPLES / "equalise.cl")
    assert largest_difference(result, 255 * np.dstack(ranks)) <= 0.5


def test_an_iteration_takes_its_own_result(device):
    expected = PIXELS / 255
    for _ in range(5):
        padded = np.pad(expected, [(1, 1), (1, 1), (0, 0)], "edge")
        near = np.stack([padded[:-2, 1:-1], padded[2:, 1:-1], padded[1:-1, :-2], padded[1:-1, 2:]]) - expected
        expected = expected + (0.2 * near / (1 + (near**2).sum(3, keepdims=True) / 0.09)).sum(0)
    result = apply_filter(device, PIXELS, f"{EXAMPLES / 'diffuse.cl'}:steps=5,edge=0.3")
    assert largest_difference(result, 255 * expected) < 0.51


def test_interleaved_rows_and_the_streak(device):
    grey = (PIXELS @ [0.299, 0.587, 0.114])[..., None]
    result = apply_filter(device, PIXELS, EXAMPLES / "interleaved.cl")
    assert largest_difference(result, np.minimum(grey * [1.1, 0.95, 0.75], 255)) < 0.51
    assert np.array_equal(apply_filter(device, PIXELS, f"{EXAMPLES / 'why.cl'}:length=0"), PIXELS)


def test_a_buffer_named_twice_is_read_as_it_stood(tmp_path, device):
    passes = "@pass=copy from=src to=a,@pass=shift from=a to=a repeat=3,@pass=copy from=a to=dst"
    grey = noise(9, 2, GREY8)
    result = apply_filter(device, grey, f"{saved(tmp_path, STEPS)}:{passes},@buffer=a width*height")
    assert np.array_equal(result, np.roll(grey, -3))


def test_a_scratch_image_holds_floats(tmp_path, device):
    passes = "@pass=scale from=src to=small by=1/1024;scale from=small to=dst by=1024,@buffer=small"
    assert np.array_equal(apply_filter(device, PIXELS, f"{saved(tmp_path, STEPS)}:{passes}"), PIXELS)


def test_a_destination_that_is_read_first_starts_as_the_source(tmp_path, device):
    passes = "@pass=scale from=picture to=a by=0.5;scale from=a to=picture by=2,@buffer=a"
    assert np.array_equal(apply_filter(device, PIXELS, f"{saved(tmp_path, STEPS)}:{passes}"), PIXELS)
    backwards = f"{saved(tmp_path, STEPS)}:@pass=copy from=a to=dst;copy from=src to=a,@buffer=a 9"
    assert (
        "before any pass"
        in Edit(filters=[f"{backwards},@destination=dst"]).filters[0].declaration().doubts[0]
    )


def test_no_repeats_give_the_source_and_lost_work_is_named(tmp_path, device):
    path = saved(tmp_path, STEPS)
    assert np.array_equal(apply_filter(device, PIXELS, f"{path}:@pass=shift repeat=0"), PIXELS)
    (doubt,) = Edit(filters=[f"{path}:@pass=shift;copy"]).filters[0].declaration().doubts
    assert "'@pass shift to=tmp' and '@pass copy from=tmp'" in doubt


def test_check_covers_every_pass(tmp_path, capsys):
    passes = "@pass=spoil to=a;copy from=src to=dst,@buffer=a width*height"
    Image.fromarray(noise(9, 4, GREY8)).save(tmp_path / "in.png")
    assert main(["check", f"{saved(tmp_path, STEPS)}:{passes}", str(tmp_path / "in.png"), "--json"]) == 1
    report = json.loads(capsys.readouterr().out)
    assert [each["kernel"] for each in report["passes"]] == ["spoil", "copy"]
    messages = {fault["kind"]: fault["message"] for fault in report["faults"]}
    assert messages["stray-write"].endswith("a[36]")
    assert messages["not-finite"] == "pass 1, spoil, leaves NaN or infinity in a[1]"
    assert "give @buffer a more elements" in report["warnings"][0]


def test_life_follows_its_rules_and_never_leaves_the_device(device):
    before = device.host_bytes
    frames = played(device, None, EXAMPLES / "living.cl", new="24x16", frames="0:4")
    assert device.host_bytes - before == sum(frame.nbytes for frame in frames)  # The results alone.
    alive = frames[0][..., 0] == 255
    assert 0.2 < alive.mean() < 0.4
    for frame in frames[1:]:
        near = ndimage.convolve(alive.astype(int), np.ones((3, 3), int), mode="wrap") - alive
        alive = (near == 3) | (alive & (near == 2))
        assert np.array_equal(frame[..., 0] == 255, alive)


def test_a_frame_is_the_same_however_it_is_reached(tmp_path):
    option = str(EXAMPLES / "living.cl")
    for name, frames in (("a%d.png", "0:4"), ("b%d.png", "2:4"), ("a.y4m", "0:4"), ("b.y4m", "0:4")):
        words = ["--new", "24x16", "--filter", option, "--frames", frames, "-o", str(tmp_path / name)]
        assert main(["render", *words]) == 0
    third = viewer.render(None, new="24x16", frame=3, filters=[option])
    assert all(np.array_equal(Image.open(tmp_path / name), third) for name in ("a3.png", "b3.png"))
    assert not np.array_equal(Image.open(tmp_path / "a2.png"), third)
    _, *frames = (tmp_path / "a.y4m").read_bytes().split(b"FRAME\n")
    assert len(set(frames)) == 4
    assert (tmp_path / "a.y4m").read_bytes() == (tmp_path / "b.y4m").read_bytes()


def test_the_fractal_follows_the_clock(device):
    option = EXAMPLES / "fractal.cl"
    slow, fast = (played(device, None, option, new="32x18", frames="0:5", fps=fps) for fps in (1, 2))
    assert np.array_equal(slow[2], fast[4])
    assert np.array_equal(slow[2], played(device, None, f"{option}:time=2", new="32x18")[0])
    assert not np.array_equal(slow[2], slow[1])
    assert slow[0][9, 18].tolist() == [0, 0, 0]  # Inside the set.
    assert slow[0][0, 0].any()


@pytest.fixture
def clip(tmp_path):
    frames = [noise(8, 6, RGB8, seed) // 32 + 100 for seed in range(4)]
    for index, frame in enumerate(frames):
        Image.fromarray(frame).save(tmp_path / f"in{index}.png")
    return tmp_path / "in%d.png", frames


def test_the_denoiser_keeps_its_mean_from_frame_to_frame(device, clip):
    path, frames = clip
    for count, result in enumerate(played(device, path, EXAMPLES / "steady.cl"), 1):
        assert largest_difference(result, np.mean(frames[:count], axis=0)) < 0.501


def test_a_lone_previous_stays_a_clips_source_as_it_always_was(tmp_path, device, clip, caplog):
    option, (path, frames) = f"{saved(tmp_path, STEPS)}:kernel=brighten", clip
    assert np.array_equal(played(device, path, option)[3], frames[3] + 10)
    assert "is given each frame as 'previous'" in caplog.text
    assert (played(device, None, option, new="2x2", frame=3)[0] == 40).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [({"frames": "all"}, "has no end"), ({"raw": "2x2:nv12"}, "--raw does not"), ({}, "over the limit")],
)
def test_what_new_refuses(options, message):
    with pytest.raises(viewer.ViewerError, match=message):
        open_input(None, ReadOptions(new="900000x900000", **options))


TUNED = """
kernel void f(global const uchar *src, global uchar *dst, int width, int height) {
    const int i = get_global_id(1) * width + get_global_id(0);
    dst[i] = src[i] / DIVISOR;
}"""


def test_tuning_ranks_groups_and_macros_and_tells_which_agree(tmp_path, capsys):
    Image.fromarray(noise(64, 16, GREY8)).save(tmp_path / "in.png")
    words = ["check", str(saved(tmp_path, TUNED)), str(tmp_path / "in.png"), "--tune"]
    assert main([*words, "DIVISOR=2 3 )", "--json"]) == 0
    rows = json.loads(capsys.readouterr().out)["tuning"]
    assert [row["device_ms"] for row in rows] == sorted(row["device_ms"] for row in rows)
    assert {(row["defines"]["DIVISOR"], row["same"]) for row in rows} == {("2", True), ("3", False)}
    assert len({row["group"] for row in rows}) > 3
    assert main([*words, "DIVISOR"]) == main([*words, "DIVISOR=2", "OTHER=1 2"]) == 2

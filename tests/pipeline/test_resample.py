import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from scipy import ndimage

from tests.support import reference
from tests.support.pictures import FORMATS, GREY8, RGB8, RGBA8, largest_difference, noise
from tests.support.rendering import capacity, render_on
from viewer.base.geometry import Rect
from viewer.editing.edit import EDGES, INTERPS, Edit
from viewer.picture.pixels import PixelFormat
from viewer.pipeline import chain, resample
from viewer.pipeline.download import to_array
from viewer.pipeline.export import edited
from viewer.pipeline.resample import Resampled
from viewer.pipeline.source import Resident
from viewer.runtime import transfer
from viewer.runtime.device import Device

sides = st.sampled_from([1, 2, 3, 7, 16, 17, 31, 53])
# Sines with no small denominator, so that no centre falls exactly between two pixels.
angles = st.integers(-3600, 3600).map(lambda n: n / 10 + 0.0371)
# Every format, and every interpolation on RGBA8; all pairs would be too many programs to build.
CASES = [(pixel, INTERPS[(n + n // 4) % 4]) for n, pixel in enumerate(FORMATS) if pixel != RGBA8]
CASES += [(RGBA8, interp) for interp in INTERPS]


@pytest.mark.parametrize(("pixel", "interp"), CASES, ids=str)
@settings(max_examples=12)
@given(sides, sides, angles, st.sampled_from(EDGES))
def test_rotation_matches_its_definition(each_device, pixel, interp, width, height, angle, edge):
    pixels = noise(width, height, pixel)
    result = render_on(each_device, pixels, rotate=angle, interp=interp, edge=edge)
    assert result.dtype == pixels.dtype
    reference.assert_matches(result, reference.rotate(pixels, angle, interp, edge))


@pytest.mark.parametrize("pixel", [RGBA8, PixelFormat(3, "uint16"), PixelFormat(4, "float32")], ids=str)
def test_the_vector_width_that_this_machine_does_not_use(device, other_device, pixel):
    other = Device((other_device if device.like_gpu else device).info, like_gpu=False)
    other.run_width = 24 - other.run_width
    pixels = noise(53, 31, pixel)
    reference.assert_matches(
        render_on(other, pixels, rotate=17, interp="linear"), reference.rotate(pixels, 17, "linear")
    )


@pytest.mark.parametrize(
    ("edge", "mode"),
    [("border", "grid-constant"), ("edge", "nearest"), ("repeat", "grid-wrap"), ("mirror", "reflect")],
)
def test_linear_rotation_matches_scipy(device, edge, mode):
    pixels = noise(61, 43, RGB8)
    expected = ndimage.rotate(pixels.astype(float), 23, reshape=False, order=1, mode=mode)
    result = render_on(device, pixels, rotate=23, canvas="same", interp="linear", edge=edge)
    assert largest_difference(result, expected) <= 1


@pytest.mark.parametrize("pixel", [RGBA8, RGB8, PixelFormat(2, "uint16"), PixelFormat(4, "float32")], ids=str)
@settings(max_examples=15)
@given(sides, sides, st.integers(-4, 5), st.sampled_from([None, "h", "v", "hv"]), st.sampled_from(INTERPS))
def test_flips_and_right_angles_change_no_value(each_device, pixel, width, height, turns, flip, interp):
    pixels = noise(width, height, pixel)
    pixels[0, 0] = [np.nan, np.inf, -3, 0] if pixel.is_float else 0
    flipped = np.flip(pixels, [{"h": 1, "v": 0}[axis] for axis in flip or ""])
    result = render_on(each_device, pixels, rotate=90 * turns, flip=flip, interp=interp)
    np.testing.assert_array_equal(result, np.rot90(flipped, turns))


def test_a_right_angle_between_pixels_changes_no_value(device):
    pixels = noise(8, 5) | 1
    result = render_on(device, pixels, rotate=90, canvas="same")
    covered = result[:, result.any(axis=(0, 2))]
    assert any(np.array_equal(covered, np.rot90(pixels)[top : top + 5]) for top in (1, 2))


@pytest.mark.parametrize("interp", ["linear", "cubic", "lanczos"])
@pytest.mark.parametrize(
    ("angle", "output"), [(0.0, (20, 13)), (31.0, (29, 40)), (90.0, (80, 11)), (45.1, (9, 70))]
)
def test_shrinking_widens_the_filter(each_device, interp, angle, output):
    pixels = noise(53, 37)
    result = render_on(each_device, pixels, rotate=angle, resize=output, interp=interp, edge="mirror")
    reference.assert_matches(result, reference.rotate(pixels, angle, interp, "mirror", output=output))


@pytest.mark.parametrize("size", [(30, 20), (200, 150)])
def test_resizing_matches_pillow(device, size):
    pixels = noise(97, 71, GREY8)
    expected = np.asarray(Image.fromarray(pixels.astype(np.float32)).resize(size, Image.Resampling.BICUBIC))
    inner = np.s_[4:-4, 4:-4]  # Pillow drops the taps beyond an edge, where we repeat it.
    assert (
        largest_difference(render_on(device, pixels, resize=size)[inner], expected.clip(0, 255)[inner]) <= 1
    )


@pytest.mark.parametrize("percent", ["37%", "9%", "2%"])
def test_shrinking_does_not_alias(device, percent):
    stripes = np.tile(127.5 + 127.5 * np.sin(np.arange(1200) * 2.7), (300, 1)).round().astype(np.uint8)
    assert np.abs(render_on(device, stripes, resize=percent)[:, 2:-2] - 127.5).max() <= 2


@pytest.mark.parametrize(
    "options", [{"resize": "40%"}, {"resize": "300%"}, {"rotate": 17, "canvas": "inscribed"}]
)
def test_a_covered_canvas_has_no_dark_rim(device, options):
    assert (render_on(device, np.full((40, 60, 4), 200, np.uint8), **options) == 200).all()


def test_hidden_colour_leaves_no_fringe(each_device):
    pixels = np.zeros((30, 30, 4), np.uint8)
    pixels[..., 1] = 255
    pixels[10:20, 10:20] = 250, 0, 0, 255
    result = render_on(each_device, pixels, rotate=20)
    assert (result[result[..., 3] > 0][:, :3] == (250, 0, 0)).all()
    assert np.count_nonzero(result[..., 3] % 255) > 0


def test_backgrounds(device):
    pixels = noise(20, 20, RGB8)
    orange = render_on(device, pixels, rotate=30, background="#ff8000")
    reference.assert_matches(orange, reference.rotate(pixels, 30, background=(1, 128 / 255, 0)))
    clear = render_on(device, pixels, rotate=30, background="transparent")
    reference.assert_matches(clear, reference.rotate(np.dstack([pixels, pixels[..., 0] | 255]), 30))
    grey = render_on(device, pixels[..., 0], background="transparent")
    np.testing.assert_array_equal(grey, np.dstack([pixels[..., 0], pixels[..., 0] | 255]))
    assert render_on(device, pixels[..., 0], rotate=30, background="white")[0, 0] == 255


def test_linear_light(each_device):
    pixels = noise(23, 19, RGB8)
    result = render_on(each_device, pixels, rotate=12, linear=True)
    reference.assert_matches(result, reference.rotate(pixels, 12, linear=True), linear=True)
    every_level = np.arange(65536, dtype=np.uint16).reshape(256, 256)
    np.testing.assert_array_equal(
        render_on(each_device, every_level, flip="v", linear=True), every_level[::-1]
    )


def test_a_crop_is_part_of_the_whole_and_moves_only_its_region(each_device):
    pixels = noise(300, 200)
    whole = render_on(each_device, pixels, rotate=33)
    before = each_device.host_bytes
    np.testing.assert_array_equal(
        render_on(each_device, pixels, rotate=33, crop=(141, 97, 21, 10)), whole[97:107, 141:162]
    )
    assert each_device.host_bytes - before < 4 * (21 * 10 + 30 * 30)


@settings(max_examples=25)
@given(
    angles,
    st.sampled_from(EDGES),
    st.sampled_from([None, "45%", "10%", "130%"]),
    st.sampled_from([(150, 40), (70, 90)]),
)
def test_tiles_leave_no_seam(each_device, angle, edge, resize, size):
    options = {"rotate": angle, "edge": edge, "resize": resize, "filters": ["median:size=3", "invert"]}
    pixels = noise(*size)
    whole = render_on(each_device, pixels, **options)
    with capacity(each_device, tile_pixels=3000, image_side=64, allocation_bytes=3000 * 32):
        np.testing.assert_array_equal(render_on(each_device, pixels, **options), whole)


@pytest.mark.parametrize(("pixel", "interp"), CASES, ids=str)
def test_a_picture_kept_whole_past_the_largest_image_is_the_same_as_in_tiles(each_device, pixel, interp):
    pixels, options = noise(700, 400, pixel), {"rotate": 2, "interp": interp, "background": "#3579bd"}
    kept = Resident(each_device, transfer.upload(each_device, pixels, 0, 0))
    with capacity(each_device, image_side=512):
        whole, tiled = to_array(edited(kept, (), Edit(**options))), render_on(each_device, pixels, **options)
    np.testing.assert_array_equal(whole, tiled)


@pytest.mark.parametrize("turns", [0, 1])
@pytest.mark.parametrize("size", [(20, 64), (20, 100), (2000, 3)])
def test_an_uneven_shrink_is_smooth_and_takes_few_taps(each_device, monkeypatch, size, turns):
    counts, launch = [], Resampled._launch
    monkeypatch.setattr(Resampled, "_launch", lambda *a: (counts.append(max(a[0]._taps.counts)), launch(*a)))
    y, x = np.indices((64, 2048))
    pixels = (np.sin(x / 300) * np.cos(y / 40) + (x + y) % 2 / 4).astype(np.float32)
    result = render_on(each_device, np.rot90(pixels, -turns), rotate=90 * turns, resize=size)
    expected = np.asarray(Image.fromarray(pixels).resize(size, Image.Resampling.BICUBIC))
    # Pillow narrows its filter at the rim, where we repeat the edge.
    inner = np.s_[1:-1, 2:-2]
    assert largest_difference(result[inner], expected[inner]) < 0.01
    assert max(counts) <= 32


def test_a_far_column_is_as_precise_as_a_near_one(device):
    pixels = noise(40000, 3, PixelFormat(1, "uint16"))
    result = render_on(device, pixels, rotate=0.0007, interp="linear")
    reference.assert_matches(result, reference.rotate(pixels, 0.0007, "linear"))


def test_the_result_never_shares_memory(device):
    pixels = noise(64, 64)
    first = render_on(device, pixels)
    second, kept = (
        render_on(device, pixels, filters=["invert"]),
        render_on(device, pixels, filters=["invert"]).copy(),
    )
    render_on(device, pixels, flip="h")
    assert not np.shares_memory(first, pixels)
    np.testing.assert_array_equal(second, kept)


def test_a_long_chain_in_small_tiles_does_not_multiply_the_work(device, monkeypatch):
    pixels, options, runs, real = noise(200, 150), {"filters": ["median"] * 40}, [], chain.run_filter
    whole = render_on(device, pixels, **options)
    monkeypatch.setattr(chain, "run_filter", lambda *arguments: runs.append(1) or real(*arguments))
    with capacity(device, tile_pixels=128 * 128):
        np.testing.assert_array_equal(render_on(device, pixels, **options), whole)
    assert len(runs) <= 40 * 12


@pytest.mark.parametrize("interp", ["linear", "cubic"])
def test_a_crop_has_exactly_the_pixels_of_the_whole(each_device, interp):
    pixels = noise(900, 200, PixelFormat(4, "float32"))
    whole = render_on(each_device, pixels, rotate=2, interp=interp)
    for crop in Rect(7, 90, 880, 9), Rect(801, 3, 20, 190):
        part = render_on(each_device, pixels, rotate=2, interp=interp, crop=crop)
        np.testing.assert_array_equal(part, whole[crop.slices])


@pytest.mark.parametrize("edge", ["border", "mirror"])
@pytest.mark.parametrize(
    ("size", "angle", "output"),
    [((400, 20), 45, (300, 3)), ((20, 400), 20, (4, 150)), ((150, 140), -33, (330, 2))],
)
def test_shrinking_along_a_slant_in_passes_gives_what_one_pass_does(
    device, monkeypatch, size, angle, output, edge
):
    y, x = np.indices(size[::-1])
    pixels = (127 + 70 * np.sin(x / 9 + y / 13) + noise(*size, GREY8) / 8).astype(np.uint8)
    options = {"rotate": angle, "resize": output, "edge": edge, "background": "#404040"}
    in_passes = render_on(device, pixels, **options)
    monkeypatch.setattr(resample, "_LONGEST_FILTER", 1e9)
    assert largest_difference(in_passes, render_on(device, pixels, **options)) <= 1


@pytest.mark.parametrize("edge", ["border", "repeat"])
def test_the_work_for_a_thin_picture_follows_the_picture_and_not_its_canvas(device, monkeypatch, edge):
    made, held = [], []

    def count(self, source, rect, whole):
        made.append(rect.area)
        held.append(source.rect.area)
        assert max(self._taps.counts) < 100

    monkeypatch.setattr(Resampled, "_launch", count)
    pixels = np.zeros((300, 20000), np.uint8)
    assert render_on(device, pixels, rotate=45, resize="14000x3", edge=edge).shape == (3, 14000)
    assert sum(made) + sum(held) < (4 if edge == "border" else 40) * pixels.size

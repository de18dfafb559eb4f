"""`clview compare` and `viewer.compare`."""

import csv
import json
import math

import numpy as np
import pytest
from PIL import Image

from tests.support.clips import decoded, picture, write_video, y4m_bytes
from tests.support.fidelity import ffmpeg_figures
from viewer import UsageError
from viewer.api.comparing import compare
from viewer.cli.main import main


@pytest.fixture(scope="module")
def encodes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("encodes")
    return write_video(folder / "good.mp4", 14), write_video(folder / "poor.mkv", 14, options={"crf": "38"})


def flat_clip(path, count, rate=25, first=0):
    """Frame `i` is filled with `first + i`."""
    frames = (b"FRAME\n" + bytes([first + index]) * 384 for index in range(count))
    path.write_bytes(f"YUV4MPEG2 W16 H16 F{rate}:1 C420\n".encode() + b"".join(frames))
    return path


def met(report):
    return [(each["frame"], each["second_frame"]) for each in report["frames"]]


def run(capsys, *words):
    status = main(["compare", *map(str, words)])
    return status, *capsys.readouterr()


def test_every_frame_agrees_with_ffmpeg(encodes):
    first, second = map(decoded, encodes)
    for ours, theirs in zip(first, second, strict=True):
        theirs.pts, theirs.time_base = ours.pts, ours.time_base
    report, expected = compare(*encodes), ffmpeg_figures(first, second)
    assert (report["notes"], report["measured"]) == ([], "stored 8-bit YUV")
    for ours, theirs in zip(report["frames"], expected, strict=True):
        assert ours["psnr"] == pytest.approx(theirs["psnr"], abs=1e-3)
        assert ours["ssim"] == pytest.approx(theirs["ssim"], abs=1e-4)
    mean_square = np.mean([10 ** (-each["psnr"]["y"] / 10) for each in expected])
    assert report["mean"]["psnr"]["y"] == pytest.approx(-10 * math.log10(mean_square), abs=1e-3)
    assert report["worst"] == np.argmin([min(each["psnr"].values()) for each in expected])


def test_text_csv_and_json_give_the_same_figures(encodes, capsys):
    report = compare(*encodes)
    assert json.loads(run(capsys, *encodes, "--json")[1]) == report
    rows = list(csv.DictReader(run(capsys, *encodes, "--csv")[1].splitlines()))
    assert [float(row["ssim_v"]) for row in rows] == [each["ssim"]["v"] for each in report["frames"]]
    *_, mean, worst = run(capsys, *encodes)[1].splitlines()
    assert mean.split()[:2] == ["mean", f"{report['mean']['psnr']['y']:.2f}"]
    assert worst.endswith(f"frame {report['worst']}")


def test_the_status_follows_the_lowest_plane_of_the_worst_frame(encodes, capsys):
    report = compare(*encodes)
    lowest_db = min(report["frames"][report["worst"]]["psnr"].values())
    assert run(capsys, *encodes, "--min-psnr", lowest_db - 0.01)[0] == 0
    status, _, said = run(capsys, *encodes, "--min-psnr", lowest_db + 0.01)
    assert status == 1
    assert f"frame {report['worst']} has {lowest_db:.2f} dB" in said


def test_infinity_is_null_in_json_and_nan_is_not(tmp_path, capsys):
    values = np.ones((8, 8), np.float32)
    np.save(a := tmp_path / "a.npy", values)
    assert json.loads(run(capsys, a, a, "--json")[1])["mean"]["psnr"] == {"y": None}
    values[0, 0] = np.nan
    np.save(b := tmp_path / "b.npy", values)
    status, printed, said = run(capsys, a, b, "--json", "--min-psnr", 0)
    assert (status, "NaN" in said) == (1, True)
    assert json.loads(printed)["mean"]["psnr"]["y"] < -1e300


@pytest.mark.parametrize("offset", [-2, 3])
def test_an_offset_lines_up_a_trimmed_clip(tmp_path, offset):
    first = flat_clip(tmp_path / "a.y4m", 10 - max(offset, 0), first=max(offset, 0))
    second = flat_clip(tmp_path / "b.y4m", 10 + min(offset, 0), first=max(-offset, 0))
    report = compare(first, second, offset=offset)
    assert met(report) == [(index, index + offset) for index in range(max(-offset, 0), 10 - max(offset, 0))]
    assert (report["mean"]["largest_error"], report["notes"]) == (0, [])


def test_frames_meet_by_time(tmp_path):
    slow, quick = flat_clip(tmp_path / "a.y4m", 3), flat_clip(tmp_path / "b.y4m", 6, rate=50)
    assert met(compare(slow, quick)) == [(0, 0), (1, 2), (2, 4)]
    assert met(report := compare(quick, slow)) == [(index, index // 2) for index in range(6)]
    assert ["25 and 50" in note or "50 and 25" in note for note in report["notes"]] == [True]

    steady = write_video(tmp_path / "steady.mp4", 7)
    uneven = write_video(tmp_path / "uneven.mkv", 4, times_ms=[0, 41, 159, 240])
    assert [second for _, second in met(compare(steady, uneven))] == [0, 1, 1, 1, 2, 2, 3]


def test_a_range_of_frames(tmp_path):
    clip = flat_clip(tmp_path / "a.y4m", 40)
    assert met(compare(clip, clip, frame=30, offset=1)) == [(30, 31)]
    assert met(compare(clip, clip, frames="2:4")) == [(2, 2), (3, 3)]
    assert met(report := compare(clip, clip, frames="1s:1.08s")) == [(25, 25), (26, 26)]
    assert report["notes"] == []


def test_frames_with_no_clock_meet_by_number(tmp_path):
    quick = flat_clip(tmp_path / "b.y4m", 4, rate=50)
    (raw := tmp_path / "a_16x16.yuv").write_bytes(b"".join(bytes([index]) * 384 for index in range(4)))
    assert met(report := compare(raw, quick)) == [(index, index) for index in range(4)]
    assert any("by their numbers" in note for note in report["notes"])
    assert met(compare(raw, quick, fps=25)) == [(0, 0), (1, 2)]

    stack = np.zeros((6, 8, 20), np.uint8)
    (other := stack.copy())[4, 0, 0] = 3
    assert (compare(stack, other)["worst"], len(compare(stack, other, at="z=4")["frames"])) == (4, 1)


def test_a_pipe(tmp_path, pipe, capsys):
    clip = flat_clip(tmp_path / "a.y4m", 5)
    pipe.write(flat_clip(tmp_path / "b.y4m", 7).read_bytes())
    pipe.close()
    status, printed, said = run(capsys, clip, "-", "--json")
    assert (status, met(json.loads(printed))) == (0, [(index, index) for index in range(5)])
    assert "standard input goes on after" in said


def test_whatever_is_unlike_is_said(tmp_path):
    long, short = flat_clip(tmp_path / "long.y4m", 6), flat_clip(tmp_path / "short.y4m", 4)
    for pair in ((long, short), (short, long)):
        report = compare(*pair)
        assert len(report["frames"]) == 4
        assert ["long.y4m goes on" in note and "(2 of 6)" in note for note in report["notes"]] == [True]

    (full := tmp_path / "444.y4m").write_bytes(y4m_bytes(4, "W16 H16 F25:1 C444", frame_bytes=768))
    assert ["I420 and I444" in note for note in compare(short, full)["notes"]] == [True]

    Image.new("RGB", (16, 16)).save(still := tmp_path / "still.png")
    report = compare(still, short)
    assert (len(report["frames"]), report["measured"]) == (4, "RGB uint8, after conversion")
    assert [note.split()[1:4] for note in report["notes"]] == [
        ["is", "a", "single"],
        ["formats", "differ,", "RGB"],
    ]


def test_what_cannot_be_compared_is_refused(tmp_path, capsys):
    clip = flat_clip(tmp_path / "a.y4m", 3)
    with pytest.raises(UsageError, match="64x48 and 32x48"):
        compare(picture(0), picture(0, width=32))
    with pytest.raises(UsageError, match="two clips"):
        compare(picture(0), picture(1), offset=1)
    for words in (
        ["--offset", 3],
        ["--offset", -3],
        ["--frame", 3],
        ["--json", "--csv"],
        ["--min-psnr", "x"],
    ):
        assert run(capsys, clip, clip, *words)[:2] == (2, "")
    (cut := tmp_path / "cut.y4m").write_bytes(clip.read_bytes()[:-9])
    status, printed, said = run(capsys, clip, cut, "--csv")
    assert (status, len(printed.splitlines()), "cut off" in said) == (1, 3, True)


def test_missing_frames_fail_the_least_psnr_unless_the_range_leaves_them_out(tmp_path, capsys):
    whole, cut = flat_clip(tmp_path / "whole.y4m", 10), flat_clip(tmp_path / "cut.y4m", 5)
    for pair in ((whole, cut), (cut, whole)):
        assert run(capsys, *pair)[0] == 0
        for words in ([], ["--frames", "2:6"], ["--frames", "0s:0.3s"]):
            status, _, said = run(capsys, *pair, "--min-psnr", 30, *words)
            assert (status, "frames are missing" in said) == (1, True)
        for frames in ("2:5", "0s:0.2s"):
            assert run(capsys, *pair, "--min-psnr", 30, "--frames", frames)[::2] == (0, "")
    # 0.2 s at 18 frames a second is 3.6 frames, which an encoder rounds up.
    slower = flat_clip(tmp_path / "slower.y4m", 4, rate=18)
    assert run(capsys, cut, slower, "--min-psnr", 30)[0] == 0


def test_doubles_that_differ_only_beyond_float32_are_not_called_equal_without_a_word(tmp_path):
    np.save(a := tmp_path / "a.npy", np.full((8, 8), 1e9))
    np.save(b := tmp_path / "b.npy", np.full((8, 8), 1e9 + 1))
    assert ["b.npy: figures leave out the last digits" in note for note in compare(a, b)["notes"]] == [True]


@pytest.mark.parametrize("kind", ["picture", "list", "stack", "file"])
@pytest.mark.parametrize("dtype", [np.float64, np.int64])
def test_rounding_is_said_of_arrays_too_and_of_any_plane_of_a_stack(tmp_path, kind, dtype):
    exact = np.full((5, 20, 24), 1e9, dtype)
    rounded = exact.copy()
    rounded[-1] += 1

    def notes(stack):
        np.save(tmp_path / "stack.npy", stack)
        forms = {"picture": stack[-1], "list": stack[-1].tolist(), "stack": stack}
        given = forms.get(kind, tmp_path / "stack.npy")
        return compare(given, given)["notes"]

    assert notes(exact) == []
    (note,) = notes(rounded)
    assert f"figures leave out the last digits of its {dtype.__name__} values" in note

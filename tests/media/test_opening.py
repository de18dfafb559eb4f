import io
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

from tests.support.clips import picture, write_video, y4m_bytes
from viewer.base.errors import FileError, UsageError
from viewer.engine.frames import frame_source, read_for
from viewer.media.opening import open_input
from viewer.media.read_options import ReadOptions
from viewer.pipeline.download import to_array


def test_a_still_loads_neither_pyav_nor_opencl(tmp_path):
    Image.fromarray(picture(0)).save(tmp_path / "a.png")
    code = (
        "import sys, pathlib; from viewer.media.opening import open_input;"
        "opened = open_input(pathlib.Path(sys.argv[1]));"
        "print(opened.frame.size, opened.clip, {'av', 'pyopencl'} & set(sys.modules))"
    )
    root = Path(__file__).parents[2]
    printed = subprocess.check_output([sys.executable, "-c", code, tmp_path / "a.png"], text=True, cwd=root)
    assert printed.strip() == "64x48 None set()"


def test_options_check_themselves_and_give_their_words():
    options = ReadOptions(0, "4x2:nv12", 709, "full")
    assert " ".join(options.arguments()) == "--frame 0 --raw 4x2:nv12 --matrix 709 --range full"
    for wrong in ({"frame": -1}, {"frame": 1.5}, {"frame": True}, {"matrix": "470"}, {"range": "tv"}):
        with pytest.raises(UsageError, match=f"--{next(iter(wrong))}"):
            ReadOptions(**wrong)


@pytest.mark.parametrize("suffix", [".gif", ".png", ".webp"])
def test_an_animation_is_a_clip_with_its_own_timing(tmp_path, suffix):
    first, *rest = (Image.new("RGB", (8, 6), (50 * index, 0, 0)) for index in range(3))
    first.save(
        tmp_path / f"a{suffix}", save_all=True, append_images=rest, duration=[100, 300, 50], lossless=True
    )
    with open_input(tmp_path / f"a{suffix}") as opened:
        frames = list(opened.clip.frames())
        assert [frame.content[0, 0, 0] for frame in frames] == [0, 50, 100]
        assert [frame.time_s for frame in frames] == pytest.approx([0, 0.1, 0.4])
        assert (opened.clip.duration_s, opened.clip.read(2).time_s) == pytest.approx((0.45, 0.4))


def test_the_pages_of_a_tiff_are_a_clip(tmp_path):
    for index in range(3):
        tifffile.imwrite(tmp_path / "a.tif", picture(index), append=True)
    with open_input(tmp_path / "a.tif", ReadOptions(frame=2)) as opened:
        assert (opened.clip.frame_count, opened.frame.index) == (3, 2)
        assert np.array_equal(opened.frame.content, picture(2))
        assert np.array_equal(opened.clip.read(1).content, picture(1))


def test_numbered_pictures_are_a_clip(tmp_path):
    for number in (8, 9, 10, 12, 100):
        Image.fromarray(picture(number)).save(tmp_path / f"f-{number:02}.png")
    with open_input(tmp_path / "f-%02d.png", ReadOptions(fps=10)) as opened:
        frames = [*opened.frames(), opened.read(1)]
        assert "missing (88, from 11)" in opened.notes[0]
    assert [frame.time_s for frame in frames] == pytest.approx([0, 0.1, 0.2, 0.3, 0.4, 0.1])
    assert all(map(np.array_equal, (f.pixels for f in frames), map(picture, (8, 9, 10, 12, 100, 9))))
    with pytest.raises(FileError, match="no numbered picture"):
        open_input(tmp_path / "g-%02d.png")
    (tmp_path / "f-08.png").rename(tmp_path / "f-%02d.png")
    assert open_input(tmp_path / "f-%02d.png").clip is None


@pytest.mark.parametrize("name", ["a.y4m", "a.gif", "a.tif", "a.mkv", "%d.png", "pipe"])
def test_frames_chooses_a_range_of_any_input(tmp_path, pipe, name):
    first, *rest = pictures = [Image.fromarray(picture(index)) for index in range(6)]
    for index, each in enumerate(pictures):
        each.save(tmp_path / f"{index}.png")
        tifffile.imwrite(tmp_path / "a.tif", picture(index), append=True, metadata=None)
    first.save(tmp_path / "a.gif", save_all=True, append_images=rest, duration=40)
    write_video(tmp_path / "a.mkv", 6)
    (tmp_path / "a.y4m").write_bytes(y4m_bytes(6))
    pipe.write(y4m_bytes(6))
    cases = {"2:0.16s": [2, 3], "0.1s:99": [3, 4, 5], "all": [0, 1, 2, 3, 4, 5]}
    for frames, expected in list(cases.items())[: 1 if name == "pipe" else 3]:
        with open_input(
            None if name == "pipe" else tmp_path / name, ReadOptions(frames=frames, fps=25)
        ) as opened:
            assert ([frame.index for frame in opened.frames()], opened.frame_count) == (
                expected,
                len(expected),
            )
    for frames in ("6:", "3:0.1s") * (name != "pipe"):
        with pytest.raises(FileError, match="no frame"):
            open_input(tmp_path / name, ReadOptions(frames=frames))


@pytest.mark.parametrize("option", [{"matrix": 709}, {"deinterlace": True}, {"raw": "2x2:nv12"}])
def test_an_option_that_cannot_apply_is_named(tmp_path, caplog, option):
    Image.fromarray(picture(0)).save(tmp_path / "a.png")
    open_input(tmp_path / "a.png", ReadOptions(**option))
    assert f"--{next(iter(option))} does not apply" in caplog.text


def test_content_comes_before_the_name_and_before_raw(tmp_path):
    Image.fromarray(picture(0)).save(tmp_path / "a_64x48.yuv", "PNG")
    for options in (ReadOptions(), ReadOptions(raw="64x48:nv12")):
        assert np.array_equal(open_input(tmp_path / "a_64x48.yuv", options).frame.content, picture(0))


@pytest.mark.parametrize(
    ("name", "cause"), [("none.mp4", "cannot open"), (".", "cannot open"), ("empty.yuv", "empty")]
)
def test_what_cannot_be_opened_is_named(tmp_path, name, cause):
    (tmp_path / "empty.yuv").touch()
    with pytest.raises(FileError, match=cause):
        open_input(tmp_path / name)


def test_frames_read_for_a_device_are_the_same(each_device, tmp_path):
    (tmp_path / "a.y4m").write_bytes(y4m_bytes(30))
    with open_input(tmp_path / "a.y4m") as opened:
        read_for(each_device, opened.clip)
        frames = list(opened.clip.frames())
    assert [to_array(frame_source(each_device, frame, "V"))[1, 3] for frame in frames] == list(range(30))


def test_a_still_on_standard_input(pipe):
    Image.fromarray(picture(0)).save(data := io.BytesIO(), "PNG")
    pipe.write(data.getvalue())
    pipe.close()
    assert np.array_equal(open_input(None).frame.content, picture(0))


def test_y4m_on_standard_input_opens_before_the_pipe_ends(pipe):
    pipe.write(y4m_bytes(2))
    with open_input(None, ReadOptions(frame=1)) as opened:
        assert (opened.frame.content.codes_at(0, 0), opened.clip.frame_count) == ((1, 1, 1), None)
        assert not opened.clip.can_seek
        pipe.write(b"FRAME\nabc")
        pipe.close()
        with pytest.raises(FileError, match="standard input: is cut off after frame 1"):
            opened.clip.read(2)


def test_raw_on_standard_input_is_live(pipe):
    pipe.write(bytes(range(12)))
    with open_input(None, ReadOptions(raw="4x2:nv21")) as opened:
        assert (opened.frame.content.codes_at(3, 1), opened.clip.is_live) == ((7, 11, 10), True)
        pipe.close()
        assert (opened.clip.read(1), opened.clip.frame_count) == (None, 1)


def test_a_video_on_standard_input_is_explained(pipe, tmp_path):
    pipe.write(write_video(tmp_path / "a.mkv", 2).read_bytes())
    pipe.close()
    with pytest.raises(FileError, match="from files only"):
        open_input(None)


CORPUS = Path(os.environ.get("CLVIEW_CORPUS", ""), "expected.json")
if os.environ.get("CLVIEW_CORPUS") and CORPUS.exists():
    ENTRIES = {
        name: entry for name, entry in json.loads(CORPUS.read_text())["files"].items() if "yuv" in entry
    }

    @pytest.mark.parametrize("name", ENTRIES)
    def test_the_corpus(each_device, name):
        entry, tags = ENTRIES[name], ENTRIES[name]["yuv"]
        with open_input(CORPUS.parent / name) as opened:
            assert (*opened.frame.size, opened.clip.frame_count) == (
                entry["width"],
                entry["height"],
                entry["frames"],
            )
            assert (
                opened.frame.content.description
                == f"{tags['layout']}, BT.{tags['matrix'][2:]} {tags['range']}"
            )
            assert float(opened.clip.rate) == pytest.approx(tags["fps"] or opened.clip.rate, abs=0.01)
            means = [to_array(frame_source(each_device, opened.frame, plane)).mean() for plane in "YUV"]
            assert means == pytest.approx(tags["plane_means"], abs=0.001)
            for index, key in ((0, "grid"), (entry["frames"] - 1, "last_frame_grid")):
                rgb = to_array(frame_source(each_device, opened.clip.read(index))) / 255
                grid = rgb.reshape(4, entry["height"] // 4, 4, entry["width"] // 4, 3).mean((1, 3))
                assert (
                    np.abs(grid - np.array(entry.get(key, entry["grid"]))[..., :3]).max()
                    <= entry["tolerance"]
                )

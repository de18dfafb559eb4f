"""Containers other than MP4 and Matroska, and the tags that any container carries."""

import random
import struct

import av
import numpy as np
import pytest
from PIL import Image

from tests.support.clips import X264, decoded, luma, picture, write_video
from tests.support.yuv import planes_of
from viewer.base.errors import FileError
from viewer.engine.frames import frame_source
from viewer.media.opening import open_input
from viewer.media.read_options import ReadOptions
from viewer.media.video.containers import clip as container
from viewer.media.video.containers.decoder import Decoder
from viewer.pipeline.download import to_array

OPEN_GOP = {"options": {"x264-params": X264["x264-params"] + ":open-gop=1"}}
MPEG2 = {"codec": "mpeg2video", "options": {"bf": "2", "g": "12"}}
VIDEOS = {
    "a.ts": {"audio": "aac"},
    "open-gop.ts": OPEN_GOP,
    "mpeg4.avi": {"codec": "mpeg4", "options": {"bf": "2", "g": "12"}},
    "h264.avi": {},
    "a.mxf": MPEG2,
    "a.mpg": MPEG2,
    "a.m2v": MPEG2,
    "a.flv": {},
    "a.ivf": {"codec": "libvpx-vp9", "options": {"g": "10", "cpu-used": "8"}},
    "a.h264": {},
    "open-gop.h264": OPEN_GOP,
    "a.hevc": {
        "codec": "libx265",
        "options": {"x265-params": "keyint=12:log-level=none", "preset": "ultrafast"},
    },
    "a.mjpeg": {"codec": "mjpeg", "options": {}, "pix_fmt": "yuvj420p"},
}


def assert_seeks_exactly(path, expected, monkeypatch):
    """In random order, with even times, and never by decoding from the start."""
    with open_input(path) as opened:
        monkeypatch.setattr(opened.clip, "_restart", None)
        assert (opened.clip.frame_count, opened.rate) == (len(expected), 25)
        for index in [*random.Random(1).sample(range(1, len(expected)), 15), len(expected) - 1]:
            frame = opened.read(index)
            assert np.array_equal(planes_of(frame)[0], luma(expected[index]))
            assert (frame.time_s, frame.duration_s) == pytest.approx((index / 25, 0.04))
        assert opened.read(len(expected)) is None


@pytest.mark.parametrize("name", VIDEOS)
def test_the_content_tells_the_container_and_seeking_is_exact(tmp_path, monkeypatch, name):
    expected = decoded(path := write_video(tmp_path / name, 70, **VIDEOS[name]))
    assert len(expected) == 70
    assert_seeks_exactly(path.rename(tmp_path / "no suffix"), expected, monkeypatch)


@pytest.mark.parametrize("name", ["open-gop.ts", "a.m2v"])
def test_a_stream_that_starts_between_key_frames(tmp_path, monkeypatch, name):
    whole = decoded(path := write_video(tmp_path / name, 90, **VIDEOS[name]))
    data = path.read_bytes()
    path.write_bytes(data[len(data) // 5 // 188 * 188 :])
    with open_input(path) as opened:
        count = sum(1 for _ in opened.frames())
    assert 55 < count < 85
    assert_seeks_exactly(path, whole[-count:], monkeypatch)


def test_recordings_that_were_joined_play_on(tmp_path, monkeypatch):
    once = decoded(path := write_video(tmp_path / "a.ts", 30))
    path.write_bytes(path.read_bytes() * 2)
    assert_seeks_exactly(path, once * 2, monkeypatch)


@pytest.mark.parametrize("name", ["a.h264", "a.ts"])
def test_packets_that_are_not_frames_are_never_counted_as_frames(tmp_path, monkeypatch, name):
    """A double for field pictures, which no encoder here makes: every second packet gives no frame."""
    interlaced = {"options": {"x264-params": "keyint=12:bframes=0:tff=1"}}
    expected, decode = decoded(write_video(tmp_path / name, 90, **interlaced))[::2], Decoder.frames
    monkeypatch.setattr(
        Decoder, "frames", lambda *given: (f for n, f in enumerate(decode(*given)) if n % 2 == 0)
    )
    with open_input(tmp_path / name) as opened:
        for index in (40, 13, 44):
            assert np.array_equal(planes_of(opened.read(index))[0], luma(expected[index]))
        assert opened.read(45) is None


@pytest.mark.parametrize("name", ["a.h264", "a.mpg", "a.ts"])
def test_a_long_file_is_indexed_only_as_far_as_it_is_read(tmp_path, monkeypatch, name):
    monkeypatch.setattr(container, "_INDEX_AT_ONCE_BYTES", 0)
    monkeypatch.setattr(container, "_FRAMES_TO_ESTIMATE_BY", 10)
    expected = decoded(path := write_video(tmp_path / name, 200, **VIDEOS[name]))
    with open_input(path) as opened:
        assert (opened.clip.frame_count, opened.clip._index.is_complete) == (pytest.approx(200, 0.2), False)
        assert np.array_equal(planes_of(opened.read(199))[0], luma(expected[199]))
        assert opened.clip.frame_count == 200


def test_a_cut_off_avi_is_an_error(tmp_path):
    path = write_video(tmp_path / "a.avi", 40, **VIDEOS["mpeg4.avi"])
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    with open_input(path) as opened, pytest.raises(FileError, match="cut off after frame"):
        list(opened.frames())


def test_a_photo_with_a_second_picture_is_not_motion_jpeg(tmp_path):
    first, second = Image.fromarray(picture(0)), Image.fromarray(picture(1))
    first.save(tmp_path / "a.jpg", "MPO", save_all=True, append_images=[second])
    with open_input(tmp_path / "a.jpg") as opened:
        assert opened.frame.yuv is None


@pytest.mark.parametrize("name", ["list.m3u8", "list.ts", "list.txt"])
def test_playlists_and_text_are_not_video(tmp_path, name):
    write_video(tmp_path / "a.ts", 3)
    playlists = [
        "ffconcat version 1.0\nfile a.ts\n",
        f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{tmp_path / 'a.ts'}\n#EXT-X-ENDLIST\n",
        "Plain words.\n" * 200,
    ]
    for text in playlists:
        (tmp_path / name).write_text(text)
        with pytest.raises(FileError, match="not a picture or video"):
            open_input(tmp_path / name)


def test_fps_sets_a_bare_stream_s_clock_and_is_idle_beside_timestamps(tmp_path, caplog):
    with open_input(write_video(tmp_path / "a.h264", 5), ReadOptions(fps=29.97)) as opened:
        assert (opened.read(3).time_s, caplog.text) == (3 * 1001 / 30000, "")
    with open_input(write_video(tmp_path / "a.mp4", 5), ReadOptions(fps=10)) as opened:
        assert (opened.rate, "--fps does not apply" in caplog.text) == (25, True)


@pytest.mark.parametrize("is_long", [False, True])
def test_times_choose_frames_by_their_timestamps(tmp_path, monkeypatch, is_long):
    monkeypatch.setattr(container, "_INDEX_AT_ONCE_BYTES", 0 if is_long else 1 << 30)
    path = write_video(tmp_path / "a.mkv", 7, times_ms=[100, 120, 300, 340, 900, 910, 2000])
    for frames, expected in {
        "0.2s:0.81s": [2, 3, 4],
        "0.21s:": [3, 4, 5, 6],
        "1:9s": [1, 2, 3, 4, 5, 6],
    }.items():
        with open_input(path, ReadOptions(frames=frames)) as opened:
            assert [frame.index for frame in opened.frames()] == expected


def with_clean_aperture(path, width, height, x_offset, y_offset, tag):
    """Adds a `clap` box to an MP4 file whose movie header comes last."""
    data = bytearray(path.read_bytes())
    clap = struct.pack(">I4s8i", 40, b"clap", width, 1, height, 1, x_offset, 1, y_offset, 1)
    for name in (b"moov", b"trak", b"mdia", b"minf", b"stbl", b"stsd", tag):
        at = data.index(name, data.rindex(b"moov")) - 4
        end = at + int.from_bytes(data[at : at + 4])
        data[at : at + 4] = (end - at + len(clap)).to_bytes(4)
    path.write_bytes(data[:end] + clap + data[end:])
    return path


@pytest.mark.parametrize(
    ("tag", "video"), [(b"avc1", {}), (b"v210", {"codec": "v210", "pix_fmt": "yuv422p10le", "options": {}})]
)
def test_the_clean_aperture_is_cut_out_before_the_picture_is_turned(device, tmp_path, tag, video):
    def shown(path):
        with open_input(path) as opened:
            return to_array(frame_source(device, opened.frame))

    whole = shown(write_video(tmp_path / "whole.mov", 1, **video))
    turned = write_video(
        tmp_path / "a.mov", 1, prepare=lambda stream: stream.set_display_rotation(90), **video
    )
    assert np.array_equal(shown(with_clean_aperture(turned, 50, 40, 2, -1, tag)), np.rot90(whole[3:43, 9:59]))


@pytest.mark.parametrize(("matrix", "expected"), [(None, (32, 192, 64)), ("601", (45, 217, 68))])
def test_video_with_alpha_follows_the_matrix_rule(each_device, tmp_path, matrix, expected):
    """Untagged and 1280 wide, so BT.709. The codes are those of (32, 192, 64) in 10 bits."""
    with av.open(tmp_path / "a.mov", "w") as output:
        stream = output.add_stream("prores_ks", 25, width=1280, height=16, pix_fmt="yuva444p10le")
        frame = av.VideoFrame(1280, 16, "yuva444p10le")
        for plane, code in zip(frame.planes, (575, 352, 252, 341), strict=True):
            np.frombuffer(plane, np.uint16)[:] = code
        output.mux(stream.encode(frame) + stream.encode(None))
    with open_input(tmp_path / "a.mov", ReadOptions(matrix=matrix)) as opened:
        rgba = to_array(frame_source(each_device, opened.frame))[8, 700] / 257
    assert rgba == pytest.approx([*expected, 85], abs=1.1)


def test_vp9_with_alpha_is_turned_too(tmp_path):
    video = {"codec": "libvpx-vp9", "pix_fmt": "yuva420p", "options": {}}
    path = write_video(
        tmp_path / "a.webm", 1, prepare=lambda stream: stream.set_display_rotation(90), **video
    )
    with open_input(path) as opened:
        assert (opened.frame.size, opened.frame.format.has_alpha) == ((48, 64), True)


def test_cicp_tags_become_the_colour_space(tmp_path):
    def tag(stream):
        stream.codec_context.color_primaries, stream.codec_context.color_trc = 9, 16

    options = {"x264-params": "cll=600,200"}
    with open_input(write_video(tmp_path / "a.mp4", 2, prepare=tag, options=options)) as opened:
        space = opened.read(1).colour_space
    assert (space.cicp, space.peak_nits, space.is_hdr) == ((9, 16), 600, True)

import os
import random
from fractions import Fraction

import av
import numpy as np
import pytest

from tests.support.clips import X264, decoded, luma, picture, write_video
from tests.support.yuv import planes_of
from viewer.base.errors import FileError, LimitError, ViewerError
from viewer.media.opening import open_input
from viewer.media.read_options import ReadOptions
from viewer.media.video.containers import clip as container
from viewer.picture.yuv import CENTRE, LEFT, TOP_LEFT

UNEVEN_MS = np.cumsum([500] + [20, 100, 40] * 13).tolist()
VIDEOS = {
    "b-frames.mp4": {},
    "b-frames.mkv": {},
    "open-gop.mp4": {"options": {"x264-params": X264["x264-params"] + ":open-gop=1"}},
    "open-gop.mkv": {"options": {"x264-params": X264["x264-params"] + ":open-gop=1"}},
    "uneven.mov": {"times_ms": UNEVEN_MS},
    "trimmed.mp4": {"times_ms": list(range(-200, 1400, 40))},
    "fragments.mp4": {"container_options": {"movflags": "frag_keyframe+empty_moov"}},
    "vp9.webm": {"codec": "libvpx-vp9", "options": {"g": "10", "cpu-used": "8"}},
    "live.mkv": {"container_options": {"live": "1"}},
    "vp8.webm": {"codec": "libvpx", "options": {"g": "10"}},
}


@pytest.mark.parametrize("name", VIDEOS)
@pytest.mark.parametrize("is_long", [False, True])
def test_seeking_is_exact_to_the_frame(tmp_path, monkeypatch, name, is_long):
    if is_long:
        monkeypatch.setattr(container, "_INDEX_AT_ONCE_BYTES", 0)
    path = write_video(tmp_path / name, **VIDEOS[name])
    expected = decoded(path)
    order = random.Random(1).sample(range(len(expected)), len(expected))
    with open_input(path) as opened:
        for index in [*order, *range(len(expected))]:
            frame = opened.clip.read(index)
            assert np.array_equal(planes_of(frame)[0], luma(expected[index]))
            assert frame.time_s == pytest.approx(expected[index].time - expected[0].time)
        assert opened.clip.read(len(expected)) is opened.clip.read(999) is None
        assert opened.clip.frame_count == len(expected)


def test_a_seek_decodes_only_from_the_key_frame_before(tmp_path, monkeypatch):
    path = write_video(tmp_path / "a.mp4", 100)
    assert any(frame.pict_type == av.video.frame.PictureType.B for frame in decoded(path))
    seen, decode = [], container.Decoder.frames
    monkeypatch.setattr(
        container.Decoder, "frames", lambda *given: (seen.append(f) or f for f in decode(*given))
    )
    with open_input(path, ReadOptions(frame=90)):
        assert [round(frame.time * 25) for frame in seen] == [0, *range(84, 91)]


def test_a_frame_past_the_end_gives_the_count(tmp_path):
    with pytest.raises(FileError, match="no frame 5; it has 5 frames"):
        open_input(write_video(tmp_path / "a.mkv", 5), ReadOptions(frame=5))


@pytest.mark.parametrize(("location", "siting"), [("left", LEFT), ("center", CENTRE), ("topleft", TOP_LEFT)])
def test_tags_are_read_and_options_override_them(tmp_path, location, siting):
    def tag(stream):
        stream.codec_context.colorspace, stream.codec_context.color_range = 9, 2
        stream.codec_context.sample_aspect_ratio = Fraction(3, 2)

    options = {"chroma_sample_location": location}
    path = write_video(tmp_path / "a.mp4", 2, pix_fmt="yuv420p10le", prepare=tag, options=options)
    with open_input(path) as tagged, open_input(path, ReadOptions(matrix="709")) as overridden:
        assert tagged.frame.content.description == "yuv420p10le, BT.2020 full"
        assert (tagged.frame.size, tagged.frame.content.colour.siting) == ((96, 48), siting)
        assert overridden.clip.read(1).content.description == "yuv420p10le, BT.709 full"


@pytest.mark.parametrize(
    ("degrees", "mirrored"), [(90, False), (180, False), (-90, False), (0, True), (90, True)]
)
def test_a_display_matrix_is_honoured(tmp_path, degrees, mirrored):
    def tag(stream):
        stream.set_display_rotation(degrees, hflip=mirrored)

    path = write_video(tmp_path / "a.mov", 1, codec="png", options={}, pix_fmt="rgb24", prepare=tag)
    upright = np.rot90(picture(0), degrees // 90)
    upright = upright[:, ::-1] if mirrored else upright
    with open_input(path) as rgb, open_input(write_video(tmp_path / "a.mp4", 1, prepare=tag)) as yuv:
        assert np.array_equal(rgb.frame.content, upright)
        x, y = map(int, yuv.frame.content.stored_from_upright((5.5, 9.5)))
        assert np.array_equal(picture(0)[y, x], upright[9, 5])


@pytest.mark.parametrize(
    ("name", "options"), [("a.mp4", {"movflags": "faststart"}), ("a.mkv", {}), ("live.mkv", {"live": "1"})]
)
@pytest.mark.parametrize("while_open", [False, True])
def test_a_cut_off_video_plays_as_far_as_it_goes(tmp_path, name, options, while_open):
    path = write_video(tmp_path / name, 300, container_options=options, options={"qp": "0", "g": "12"})
    expected, frames = decoded(path), []
    opened = open_input(path) if while_open else None
    os.truncate(path, path.stat().st_size * 2 // 3)
    with opened or open_input(path) as opened:
        with pytest.raises(FileError, match="cut off after frame") as caught:
            frames.extend(opened.clip.frames())
        assert 150 < len(frames) == opened.clip.frame_count < 250
        assert f"frame {len(frames) - 1};" in str(caught.value)
        assert np.array_equal(planes_of(frames[-1])[0], luma(expected[len(frames) - 1]))
        assert np.array_equal(planes_of(opened.clip.read(30))[0], luma(expected[30]))


def test_damage_raises_only_our_errors(tmp_path):
    rng, failures = np.random.default_rng(3), 0
    for name in ("a.mp4", "a.mkv"):
        whole = np.fromfile(write_video(tmp_path / name, 14), np.uint8)
        for _ in range(40):
            data = whole[: rng.choice([whole.size, rng.integers(8, whole.size)])].copy()
            data[rng.integers(0, data.size, 12)] = rng.integers(0, 256, 12)
            data.tofile(tmp_path / name)
            try:
                with open_input(tmp_path / name) as opened:
                    opened.clip.read(13)
                    list(opened.clip.frames())
            except ViewerError:
                failures += 1
    assert failures > 20


def test_times_and_ratios_are_fractions_whichever_pyav_reads_them(tmp_path):
    with open_input(write_video(tmp_path / "a.mp4", 2)) as opened:
        ratios = opened.clip.rate, opened.clip.tick_s, opened.frame.content.pixel_aspect
    assert [type(ratio) for ratio in ratios] == [Fraction] * 3
    assert ratios == (25, Fraction(1, 16000), 1)


def test_sizes_are_limited(tmp_path, monkeypatch):
    monkeypatch.setenv("CLVIEW_MAX_INPUT_PIXELS", "1000")
    with pytest.raises(LimitError):
        open_input(write_video(tmp_path / "a.mp4", 1))


def test_names_are_only_ever_files_and_playlists_are_not_followed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_video(tmp_path / "a.mp4", 2)
    odd = write_video(tmp_path / "concat:a.mp4", 3).relative_to(tmp_path)
    with open_input(odd) as opened:
        assert opened.clip.frame_count == 3
    for text in ("ffconcat version 1.0\nfile a.mp4\n", "#EXTM3U\n#EXTINF:1,\na.mp4\n#EXT-X-ENDLIST\n"):
        (tmp_path / "list.mp4").write_text(text)
        with pytest.raises(FileError, match="not a picture or video"):
            open_input(tmp_path / "list.mp4")

import contextlib
import os
import random
from pathlib import Path

import numpy as np
import pytest

from tests.support.clips import y4m_bytes
from viewer.base.errors import FileError, LimitError, UsageError, ViewerError
from viewer.media.opening import open_input
from viewer.media.read_options import ReadOptions
from viewer.media.video import stream
from viewer.media.video.raw_format import RawFormat, format_in_name, rate_in_name
from viewer.picture.yuv import CENTRE, LEFT, TOP_LEFT


def written(path, data):
    path.write_bytes(data)
    return path


def first_codes(frames):
    return [frame.content.codes_at(0, 0)[0] for frame in frames]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("clip_352x288.yuv", "352x288:I420"),
        ("a-320x240.nv12", "320x240:NV12"),
        ("A_33X17.YU12", "33x17:I420"),
        ("foreman_cif.yuv", "352x288:I420"),
        ("bus_qcif.i420", "176x144:I420"),
        ("crowd_1080p50.yuv", "1920x1080:I420"),
        ("cam_64x48_uyvy422.yuv", "64x48:UYVY"),
        ("grey_cat_64x48.yuv", "64x48:I420"),
        ("t_64x48.gray", "64x48:grey"),
        ("t_1920x1080_60fps_10bit_420.yuv", "1920x1080:yuv420p10le"),
        ("t_64x48_444.yuv", "64x48:I444"),
        ("in_64x48_nv12_turned_48x64.i420", "48x64:I420"),
        ("pacific.yuv", "None"),
    ],
)
def test_a_name_gives_the_format(name, expected):
    assert str(format_in_name(Path(name))) == expected


def test_a_name_gives_the_rate():
    names = ["a_16x16_6fps.yuv", "a_1920x1080_50.yuv", "a_720p60.yuv", "a_16x16_420.yuv", "a_29.97fps.yuv"]
    assert [rate and float(rate) for rate in map(rate_in_name, map(Path, names))] == [6, 50, 60, None, 29.97]


def test_a_guess_is_told_and_an_option_is_not(tmp_path):
    path = written(tmp_path / "a_4x2.nv12", bytes(48))
    with open_input(path) as guessed, open_input(path, ReadOptions(raw="4x2:yuv444p")) as given:
        assert "4x2:NV12" in guessed.notes[0]
        assert (guessed.clip.frame_count, given.clip.frame_count, given.notes) == (4, 2, ())


@pytest.mark.parametrize(
    "raw",
    [
        "",
        "4x4",
        "0x4:nv12",
        "4x4:nv13",
        "4x4:nv12:3",
        "4x4:yuy2:10",
        "4x4:p010:4",
        "4x4:nv12:4,4,4",
        "4x4:i420:4,1",
        "4x4:i420:rows=3",
        "4x4:i420:black=1",
        "4x4:rggb8:black=255",
        "4x4:rggb8:gains=1,2",
        "4x4:rggb8:gains=nan,1,1",
        "4x4:rggb10p:4",
        "4x4:i420:count=0",
        "4x4:i420:pad=1",
    ],
)
def test_wrong_options_are_usage_errors(raw):
    with pytest.raises(UsageError, match="--raw"):
        ReadOptions(raw=raw)


@pytest.mark.parametrize(
    ("name", "fit"),
    [("a_320x240.yuv", "352x288:I420"), ("a.yuv", "352x288:I420"), ("a_352x288.yuy2", "352x288:I420")],
)
def test_a_length_that_does_not_fit_names_what_would(tmp_path, name, fit):
    with pytest.raises(FileError, match=fit):
        open_input(written(tmp_path / name, bytes(352 * 288 * 3 // 2)))


def test_a_cut_off_file_gives_its_whole_frames_and_then_the_reason(tmp_path, caplog):
    with open_input(written(tmp_path / "a_4x2.yuv", bytes([0] * 12 + [1] * 12 + [2] * 5))) as opened:
        assert "not a whole number" in caplog.text
        assert first_codes([opened.clip.read(1)]) == [1]
        with pytest.raises(FileError, match="cut off after frame 1"):
            opened.clip.read(2)


@pytest.mark.parametrize(
    ("name", "data"), [("a_4x2.yuv", bytes(120)), ("a.y4m", y4m_bytes(10))], ids=["raw", "y4m"]
)
def test_a_file_that_is_shortened_while_open(tmp_path, name, data):
    with open_input(written(tmp_path / name, data)) as opened:
        os.truncate(opened.path, len(data) // 2 + 1)
        with pytest.raises(FileError, match="cut off after frame"):
            opened.clip.read(8)
        assert opened.clip.frame_count in (4, 5)
        assert opened.clip.read(2).index == 2


def test_a_huge_file_is_read_only_where_asked(tmp_path):
    path, frame_bytes = tmp_path / "big_1920x1080.yuv", 1920 * 1080 * 3 // 2
    with path.open("wb") as file:
        file.seek(frame_bytes * 2999)
        file.write(b"\x4d" * frame_bytes)
    with open_input(path, ReadOptions(frame=2999)) as opened:
        assert (opened.clip.frame_count, first_codes([opened.frame])) == (3000, [0x4D])


@pytest.mark.posix
def test_large_frames_are_read_in_parts(tmp_path, monkeypatch):
    monkeypatch.setattr(stream, "_READERS", 5)
    monkeypatch.setattr(stream, "_READ_IN_PARTS_BYTES", 1)
    with open_input(written(tmp_path / "a_7x3.gray", bytes(range(84)))) as opened:
        assert b"".join(frame.content.planes[0].tobytes() for frame in opened.clip.frames()) == bytes(
            range(84)
        )
        os.truncate(opened.path, 80)
        with pytest.raises(FileError, match="cut off after frame 2"):
            opened.clip.read(3)


def test_a_frame_that_is_kept_is_never_overwritten(tmp_path):
    with open_input(written(tmp_path / "a.y4m", y4m_bytes(40))) as opened:
        kept = [frame.content.planes[2][0] for frame in opened.clip.frames() if frame.index % 4 == 0]
    assert [row[0] for row in kept] == list(range(0, 40, 4))


def test_samples_that_spell_a_signature_are_still_raw(tmp_path):
    with open_input(written(tmp_path / "a_16x16.yuv", b"\xff\xd8\xff\xe0".ljust(384, b"a"))) as opened:
        assert first_codes([opened.frame]) == [255]


@pytest.mark.parametrize(
    ("header", "frame_bytes", "description", "siting"),
    [
        ("", 12, "I420, BT.601 limited", CENTRE),
        ("C420mpeg2 XCOLORRANGE=FULL", 12, "I420, BT.601 full", LEFT),
        ("C420paldv XMATRIX=2020", 12, "I420, BT.2020 limited", TOP_LEFT),
        ("C422 It XOTHER", 16, "I422, BT.601 limited, top field first", LEFT),
        ("C444p10", 48, "yuv444p10le, BT.601 limited", LEFT),
        ("Cmono", 8, "grey, full", LEFT),
        ("Cmono16", 16, "gray16le, full", LEFT),
    ],
)
def test_y4m_headers(tmp_path, header, frame_bytes, description, siting):
    data = y4m_bytes(3, f"W4 H2 F30000:1001 A2:1 {header}", frame_bytes=frame_bytes)
    with open_input(written(tmp_path / "misnamed.png", data), ReadOptions(frame=2)) as opened:
        frame = opened.frame
        assert (frame.content.description, frame.content.colour.siting) == (description, siting)
        assert (opened.clip.frame_count, frame.size, frame.time_s) == (3, (8, 2), 2002 / 30000)


def test_y4m_frames_may_have_parameters_of_their_own(tmp_path):
    data = y4m_bytes(2) + b"FRAME Ip Xlong=parameter\n" + b"\7" * 12 + b"FRAME\n" + b"\x08" * 12
    with open_input(written(tmp_path / "a.y4m", data)) as opened:
        assert opened.clip.frame_count == 4
        assert first_codes(map(opened.clip.read, [3, 0, 2, 1])) == [8, 0, 7, 1]


@pytest.mark.parametrize("header", ["W999999 H999999", "W4 H2 A2000000000:1"])
def test_y4m_sizes_are_limited(tmp_path, header):
    with pytest.raises(LimitError):
        open_input(written(tmp_path / "a.y4m", y4m_bytes(1, header)))


@pytest.mark.parametrize("field", ["F9999999999:1", "A1:4294967296", "F25", "C444alpha", "W0"])
def test_y4m_fields_that_cannot_be_used_are_explained(tmp_path, field):
    with pytest.raises(FileError, match="this Y4M file"):
        open_input(written(tmp_path / "a.y4m", y4m_bytes(1, f"W4 H2 {field}")))


@pytest.mark.posix
def test_nonsense_raises_only_our_errors(tmp_path):
    rng, opened_count = random.Random(7), 0
    numbers = ["4", "2", "4", "2", "3", "1", "0", "-1", "", "9" * 9, "9" * 40, "٤", "²", "1e3", "\n"]
    layouts = [
        "nv12",
        "I420",
        "yuy2",
        "p010",
        "gray",
        "420",
        "mono",
        "444p16",
        "420p99",
        "444alpha",
        "%s",
        "",
    ]
    for _ in range(400):
        a, b, c, d = rng.choices(numbers, [9, 9, 9, 9] + [1] * 11, k=4)
        layout, data = rng.choice(layouts), rng.randbytes(rng.choice([1, 48, 96, 97]))
        y4m = f"YUV4MPEG2 W{a} H{b} F{c}:{d} A{d}:{c} C{layout}\nFRAME\n".encode() + data
        attempts = [
            (f"a_{a}x{b}_{c}fps_{d}bit.{layout or 'yuv'}", data, None),
            ("a", data, f"{a}x{b}:{layout}" + rng.choice(["", f":{c}"])),
            ("a.y4m", y4m[: rng.choice([None, None, rng.randrange(50)])], None),
        ]
        for name, content, raw in attempts:
            path = written(tmp_path / name, content)
            with contextlib.suppress(ViewerError), open_input(path, ReadOptions(raw=raw)) as opened:
                opened_count += 1
                assert all(frame.size.area for frame in opened.clip.frames())
    assert 100 < opened_count < 1000


def test_each_plane_may_have_its_own_stride(tmp_path):
    planes = [np.full(shape, code, np.uint8) for shape, code in (((4, 12), 81), ((2, 8), 90), ((2, 5), 240))]
    path = written(tmp_path / "a.yuv", b"".join(plane.tobytes() for plane in planes) * 3)
    with open_input(path, ReadOptions(raw="6x4:I420:12, 8, 5")) as opened:
        assert [frame.content.codes_at(5, 3) for frame in opened.frames()] == [(81, 90, 240)] * 3


def test_padded_rows_are_suggested_and_read(tmp_path):
    frame = bytes([60]) * 1920 * 1080 + bytes(1920 * 8) + bytes([100, 200]) * 960 * 540 + bytes(1920 * 4)
    path = written(tmp_path / "a_1920x1080.nv12", frame * 2)
    with pytest.raises(FileError, match="padded, since --raw 1920x1080:NV12:rows=1088 ") as caught:
        open_input(path)
    assert "128x96" not in str(caught.value)
    with open_input(path, ReadOptions(raw="1920x1080:NV12:rows=1088")) as opened:
        assert (opened.frame.size, opened.read(1).content.codes_at(0, 0)) == ((1920, 1080), (60, 100, 200))
    with open_input(path, ReadOptions(raw=caught.value.guess)) as opened:
        assert (caught.value.guess, len(list(opened.frames()))) == ("1920x1080:NV12:count=2", 2)


@pytest.mark.parametrize(
    ("typed", "plain"),
    [
        ("8X4:bayer_grbg16le", "8x4:GRBG16"),
        ("8x4:SRGGB10P:16: Black=64 :gains=2, 1, 1.5", "8x4:RGGB10P:16:black=64:gains=2,1,1.5"),
        ("8x4:yuvj420p:8,4:rows=6:count=2", "8x4:yuvj420p:8,4:rows=6:count=2"),
    ],
)
def test_a_format_is_printed_as_it_can_be_given(typed, plain):
    assert (str(RawFormat.parse(typed)), RawFormat.parse(plain)) == (plain, RawFormat.parse(typed))

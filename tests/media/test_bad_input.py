"""A bad file gets one line that names it and the cause, and nothing else reaches the terminal."""

import io
import struct
import sys
import tracemalloc

import numpy as np
import pytest
from PIL import Image

from tests.support import picture_files as make
from viewer.base.errors import FileError, LimitError, UsageError
from viewer.media.reading import read_picture

FILES = make.one_of_each()
SIDE = 60000


def patched(kind, marker, skip, replacement):
    at = FILES[kind].index(marker) + skip
    return FILES[kind][:at] + replacement + FILES[kind][at + len(replacement) :]


def huge_npy():
    file = io.BytesIO()
    np.lib.format.write_array_header_1_0(file, {"descr": "u1", "fortran_order": False, "shape": (SIDE, SIDE)})
    return file.getvalue()


HUGE = {
    "PNG": make.png(200000, 200000, 8, 2, (b"IDAT", make.png_rows([b""]))),
    "JPEG": patched("JPEG", b"\xff\xc0", 5, struct.pack(">HH", SIDE, SIDE)),
    "GIF": patched("GIF", b"GIF", 6, struct.pack("<HH", SIDE, SIDE)),
    "GIF frame": patched("GIF", b",\0\0\0\0\x30\0", 5, struct.pack("<HH", SIDE, SIDE)),
    "WebP": b"RIFF\x16\0\0\0WEBPVP8X\x0a" + bytes(7) + SIDE.to_bytes(3, "little") * 2,
    "AVIF": patched("AVIF", b"ispe", 8, struct.pack(">II", SIDE, SIDE)),
    "HEIC": patched("HEIC", b"ispe", 8, struct.pack(">II", SIDE, SIDE)),
    "EXR": patched("EXR", b"dataWindow\0box2i\0", 29, struct.pack("<ii", SIDE, SIDE)),
    "TIFF": make.bare_tiff(b"\0\0", SIDE, SIDE, 8),
    "BMP": make.bmp(SIDE, -SIDE, 24, b""),
    "TGA": make.tga(SIDE, SIDE, 24, b""),
    "PNM": b"P6 60000 60000 255\n",
    "Radiance HDR": b"#?RADIANCE\n\n-Y 60000 +X 60000\n",
    "NumPy": huge_npy(),
}


@pytest.mark.parametrize("kind", HUGE)
def test_a_huge_claim_is_refused_before_any_allocation(kind):
    read_picture(FILES[kind.removesuffix(" frame")])  # Imports are not to be counted.
    tracemalloc.start()
    try:
        with pytest.raises(LimitError, match=r"^big: .* over the limit .* CLVIEW_MAX_INPUT_PIXELS"):
            read_picture(HUGE[kind], name="big")
        assert tracemalloc.get_traced_memory()[1] < 1 << 20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("kind", FILES)
def test_our_limit_is_the_only_one(kind, monkeypatch):
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 10)
    monkeypatch.setenv("CLVIEW_MAX_INPUT_PIXELS", "4096")  # HEIC is coded as 64x64.
    assert read_picture(FILES[kind]).pixels.shape == (32, 48, 3)
    monkeypatch.setenv("CLVIEW_MAX_INPUT_PIXELS", str(48 * 32 - 1))
    with pytest.raises(LimitError):
        read_picture(FILES[kind])
    monkeypatch.setenv("CLVIEW_MAX_INPUT_PIXELS", "many")
    with pytest.raises(UsageError, match="CLVIEW_MAX_INPUT_PIXELS"):
        read_picture(FILES[kind])


@pytest.mark.parametrize("kind", FILES)
def test_a_cut_off_file_is_an_error(kind, capfd, caplog, recwarn):
    data = FILES[kind]
    for length in (5, 20, len(data) // 3, len(data) // 2, len(data) * 9 // 10):
        with pytest.raises(FileError, match=r"^cut: .*(cut off|not a picture).*\Z"):
            read_picture(data[:length], name="cut")
    assert (capfd.readouterr(), caplog.messages, recwarn.list) == (("", ""), [], [])


@pytest.mark.parametrize("kind", FILES)
def test_damage_brings_only_our_errors_and_no_noise(kind, capfd, recwarn, monkeypatch):
    monkeypatch.setenv("CLVIEW_MAX_INPUT_PIXELS", "100000")
    rng, refusals = np.random.default_rng(1), []
    for _ in range(25):
        data = np.frombuffer(FILES[kind], np.uint8).copy()
        data[rng.integers(4, min(len(data), rng.choice([40, 400, 4000])), 3)] = rng.integers(0, 256, 3)
        try:
            read_picture(data.tobytes())
        except (FileError, LimitError) as error:
            refusals.append(str(error))
    assert refusals
    assert all(message.isprintable() for message in refusals)
    assert (capfd.readouterr(), recwarn.list) == (("", ""), [])


def test_a_jpeg_cut_off_and_then_closed_is_not_shown_half_grey():
    data = make.by_pillow(make.noise(64, 64, 3), "JPEG")
    with pytest.raises(FileError, match="cut off"):
        read_picture(data[: len(data) // 2] + b"\xff\xd9")


ROWS = (b"IDAT", make.png_rows([[1]]))


@pytest.mark.parametrize(
    "data",
    [
        make.png(1, 1, 3, 0, ROWS),
        make.png(1, 1, 8, 1, ROWS),
        make.png(0, 1, 8, 0, ROWS),
        make.png(1, 2, 8, 0, ROWS),
        make.png(1, 1, 8, 0),
        FILES["PNG"].replace(b"\r\n", b"\n", 1),
        patched("PNG", b"IHDR", 17, b"CSUM"),
        patched("PNG", b"IEND", -8, b"CSUM"),
    ],
    ids=range(8),
)
def test_corrupt_png(data):
    with pytest.raises(FileError, match=r"^standard input: this PNG file is damaged"):
        read_picture(data)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "is empty"),
        (b"Dear reader,\n" * 9, "is not a picture"),
        (make.npy(np.array([[print]])), "holds pickled objects"),
        (make.npy(np.zeros((2, 2), complex)), "complex128"),
        (make.npy(np.zeros((3, 9, 9))), "--axes"),
    ],
    ids=range(5),
)
def test_what_is_not_a_picture(data, cause):
    with pytest.raises(FileError, match=f"^standard input: .*{cause}"):
        read_picture(data)


@pytest.mark.posix
def test_paths_that_are_not_files(tmp_path):
    with pytest.raises(FileError, match=r"a\\n\.png: cannot open it: no such file"):
        read_picture(tmp_path / "a\n.png")
    with pytest.raises(FileError, match="is a directory"):
        read_picture(tmp_path)


@pytest.mark.parametrize("frame", [-1, 3])
def test_a_frame_out_of_range_says_how_many_there_are(frame):
    with pytest.raises(FileError, match=f"no frame {frame}; it has 3 frames"):
        read_picture(make.tiff(make.noise(3, 5, 5), photometric="minisblack"), frame=frame)


@pytest.mark.parametrize(
    ("data", "module"),
    [
        (FILES["HEIC"], "pillow_heif"),
        (FILES["EXR"], "OpenEXR"),
        (make.png(1, 1, 16, 0, (b"IDAT", make.png_rows([[1, 2]]))), "imagecodecs"),
    ],
    ids=["HEIC", "EXR", "PNG"],
)
def test_a_missing_decoder_is_named(data, module, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(FileError, match=f"pip install {module.replace('_', '-')}"):
        read_picture(data)


def test_a_png_needs_all_its_rows_but_no_end_chunk():
    assert read_picture(make.png(1, 1, 8, 0, ROWS)[:-12]).pixels.tolist() == [[1]]
    with pytest.raises(FileError, match="cut off"):
        read_picture(make.png(1, 1, 8, 0, (b"IDAT", ROWS[1][:3]))[:-12])

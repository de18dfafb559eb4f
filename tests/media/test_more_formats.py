import contextlib
import functools
import struct

import imagecodecs
import numpy as np
import pytest
from PIL import Image

from tests.support import more_files as more
from tests.support import picture_files as make
from tests.support.decoding import RGB, RGBA, jp2, jxl, labels, opened, read, same
from viewer.base.errors import FileError, LimitError
from viewer.media.formats.boxes import box
from viewer.media.reading import identify

MAKERS = {
    "JPEG XL": lambda: jxl(RGB),
    "JPEG 2000": lambda: jp2(RGB),
    "QOI": lambda: imagecodecs.qoi_encode(RGB),
    "DDS": lambda: make.by_pillow(RGB, "DDS"),
    "ICO": lambda: make.by_pillow(RGB, "ICO", sizes=[(24, 16)]),
    "PSD": lambda: more.psd(RGB, is_packed=True),
    "PCX": lambda: make.by_pillow(RGB, "PCX"),
    "SGI": lambda: make.by_pillow(RGB, "SGI"),
    "Sun raster": lambda: struct.pack(">8I", 0x59A66A95, 24, 16, 24, 0, 3, 0, 0) + RGB.tobytes(),
    "DICOM": lambda: more.dicom(RGB, "RGB"),
}


@pytest.mark.parametrize("name", MAKERS)
def test_each_format_is_read_exactly_and_refused_when_cut_off(name, capfd):
    data = bytes(MAKERS[name]())
    assert identify(data[:4096]) == name
    same(read(data), RGB)
    for length in (len(data) // 2, len(data) - 30):
        with pytest.raises(FileError, match="cut off"):
            read(data[:length])
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("name", [*MAKERS, "FITS", "camera raw"])
def test_each_format_obeys_the_limit_on_pixels(name, monkeypatch):
    others = {"FITS": lambda: more.fits(RGB[..., 0]), "camera raw": lambda: more.dng((9, 9, 9), (1, 1, 1))}
    data = (MAKERS | others)[name]()
    monkeypatch.setenv("CLVIEW_MAX_INPUT_PIXELS", "383")
    with pytest.raises(LimitError):
        read(data)


@pytest.mark.parametrize("name", ["JPEG XL", "QOI", "DDS", "PSD", "PCX", "DICOM"])
def test_a_damaged_header_gives_a_picture_or_a_clear_error(name, monkeypatch):
    monkeypatch.setenv("CLVIEW_MAX_INPUT_PIXELS", "100000")
    data, refused = bytes(MAKERS[name]()), 0
    for at in range(132, 400, 9) if name == "DICOM" else range(30):
        with contextlib.suppress(FileError, LimitError):
            refused += 1
            read(data[:at] + bytes([data[at] ^ 0x55]) + data[at + 1 :])
            refused -= 1
    assert refused


@pytest.mark.parametrize("encode", [jxl, jp2, functools.partial(jp2, codecformat="j2k")])
@pytest.mark.parametrize("bits", [4, 10, 12, 16])
def test_samples_of_any_depth_span_their_type(encode, bits):
    samples = make.noise(16, 24, dtype=np.uint16, top=2**bits - 1).astype("u1" if bits < 8 else "u2")
    expected = np.rint(samples / (2**bits - 1) * np.iinfo(samples.dtype).max).astype(samples.dtype)
    same(read(encode(samples, bitspersample=bits)), expected)


def test_jpeg_2000_keeps_its_stored_values_beside_its_profile():
    data, profile = bytes(jp2(RGB, codecformat="jp2")), bytes(make.rgb_profile())
    header, colour = data.index(b"jp2h") - 4, data.index(b"colr") - 4
    box = (11 + len(profile)).to_bytes(4) + b"colr\2\0\0" + profile
    size = int.from_bytes(data[header : header + 4]) + len(box) - 15
    frame = opened(
        data[:header] + size.to_bytes(4) + data[header + 4 : colour] + box + data[colour + 15 :]
    ).read()
    same(frame.pixels, RGB)
    assert frame.colour_space.icc == profile


def test_dds_reads_masks_floats_and_blocks(caplog):
    same(read(more.dds(24, 16, RGBA[..., [2, 1, 0, 3]].tobytes(), dxgi=87)), RGBA)
    data = more.dds(2, 1, struct.pack("<2H", 0xF800, 0x041F), bits=16, masks=(0xF800, 0x7E0, 0x1F, 0))
    assert read(data).tolist() == [[[255, 0, 0], [0, 130, 255]]]
    light = (RGBA * np.float32(4)).astype("<f2")
    same(read(more.dds(24, 16, light.tobytes(), dxgi=10)), light.astype(np.float32))
    red = struct.pack("<HH4x", 0xF800, 0)
    assert read(more.dds(3, 2, red * 6, dxgi=72, caps=0xFE00)).tolist() == [[[255, 0, 0, 255]] * 3] * 2
    assert "first of its 6 faces" in caplog.text
    brightest = (3 | (1 << 60) - 1 << 5).to_bytes(16, "little")
    same(read(more.dds(3, 2, brightest, dxgi=95)), np.full((2, 3, 3), 65504, np.float32))
    with pytest.raises(FileError, match="holds DXGI format 133"):
        read(more.dds(4, 4, bytes(16), dxgi=133))


def test_an_icon_opens_at_its_largest_size():
    data = make.by_pillow(
        icon := make.noise(32, 32, 4), "ICO", sizes=[(16, 16), (32, 32)], bitmap_format="bmp"
    )
    same(read(data), icon)
    assert opened(data).read(1).pixels.shape == (16, 16, 4)


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
def test_psd_reads_every_depth_and_takes_no_selection_for_alpha(dtype, version):
    pixels = make.noise(5, 7, 4, dtype=dtype)
    data = more.psd(pixels, layers=2, version=version, is_packed=version == 2)
    same(read(data), pixels[..., :3])
    assert {"2 layers", "1 extra channel"} <= set(labels(data))


def test_psd_loses_its_white_matte_and_refuses_a_blank_merged_picture():
    assert read(more.psd(np.uint8([[[255, 204, 204, 51]]]), layers=-1)).tolist() == [[[255, 0, 0, 51]]]
    assert read(more.psd(np.uint8([[[0, 255, 255, 255]]]), mode=4)).tolist() == [[[0, 255, 255]]]
    with pytest.raises(FileError, match="Maximize Compatibility"):
        read(more.psd(RGB, resources=[(1057, b"\0\0\0\1\0")]))


def test_imageio_gives_a_palette_its_colours():
    image = Image.fromarray(RGB).quantize(16)
    same(read(make.by_pillow(image, "PCX")), np.asarray(image.convert("RGB")))
    xpm = b'/* XPM */\nstatic char *a[] = {\n"2 1 2 1",\n"r c #ff0000",\n"b c #0000ff",\n"rb"\n};\n'
    assert read(xpm).tolist() == [[[255, 0, 0], [0, 0, 255]]]
    same(read(make.by_pillow(np.full((16, 16, 4), 200, np.uint8), "ICNS"))[0, 0, 3], np.uint8(200))


def test_a_gif_has_its_profile():
    data, profile = make.by_pillow(RGB, "GIF"), bytes(make.rgb_profile())
    blocks = b"".join(
        bytes([len(profile[at : at + 255])]) + profile[at : at + 255] for at in range(0, len(profile), 255)
    )
    assert opened(data[:-1] + b"!\xff\x0bICCRGBG1012" + blocks + b"\0;").read().colour_space.icc == profile


def test_jpeg_2000_has_its_resolution():
    data = bytes(jp2(RGB, codecformat="jp2"))
    header, added = (
        data.index(b"jp2h") - 4,
        box(b"res ", box(b"resc", struct.pack(">4H2b", 100, 254, 300, 254, 4, 4))),
    )
    end = header + int.from_bytes(data[header : header + 4])
    data = data[:header] + box(b"jp2h", data[header + 8 : end], added) + data[end:]
    assert opened(data).read().metadata.resolution == (300, 100, True)

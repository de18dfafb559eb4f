"""Each kind of each format gives the right pixels. TIFF has a file of its own."""

import io
import os
import struct
import subprocess
import sys
import threading
import warnings
import zlib
from concurrent.futures import ThreadPoolExecutor

import imagecodecs
import numpy as np
import OpenEXR
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageOps

from tests.support import picture_files as make
from tests.support.picture_files import by_pillow, noise, ramps
from viewer.media.picture_file import PictureFile
from viewer.media.reading import identify, read_picture
from viewer.picture.pixels import PixelFormat

FILES = make.one_of_each()


def read(data, **options):
    return read_picture(data, **options).pixels


def assert_same(found, expected, dtype=np.uint8):
    assert_array_equal(found, np.asarray(expected, dtype), strict=True)


@pytest.mark.parametrize("kind", FILES)
def test_content_decides_the_format_whatever_the_name(kind, tmp_path, capfd):
    path = tmp_path / "-imageio:50% #1 写真.JPG"
    path.write_bytes(FILES[kind])
    picture = read_picture(path)
    assert identify(FILES[kind][:4096]) == kind
    assert picture.pixels.flags.c_contiguous
    assert picture.colour_space.is_linear == (kind in ("EXR", "Radiance HDR"))
    levels = picture.pixels * (255 / PixelFormat.of(picture.pixels).full_scale)
    assert_allclose(levels, ramps(), atol=12)
    assert_array_equal(read(FILES[kind]), picture.pixels)
    assert capfd.readouterr() == ("", "")


def test_raw_video_text_and_movies_are_not_stills():
    heads = [bytes([level]) * 4096 for level in range(256)]
    heads += [noise(2048, dtype=np.uint16, top=1023, seed=seed).tobytes() for seed in range(500)]
    heads += [b"", b"BMW is a make of car, not a picture", b"P1 is a priority", b"YUV4MPEG2 W2 H2 F1:1\n"]
    heads += [b"\0\0\0\x18ftypisom\0\0\0\0isommp41mif1", b"\0\0\1\0\x10\x10" * 9]
    assert {identify(head) for head in heads} == {None}


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "AVIF", "TIFF", "HEIC"])
def test_pictures_come_upright_with_their_orientation_reset(format, orientation):
    exif, stored = make.camera_exif(orientation), Image.fromarray(ramps())
    data = make.heic(ramps(), exif=exif) if format == "HEIC" else by_pillow(ramps(), format, exif=exif)
    stored.info["exif"] = exif
    picture = read_picture(data)
    assert_allclose(picture.pixels.astype(int), ImageOps.exif_transpose(stored), atol=16)
    kept = Image.Exif()
    kept.load(picture.metadata.exif)
    assert (kept.get(274, 1), kept[271]) == (1, "Maker")


@pytest.mark.parametrize("exif", [b"Exif\0\0junk", b"Exif\0\0II*\0\xff\xff\xff\xff", make.camera_exif()[:25]])
def test_broken_exif_does_not_stop_a_picture(exif):
    assert read(by_pillow(ramps(), "JPEG", exif=exif)).shape == (32, 48, 3)


@pytest.mark.parametrize(
    ("bits", "colour_type", "row", "chunks", "expected"),
    [
        (1, 0, [0b10000000], [], [255, 0]),
        (2, 0, [0b01110000], [(b"tRNS", b"\0\1")], [[85, 0], [255, 255]]),
        (4, 3, [0x01], [(b"PLTE", b"\1\2\3\4\5\6"), (b"tRNS", b"\x09")], [[1, 2, 3, 9], [4, 5, 6, 255]]),
        (8, 2, [1, 2, 3, 4, 5, 6], [(b"tRNS", b"\0\4\0\5\0\6")], [[1, 2, 3, 255], [4, 5, 6, 0]]),
        (16, 0, [1, 2, 3, 4], [(b"tRNS", b"\3\4")], [[0x102, 65535], [0x304, 0]]),
        (16, 2, range(12), [(b"gAMA", bytes(4))], [[0x1, 0x203, 0x405], [0x607, 0x809, 0xA0B]]),
        (
            8,
            0,
            [7, 8],
            [(b"iCCP", b"x\0\0junk"), (b"zTXt", b"k\0\0" + zlib.compress(bytes(1 << 22)))],
            [7, 8],
        ),
    ],
)
def test_png_depths_palettes_and_transparency(bits, colour_type, row, chunks, expected):
    data = make.png(2, 1, bits, colour_type, *chunks, (b"IDAT", make.png_rows([row])))
    assert_same(read(data), [expected], np.uint16 if bits == 16 else np.uint8)


def test_png_orientation_in_a_text_chunk_after_the_pixels():
    text = b"Raw profile type exif\0\ngeneric profile\n   99\n" + make.camera_exif(6).hex().encode()
    assert_same(read(make.png(2, 1, 8, 0, (b"IDAT", make.png_rows([[1, 2]])), (b"tEXt", text))), [[1], [2]])


@pytest.mark.parametrize("stored_as", ["CMYK", "YCCK"])
def test_four_channel_jpeg_becomes_rgb(stored_as):
    inverted = np.full((16, 16, 4), (200, 100, 50, 204), np.uint8)
    data = bytes(imagecodecs.jpeg8_encode(inverted, 100, colorspace="CMYK", outcolorspace=stored_as))
    assert_allclose(read(data), np.full((16, 16, 3), (160, 80, 40)), atol=2)


def test_a_cmyk_profile_does_not_stay_with_rgb_pixels():
    icc = make.rgb_profile().replace(b"RGB ", b"CMYK", 1)
    assert (
        read_picture(by_pillow(Image.new("CMYK", (8, 8)), "JPEG", icc_profile=icc)).colour_space.icc is None
    )


def test_twelve_bit_jpeg_is_scaled_to_sixteen():
    data = imagecodecs.jpeg8_encode(ramps().astype(np.uint16) * 16, 100, bitspersample=12, subsampling="444")
    assert_allclose(read(bytes(data)), ramps() * (16 * 65535 / 4095), atol=64)


def test_a_jpeg_that_ends_in_mid_grey_is_not_taken_for_cut_off():
    grey = np.full((24, 24, 3), 128, np.uint8)
    assert_same(read(by_pillow(grey, "JPEG")), grey)


def test_mpo_views_are_frames_and_a_smaller_companion_is_not():
    others = [Image.fromarray(255 - ramps()), Image.new("L", (8, 8))]
    data = by_pillow(ramps(), "MPO", save_all=True, append_images=others)
    assert PictureFile(data).frame_count == 2
    assert_allclose(read(data, frame=1), 255.0 - ramps(), atol=12)


def test_heic_gives_its_primary_image_and_keeps_its_depth():
    deep = ramps(16, 18).astype(np.uint16) * 257
    data = make.heic(ramps(), deep, primary_index=1, chroma=444)
    assert PictureFile(data).frame_count == 2
    assert_allclose(read(data), deep.astype(int), atol=1500)
    assert read(data, frame=0).shape == (32, 48, 3)


@pytest.mark.parametrize("bits", [10, 12])
@pytest.mark.parametrize("shape", [(16, 20), (16, 20, 3), (16, 20, 4)])
def test_deep_avif_keeps_every_bit(bits, shape):
    samples = noise(*shape, dtype=np.uint16, top=2**bits - 1)
    data = bytes(imagecodecs.avif_encode(samples, 100, bitspersample=bits, speed=10))
    assert_same(read(data), np.rint(samples * (65535 / (2**bits - 1))), np.uint16)


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (b"P1 # note\n3 1\n10#x\n1", np.uint8([[0, 255, 0]])),
        (b"P4 3 2\n\xa0\x40", np.uint8([[0, 255, 0], [255, 0, 255]])),
        (b"P2\r\n2 1\r\n15\r\n1 # one\r\n15", np.uint8([[17, 255]])),
        (b"P3 1 1 1000 0 500 1000\n", np.uint16([[[0, 32768, 65535]]])),
        (b"P5 2 1 255\n\n ", np.uint8([[10, 32]])),
        (b"P5 2 1 100\n\x32\x64", np.uint8([[128, 255]])),
        (b"P5 2 1 4095\n\x0f\xff\0\1", np.uint16([[65535, 16]])),
        (b"P6 1 1 65535\n\1\2\3\4\5\6", np.uint16([[[0x102, 0x304, 0x506]]])),
        (b"P7\nWIDTH 1\nHEIGHT 1\n# c\nDEPTH 2\nMAXVAL 1\nENDHDR\n\1\0", np.uint8([[[255, 0]]])),
        (b"P7\r\nWIDTH 1\r\n HEIGHT 1\nDEPTH 1\nMAXVAL 255\nTUPLTYPE GRAYSCALE\nENDHDR\n\7", np.uint8([[7]])),
        (b"P5#a\n\n #b\n1#c\n1 255\n\7", np.uint8([[7]])),
        (b"Pf 1 2 -1.0\n" + struct.pack("<2f", 1.5, -2), np.float32([[-2], [1.5]])),
        (b"PF 1 1 1\n" + struct.pack(">3f", 1, 2, 3), np.float32([[[1, 2, 3]]])),
    ],
)
def test_pnm_kinds(data, expected):
    assert_same(read(data), expected, expected.dtype)


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (make.bmp(1, 1, 16, b"\x21\x43\0\0", 3, (0xF00, 0xF0, 0xF, 0xF000)), [[[51, 34, 17, 68]]]),
        (make.bmp(1, 2, 32, bytes(range(8)), 3, (0xFF00, 0xFF, 0xFF0000, 0)), [[[5, 4, 6]], [[1, 0, 2]]]),
        (make.bmp(1, -2, 24, bytes(range(8))), [[[2, 1, 0]], [[6, 5, 4]]]),
        (make.bmp(1, 1, 32, b"\1\2\3\0"), [[[3, 2, 1]]]),
        (make.bmp(2, 1, 2, b"\x40\0\0\0", palette=b"\1\2\3\0\4\5\6\0"), [[[6, 5, 4], [3, 2, 1]]]),
        (make.bmp(2, 1, 8, b"\1\0\0\0", palette=b"\0\0\0\0\xff\xff\xff\0"), [[[255] * 3, [0] * 3]]),
        (make.bmp(2, 1, 8, b"\2\1\0\1", 1, palette=b"\1\2\3\0\4\5\6\0"), [[[6, 5, 4]] * 2]),
        (make.bmp(48, 32, 0, FILES["PNG"], 5), ramps()),
        (make.tga(2, 1, 16, b"\x00\xfc\x1f\x00", 0x21), [[[255, 0, 0], [0, 0, 255]]]),
        (make.tga(2, 1, 15, b"\x00\x7c\x1f\x00", 0x10), [[[0, 0, 255], [255, 0, 0]]]),
        (make.tga(1, 1, 32, b"\1\2\3\0"), [[[3, 2, 1]]]),
        (make.tga(1, 1, 32, b"\1\2\3\4", 0x28), [[[3, 2, 1, 4]]]),
        (make.tga(1, 1, 16, b"\1\2", 0x28, kind=3), [[[1, 2]]]),
        (make.tga(2, 2, 8, b"\x82\7\0\1", kind=11), [[7, 7], [7, 1]]),
    ],
    ids=lambda value: identify(value) if isinstance(value, bytes) else "",
)
def test_bmp_and_tga_kinds(data, expected):
    assert_same(read(data), expected)


def test_ten_bit_bmp_keeps_its_depth():
    data = make.bmp(1, 1, 32, struct.pack("<I", 1023 << 20 | 1), 3, (1023 << 20, 1023 << 10, 1023, 0))
    assert_same(read(data), [[[65535, 0, 64]]], np.uint16)


def plane(*rows):
    return np.array(rows, np.float32)


def test_exr_alpha_is_divided_out_and_nothing_is_clipped():
    stored = plane([[4, -1, 0.25, 0.5], [1, 2, 3, 0]]).astype(np.float16)
    assert_same(read(make.exr({"RGBA": stored})), [[[8, -2, 0.5, 0.5], [1, 2, 3, 0]]], np.float32)


def test_exr_data_is_placed_in_the_display_window():
    data = make.exr(
        {"Y": plane([1, 2], [3, 4])}, dataWindow=((1, -1), (2, 0)), displayWindow=((0, 0), (2, 1))
    )
    assert_same(read(data), [[0, 3, 4], [0, 0, 0]], np.float32)


def test_exr_tiles_layers_and_parts():
    light, tiles, file = noise(20, 30, dtype=np.float32), OpenEXR.TileDescription(), io.BytesIO()
    tiles.xSize = tiles.ySize = 8
    assert_array_equal(read(make.exr({"Z": light}, type=OpenEXR.tiledimage, tiles=tiles)), light)
    layered = make.exr({"Z": light * 9, "left.R": light, "left.G": light * 2, "left.B": light * 3})
    assert_array_equal(read(layered), np.dstack([light, light * 2, light * 3]))
    OpenEXR.File([OpenEXR.Part({}, {"Y": light + n}, f"part{n}") for n in range(2)]).write(file)
    assert_array_equal(read(file.getvalue(), frame=1), light + 1)


def test_exr_luminance_and_subsampled_chroma(tmp_path):
    import Imath

    rgb = np.array([0.8, 0.4, 0.2])
    luminance = rgb @ (0.2126, 0.7152, 0.0722)
    gain = np.linspace(1, 2, 24).reshape(4, 6)
    planes = {
        "Y": luminance * gain,
        "RY": np.full(6, rgb[0] / luminance - 1),
        "BY": np.full(6, rgb[2] / luminance - 1),
    }
    header, float_type = OpenEXR.Header(6, 4), Imath.PixelType(Imath.PixelType.FLOAT)
    header["channels"] = {name: Imath.Channel(float_type, len(name), len(name)) for name in planes}
    file = OpenEXR.OutputFile(str(tmp_path / "yc.exr"), header)
    file.writePixels({name: values.astype(np.float32).tobytes() for name, values in planes.items()})
    file.close()
    assert_allclose(read(tmp_path / "yc.exr"), gain[..., None] * rgb, rtol=1e-5)


@pytest.mark.parametrize(
    ("size_line", "expected"),
    [
        (b"-Y 1 +X 2", [[1, 2]]),
        (b"-Y 1 -X 2", [[2, 1]]),
        (b"+Y 2 +X 1", [[2], [1]]),
        (b"+X 1 +Y 2", [[2], [1]]),
    ],
)
def test_radiance_rows_may_run_any_way(size_line, expected):
    data = b"#?RGBE\nEXPOSURE=1\n\n" + size_line + b"\n\x80\0\0\x81\x80\0\0\x82"
    assert_same(read(data)[..., 0], expected, np.float32)


@pytest.mark.parametrize(
    ("array", "expected"),
    [
        (np.array([[True, False]]), np.uint8([[255, 0]])),
        (np.array([[[-5], [70000]]]), np.float32([[-5, 70000]])),
        (np.asfortranarray([[1, 2], [3, 400]], ">u2"), np.uint16([[1, 2], [3, 400]])),
    ],
)
def test_npy_keeps_its_values(array, expected):
    picture = read_picture(make.npy(array))
    assert_same(picture.pixels, expected, expected.dtype)
    assert picture.pixels.flags.c_contiguous
    assert not picture.colour_space.is_linear


@pytest.mark.posix
def test_a_named_pipe_is_read(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[FILES["TIFF"]]).start()
    assert_same(read(pipe), ramps())


def test_threads_read_at_once_and_leave_the_process_as_it_was():
    alone = [read(data) for data in FILES.values()]
    before = Image.MAX_IMAGE_PIXELS, list(warnings.filters), os.fstat(2).st_ino
    with ThreadPoolExecutor(4) as pool:
        for found, expected in zip(pool.map(read, [*FILES.values()] * 4), alone * 4, strict=True):
            assert_array_equal(found, expected)
    assert before == (Image.MAX_IMAGE_PIXELS, warnings.filters, os.fstat(2).st_ino)


def test_a_jpeg_imports_one_codec(tmp_path):
    (path := tmp_path / "a.jpg").write_bytes(by_pillow(ramps(), "JPEG", exif=make.camera_exif(6)))
    code = (
        "import sys, pathlib, viewer.media.reading as r; r.read_picture(pathlib.Path(sys.argv[1]));"
        "codecs = {'PIL', 'av', 'imagecodecs', 'imageio', 'OpenEXR', 'pillow_heif', 'tifffile'};"
        "print(*codecs & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code, path], text=True).split() == ["imagecodecs"]

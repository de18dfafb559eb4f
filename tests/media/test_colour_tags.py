"""What files say of their colours, crops and gain maps is read, and is written again."""

import struct

import imagecodecs
import numpy as np
import OpenEXR
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import viewer
from tests.support import colour as science
from tests.support import picture_files as make
from tests.support.picture_files import by_pillow, noise, ramps
from tests.support.saving import render, save
from viewer.base.errors import FileError
from viewer.media.formats.boxes import box
from viewer.media.formats.heif_boxes import Items
from viewer.media.read_options import ReadOptions
from viewer.media.reading import read_picture
from viewer.media.writers.avif import with_additions
from viewer.picture.colour import LINEAR, NAMED_SPACES, SRGB, ColourSpace
from viewer.picture.icc import srgb_from_cmyk
from viewer.picture.pixels import PixelFormat

PQ = ColourSpace.from_cicp(9, 16, peak_nits=600)
P3_POINTS = (0.3127, 0.329, 0.68, 0.32, 0.265, 0.69, 0.15, 0.06)


def test_png_tags_in_their_order_of_precedence():
    chunks = [
        ((b"gAMA", (62500).to_bytes(4)), lambda space: space.gamma == 1.6),
        (
            (b"cHRM", struct.pack(">8I", *(round(v * 1e5) for v in P3_POINTS))),
            lambda s: s.chromaticities[0] == 0.68,
        ),
        ((b"sRGB", b"\0"), lambda space: space == SRGB and space.is_tagged),
        ((b"iCCP", b"x\0\0" + imagecodecs.zlib_encode(make.rgb_profile())), lambda space: space.icc),
        ((b"cICP", b"\x09\x10\0\1"), lambda space: space.cicp == (9, 16) and not space.icc),
        ((b"cLLI", struct.pack(">II", 6000000, 0)), lambda space: space == PQ),
    ]
    for count, (_, holds) in enumerate(chunks, 1):
        given = [chunk for chunk, _ in chunks[:count]]
        assert holds(
            read_picture(make.png(1, 1, 8, 2, *given, (b"IDAT", make.png_rows([b"abc"])))).colour_space
        )


def test_cicp_in_avif_and_heic_and_a_profile_above_it():
    deep = ramps().astype(np.uint16) * 4
    avif = imagecodecs.avif_encode(deep, 90, bitspersample=10, primaries=9, transfer=18, speed=10)
    assert read_picture(bytes(avif)).colour_space.cicp == (9, 18)
    codes = {"color_primaries": 12, "transfer_characteristics": 13, "matrix_coefficients": 6}
    assert read_picture(make.heic(ramps(), **codes)).colour_space == NAMED_SPACES["display-p3"]
    assert read_picture(make.heic(ramps(), icc_profile=make.rgb_profile(), **codes)).colour_space.icc


def test_a_camera_says_adobe_rgb_in_exif(tmp_path):
    exif = Image.Exif()
    exif[34665] = {40961: 65535, 40965: {1: "R03"}}
    (source := tmp_path / "a.jpg").write_bytes(by_pillow(ramps(), "JPEG", exif=exif))
    assert read_picture(source).colour_space == NAMED_SPACES["adobe-rgb"]
    assert read_picture(render(source, source, colour_space="srgb")).colour_space == SRGB


def test_cmyk_files_go_through_their_profile():
    inks, profile = np.full((8, 8, 4), (200, 30, 90, 20), np.uint8), science.table_profile("CMYK")
    image, expected = Image.frombytes("CMYK", (8, 8), inks.tobytes()), srgb_from_cmyk(inks, profile)
    assert np.abs(read_picture(by_pillow(image, "TIFF")).pixels.astype(int) - expected).max() > 5
    for format in ("JPEG", "TIFF"):
        assert_allclose(
            read_picture(by_pillow(image, format, icc_profile=profile)).pixels, expected.astype(int), atol=1
        )


def test_an_avifs_crop_comes_before_its_turn():
    pixels = noise(16, 24, 3)
    clap = box(b"clap", struct.pack(">4IiIiI", 10, 1, 8, 1, -3, 1, 2, 1))
    data = with_additions(
        bytes(imagecodecs.avif_encode(pixels, 100, speed=10)), [clap, box(b"irot", b"\1")], {}
    )
    items = Items(data)
    start, count = items.property_parts[b"ipma"].start + 11, len(items.associations()[items.primary])
    data = bytearray(data)
    data[start + 2 * count - 4] = data[start + 2 * count - 2] = 0x80  # Both are essential.
    assert_array_equal(read_picture(bytes(data)).pixels, np.rot90(pixels[6:14, 4:14]))


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".tif", ".webp", ".gif", ".avif", ".jxl", ".exr", ".bmp"])
def test_every_writer_keeps_a_colour_by_tagging_or_converting(suffix, tmp_path):
    """Adobe RGB's (100, 150, 200), by its published matrix and curve, is sRGB's (66, 151, 203)."""
    result = save(
        tmp_path / f"a{suffix}",
        np.full((16, 16, 3), (100, 150, 200), np.uint8),
        NAMED_SPACES["adobe-rgb"],
        quality=100 if suffix in (".jpg", ".avif") else None,
    )
    found = np.load(render(result, tmp_path / "a.npy", colour_space="srgb", depth=8))
    assert_allclose(found[8, 8], (66, 151, 203), atol=3 if suffix == ".jpg" else 1)


@pytest.mark.parametrize("suffix", [".png", ".avif", ".jxl"])
@pytest.mark.parametrize(
    "space", [PQ, ColourSpace.from_cicp(12, 13), ColourSpace.from_cicp(5, 1), SRGB], ids=range(4)
)
def test_cicp_is_written(suffix, space, tmp_path):
    pixels = ramps().astype(np.uint16) * 257
    found = read_picture(save(tmp_path / f"a{suffix}", pixels, space, quality=100))
    assert found.colour_space == space
    assert_allclose(found.pixels, pixels.astype(int), atol=8 if suffix == ".avif" else 0)


@pytest.mark.parametrize("name", ["display-p3", "adobe-rgb", "linear"])
def test_jpeg_xl_names_a_well_known_profile_and_keeps_its_values(name, tmp_path, caplog):
    profile = ColourSpace.from_icc(NAMED_SPACES[name].as_icc(PixelFormat(3, "uint8")))
    found = read_picture(save(tmp_path / "a.jxl", ramps(), profile))
    assert_array_equal(found.pixels, ramps())
    assert found.colour_space.primaries == NAMED_SPACES[name].primaries
    assert found.colour_space.transfer.gamma == pytest.approx(NAMED_SPACES[name].transfer.gamma)
    assert not caplog.messages


def test_exr_is_premultiplied_linear_light_and_data_keeps_its_values(tmp_path):
    path = save(tmp_path / "a.exr", np.float32([[[4, 2, -1, 0.5]]]), LINEAR)
    assert_array_equal(OpenEXR.File(str(path)).channels()["RGBA"].pixels, [[[2, 1, -0.5, 0.5]]])
    assert_allclose(read_picture(save(path, np.uint8([[188]]))).pixels, 0.503, atol=0.001)
    assert_array_equal(read_picture(save(path, np.float32([[0.5, 900]]))).pixels, [[0.5, 900]])


def with_gain_map(segment):
    """A photo that lies on its side, and its map, as a multi-picture JPEG."""
    gains = by_pillow(np.uint8([[0] * 8 + [255] * 8] * 8), "JPEG", quality=100)
    gains = gains[:2] + segment + gains[2:]
    photo = by_pillow(ramps(), "JPEG", exif=make.camera_exif(6))
    index = b"MM\0*\0\0\0\x08" + struct.pack(">HHHIII", 1, 0xB002, 7, 32, 26, 0)
    entries = struct.pack(">8I", 0x030000, 0, 0, 0, 0, len(gains), len(index) + 32 + len(photo) - 2, 0)
    return photo[:2] + make.jpeg_segment(0xE2, b"MPF\0" + index + entries) + photo[2:] + gains


def iso_segment(gamma):
    terms = struct.pack(">HHB4I", 0, 0, 0x40, 0, 1, 2, 1) + struct.pack(
        ">iIiIIIiIiI", -1, 2, 5, 2, gamma, 1, 1, 64, 0, 1
    )
    return make.jpeg_segment(0xE2, b"urn:iso:std:iso:ts:21496:-1\0" + terms)


ULTRA_HDR = make.xmp(
    'hdrgm:GainMapMin="-0.5" hdrgm:OffsetHDR="0" hdrgm:HDRCapacityMax="2"',
    f"<hdrgm:GainMapMax><rdf:Seq>{'<rdf:li>2.5</rdf:li>' * 3}</rdf:Seq></hdrgm:GainMapMax>",
)


@pytest.mark.parametrize(
    "segment",
    [iso_segment(1), make.jpeg_segment(0xE1, b"http://ns.adobe.com/xap/1.0/\0" + ULTRA_HDR)],
    ids=["ISO", "Ultra HDR"],
)
def test_a_gain_map_is_read_when_asked_for_and_named_when_left_out(segment, tmp_path, caplog):
    (source := tmp_path / "a.jpg").write_bytes(with_gain_map(segment))
    assert read_picture(source).gain_map is None
    found = read_picture(source, options=ReadOptions(gain_map=True)).gain_map
    assert (found.min_stops, found.max_stops, found.headroom_stops) == ((-0.5,) * 3, (2.5,) * 3, 2)
    assert (found.gamma[0], found.base_offset[0], found.alternate_offset[0]) == (1, 1 / 64, 0)
    assert_array_equal(found.pixels[:, 0], [0] * 8 + [255] * 8)
    render(source, tmp_path / "b.jpg", rotate=90)
    assert "left out the HDR gain map" in caplog.text


def test_a_missing_or_impossible_gain_map_is_reported(caplog):
    read_picture(by_pillow(ramps(), "JPEG"), name="flat", options=ReadOptions(gain_map=True))
    assert "flat: has no gain map" in caplog.text
    with pytest.raises(FileError, match="parameters are impossible"):
        read_picture(with_gain_map(iso_segment(0)), options=ReadOptions(gain_map=True))


@pytest.mark.parametrize("suffix", [".tif", ".jxl", ".exr"])
def test_light_from_a_gain_map_is_not_saved_under_the_photos_curve(suffix, tmp_path):
    data, profile = with_gain_map(iso_segment(1)), b"ICC_PROFILE\0\1\1" + bytes(make.rgb_profile())
    (source := tmp_path / "a.jpg").write_bytes(data[:2] + make.jpeg_segment(0xE2, profile) + data[2:])
    result = render(source, tmp_path / f"a{suffix}", gain_map=True)
    expected = viewer.render(source, gain_map=True, colour_space="linear")
    assert expected.max() > 1
    np.testing.assert_allclose(viewer.render(result, colour_space="linear"), expected, atol=0.002)

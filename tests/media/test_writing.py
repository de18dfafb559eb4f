from pathlib import Path

import imagecodecs
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from tests.support import picture_files as make
from tests.support.picture_files import noise, ramps
from tests.support.saving import save
from viewer.base.errors import FileError, LimitError, UsageError
from viewer.base.geometry import Size
from viewer.media.reading import read_picture
from viewer.media.writers import tiff
from viewer.media.writing import check_destination, copy_suffix, write_picture
from viewer.picture.colour import LINEAR, SRGB, ColourSpace
from viewer.picture.frame import Frame
from viewer.picture.metadata import Metadata
from viewer.picture.pixels import PixelFormat
from viewer.pipeline.colour.flatten import Flattened
from viewer.pipeline.download import to_array
from viewer.pipeline.source import HostSource

FORMATS = [PixelFormat(n, sample) for n in range(1, 5) for sample in ("uint8", "uint16", "float32")]
OTHERS_READERS = {".png": imagecodecs.imread, ".tif": tifffile.imread, ".npy": np.load}


def saved(folder, suffix, pixels, colour_space=SRGB, exif=None, **options):
    return save(folder / f"out{suffix}", pixels, colour_space, Metadata(exif), **options)


@pytest.mark.parametrize("format", FORMATS, ids=str)
@pytest.mark.parametrize("size", [(7, 5), (1, 1), (3, 4), (1, 300), (4, 1)], ids=str)
def test_what_a_format_holds_comes_back_exactly(format, size, tmp_path, caplog):
    pixels = noise(*format.shape(*size), dtype=format.sample)[::-1]
    suffixes = [".tif", ".npy", ".jxl", *[".png"] * (not format.is_float)]
    for suffix in suffixes + [".WebP", ".bmp"] * (format.sample == "uint8" and not format.is_grey):
        path = saved(tmp_path, suffix, pixels)
        assert_array_equal(read_picture(path).pixels, pixels, strict=True)
        if suffix in OTHERS_READERS:
            assert_array_equal(OTHERS_READERS[suffix](path), pixels, strict=True)
    assert not caplog.records


@pytest.mark.parametrize("suffix", [".png", ".tif", ".npy", ".jpg"])
def test_noise_over_many_bands(suffix, tmp_path):
    pixels = noise(700, 900, 3)
    found = read_picture(saved(tmp_path, suffix, pixels, quality=100)).pixels
    assert np.abs(found.astype(int) - pixels).max() <= (5 if suffix == ".jpg" else 0)


@pytest.mark.parametrize("format", FORMATS, ids=str)
@pytest.mark.parametrize("suffix", [".jpg", ".webp", ".png"])
def test_what_a_format_cannot_hold_is_converted_with_one_warning(format, suffix, tmp_path, caplog):
    pixels = np.full(format.shape(9, 8), 0.4 * format.full_scale, format.sample)
    found = read_picture(saved(tmp_path, suffix, pixels)).pixels
    is_flattened = format.has_alpha and suffix == ".jpg"
    assert_allclose(found / PixelFormat.of(found).full_scale, 0.76 if is_flattened else 0.4, atol=0.005)
    assert len(caplog.messages) == (is_flattened or found.dtype != pixels.dtype)


def test_floats_are_clipped_and_opaque_alpha_is_no_loss(tmp_path, caplog):
    saved(tmp_path, ".jpg", np.full((2, 2, 4), 255, np.uint8))
    assert not caplog.records
    path = saved(tmp_path, ".png", np.float32([[-1, np.nan, 0.5, 7, np.inf]]))
    assert_array_equal(read_picture(path).pixels, [[0, 0, 32768, 65535, 65535]])
    assert caplog.messages == [f"{path}: to fit PNG, floats were clipped to 0..1 and rounded to 16 bits"]


@pytest.mark.parametrize("shape", [(8, 8), (8, 8, 3)])
def test_linear_light_keeps_its_look(shape, tmp_path):
    light, linear = np.full(shape, 1 / 3, np.float32), LINEAR
    assert_allclose(read_picture(saved(tmp_path, ".jpg", light, linear)).pixels, 156, atol=1)
    deep = read_picture(saved(tmp_path, ".png", light, linear))
    assert_array_equal(deep.pixels, 21845)
    assert deep.colour_space.is_linear
    assert deep.colour_space.name == "linear sRGB"


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".tif", ".webp", ".avif", "big.tif"])
def test_profile_and_exif_are_kept_and_made_true(suffix, tmp_path, monkeypatch):
    if suffix == "big.tif":
        monkeypatch.setattr(tiff, "_MOST_CLASSIC_BYTES", 0)
    icc = make.rgb_profile() + bytes(100_000)
    picture = read_picture(make.by_pillow(ramps(), "JPEG", exif=make.camera_exif(6), icc_profile=icc))
    for _ in range(2):
        picture = read_picture(
            path := saved(tmp_path, suffix, picture.pixels, picture.colour_space, picture.metadata.exif)
        )
    with Image.open(path) as image:
        exif = image.getexif()
        assert (image.size, image.info["icc_profile"]) == ((32, 48), icc)
        assert (exif.get(274, 1), exif[271]) == (1, "Maker")
        assert exif.get_ifd(34665) == {36867: "2020:01:02 03:04:05", 33434: 0.125, 40962: 32, 40963: 48}
        assert exif.get_ifd(34853) == {1: "N", 2: (51, 30, 0.5)}


def test_the_old_thumbnail_is_not_saved(tmp_path):
    thumbnail = b"\xff\xd8what was cropped away"
    main = b"II*\0\x08\0\0\0" + b"\0\0" + b"\x0e\0\0\0"
    entries = b"\1\2\4\0\1\0\0\0\x2c\0\0\0" + b"\2\2\4\0\1\0\0\0" + len(thumbnail).to_bytes(4, "little")
    exif = main + b"\2\0" + entries + bytes(4) + thumbnail
    assert b"cropped" not in saved(tmp_path, ".jpg", ramps(), exif=exif).read_bytes()


def test_exif_too_long_for_jpeg_loses_only_its_maker_note(tmp_path, caplog):
    exif = Image.Exif()
    exif.update({271: "Maker", 34665: {37500: bytes(70000)}})
    with Image.open(saved(tmp_path, ".jpg", ramps(), exif=exif.tobytes())) as image:
        assert image.getexif()[271] == "Maker"
    assert "part of the EXIF data was left out" in caplog.text


def test_a_grey_profile_is_not_put_on_colour(tmp_path, caplog):
    grey = ColourSpace.from_icc(imagecodecs.cms_profile("gray", gamma=1.8))
    assert read_picture(saved(tmp_path, ".png", noise(4, 4), grey)).colour_space.icc == grey.icc
    converted = read_picture(saved(tmp_path, ".webp", np.full((4, 4), 128, np.uint8), grey))
    assert converted.colour_space == SRGB
    assert_allclose(converted.pixels, 146, atol=1)  # (128 / 255) ** 1.8, on the sRGB curve.
    assert len(caplog.messages) == 1


@pytest.mark.parametrize("suffix", [".jpg", ".webp", ".jxl", ".avif"])
def test_quality_trades_size(suffix, tmp_path):
    sizes = [saved(tmp_path, suffix, noise(32, 32, 3), quality=q).stat().st_size for q in (10, 80, None)]
    assert sizes == sorted(set(sizes))


def test_a_png_too_wide_for_libpng_comes_back(tmp_path):
    write_picture(path := tmp_path / "wide.png", Frame(pixels := noise(1, 1_000_001, 2)))
    assert_array_equal(read_picture(path).pixels, pixels, strict=True)


def test_both_families_flatten_alike(each_device):
    pixels = noise(5, 37, 4)
    flattened = Flattened(HostSource(each_device, pixels), "uint8")
    alpha = pixels[..., 3:] / 255
    assert_allclose(to_array(flattened), pixels[..., :3] * alpha + 255 * (1 - alpha), atol=0.501)
    assert flattened.was_transparent


def test_refusals_write_nothing(tmp_path):
    with pytest.raises(UsageError, match=r"cannot write \.xyz files; .*\.png"):
        check_destination(tmp_path / "a.xyz", force=True)
    with pytest.raises(FileError, match="is a folder"):
        check_destination(tmp_path, force=True)
    with pytest.raises(FileError, match="there is no folder"):
        check_destination(tmp_path / "missing" / "a.png", force=True)
    with pytest.raises(UsageError, match="--quality"):
        saved(tmp_path, ".jpg", ramps(), quality=0)
    for suffix, width in ((".webp", 16384), (".jpg", 65501)):
        with pytest.raises(LimitError, match=r"save it as \.png"):
            saved(tmp_path, suffix, noise(1, width))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "channels", "sample", "suffix"),
    [
        ("a.JPG", 3, "uint8", ".JPG"),
        ("a.jpg", 4, "uint8", ".png"),
        ("a.webp", 3, "uint16", ".png"),
        ("a.heic", 3, "uint8", ".png"),
        ("a.exr", 3, "float32", ".tif"),
        ("a.npy", 2, "float32", ".npy"),
    ],
)
def test_a_copy_loses_neither_depth_nor_alpha(name, channels, sample, suffix):
    assert copy_suffix(Path(name), PixelFormat(channels, sample), Size(9, 9)) == suffix


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".tif", ".webp", ".npy", ".gif", ".bmp", ".jxl", ".avif"])
def test_a_single_row_is_written_whatever_its_stride(tmp_path, suffix):
    row = np.full((1, 5, 3), 77, np.uint8)[::-1]
    write_picture(tmp_path / f"row{suffix}", Frame(row), quality=100)
    np.testing.assert_array_equal(read_picture(tmp_path / f"row{suffix}").pixels, row)


def test_jpeg_xl_takes_half_floats_and_says_so_where_libjxl_refuses_whole_ones(tmp_path, monkeypatch, caplog):
    def refusing(pixels, encode=imagecodecs.jpegxl_encode, **options):
        if pixels.dtype == np.float32:
            raise imagecodecs.JpegxlError("JxlEncoderProcessOutput", 1)
        return encode(pixels, **options)

    monkeypatch.setattr(imagecodecs, "jpegxl_encode", refusing)
    pixels = np.random.default_rng(0).normal(size=(9, 14, 4)).astype(np.float32)
    write_picture(tmp_path / "a.jxl", Frame(pixels))
    assert np.array_equal(read_picture(tmp_path / "a.jxl").pixels, pixels.astype(np.float16))
    assert "rounded to 16-bit floats" in caplog.text

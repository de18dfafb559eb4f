"""TIFF's tags say what its samples mean."""

import io
import zlib

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from tests.support.picture_files import bare_tiff, by_pillow, noise, ramps, rgb_profile, tiff
from viewer.base.errors import FileError
from viewer.media.reading import read_picture


def assert_reads(data, expected, dtype):
    assert_array_equal(read_picture(data).pixels, np.asarray(expected).astype(dtype), strict=True)


@pytest.mark.parametrize("bits", [1, 2, 4, 6, 10, 12, 14])
@pytest.mark.parametrize("min_is_white", [False, True])
@pytest.mark.parametrize("order", "<>")
def test_odd_depths_are_scaled(bits, min_is_white, order):
    top, dtype = 2**bits - 1, np.uint8 if bits <= 8 else np.uint16
    values = noise(3, 5, dtype=np.uint16, top=top)
    rows = np.packbits((values[..., None] >> np.arange(bits)[::-1] & 1).reshape(3, -1), axis=1)
    data = bare_tiff(rows.tobytes(), 5, 3, bits, photometric=0 if min_is_white else 1, order=order)
    assert_reads(data, np.rint((top - values if min_is_white else values) / top * np.iinfo(dtype).max), dtype)


@pytest.mark.parametrize(("order", "name"), [("<", "little"), (">", "big")])
def test_24_bit_samples_keep_their_values(order, name):
    data = bare_tiff(b"".join(n.to_bytes(3, name) for n in (0x123456, 7)), 2, 1, 24, order=order)
    assert_reads(data, [[0x123456, 7]], np.float32)


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("bits", [17, 20, 23, 28])
def test_other_wide_samples_are_a_stream_of_bits_in_either_byte_order(order, bits):
    packed = ((0x12345 << bits | 7) << (64 - 2 * bits)).to_bytes(8, "big")[: -(-2 * bits // 8)]
    assert_reads(bare_tiff(packed, 2, 1, bits, order=order), [[0x12345, 7]], np.float32)


def test_24_bit_samples_with_a_predictor_are_refused():
    with pytest.raises(FileError, match="24-bit samples with a predictor"):
        read_picture(bare_tiff(zlib.compress(bytes(6)), 2, 1, 24, more={259: 8, 317: 2}))


@pytest.mark.parametrize("dtype", ["i1", ">i2", "i4", "u4", "f2", ">f4", "f8"])
def test_other_types_become_floats_and_only_floats_are_linear(dtype):
    samples = np.array([[0, 100, 3 if dtype == "u4" else -3]], dtype)
    assert_reads(tiff(samples), samples, np.float32)
    assert read_picture(tiff(samples)).colour_space.is_linear == ("f" in dtype)


def test_a_profile_overrides_the_assumption_of_linear_floats():
    data = tiff(noise(2, 2, 3, dtype=np.float32), photometric="rgb", iccprofile=rgb_profile())
    assert not read_picture(data).colour_space.is_linear


@pytest.mark.parametrize("compression", [None, "lzw", "zlib", "packbits", "zstd"])
@pytest.mark.parametrize("layout", [{}, {"tile": (16, 16)}, {"bigtiff": True, "byteorder": ">"}])
def test_planes_tiles_and_compressions(compression, layout):
    rgb = noise(20, 35, 3, dtype=np.uint16)
    options = {"photometric": "rgb", "compression": compression, **layout}
    assert_reads(tiff(rgb, **options), rgb, np.uint16)
    assert_reads(tiff(np.moveaxis(rgb, -1, 0), planarconfig="separate", **options), rgb, np.uint16)


@pytest.mark.parametrize(
    ("photometric", "stored", "extras", "expected"),
    [
        ("rgb", [10, 20, 30, 51], ["assocalpha"], [50, 100, 150, 51]),
        ("rgb", [10, 20, 30, 51], ["unspecified"], [10, 20, 30, 51]),
        ("rgb", [1, 2, 3, 4, 5], ["unspecified", "unassalpha"], [1, 2, 3, 5]),
        ("rgb", [1, 2, 3, 4, 5], ["unspecified"] * 2, [1, 2, 3]),
        ("miniswhite", [5, 9], ["unassalpha"], [250, 9]),
        ("minisblack", [1, 2, 3], ["unspecified"] * 2, [1, 2, 3]),
        ("separated", [255, 0, 51, 51, 9], ["unassalpha"], [0, 204, 163, 9]),
    ],
)
def test_extra_samples(photometric, stored, extras, expected):
    data = tiff(np.uint8([[stored]]), photometric=photometric, extrasamples=extras, planarconfig="contig")
    assert_reads(data, [[expected]], np.uint8)


@pytest.mark.parametrize(("dtype", "gain"), [(np.uint8, 1), (np.uint8, 256), (np.uint8, 257), (np.uint16, 1)])
def test_palettes(dtype, gain):
    indices, colours = noise(4, 5, dtype=dtype), noise(3, np.iinfo(dtype).max + 1, dtype=dtype)
    data = tiff(indices, photometric="palette", colormap=colours.astype(np.uint16) * gain)
    assert_reads(data, colours.T[indices], dtype)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_subsampled_ycbcr_is_turned_like_any_other(orientation):
    luma = noise(2, 4)
    blocks = b"".join(luma[:, x : x + 2].tobytes() + b"\x80\x80" for x in (0, 2))
    data = bare_tiff(blocks, 4, 2, 8, photometric=6, samples=3, more={530: (2, 2), 274: orientation})
    grey = read_picture(bare_tiff(luma.tobytes(), 4, 2, 8, more={274: orientation})).pixels
    assert_reads(data, np.dstack([grey] * 3), np.uint8)


@pytest.mark.parametrize(
    ("mode", "compression"),
    [("YCbCr", "raw"), ("YCbCr", "tiff_lzw"), ("YCbCr", "jpeg"), ("RGB", "jpeg"), ("CMYK", "jpeg")],
)
def test_colour_models_come_back_as_rgb(mode, compression):
    data = by_pillow(Image.fromarray(ramps()).convert(mode), "TIFF", compression=compression)
    assert_allclose(read_picture(data).pixels, ramps().astype(int), atol=8)


@pytest.mark.parametrize("compression", ["group3", "group4", "tiff_ccitt"])
def test_fax(compression):
    bits = noise(9, 37) > 99
    assert_reads(by_pillow(bits, "TIFF", compression=compression), bits * 255, np.uint8)


def test_lab():
    # White, and sRGB's (0, 153, 102), whose Lab under D50 is (55.8, -46.0, 16.9).
    signed = np.array([[[255, 0, 0], [142, -46, 17]]]).astype(np.uint8)
    for data in (tiff(signed, photometric="cielab"), tiff(signed ^ np.uint8([0, 128, 128]), photometric=9)):
        assert_allclose(read_picture(data).pixels, [[[255, 255, 255], [0, 153, 102]]], atol=6)


def test_a_leading_preview_is_not_the_primary_page():
    file = io.BytesIO()
    with tifffile.TiffWriter(file) as writer:
        writer.write(noise(2, 2), subfiletype=1)
        writer.write(noise(8, 8))
    assert_reads(file.getvalue(), noise(8, 8), np.uint8)
    assert read_picture(file.getvalue(), frame=0).pixels.shape == (2, 2)


def test_missing_pages_are_reported(caplog):
    data = bare_tiff(b"\1\2", 2, 1, 8)[:-4] + (9999).to_bytes(4, "little")
    assert_array_equal(read_picture(data, name="scan.tif").pixels, [[1, 2]])
    assert caplog.messages == ["scan.tif: any pages after the first 1 are missing"]

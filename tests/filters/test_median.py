from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy import ndimage

from tests.support.filters import apply_filter
from tests.support.pictures import FORMATS, GREY8, RGB8, RGBA8
from tests.support.ranks import by_scipy, by_sorting, heights, picture, plain_copy, seeds, textures, widths
from viewer.picture.pixels import PixelFormat

GREY16, GREY_FLOAT = PixelFormat(1, "uint16"), PixelFormat(1, "float32")


def median(device, pixels, size):
    return apply_filter(device, pixels, f"median:size={size}")


def sorted_median(pixels, size):
    return by_sorting(pixels, size, size**2 // 2)


# Each case is a program to compile, so the sizes between are left to the tests of the networks themselves.
@pytest.mark.parametrize(
    ("size", "pixel"),
    [*((3, pixel) for pixel in FORMATS), (5, RGBA8), (5, GREY_FLOAT), (7, RGBA8)],
    ids=str,
)
@settings(max_examples=20)
@given(width=widths, height=heights, texture=textures, seed=seeds)
def test_a_small_median_equals_scipys(each_device, size, pixel, width, height, texture, seed):
    pixels = picture(width, height, pixel, texture, seed)
    assert_array_equal(median(each_device, pixels, size), by_scipy(ndimage.median_filter, pixels, size))


def test_the_largest_network_equals_scipy(device):
    pixels = picture(67, 21, RGB8)
    assert_array_equal(median(device, pixels, 15), by_scipy(ndimage.median_filter, pixels, 15))


@pytest.mark.parametrize("pixel", FORMATS, ids=str)
@settings(max_examples=10)
@given(size=st.sampled_from([17, 19, 25]), width=widths, height=heights, texture=textures, seed=seeds)
def test_a_large_median_equals_scipys(each_device, pixel, size, width, height, texture, seed):
    pixels = picture(width, height, pixel, texture, seed)
    assert_array_equal(median(each_device, pixels, size), by_scipy(ndimage.median_filter, pixels, size))


@pytest.mark.parametrize("pixel", [GREY8, GREY16, GREY_FLOAT], ids=str)
@pytest.mark.parametrize(("width", "height"), [(1, 1), (23, 19), (317, 2), (2, 317)])
def test_the_largest_median_equals_a_sort(each_device, pixel, width, height):
    pixels = picture(width, height, pixel)
    assert_array_equal(median(each_device, pixels, 101), sorted_median(pixels, 101))


@pytest.mark.parametrize("pixel", [GREY8, GREY16, GREY_FLOAT], ids=str)
@pytest.mark.parametrize("texture", ["noise", "extremes"])
@pytest.mark.parametrize(("size", "width", "height"), [(17, 251, 251), (57, 400, 200)])
def test_tiles_join_up_when_few_fit_in_memory(each_device, monkeypatch, pixel, texture, size, width, height):
    """In the second case a tile and its margins hold 65,536 samples: too many for a 16-bit count."""
    monkeypatch.setattr(each_device, "capacity", replace(each_device.capacity, allocation_bytes=2**20))
    pixels, rows = picture(width, height, pixel, texture), slice(None, None, 14)
    assert_array_equal(median(each_device, pixels, size)[rows], by_sorting(pixels, size, size**2 // 2, rows))


@pytest.mark.parametrize("pixel", [GREY8, GREY16, GREY_FLOAT], ids=str)
@pytest.mark.parametrize("size", [3, 17, 101])
def test_a_flat_picture_stays_flat(each_device, pixel, size):
    for level in (0, pixel.full_scale):
        pixels = np.full((9, 156), level, pixel.sample)
        assert_array_equal(median(each_device, pixels, size), pixels)


@pytest.mark.parametrize("size", [3, 5, 17])
def test_nan_counts_as_the_highest_value(each_device, tmp_path, size):
    pixels = picture(41, 23, GREY_FLOAT)
    pixels[pixels > 1.5], pixels[:, 30:] = np.nan, -np.nan
    for name in ("median", plain_copy("median", tmp_path)):
        assert_array_equal(
            apply_filter(each_device, pixels, f"{name}:size={size}"), sorted_median(pixels, size)
        )


def test_the_default_removes_a_speck_and_leaves_the_source_alone(each_device):
    pixels = np.full((9, 70, 4), 40, np.uint8)
    pixels[4, 33] = 255
    before = pixels.copy()
    assert (apply_filter(each_device, pixels, "median") == 40).all()
    assert_array_equal(pixels, before)


@pytest.mark.parametrize("pixel", [RGB8, PixelFormat(2, "uint16"), GREY_FLOAT], ids=str)
def test_the_plain_kernel_equals_scipy(device, tmp_path, pixel):
    path = plain_copy("median", tmp_path)
    for width, height, size, texture in [(1, 1, 3, "noise"), (19, 7, 3, "extremes"), (11, 5, 9, "noise")]:
        pixels = picture(width, height, pixel, texture)
        expected = by_scipy(ndimage.median_filter, pixels, size)
        assert_array_equal(apply_filter(device, pixels, f"{path}:size={size}"), expected)

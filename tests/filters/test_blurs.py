"""Gaussian, box and unsharp mask, against SciPy in float64."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import blurs
from tests.support.filters import apply_filter
from tests.support.pictures import FORMATS, GREY8, RGBA8, largest_difference, noise
from tests.support.regions import filter_on_tile, plain_copy
from viewer.picture.pixels import PixelFormat
from viewer.runtime.device import Device

RGBA_FLOAT, GREY_ALPHA16 = PixelFormat(4, "float32"), PixelFormat(2, "uint16")
# Each format is a program to build, so most tests take one of each sample type and pixel width.
SOME_FORMATS = [RGBA8, GREY8, GREY_ALPHA16, RGBA_FLOAT]
SIDES = st.sampled_from([1, 2, 3, 7, 8, 9, 15, 16, 17, 31, 53, 131])
PICTURES = st.sampled_from([noise, blurs.patches])

# In stored units. Rounding alone accounts for half a level.
TOLERANCE = {"uint8": 0.501, "uint16": 0.7, "float32": 1e-5}


def assert_close(result, expected, pixels, gain=1):
    assert result.dtype == pixels.dtype
    rounding = 0 if pixels.dtype == np.float32 else 0.5
    assert largest_difference(result, expected) <= rounding + gain * (TOLERANCE[pixels.dtype.name] - rounding)


def assert_gaussian(device, pixels, sigma):
    result, expected = apply_filter(device, pixels, f"gaussian:sigma={sigma}"), blurs.gaussian(pixels, sigma)
    if pixels.dtype == np.uint8 and sigma >= (10 if device.like_gpu else 7):
        assert largest_difference(result, expected) <= 0.9  # The coarse grid.
    else:
        assert_close(result, expected, pixels)


@pytest.mark.parametrize("pixel", FORMATS, ids=str)
@settings(max_examples=15)
@given(width=SIDES, height=SIDES, sigma=st.floats(0.3, 6), picture=PICTURES)
def test_gaussian_in_every_format(each_device, pixel, width, height, sigma, picture):
    assert_gaussian(each_device, picture(width, height, pixel), sigma)


@pytest.mark.parametrize("pixel", [*SOME_FORMATS, PixelFormat(2, "uint8"), PixelFormat(3, "uint8")], ids=str)
@settings(max_examples=15)
@given(width=SIDES, height=SIDES, sigma=st.sampled_from([7, 8, 10.5, 10.7, 16.2, 32, 100]), picture=PICTURES)
def test_wide_gaussian(each_device, pixel, width, height, sigma, picture):
    assert_gaussian(each_device, picture(width, height, pixel), sigma)


@pytest.mark.parametrize("sigma", [2, 9, 100])
@pytest.mark.parametrize("size", [(2311, 11), (11, 613)])
@pytest.mark.parametrize("pixel", SOME_FORMATS, ids=str)
def test_pictures_larger_than_one_piece_of_work(each_device, pixel, size, sigma):
    assert_gaussian(each_device, blurs.patches(*size, pixel, side=83), sigma)


@pytest.mark.parametrize("size", [(2311, 11), (11, 613)])
@pytest.mark.parametrize("pixel", [RGBA8, GREY8], ids=str)
def test_the_largest_box_of_the_brightest_pixels(each_device, pixel, size):
    pixels = blurs.patches(*size, pixel, side=131)
    pixels[:150, :150] = 255
    assert_close(apply_filter(each_device, pixels, "box:size=101"), blurs.box(pixels, 101), pixels)


def test_a_cpu_with_the_other_width_of_vector(device, other_device):
    other = Device((other_device if device.like_gpu else device).info, like_gpu=False)
    other.run_width = 8 if other.run_width == 16 else 16
    pixels = blurs.patches(131, 53, RGBA8)
    assert_gaussian(other, pixels, 2)
    assert_gaussian(other, pixels, 8)


def test_a_gpu_with_little_local_memory(device):
    small = Device(device.info, like_gpu=True)
    small.group_limits = replace(small.group_limits, local_bytes=4096)
    assert_gaussian(small, noise(131, 53), 2)


@pytest.mark.parametrize("sigma", [3, 7, 8, 17])
@pytest.mark.parametrize("alpha", [0, 1, 15, 16])
def test_colour_is_right_in_the_far_tail_of_an_opaque_surround(each_device, sigma, alpha):
    pixels = np.full((12 * sigma, 12 * sigma, 4), (0, 255, 0, 255), np.uint8)
    for margin in (sigma, 3 * sigma - 1):
        pixels[:] = 0, 255, 0, 255
        pixels[margin:-margin, margin:-margin] = 255, 0, 0, alpha
        assert_gaussian(each_device, pixels, sigma)


@pytest.mark.parametrize("pixel", SOME_FORMATS, ids=str)
@settings(max_examples=15)
@given(width=SIDES, height=SIDES, size=st.sampled_from([3, 5, 9, 17, 33, 101]), picture=PICTURES)
def test_box(each_device, pixel, width, height, size, picture):
    pixels = picture(width, height, pixel)
    assert_close(apply_filter(each_device, pixels, f"box:size={size}"), blurs.box(pixels, size), pixels)


@pytest.mark.parametrize("pixel", SOME_FORMATS, ids=str)
@settings(max_examples=15)
@given(
    width=SIDES,
    height=SIDES,
    amount=st.sampled_from([0, 0.5, 1, 10]),
    sigma=st.sampled_from([0.3, 2, 20]),
    picture=PICTURES,
)
def test_unsharp(each_device, pixel, width, height, amount, sigma, picture):
    pixels = picture(width, height, pixel)
    result = apply_filter(each_device, pixels, f"unsharp:amount={amount},sigma={sigma}")
    assert_close(result, blurs.unsharp(pixels, amount, sigma), pixels, gain=max(amount, 1))


def test_unsharp_spares_detail_below_its_threshold(each_device):
    pixels = noise(37, 23)
    result = apply_filter(each_device, pixels, "unsharp:threshold=0.2")
    assert_close(result, blurs.unsharp(pixels, 1, 2, 0.2), pixels)
    assert 0.2 < np.mean(result[..., :3] == pixels[..., :3]) < 0.6


WINDOWS = [
    "gaussian:sigma=0.3",
    "gaussian:sigma=2",
    "gaussian:sigma=7.5",
    "gaussian:sigma=17",
    "box:size=15",
    "box:size=31",
    "unsharp",
]


@pytest.mark.parametrize("option", [*WINDOWS, "gaussian:sigma=100", "box:size=101"])
@pytest.mark.parametrize("pixel", SOME_FORMATS, ids=str)
def test_flat_stays_exactly_flat(each_device, pixel, option):
    for seed in range(8):
        one = noise(1, 1, pixel, seed)
        flat = np.ascontiguousarray(np.broadcast_to(one, pixel.shape(19, 10)))
        np.testing.assert_array_equal(apply_filter(each_device, flat, option), flat)


@pytest.mark.parametrize("option", WINDOWS)
@pytest.mark.parametrize("pixel", [RGBA8, RGBA_FLOAT], ids=str)
def test_tiles_leave_no_seam(each_device, pixel, option):
    for pixels in noise(230, 210, pixel), blurs.patches(230, 210, pixel, side=31):
        whole = apply_filter(each_device, pixels, option)
        for x, y, width, height in (0, 0, 41, 30), (101, 94, 23, 19), (110, 99, 1, 1), (187, 173, 43, 37):
            tile = filter_on_tile(each_device, pixels, option, x, y, width, height)
            np.testing.assert_array_equal(tile, whole[y : y + height, x : x + width])


@pytest.mark.parametrize("value", [np.nan, np.inf])
@pytest.mark.parametrize(
    ("option", "radius"),
    [("gaussian:sigma=2", 8), ("gaussian:sigma=17", 68), ("box:size=7", 3), ("unsharp", 8)],
)
def test_a_value_that_is_not_finite_stays_within_its_window(each_device, option, radius, value):
    pixels = noise(161, 150, RGBA_FLOAT)
    pixels[75, 80, 1] = value
    expected = np.zeros(pixels.shape, bool)
    expected[75 - radius : 76 + radius, 80 - radius : 81 + radius, 1] = True
    np.testing.assert_array_equal(~np.isfinite(apply_filter(each_device, pixels, option)), expected)


def test_floats_are_not_clipped(each_device):
    pixels = noise(33, 21, RGBA_FLOAT)
    pixels[..., :3] = pixels[..., :3] * 2000 - 1000
    assert_close(apply_filter(each_device, pixels, "gaussian"), blurs.gaussian(pixels, 2), pixels, gain=100)
    assert_close(apply_filter(each_device, pixels, "unsharp"), blurs.unsharp(pixels, 1, 2), pixels, gain=100)


@pytest.mark.parametrize("pixel", [RGBA8, PixelFormat(1, "float32")], ids=str)
@pytest.mark.parametrize(
    ("name", "reference", "values"),
    [("gaussian", blurs.gaussian, [2]), ("box", blurs.box, [5]), ("unsharp", blurs.unsharp, [1, 2])],
)
def test_a_copy_of_the_file_is_the_same_filter(device, tmp_path, pixel, name, reference, values):
    for pixels in noise(23, 17, pixel), blurs.patches(31, 29, pixel), noise(1, 1, pixel):
        assert_close(
            apply_filter(device, pixels, plain_copy(name, tmp_path)), reference(pixels, *values), pixels
        )

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy import ndimage

from tests.support.filters import apply_filter
from tests.support.pictures import FORMATS, GREY8, RGBA8
from tests.support.ranks import by_scipy, by_sorting, heights, picture, plain_copy, seeds, textures, widths
from viewer.picture.pixels import PixelFormat

REFERENCES = {"erode": ndimage.minimum_filter, "dilate": ndimage.maximum_filter}
GREY_FLOAT = PixelFormat(1, "float32")

sizes = st.sampled_from([3, 5, 7, 9, 15, 17, 33, 101])


@pytest.mark.parametrize(
    ("name", "pixel"),
    [*(("erode", pixel) for pixel in FORMATS), ("dilate", RGBA8), ("dilate", GREY_FLOAT)],
    ids=str,
)
@settings(max_examples=20)
@given(size=sizes, width=widths, height=heights, texture=textures, seed=seeds)
def test_it_equals_scipy(each_device, name, pixel, size, width, height, texture, seed):
    pixels = picture(width, height, pixel, texture, seed)
    found = apply_filter(each_device, pixels, f"{name}:size={size}")
    assert_array_equal(found, by_scipy(REFERENCES[name], pixels, size))


def test_specks_grow_into_squares_of_every_size_across_lines_and_bands(each_device):
    rng = np.random.default_rng(0)
    shape = 211, 1103
    # Noise would erode to black everywhere.
    pixels = np.where(rng.random(shape) < 0.001, picture(*shape[::-1], GREY8), 255)
    for size in range(3, 102, 2):
        found = apply_filter(each_device, pixels, f"erode:size={size}")
        assert_array_equal(found, by_scipy(ndimage.minimum_filter, pixels, size))


@pytest.mark.parametrize(("name", "rank"), [("erode", 0), ("dilate", -1)])
def test_nan_counts_as_the_highest_value(each_device, tmp_path, name, rank):
    pixels = picture(41, 23, GREY_FLOAT)
    pixels[pixels > 3.8], pixels[:, 30:] = np.nan, -np.nan
    for each in (name, plain_copy(name, tmp_path)):
        assert_array_equal(apply_filter(each_device, pixels, f"{each}:size=5"), by_sorting(pixels, 5, rank))


@pytest.mark.parametrize("name", REFERENCES)
@pytest.mark.parametrize("pixel", [RGBA8, GREY_FLOAT], ids=str)
def test_the_plain_kernel_equals_scipy(device, tmp_path, name, pixel):
    path = plain_copy(name, tmp_path)
    for width, height, size, texture in [(1, 1, 3, "noise"), (19, 7, 3, "extremes"), (11, 5, 9, "noise")]:
        pixels = picture(width, height, pixel, texture)
        found = apply_filter(device, pixels, f"{path}:size={size}")
        assert_array_equal(found, by_scipy(REFERENCES[name], pixels, size))

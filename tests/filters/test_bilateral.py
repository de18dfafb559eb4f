"""The bilateral filter, against its definition in float64."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import blurs
from tests.support.filters import apply_filter
from tests.support.pictures import RGB8, RGBA8, largest_difference, noise
from tests.support.regions import filter_on_tile, plain_copy
from viewer.picture.pixels import PixelFormat

GREY_FLOAT, RGBA_FLOAT = PixelFormat(1, "float32"), PixelFormat(4, "float32")
SOME_FORMATS = [RGBA8, PixelFormat(2, "uint16"), GREY_FLOAT]
SIDES = st.sampled_from([1, 2, 3, 7, 16, 17, 31])
# The whole window, the grid with small and large cells, and a sample of the window.
EACH_METHOD = [
    "sigma=1,range=0.2",
    "sigma=3,range=0.1",
    "sigma=4,range=0.6",
    "sigma=9,range=0.05",
    "sigma=6,range=0.005",
]


def assert_40_db(device, pixels, sigma, spread, peak=None):
    result = apply_filter(device, pixels, f"bilateral:sigma={sigma},range={spread}")
    assert result.dtype == pixels.dtype
    # Over colour alone: alpha, which is exact, would flatter the figure.
    (colour, alpha), scale = blurs.split(result), PixelFormat.of(pixels).full_scale
    expected = np.atleast_3d(blurs.bilateral(pixels, sigma, spread))[..., : colour.shape[2]] / scale
    np.testing.assert_array_equal(alpha, blurs.split(pixels)[1])
    assert np.sqrt(np.mean((colour - expected) ** 2)) <= 0.01 * (peak or 1)


@pytest.mark.parametrize("spread", [0, 0.004, 0.01, 0.03, 0.1, 0.3, 1])
@pytest.mark.parametrize("sigma", [0.3, 1.5, 2, 3, 5, 12, 100])
def test_every_sigma_and_range(each_device, sigma, spread):
    for pixels in noise(29, 23), blurs.scene(29, 23, RGBA8), blurs.patches(29, 23, RGBA8, side=5):
        assert_40_db(each_device, pixels, sigma, spread)


@pytest.mark.parametrize("pixel", [*SOME_FORMATS, RGB8], ids=str)
@settings(max_examples=15)
@given(width=SIDES, height=SIDES, sigma=st.floats(0.3, 30), spread=st.floats(0, 1))
def test_any_size(each_device, pixel, width, height, sigma, spread):
    assert_40_db(each_device, noise(width, height, pixel), sigma, spread)


@pytest.mark.parametrize("spread", [0.005, 0.05])
@pytest.mark.parametrize("sigma", [1.5, 6])
def test_grain_goes_and_an_edge_stays(each_device, sigma, spread):
    clean = np.full((40, 40), 0.3, np.float32)
    clean[:, 20:] = 0.7
    grain = np.random.default_rng(0).normal(0, spread / 3, clean.shape).astype(np.float32)
    result = apply_filter(each_device, clean + grain, f"bilateral:sigma={sigma},range={spread}")
    assert np.std(result - clean) < 0.4 * grain.std()


@pytest.mark.parametrize("sigma", [1, 3, 8])
def test_floats_far_outside_0_to_1_are_filtered_too(each_device, sigma):
    assert_40_db(each_device, noise(31, 29, GREY_FLOAT) * 24 - 8, sigma, 1, peak=24)
    pixels = noise(31, 29, GREY_FLOAT) + 1000
    assert apply_filter(each_device, pixels, f"bilateral:sigma={sigma},range=1").std() < 0.5 * pixels.std()


@pytest.mark.parametrize("values", EACH_METHOD)
def test_values_that_are_not_finite_stay_where_they_are(each_device, values):
    pixels = noise(31, 29, GREY_FLOAT)
    pixels[3, 4], pixels[15, 16], pixels[28, 30] = np.nan, np.inf, -np.inf
    result, is_finite = apply_filter(each_device, pixels, f"bilateral:{values}"), np.isfinite(pixels)
    np.testing.assert_array_equal(result[~is_finite], pixels[~is_finite])
    assert np.isfinite(result[is_finite]).all()


@pytest.mark.parametrize("values", [*EACH_METHOD, "sigma=100,range=0.1"])
@pytest.mark.parametrize("pixel", SOME_FORMATS, ids=str)
def test_flat_stays_exactly_flat(each_device, pixel, values):
    for seed in range(4):
        flat = np.ascontiguousarray(np.broadcast_to(noise(1, 1, pixel, seed), pixel.shape(19, 10)))
        np.testing.assert_array_equal(apply_filter(each_device, flat, f"bilateral:{values}"), flat)


@pytest.mark.parametrize("values", EACH_METHOD)
def test_tiles_leave_no_seam(each_device, values):
    pixels, option = blurs.scene(130, 110, GREY_FLOAT), f"bilateral:{values}"
    whole = apply_filter(each_device, pixels, option)
    for x, y, width, height in (0, 0, 21, 30), (52, 47, 23, 19), (61, 53, 1, 1), (97, 83, 33, 27):
        tile = filter_on_tile(each_device, pixels, option, x, y, width, height)
        np.testing.assert_array_equal(tile, whole[y : y + height, x : x + width])


def test_the_grids_blocks_leave_no_seam(each_device):
    pixels = blurs.scene(4201, 9, RGBA8)
    whole = apply_filter(each_device, pixels, "bilateral")
    for x in range(0, 4200, 150):
        np.testing.assert_array_equal(
            filter_on_tile(each_device, pixels, "bilateral", x, 0, 150, 9), whole[:, x : x + 150]
        )


@pytest.mark.parametrize("spread", [0, 0.1, 1])
def test_a_copy_of_the_file_is_the_exact_filter(device, tmp_path, spread):
    for pixels in noise(19, 13, RGBA_FLOAT), blurs.patches(19, 13, RGBA_FLOAT, side=3):
        result = apply_filter(device, pixels, f"{plain_copy('bilateral', tmp_path)}:sigma=2,range={spread}")
        assert largest_difference(result, blurs.bilateral(pixels, 2, spread)) < 1e-5

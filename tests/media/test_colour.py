import imagecodecs
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.ndimage import map_coordinates

from tests.support.picture_files import noise, rgb_profile
from viewer.picture.icc import is_linear, srgb_table

SRGB_FROM_P3 = np.array([[1.22494, -0.22494, 0], [-0.04206, 1.04206, 0], [-0.01964, -0.07864, 1.09827]])


@pytest.fixture(autouse=True)
def _forget_tables():
    srgb_table.cache_clear()


def encoded(light):
    light = np.clip(light, 0, 1)
    return np.where(light < 0.0031308, light * 12.92, 1.055 * light ** (1 / 2.4) - 0.055)


def applied(table, rgb):
    nodes = rgb.T[::-1] * (len(table) - 1)
    return np.stack([map_coordinates(table[..., lane], nodes, order=1) for lane in range(3)], -1).clip(0, 1)


def test_a_wide_gamut_is_interpolated_closely():
    rgb, table = noise(20000, 3, dtype=float), srgb_table(icc := rgb_profile())
    levels = 255 * np.abs(applied(table, rgb) - encoded(rgb**2.2 @ SRGB_FROM_P3.T))
    assert levels.mean() < 0.1
    assert np.quantile(levels, 0.99) < 1
    assert table.dtype == np.float32
    assert table.shape == (len(table),) * 3 + (4,)
    assert srgb_table(icc) is table


def test_linear_profiles_are_looked_up_on_the_curve_so_shadows_stay_true():
    assert [is_linear(icc) for icc in (rgb_profile(gamma=1.0), rgb_profile(), b"junk")] == [
        True,
        False,
        False,
    ]
    shadows = noise(2000, 3, dtype=float) * 0.02
    found = applied(srgb_table(rgb_profile(gamma=1.0)), encoded(shadows))
    assert_allclose(found, encoded(shadows @ SRGB_FROM_P3.T), atol=0.5 / 255)


def test_grey_profiles():
    greys = np.linspace(0.2, 1, 50)[:, None].repeat(3, 1)
    table = srgb_table(imagecodecs.cms_profile("gray", gamma=1.8))
    assert_allclose(applied(table, greys), encoded(greys**1.8), atol=0.5 / 255)


def test_srgb_needs_no_table_and_junk_gets_one_warning(caplog):
    assert srgb_table(imagecodecs.cms_profile("srgb")) is None
    assert not caplog.records
    assert srgb_table(b"junk") is srgb_table(b"junk") is srgb_table(rgb_profile()[:200]) is None
    assert len(caplog.messages) == 2

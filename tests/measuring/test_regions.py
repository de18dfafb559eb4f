"""Profiles and the statistics of a box, against NumPy."""

import numpy as np
import pytest

from viewer.base.geometry import Rect
from viewer.pipeline.measuring.regions import line_places, profile, statistics
from viewer.pipeline.source import HostSource


@pytest.mark.parametrize(("sample", "shape"), [("uint8", (420, 500, 3)), ("uint16", (420, 500, 4))])
def test_integers_are_given_as_stored(each_device, sample, shape):
    pixels = np.random.default_rng(0).integers(0, np.iinfo(sample).max, shape, sample)
    source, box = HostSource(each_device, pixels), Rect(3, 5, 450, 400)
    inside = pixels[box.slices].reshape(-1, shape[2]).T
    expected = [(box.area, each.mean(), each.std(), each.min(), each.max()) for each in inside]
    np.testing.assert_allclose(statistics(source, box), expected, rtol=1e-6)

    places = line_places((499, 7), (2, 333))
    assert (len(places), *places[0], *places[-1]) == (498, 499, 7, 2, 333)
    np.testing.assert_array_equal(profile(source, places), pixels[places[:, 1], places[:, 0]])


def test_floats_far_from_zero_keep_their_spread_and_leave_out_what_is_not_finite(each_device):
    pixels = np.random.default_rng(0).normal(1e6, 0.5, (60, 70)).astype(np.float32)
    pixels[0, :3] = np.nan, np.inf, -np.inf
    source, finite = HostSource(each_device, pixels), pixels[np.isfinite(pixels)].astype(np.float64)
    (found,) = statistics(source, source.size.rect)
    assert found == pytest.approx((4197, finite.mean(), finite.std(), finite.min(), finite.max()), abs=1e-4)
    np.testing.assert_array_equal(statistics(source, Rect(0, 0, 3, 1)), [(0, *[np.nan] * 4)])
    np.testing.assert_array_equal(profile(source, line_places((0, 0), (4, 0)))[:, 0], pixels[0, :5])

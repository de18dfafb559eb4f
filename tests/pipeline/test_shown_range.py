"""Percentiles on the device, the automatic range, and colour maps."""

import cmap
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests.support.picture_files import noise
from viewer.base.errors import UsageError
from viewer.picture.colormap import COLORMAPS, ValueRange, as_colormap, colormap_table
from viewer.picture.colour import LINEAR
from viewer.picture.metadata import Metadata
from viewer.pipeline.colour.shown_range import colour_mapped, measured_range
from viewer.pipeline.download import to_array
from viewer.pipeline.measuring.value_spread import ValueSpread
from viewer.pipeline.source import HostSource


@pytest.mark.parametrize("offset", [0, 1000])
def test_percentiles_are_exact_and_leave_out_what_is_not_data(each_device, offset):
    data = np.random.default_rng(1).normal(offset, 0.5, (9, 1100)).astype(np.float32)
    data[0, :9] = [np.nan] * 2 + [np.inf, -np.inf, np.inf] + [-9999] * 4
    spread, counted = ValueSpread(HostSource(each_device, data), -9999), data.ravel()[9:]
    assert spread.extremes() == (counted.min(), counted.max(), 2, 3, 4)
    for ends in (1, 99), (0, 100), (49.99, 50.01):
        assert spread.percentiles(*ends) == tuple(np.percentile(counted, ends, method="nearest"))


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_percentiles_of_integers_leave_out_alpha(device, dtype):
    pixels = noise(30, 31, 4, dtype=dtype)
    pixels[..., 3] = 0
    expected = np.percentile(pixels[..., :3], (5, 95), method="nearest")
    assert ValueSpread(HostSource(device, pixels)).percentiles(5, 95) == tuple(expected)


@pytest.mark.parametrize(
    ("values", "wanted", "expected"),
    [
        ([0.1, 1.5], None, (0, 1)),
        ([-9999, 123, 201], None, (0, 201)),
        ([np.nan, -9999], None, (0, 1)),
        ([np.nan, -9999], "1%:99%", (0, 1)),
        ([0] * 999 + [0.125], "1%:99%", (0, 0.125)),
        ([0, 2**-10], None, (0, 2**-10)),
        ([0, 0], "1%:99%", (0, 1)),
    ],
)
def test_the_range_of_awkward_frames(device, values, wanted, expected):
    source = HostSource(device, np.float32([values]))
    assert measured_range(ValueSpread(source, -9999), wanted and ValueRange.of(wanted)) == expected


def test_a_colour_map_is_the_librarys_and_marks_what_is_not_a_number(each_device):
    data = np.float32([[*np.linspace(90, 310, 301), np.nan, np.inf, -np.inf, -9999]])
    source = HostSource(each_device, data, LINEAR)
    found = to_array(colour_mapped(source, source, "viridis", ValueRange(100, 300), Metadata(no_data=-9999)))
    assert_array_equal(
        found[0, :-4], np.rint(255 * cmap.Colormap("viridis")((data[0, :-4] - 100) / 200))[:, :3]
    )
    assert found[0, -4:].tolist() == [[255, 0, 255], [0, 255, 255], [0, 255, 255], [0, 0, 0]]


def test_a_range_alone_is_a_straight_ramp_in_the_files_own_units(device):
    source = HostSource(device, np.uint16([[0, 1000, 1200, 2000, 60000]]), LINEAR)
    found = to_array(colour_mapped(source, source, None, ValueRange.of(" 1e3 : 2000 ")))
    assert_array_equal(found[0].T, [[0, 0, 51, 255, 255]] * 3)


def test_every_name_has_a_table_and_bad_options_are_explained(device):
    assert {colormap_table(name).shape for name in COLORMAPS} == {(256, 4)}
    assert_array_equal(colormap_table(as_colormap(" Grey_R")), colormap_table("gray")[::-1])
    with pytest.raises(UsageError, match="did you mean 'viridis'"):
        as_colormap("virdis")
    for text in "5", "2:1", "1%:5", "0%:101%", "a:b", "0:inf", (1, 2, 3):
        with pytest.raises(UsageError):
            ValueRange.of(text)
    colour = HostSource(device, noise(2, 2, 3))
    with pytest.raises(UsageError, match="for grey pictures"):
        colour_mapped(colour, colour, "magma", None)
    data = HostSource(device, np.float32([[300]]))
    with pytest.raises(UsageError, match="--depth"):
        colour_mapped(HostSource(device, np.uint8([[255]])), data, "magma", None)

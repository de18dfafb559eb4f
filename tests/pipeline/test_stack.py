import numpy as np
import pytest

from tests.support.picture_files import noise
from viewer.base.geometry import Rect
from viewer.pipeline.download import to_array
from viewer.pipeline.source import HostSource
from viewer.pipeline.stack import Composite, Projected, Tinted
from viewer.runtime import transfer


def projected(device, planes, projection):
    return Projected(lambda index: HostSource(device, planes[index]), len(planes), projection)


def test_integer_projections_are_exact(each_device):
    grey, rgb = noise(7, 19, 70, dtype=np.uint16), noise(7, 19, 70, 3)
    for planes in (grey, rgb):
        found = to_array(projected(each_device, planes, "maximum"))
        np.testing.assert_array_equal(found, planes.max(0), strict=True)
    mean = projected(each_device, grey, "mean")
    np.testing.assert_allclose(to_array(mean), grey.mean(0), rtol=2e-7)
    part = Rect(3, 5, 40, 9)
    np.testing.assert_array_equal(
        transfer.download(each_device, mean.read(part)), to_array(mean)[part.slices]
    )
    np.testing.assert_array_equal(to_array(projected(each_device, rgb, "mean")), np.rint(rgb.mean(0)))


def test_float_projections_pass_over_nan_and_keep_small_values(each_device):
    nan, inf = np.nan, np.inf
    pixels = [[nan, -3, -5], [nan, nan, nan], [1, inf, 2], [1e8, 3, -1e8]]
    planes = np.array(pixels, np.float32).T[:, None].copy()
    np.testing.assert_array_equal(to_array(projected(each_device, planes, "maximum")), [[-3, nan, inf, 1e8]])
    np.testing.assert_allclose(to_array(projected(each_device, planes, "mean")), [[-4, nan, inf, 1]], 1e-6)


def test_planes_of_another_size_are_refused(device):
    with pytest.raises(ValueError, match="plane 1 differs"):
        to_array(projected(device, [noise(4, 4), noise(2, 4)], "maximum"))


def test_a_composite_adds_each_channel_in_its_colour_and_range(each_device):
    counts, light = noise(19, 70, dtype=np.uint16), noise(19, 70, dtype=np.float32)
    light[0, 0] = np.nan
    channels = [(counts, (1, 0.5, 0), (1000, 40000)), (light, (0, 1, 1), (0.9, 0.2))]
    found = to_array(Composite([Tinted(HostSource(each_device, p), *rest) for p, *rest in channels]))
    expected = sum(
        np.nan_to_num((plane.astype(float) - low) / (high - low)).clip(0, 1)[..., None] * colour
        for plane, colour, (low, high) in channels
    )
    assert found.dtype == np.uint16
    np.testing.assert_allclose(found, expected.clip(0, 1) * 65535, rtol=0, atol=0.52)

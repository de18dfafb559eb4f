"""adjust, curves, and the units of levels and threshold, against NumPy and SciPy in float64."""

import numpy as np
import pytest
from scipy.interpolate import PchipInterpolator

from tests.support.blurs import joined, split
from tests.support.pictures import GREY8, RGB8, largest_difference, noise
from tests.support.reference import to_linear, to_srgb
from tests.support.rendering import render_on
from viewer.editing.edit import Edit
from viewer.editing.recipe import to_recipe
from viewer.engine.stages import FilterLibrary
from viewer.filters.tone import curve_values, white_balance
from viewer.filters.tuned import tables
from viewer.picture.colour import ColourSpace
from viewer.picture.pixels import PixelFormat
from viewer.picture.transfer_curve import TransferCurve
from viewer.pipeline.download import to_array
from viewer.pipeline.export import edited
from viewer.pipeline.source import HostSource

LUMA = np.array([[0.2126], [0.7152], [0.0722]])
GREY_ALPHA16, RGBA_FLOAT = PixelFormat(2, "uint16"), PixelFormat(4, "float32")
TOLERANCE = {"uint8": 0.51, "uint16": 0.7, "float32": 1e-5}
each_pixel_width = pytest.mark.parametrize("pixel", [RGB8, GREY_ALPHA16, RGBA_FLOAT], ids=str)


def filtered(device, pixels, name, linear=False, **params):
    return render_on(device, pixels, filters=[{"name": name, "params": params}], linear=linear)


def on_rgb(function, pixels):
    colour, alpha = split(pixels)
    result = function(colour + np.zeros(3))
    return joined(result @ LUMA if colour.shape[2] == 1 else result, alpha, pixels)


def adjusted(light, exposure=0, contrast=0, highlights=0, shadows=0, saturation=0, temperature=0, tint=0):
    balance = 2.0 ** np.array([temperature, -tint, -temperature])
    light = light * 2**exposure * balance / (balance @ LUMA)
    y = np.maximum(light @ LUMA, 1e-6)
    lifted = y * 4 ** (shadows / (1 + (y / 0.06) ** 2)) * 8 ** (highlights / 2 / (1 + (0.5 / y) ** 2))
    light = light * 0.18 * (lifted / 0.18) ** 2**contrast / y
    return light @ LUMA + (1 + saturation) * (light - light @ LUMA)


EVERY_CONTROL = {"exposure": -0.7, "contrast": 0.3, "highlights": -0.8, "shadows": 0.9, "saturation": 0.4}
EVERY_CONTROL |= {"temperature": 0.3, "tint": -0.2}


@each_pixel_width
@pytest.mark.parametrize("controls", [{"exposure": 1}, {"contrast": -1}, EVERY_CONTROL], ids=len)
def test_adjust_works_in_linear_light_with_no_rounding(each_device, pixel, controls):
    pixels = noise(67, 13, pixel)
    pixels[0, :2, : pixel.channels - 1] = 0
    expected = on_rgb(lambda colour: to_srgb(adjusted(to_linear(colour), **controls)), pixels)
    result = filtered(each_device, pixels, "adjust", **controls)
    assert largest_difference(result, expected) <= TOLERANCE[pixel.sample]


def test_adjust_decodes_once_whatever_the_edit_has_done(device):
    pixels, step = noise(20, 9, RGB8), "adjust:exposure=-1,shadows=1"
    plain = render_on(device, pixels, filters=[step])
    assert largest_difference(render_on(device, pixels, filters=[step], linear=True), plain) <= 1
    assert largest_difference(render_on(device, pixels, filters=[step], depth=16) / 257, plain) <= 0.51
    floats = render_on(device, pixels, filters=[step], depth="float")
    assert largest_difference(255 * floats.clip(0, 1), plain) <= 0.51


@pytest.mark.parametrize("gamma", [1.8, 563 / 256])
def test_a_stop_doubles_the_light_on_any_curve(device, gamma):
    pixels, edit = noise(20, 9, RGB8), Edit(filters=["adjust:exposure=-1"])
    source = HostSource(device, pixels, ColourSpace(TransferCurve.power(gamma)))
    result = to_array(edited(source, FilterLibrary(device).stages(edit), edit))
    assert largest_difference(result, pixels * 0.5 ** (1 / gamma)) <= 0.51


def test_with_linear_untagged_floats_are_light_already(device):
    pixels = noise(20, 9, RGBA_FLOAT)
    np.testing.assert_allclose(
        filtered(device, pixels, "adjust", True, exposure=1), pixels * (2, 2, 2, 1), 1e-6
    )


@pytest.mark.parametrize("name", ["adjust", "curves"])
def test_the_defaults_change_nothing(each_device, name):
    floats = np.float32([[[np.inf, -3, 1e30, 1], [np.nan, 0.5, -np.inf, 0], [0.1, 0.7, 2.5, 0.3]]])
    for pixels in floats, noise(67, 13, RGB8):
        np.testing.assert_array_equal(filtered(each_device, pixels, name), pixels)


@pytest.mark.parametrize("highlights", [-1, 1])
@pytest.mark.parametrize("shadows", [-1, 1])
def test_the_tone_controls_keep_tones_in_order(device, highlights, shadows):
    ramp = np.geomspace(1e-4, 8, 300, dtype=np.float32)[None, :, None].repeat(4, 2)
    result = filtered(device, ramp, "adjust", highlights=highlights, shadows=shadows)
    assert (np.diff(result[0, :, 0]) > 0).all()


def test_the_picker_makes_its_colour_grey(device):
    temperature, tint = white_balance(np.array([200, 170, 120]) / 255, is_linear=False)
    result = filtered(device, np.uint8([[[200, 170, 120]]]), "adjust", temperature=temperature, tint=tint)
    assert np.ptp(result) == 0
    assert white_balance((1, np.nan, 0), is_linear=True) == (-2, -1)


CURVES = {
    "points": (0, 0.1, 0.2, 0.1, 0.25, 0.6, 0.7, 0.5, 1, 1),
    "red": (0.1, 0, 0.5, 0.7, 0.9, 0.72),
    "blue": (0, 1, 1, 0.2),
}


def pchip(points, x):
    return PchipInterpolator(points[::2], points[1::2])(np.clip(x, points[0], points[-2]))


@each_pixel_width
def test_curves_are_scipys_pchip(each_device, pixel):
    def curved(c):
        channels = pchip(CURVES["red"], c[..., 0]), c[..., 1], pchip(CURVES["blue"], c[..., 2])
        return pchip(CURVES["points"], np.dstack(channels))

    pixels = noise(67, 13, pixel)
    result = filtered(each_device, pixels, "curves", **CURVES)
    assert largest_difference(result, on_rgb(curved, pixels)) <= TOLERANCE[pixel.sample]


@pytest.mark.parametrize("is_tuned", [True, False])
def test_the_editor_and_the_kernels_draw_scipys_curve_through_any_points(device, monkeypatch, is_tuned):
    if not is_tuned:
        monkeypatch.setattr(tables, "curves", lambda *_: None)
    rng, ramp = np.random.default_rng(0), np.linspace(0, 1, 101, dtype=np.float32)
    for count in [2, 3, 3, 3, 4, 4, 6, 32]:
        xs = np.sort(rng.choice(41, count, replace=False)) / 40
        points = tuple(np.column_stack([xs, rng.random(count)]).ravel())
        expected = pchip(points, ramp.astype(float))
        np.testing.assert_allclose(curve_values(points, ramp), expected, atol=1e-12)
        result = filtered(device, np.dstack([ramp] * 4), "curves", points=points)
        np.testing.assert_allclose(result[0, :, 0], expected, atol=1e-5)


@pytest.mark.parametrize("sample", ["uint16", "float32"])
def test_levels_and_threshold_take_the_datas_own_units(each_device, sample):
    data = np.array([[0, 1, 100, 299, 300, 301, 1100]], sample)
    white = PixelFormat(1, sample).full_scale
    np.testing.assert_array_equal(filtered(each_device, data, "threshold", level=300), (data >= 300) * white)
    for black in 1, 100:
        result = filtered(each_device, data, "levels", black=black, white=1100) / white
        expected = (data.astype(float) - black) / (1100 - black)
        np.testing.assert_allclose(result, expected if sample == "float32" else expected.clip(0), atol=1e-5)


def test_a_level_that_no_sample_can_reach_is_warned_of(device, caplog):
    assert not filtered(device, noise(5, 5, GREY8), "threshold", level=300).any()
    assert caplog.messages == ["filter threshold: level=300 is above the highest uint8, 255"]


@pytest.mark.parametrize(
    ("option", "version"), [("threshold:level=0.3", 1), ("threshold:level=300", 2), ("adjust", 2)]
)
def test_a_recipe_that_the_first_release_would_refuse_is_version_2(option, version):
    assert to_recipe(Edit(filters=[option]))["version"] == version

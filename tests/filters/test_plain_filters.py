"""The built-in filters that are not blurs or ranks, against NumPy and SciPy in float64."""

import numpy as np
import pytest
from scipy import ndimage

from tests.support.blurs import joined, split
from tests.support.display import ROOT
from tests.support.filters import apply_filter
from tests.support.pictures import GREY8, RGB8, largest_difference, noise
from tests.support.regions import filter_on_tile
from tests.support.rendering import render_on
from viewer.filters import catalog
from viewer.filters.declaration import Declaration
from viewer.picture.pixels import PixelFormat

RGBA_FLOAT = PixelFormat(4, "float32")
SIZES = [(1, 1), (2, 5), (67, 13)]
LOPSIDED = np.arange(-11, 14).reshape(5, 5) / 20
MIXER = np.array([[0.5, 0.1, 0, 0.2], [0.3, 0.7, -0.2, 0], [0, 0.4, 0.9, 0.1], [0.1, 0, 0.2, 0.6]])


def listed(numbers):
    return " ".join(map(str, np.ravel(numbers)))


def luma(colour):
    return colour if colour.shape[2] == 1 else colour @ [[0.2126], [0.7152], [0.0722]]


def sobel(colour):
    planes = [
        np.hypot(*(ndimage.sobel(plane, axis, mode="nearest") for axis in (0, 1)))
        for plane in np.moveaxis(colour, 2, 0)
    ]
    return np.stack(planes, 2)


def convolved(colour, weights):
    padded = np.pad(colour, [(2, 2), (2, 2), (0, 0)], "edge")
    return ndimage.convolve(padded, np.array(weights, float)[..., None])[2:-2, 2:-2]


def levels(colour, black, white, gamma):
    stretched = (colour - black) / (white - black)
    return np.sign(stretched) * np.abs(stretched) ** (1 / gamma)


ON_COLOUR = {
    "invert": lambda c: 1 - c,
    "gray": lambda c: luma(c) + 0 * c,
    "threshold": lambda c: (luma(c) >= 0.5) + 0 * c,
    "threshold:level=0": lambda c: 1 + 0 * c,
    "levels": lambda c: c,
    "levels:black=0.2,white=0.7,gamma=1.6": lambda c: levels(c, 0.2, 0.7, 1.6),
    "levels:black=1,white=0": lambda c: 1 - c,
    "levels:black=0.5,white=0.5": lambda c: 1.0 * (c >= 0.5),
    "sobel": sobel,
    "sobel:scale=0.25": lambda c: sobel(c) / 4,
    "convolve": lambda c: convolved(c, [[0, -1, 0], [-1, 5, -1], [0, -1, 0]]),
    "convolve:weights=2": lambda c: 2 * c,
    f"convolve:weights={listed(LOPSIDED)},scale=0.5,offset=0.1": lambda c: convolved(c, LOPSIDED) / 2 + 0.1,
    "convolve:weights=1 2 1 2 4 2 1 2 1,normalize=yes": lambda c: convolved(
        c, np.outer([1, 2, 1], [1, 2, 1]) / 16
    ),
    "convolve:weights=0.1 0.2 -0.3 0 0 0 0 0 0,normalize=yes": lambda c: convolved(
        c, [[0.1, 0.2, -0.3], [0] * 3, [0] * 3]
    ),
}

each_pixel_width = pytest.mark.parametrize("pixel", [RGB8, PixelFormat(2, "uint16"), RGBA_FLOAT], ids=str)


def assert_close(result, expected, pixel):
    assert result.dtype == pixel.sample
    assert (
        largest_difference(result, expected) <= {"uint8": 0.501, "uint16": 0.6, "float32": 5e-6}[pixel.sample]
    )


@each_pixel_width
@pytest.mark.parametrize("option", ON_COLOUR, ids=lambda option: option[:40])
def test_colour_is_filtered_and_alpha_left_alone(device, pixel, option):
    for size in SIZES:
        pixels = noise(*size, pixel)
        colour, alpha = split(pixels)
        assert_close(
            apply_filter(device, pixels, option), joined(ON_COLOUR[option](colour), alpha, pixels), pixel
        )


@pytest.mark.parametrize(
    "option",
    [o for o in ON_COLOUR if o.startswith(("sobel", "convolve", "levels"))],
    ids=lambda option: option[:40],
)
def test_a_tuned_filter_is_the_same_in_both_families(other_device, option):
    pixels = noise(67, 13, RGB8)
    colour, alpha = split(pixels)
    assert_close(
        apply_filter(other_device, pixels, option), joined(ON_COLOUR[option](colour), alpha, pixels), RGB8
    )


def test_convolve_turns_a_point_into_its_weights(device):
    point = np.zeros((5, 5, 4), np.float32)
    point[2, 2] = 1
    result = apply_filter(device, point, f"convolve:weights={listed(LOPSIDED)}")
    np.testing.assert_array_equal(result[..., 0], LOPSIDED.astype(np.float32))


@pytest.mark.parametrize(
    "option", ["sobel", f"convolve:weights={listed(LOPSIDED)}"], ids=["sobel", "convolve"]
)
def test_tiles_leave_no_seam(device, option):
    pixels = noise(20, 20, RGB8)
    whole = apply_filter(device, pixels, option)
    np.testing.assert_array_equal(filter_on_tile(device, pixels, option, 5, 6, 7, 8), whole[6:14, 5:12])


def test_a_value_at_the_threshold_is_white(device):
    ramp = np.arange(256, dtype=np.uint8)[None]
    for level in range(256):
        result = apply_filter(device, ramp, f"threshold:level={level / 255}")
        np.testing.assert_array_equal(result, np.where(ramp >= level, 255, 0))


def test_the_black_point_is_black_under_any_gamma(device):
    for level in range(0, 255, 5):
        assert not apply_filter(
            device, np.full((1, 1, 3), level, np.uint8), f"levels:black={level / 255},gamma=10"
        ).any()


@each_pixel_width
def test_matrix(device, pixel):
    pixels = noise(67, 13, pixel)
    colour, alpha = split(pixels)
    mixed = np.concatenate([colour + np.zeros(3), alpha], 2) @ MIXER
    expected = joined(luma(mixed[..., :3]) if pixel.is_grey else mixed[..., :3], mixed[..., 3:], pixels)
    assert_close(apply_filter(device, pixels, f"matrix:m={listed(MIXER)}"), expected, pixel)


def test_the_pixel_is_a_row_vector(device):
    pixels = np.float32([[[1, 0, 0, 0], [0, 2, 3, 1]]])
    result = apply_filter(device, pixels, "matrix:m=1 0 4 5 0 1 0 0 0 0 1 0 0 0 0 1")
    assert result.tolist() == [[[1, 0, 4, 5], [0, 2, 3, 1]]]


@pytest.mark.parametrize("option", ["matrix", "levels", "convolve:weights=0 0 0 0 1 0 0 0 0"])
def test_an_identity_keeps_every_float(device, option):
    pixels = np.float32([[[np.inf, -3, 1e30, 1], [np.nan, 0.5, -np.inf, 0]]])
    np.testing.assert_array_equal(apply_filter(device, pixels, option), pixels)


def blended(device, first, second, settings):
    return apply_filter(device, first, f"blend:with=second.png,{settings}", **{"with": second})


@each_pixel_width
@pytest.mark.parametrize(
    ("settings", "on_colour", "on_alpha"),
    [
        ("mode=add", np.add, np.add),
        ("mode=multiply", np.multiply, np.multiply),
        ("mode=difference", lambda a, b: np.abs(a - b), np.maximum),
        ("mode=mix", *[lambda a, b: (a + b) / 2] * 2),
        ("amount=0.2", *[lambda a, b: 0.8 * a + 0.2 * b] * 2),
    ],
)
def test_blend(device, pixel, settings, on_colour, on_alpha):
    first, second = noise(67, 13, pixel), noise(67, 13, pixel, seed=1)
    colours, alphas = zip(split(first), split(second), strict=True)
    assert_close(
        blended(device, first, second, settings), joined(on_colour(*colours), on_alpha(*alphas), first), pixel
    )


def test_adding_floats_is_exact(device):
    result = blended(device, np.float32([[[1, 2, 3, 4]]]), np.float32([[[5, 6, 7, 8]]]), "mode=add")
    assert result.tolist() == [[[6, 8, 10, 12]]]


def test_the_second_picture_may_have_another_format(device):
    grey = noise(9, 5, GREY8)
    result = blended(device, noise(9, 5, RGB8), grey, "amount=1")
    np.testing.assert_array_equal(result, np.dstack([grey] * 3))


@pytest.mark.parametrize("example", ["emboss", "swirl"])
def test_a_new_built_in_filter_may_have_any_shape(device, monkeypatch, example):
    path, pixels = ROOT / "examples" / f"{example}.cl", noise(37, 21)
    as_a_users = render_on(device, pixels, filters=[path])
    monkeypatch.setitem(catalog._built_in_files(), example, path)
    monkeypatch.setattr(Declaration, "is_built_in", True)
    np.testing.assert_array_equal(render_on(device, pixels, filters=[example]), as_a_users)

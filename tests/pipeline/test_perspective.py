import numpy as np
import pytest
from PIL import Image

from tests.support import reference
from tests.support.pictures import GREY8, RGB8, RGBA8, largest_difference, noise
from tests.support.rendering import capacity, render_on
from viewer.picture.pixels import PixelFormat

KEYSTONE = [(21.3, 4.1), (58.2, 9.7), (83.9, 63.4), (-3.2, 55.5)]
GREY16 = PixelFormat(1, "uint16")


def solved(corners, size):
    """The eight coefficients from the flat picture to the source, as Pillow and OpenCV define them."""
    (w, h), rows = size, []
    for (u, v), (x, y) in zip([(0, 0), (w, 0), (w, h), (0, h)], corners, strict=True):
        rows += [[u, v, 1, 0, 0, 0, -u * x, -v * x], [0, 0, 0, u, v, 1, -u * y, -v * y]]
    return np.linalg.solve(rows, np.ravel(corners))


def flattened(pixels, corners, size, interp):
    """In float64, with a numerical Jacobian and its SVD. Returns what `reference.rotate` does."""
    full = 1 if pixels.dtype == np.float32 else np.iinfo(pixels.dtype).max
    source = reference.premultiplied(np.atleast_3d(pixels) / np.float64(full))
    matrix = np.append(solved(corners, size), 1).reshape(3, 3)

    def mapped(points):
        homogeneous = points @ matrix[:, :2].T + matrix[:, 2]
        return homogeneous[..., :2] / homogeneous[..., 2:]

    centres = np.dstack(np.meshgrid(*map(np.arange, size))) + 0.5
    at = mapped(centres)
    jacobian = np.stack([(mapped(centres + d) - mapped(centres - d)) / 2e-3 for d in np.eye(2) / 1e3], -1)
    axes, stretch, _ = np.linalg.svd(jacobian)
    to_filter = axes / np.maximum(stretch, 1)[..., None, :] @ axes.swapaxes(-1, -2)
    radius = 0 if interp == "nearest" else int(1.5 * reference.SUPPORT[interp] * max(stretch.max(), 1)) + 2
    total = weights = 0
    for step in np.ndindex(2 * radius + 1, 2 * radius + 1):
        tap = np.floor(at).astype(int) + step - radius
        offset = (to_filter @ (tap + 0.5 - at)[..., None])[..., 0]
        weight = reference.kernel(interp, offset).prod(-1, keepdims=True) if radius else 1
        inside = np.clip(tap, 0, np.array(source.shape[1::-1]) - 1)
        value = source[inside[..., 1], inside[..., 0]] * (inside == tap).all(-1, keepdims=True)
        total, weights = total + weight * value, weights + weight
    return total / weights


@pytest.mark.parametrize(
    ("pixel", "interp", "size"),
    [
        (RGBA8, "cubic", (62, 58)),
        (RGBA8, "cubic", (30, 41)),
        (GREY16, "linear", (200, 190)),
        (GREY16, "lanczos", (50, 50)),
        (RGB8, "nearest", (62, 58)),
    ],
    ids=str,
)
def test_a_perspective_matches_its_definition(each_device, pixel, interp, size):
    pixels = noise(80, 64, pixel)
    result = render_on(each_device, pixels, perspective=KEYSTONE, resize=size, interp=interp)
    reference.assert_matches(result, flattened(pixels, KEYSTONE, size, interp))


def test_where_nothing_shrinks_it_is_pillows_transform(device):
    pixels, size = noise(90, 70, GREY16), (200, 190)
    result = render_on(device, pixels, perspective=KEYSTONE, resize=size, interp="linear")
    expected = Image.fromarray(pixels.astype(np.float32)).transform(
        size, Image.Transform.PERSPECTIVE, solved(KEYSTONE, size), Image.Resampling.BILINEAR
    )
    assert largest_difference(result[:, 20:], np.asarray(expected)[:, 20:]) <= 1


def test_a_far_corner_is_as_precise_as_a_near_one(device):
    pixels, corners = noise(30000, 24, GREY16), np.add(KEYSTONE, (200_000, 0)) / (6.7, 3)
    result = render_on(device, pixels, perspective=corners, resize=(40, 70), interp="linear")
    reference.assert_matches(result, flattened(pixels, corners, (40, 70), "linear"))


def test_the_result_has_the_mean_sides_and_comes_before_the_flip_and_turn(device):
    pixels = noise(80, 64)
    flat = render_on(device, pixels, perspective=KEYSTONE, background="white")
    assert flat.shape[:2] == (58, 62)
    turned = render_on(device, pixels, perspective=KEYSTONE, flip="h", rotate=90, background="white")
    assert largest_difference(turned, np.rot90(flat[:, ::-1])) <= 1


def test_upright_corners_are_a_crop(device):
    pixels = noise(80, 64)
    np.testing.assert_array_equal(
        render_on(device, pixels, perspective="5,7,50,7,50,40,5,40"), pixels[7:40, 5:50]
    )


@pytest.mark.parametrize("resize", [None, "30%", "4%"])
def test_the_side_that_shrinks_does_not_alias(device, resize):
    stripes = np.tile(127.5 + 127.5 * np.sin(np.arange(1200) * 2.9), (400, 1)).round().astype(np.uint8)
    result = render_on(device, stripes, perspective="550,20,650,20,1180,380,20,380", resize=resize)
    assert np.abs(result[-1] - 127.5).max() <= 12
    assert resize or np.ptp(result[0]) > 200


@pytest.mark.parametrize("edge", ["border", "edge", "repeat", "mirror"])
@pytest.mark.parametrize("corners", [KEYSTONE, "70,10,80,10,150,90,0,90"], ids=["mild", "past the horizon"])
def test_tiles_leave_no_seam(each_device, edge, corners):
    pixels, options = noise(150, 100), {"perspective": corners, "rotate": 40, "edge": edge}
    whole = render_on(each_device, pixels, **options, background="#3579bd")
    with capacity(each_device, tile_pixels=4000):
        np.testing.assert_array_equal(render_on(each_device, pixels, **options, background="#3579bd"), whole)


def test_a_page_inside_the_picture_has_no_dark_rim(device):
    pixels = np.full((64, 80), 200, GREY8.sample)
    assert (render_on(device, pixels, perspective="0,0,80,9,70,64,0,60") == 200).all()

"""The blurs' definitions in float64, with white at 1, and pictures that are hard for them."""

import numpy as np
from scipy import ndimage

from viewer.picture.pixels import PixelFormat


def split(pixels):
    """Colour as (H, W, 1 or 3) and alpha as (H, W, 1), which is 1 where the picture has none."""
    pixel = PixelFormat.of(pixels)
    values = np.atleast_3d(pixels).astype(np.float64) / pixel.full_scale
    return (
        (values[..., :-1], values[..., -1:]) if pixel.has_alpha else (values, np.ones_like(values[..., :1]))
    )


def joined(colour, alpha, like):
    """In the shape and scale of `like`; clipped if that holds integers, but not rounded."""
    pixel = PixelFormat.of(like)
    values = (np.concatenate([colour, alpha], 2) if pixel.has_alpha else colour).reshape(like.shape)
    return values if pixel.is_float else values.clip(0, 1) * pixel.full_scale


def _weighted_mean(pixels, average):
    colour, alpha = split(pixels)
    cover = average(alpha)
    return average(colour * alpha) / np.where(cover == 0, np.inf, cover), cover


def _gaussian_mean(pixels, sigma):
    return _weighted_mean(pixels, lambda a: ndimage.gaussian_filter(a, (sigma, sigma, 0), mode="nearest"))


def gaussian(pixels, sigma):
    return joined(*_gaussian_mean(pixels, sigma), pixels)


def box(pixels, size):
    # Not uniform_filter, whose running sum leaves a residue where alpha is 0.
    def average(values):
        for axis in (0, 1):
            values = ndimage.correlate1d(values, np.full(size, 1 / size), axis, mode="nearest")
        return values

    return joined(*_weighted_mean(pixels, average), pixels)


def unsharp(pixels, amount, sigma, threshold=0):
    colour, alpha = split(pixels)
    detail = colour - _gaussian_mean(pixels, sigma)[0]
    return joined(colour + amount * detail * (np.abs(detail) >= threshold) * (alpha != 0), alpha, pixels)


def bilateral(pixels, sigma, spread):
    colour, alpha = split(pixels)
    (height, width), radius = pixels.shape[:2], int(3 * sigma + 0.5)

    def shares(length):
        """[i, j]: the weight of pixel j for pixel i, with all that lies past an edge given to that edge."""
        return ndimage.gaussian_filter1d(np.eye(length), sigma, 0, mode="nearest", radius=radius)

    down, across, result = shares(height), shares(width), colour.copy()
    for y, x in np.ndindex(height, width):
        if spread and alpha[y, x, 0]:
            rows, columns = (slice(max(at - radius, 0), at + radius + 1) for at in (y, x))
            near = colour[rows, columns]
            weight = np.outer(down[y, rows], across[x, columns])[..., None] * alpha[rows, columns]
            with np.errstate(over="ignore"):
                weight = weight * np.exp(-0.5 * ((near - colour[y, x]) / spread) ** 2)
            result[y, x] = (weight * near).sum((0, 1)) / weight.sum((0, 1))
    return joined(result, alpha, pixels)


def stored(values, pixel):
    """RGBA `values` from 0 to 1 as a picture of the format `pixel`."""
    values = values[..., {1: 0, 2: [0, 3], 3: [0, 1, 2], 4: [0, 1, 2, 3]}[pixel.channels]]
    scaled = values if pixel.is_float else np.rint(values.clip(0, 1) * pixel.full_scale)
    return np.ascontiguousarray(scaled, pixel.sample)


def patches(width, height, pixel, side=13, seed=0):
    """Hard edges: squares of black, white and pure colours, from opaque through faint to transparent."""
    rng = np.random.default_rng(seed)
    squares = rng.integers(0, 2, (height // side + 1, width // side + 1, 4)).astype(np.float64)
    squares[..., 3] = rng.choice([0, 0, 1 / 255, 16 / 255, 1], squares.shape[:2])
    return stored(squares.repeat(side, 0).repeat(side, 1)[:height, :width], pixel)


def scene(width, height, pixel, seed=0):
    """Like a photograph: shading, objects with edges, fine stripes and grain. It is opaque."""
    rng = np.random.default_rng(seed)
    y, x = np.mgrid[:height, :width]
    values = 0.5 + 4 * ndimage.gaussian_filter(rng.normal(size=(height, width, 4)), (8, 8, 0))
    for _ in range(6):
        inside = np.hypot(x - rng.uniform(0, width), y - rng.uniform(0, height)) < rng.uniform(2, 14)
        values[inside] = rng.random(4)
    values[: height // 4] += 0.1 * np.sin(2 * x[: height // 4, :, None])
    values = (values + rng.normal(0, 0.02, values.shape)).clip(0, 1)
    values[..., 3] = 1
    return stored(values, pixel)

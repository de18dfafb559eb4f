"""Seeded pictures of every kind, and a way to compare them."""

import numpy as np

from viewer.picture.pixels import PixelFormat

FORMATS = [
    PixelFormat(channels, sample) for sample in ("uint8", "uint16", "float32") for channels in (1, 2, 3, 4)
]
RGBA8, RGB8, GREY8 = PixelFormat(4, "uint8"), PixelFormat(3, "uint8"), PixelFormat(1, "uint8")


def noise(width, height, pixel=RGBA8, seed=0):
    rng, shape = np.random.default_rng(seed), pixel.shape(width, height)
    if pixel.is_float:
        return rng.random(shape, np.float32)
    return rng.integers(0, int(pixel.full_scale), shape, pixel.sample, endpoint=True)


def largest_difference(a, b):
    assert a.shape == b.shape
    return np.abs(a.astype(np.float64) - b).max()

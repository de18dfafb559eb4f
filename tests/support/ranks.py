"""What the tests of the median, erosion and dilation share."""

import shutil

import numpy as np
from hypothesis import strategies as st

from tests.support.pictures import noise
from viewer.base import resources

# Either side of a vector, a tile, a band and a work-group.
widths = st.sampled_from([1, 2, 3, 5, 16, 17, 31, 33, 64, 67, 131])
heights = st.sampled_from([1, 2, 3, 7, 8, 9, 17, 37])
textures = st.sampled_from(["noise", "extremes", "ramp"])
seeds = st.integers(0, 2**16)

_FLOAT_EXTREMES = [-np.inf, -3e38, -1, -1e-42, 0, 1e-42, 1, np.nextafter(np.float32(1), 2), 3e38, np.inf]


def picture(width, height, pixel, texture="noise", seed=0):
    """Noise of both signs; or a few awkward values with many ties; or noise sorted into a ramp."""
    if texture == "extremes":
        top = int(pixel.full_scale)
        values = _FLOAT_EXTREMES if pixel.is_float else [0, 1, top // 2, top // 2 + 1, top - 1, top]
        return np.random.default_rng(seed).choice(np.array(values, pixel.sample), pixel.shape(width, height))
    pixels = noise(width, height, pixel, seed)
    if pixel.is_float:
        pixels = pixels * 8 - 4
    return np.sort(pixels, axis=None).reshape(pixels.shape) if texture == "ramp" else pixels


def by_scipy(function, pixels, size):
    return function(pixels, size=(size, size, 1)[: pixels.ndim], mode="nearest")


def by_sorting(pixels, size, rank, rows=slice(None)):
    """Element `rank` of each sorted window. NumPy sorts NaN last, and needs less memory than SciPy."""
    padded = np.pad(pixels, [(size // 2, size // 2)] * 2 + [(0, 0)] * (pixels.ndim - 2), "edge")
    windows = np.lib.stride_tricks.sliding_window_view(padded, (size, size), (0, 1))[rows]
    return np.stack(
        [np.partition(row.reshape(*row.shape[:-2], -1), rank)[..., rank].copy() for row in windows]
    )


def plain_copy(name, folder):
    """A built-in filter as a user's file, which runs its own kernel."""
    return shutil.copy(resources.KERNELS / "filters" / f"{name}.cl", folder)

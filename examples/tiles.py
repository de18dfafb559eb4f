"""Filters a picture that is too large for one process: in a pool of them, or wherever Dask runs."""

import functools
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import numpy as np
import numpy.typing as npt

import viewer

FILTERS = ["median:size=5", "box:size=7"]
# How far the filters read beyond a pixel, in all: 2 for the median and 3 for the box.
HALO_PX = 5

clean = functools.partial(viewer.render, filters=FILTERS)


def in_a_pool(pictures: list[npt.NDArray[Any]]) -> list[npt.NDArray[Any]]:
    # OpenCL does not survive a fork, which is how Python starts workers on Linux before 3.14.
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        return list(pool.map(clean, pictures))


def with_dask(picture: Any) -> Any:
    """A Dask array of shape (H, W, C) in, and one out, with the pixels that one call of `render` gives."""
    # With no boundary of Dask's, the picture's own edges are treated as clview treats them.
    return picture.map_overlap(clean, depth={0: HALO_PX, 1: HALO_PX}, boundary="none", dtype=picture.dtype)


if __name__ == "__main__":
    import dask.array

    noise = np.random.default_rng(0).integers(0, 256, (600, 800, 3), np.uint8)
    whole = clean(noise)
    print("pool:", np.array_equal(in_a_pool([noise, noise[::-1]])[1], whole[::-1]))
    lazy = with_dask(dask.array.from_array(noise, chunks=(256, 256, 3)))
    print("threads:", np.array_equal(lazy.compute(), whole))
    print("processes:", np.array_equal(lazy.compute(scheduler="processes", num_workers=2), whole))

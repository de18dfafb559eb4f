"""A histogram, counted on the device."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import numpy.typing as npt

from viewer.picture.pixels import within_float32
from viewer.pipeline.measuring.measure import as_rgba, fetch, launch_shape, tiles
from viewer.pipeline.source import Source
from viewer.runtime import transfer

BINS = 256


@dataclass(frozen=True, eq=False)
class Histogram:
    counts: npt.NDArray[np.uint32]
    """`(3, BINS)` for red, green and blue, or `(1, BINS)` for grey."""
    ends: tuple[float, float]
    """The values at the histogram's ends, with full scale at 1. Values beyond count in the end bins."""
    is_sampled: bool = False
    """Only evenly spaced pixels were counted."""


def histogram(source: Source, ends: tuple[float, float] = (0.0, 1.0)) -> Histogram:
    device, kernel = source.device, source.device.kernel("measuring/inspect.cl", "histogram")
    counts = np.zeros((3, BINS), np.uint32)
    totals = transfer.upload_bytes(device, counts)
    items, group, run = launch_shape(device, kernel)
    low, scale = within_float32(ends[0]), within_float32(BINS / ((ends[1] - ends[0]) or 1e-30))
    for tile in tiles(source):
        pixels = as_rgba(source, tile)
        device.launch(kernel, (items,), (group,), pixels, tile.area, run, float(low), scale, totals)
    fetch(device, totals, counts)
    return Histogram(counts[:1] if source.format.is_grey else counts, ends)

"""The values along a line and the statistics of a box, taken on the device, in the file's own units."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import numpy.typing as npt

from viewer.base.geometry import Rect
from viewer.pipeline.measuring.measure import as_rgba, fetch, launch_shape, tiles
from viewer.pipeline.source import Source
from viewer.runtime import transfer
from viewer.runtime.device import ints

Position = tuple[int, int]
Places = npt.NDArray[np.int32]
"""`(N, 2)`: the x and y of some pixels."""

_LANES = {1: [0], 2: [0, 3], 3: [0, 1, 2], 4: [0, 1, 2, 3]}
# A slanting line is read as a staircase of boxes, so that a huge picture is never read whole.
_PLACES_IN_A_BOX = 256
_MOST_WORK_ITEMS = 4096


class Statistics(NamedTuple):
    """Of one channel's finite samples that are data. With no such sample, all but `samples` are NaN."""

    samples: int
    mean: float
    deviation: float
    """The standard deviation, with `samples` as the divisor."""
    minimum: float
    maximum: float


def line_places(start: Position, end: Position) -> Places:
    """The pixels from `start` to `end`: one for each column, or for each row if the line is steep."""
    steps = max(abs(end[0] - start[0]), abs(end[1] - start[1]))
    return np.floor(np.linspace(start, end, steps + 1) + 0.5).astype(np.int32)


def profile(
    source: Source, places: Places, peak: float | None = None, no_data: float | None = None
) -> npt.NDArray[np.float32]:
    """`(N, channels)`: the pixels at `places`, which follow a line. A pixel with no data gives NaN."""
    device, kernel = source.device, source.device.kernel("measuring/inspect.cl", "pick")
    values = np.empty((len(places), 4), np.float32)
    uploaded, picked = transfer.upload_bytes(device, places), device.buffer(values.nbytes)
    group, units = device.fit_group(kernel, 64)[:1], _units(source, peak, no_data)
    for first in range(0, len(places), _PLACES_IN_A_BOX):
        part = places[first : first + _PLACES_IN_A_BOX]
        box = Rect.between(*part.min(axis=0).tolist(), *(part.max(axis=0) + 1).tolist())
        where = ints(*box), uploaded, first, len(part)
        device.launch(kernel, (len(part),), group, as_rgba(source, box), *where, *units, picked)
    fetch(device, picked, values)
    return values[:, _LANES[source.format.channels]]


def statistics(
    source: Source, box: Rect, peak: float | None = None, no_data: float | None = None
) -> list[Statistics]:
    """For each channel. `peak` is the value to give white, where the file had fewer bits than `source`."""
    device, kernel = source.device, source.device.kernel("measuring/inspect.cl", "statistics")
    items, group, run = launch_shape(device, kernel)
    items = max(min(items, _MOST_WORK_ITEMS) // group, 1) * group
    parts, totals, units = [], device.buffer(items * 6 * 16), _units(source, peak, no_data)
    for tile in tiles(source, box):
        device.launch(kernel, (items,), (group,), as_rgba(source, tile), tile.area, run, *units, totals)
        parts.append(np.empty((items, 6, 4), np.float32))
        fetch(device, totals, parts[-1])
    by_lane = np.concatenate(parts).T
    return [_pooled(by_lane[lane].astype(np.float64)) for lane in _LANES[source.format.channels]]


def _pooled(totals: npt.NDArray[np.float64]) -> Statistics:
    """From what the kernel's work-items found, with a column for each."""
    counts, pivots, sums, squares, least, most = totals[:, totals[0] > 0]
    if not (count := int(counts.sum())):
        return Statistics(0, *[np.nan] * 4)
    with np.errstate(over="ignore", invalid="ignore"):
        mean = (counts @ pivots + sums.sum()) / count
        shifts = pivots - mean
        scatter = (squares + 2 * shifts * sums + counts * shifts**2).sum()
    return Statistics(
        count, float(mean), max(float(scatter) / count, 0) ** 0.5, float(least.min()), float(most.max())
    )


def _units(source: Source, peak: float | None, no_data: float | None) -> tuple[float, bytes]:
    """The kernels' `peak` and `no_data`."""
    with np.errstate(over="ignore"):
        missing = np.float32(np.nan if no_data is None else no_data).tobytes()
    return 0.0 if source.format.is_float else float(peak or source.format.full_scale), missing

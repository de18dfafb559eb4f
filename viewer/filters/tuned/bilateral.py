"""The bilateral filter at a bounded cost: from the window while that is small, and else on a grid.

The grid's ladder of levels is finite. A range too fine for it, or a float beyond its ends, gets an even
sample of the window instead.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Mapping
from dataclasses import dataclass

from viewer.base.geometry import Rect
from viewer.filters.parameter import Value, number
from viewer.runtime.device import Device, floats, ints
from viewer.runtime.surface import Surface
from viewer.runtime.transfer import copied

_GRID_FROM_SIGMA = 1.8
_FULL_GRID_ON_GPU_FROM_SIGMA = 3.2
_MOST_STEPS = 12
_MOST_LEVELS = 128
_FEWEST_FLOAT_LEVELS = 32
_STEP_IN_RANGES = 0.8
_LARGEST_STEP = 0.4
_LARGEST_CELL = 16
_NOTHING_DONE = floats(1, 0)
_MIB = 1 << 20


@dataclass(frozen=True)
class _Ladder:
    """Evenly spaced values, with white at 1."""

    lowest: float
    step: float
    levels: int

    @classmethod
    def for_range(cls, spread: float, *, is_float: bool) -> _Ladder:
        step = min(_STEP_IN_RANGES * spread, _LARGEST_STEP)
        levels = 8 * math.ceil((1 / step + 1) / 8)
        if not is_float:
            return cls(0.0, 1 / (levels - 1), levels)
        levels = max(levels, _FEWEST_FLOAT_LEVELS)
        return cls((1 - step * (levels - 1)) / 4, step, levels)

    @property
    def bounds(self) -> bytes:
        return floats(self.lowest, self.lowest + self.step * (self.levels - 1))


def run(device: Device, source: Surface, values: Mapping[str, Value]) -> Surface:
    sigma, spread = number(values, "sigma"), number(values, "range")
    if spread < 1e-30:
        return copied(device, source)
    result = device.surface(source.rect, source.format)
    ladder = _Ladder.for_range(spread, is_float=source.format.is_float)
    # The wider the range, the stronger the contrasts that get blurred, and the finer the cells must be.
    cells_per_sigma = min(max(math.sqrt(spread / 0.1), 1), 2.5)
    cell = min(max(int(sigma / cells_per_sigma), 1), _LARGEST_CELL)
    least_sigma = _FULL_GRID_ON_GPU_FROM_SIGMA if device.like_gpu and cell == 1 else _GRID_FROM_SIGMA
    if sigma < least_sigma or ladder.levels > min(_MOST_LEVELS, 8 * cell**2):
        _from_window(device, source, result, sigma, spread, _NOTHING_DONE)
        return result
    _on_grid(device, source, result, sigma, spread, cell, ladder)
    if source.format.is_float:
        _from_window(device, source, result, sigma, spread, ladder.bounds)
    return result


def _from_window(
    device: Device, source: Surface, result: Surface, sigma: float, spread: float, done: bytes
) -> None:
    pixel, (width, height) = source.format, source.size
    vector = pixel.lanes if device.like_gpu else device.run_width
    kernel = device.kernel("blur/bilateral_window.cl", "bilateral_window", pixel, VECTOR=vector)
    radius = int(3 * sigma + 0.5)
    steps = min(radius, _MOST_STEPS)
    weights = 0.5 / sigma**2, math.sqrt(0.5) / (spread * pixel.full_scale)
    grid, group = (math.ceil(width * pixel.lanes / vector), height), device.fit_group(kernel, 32, 8)
    device.launch(kernel, grid, group, source, result, width, height, steps, radius / steps, *weights, done)


def _on_grid(
    device: Device, source: Surface, result: Surface, sigma: float, spread: float, cell: int, ladder: _Ladder
) -> None:
    pixel, rect = source.format, source.rect
    piece, piece_bytes, each = ("float4", 16, 1) if device.like_gpu else ("float16", 64, 32)
    gather, smooth, slice_ = (
        device.kernel("blur/bilateral_grid.cl", name, pixel, PIECE=piece, EACH=each)
        for name in ("gather", "smooth", "slice")
    )
    # A pixel reads a cell and a half beyond the blur's radius, and all must be within the filter's reach.
    radius = min(math.ceil(3 * sigma / cell), int(math.ceil(4 * sigma) / cell - 1.5))
    # Cells and interpolation blur too, and the bells are narrower by as much.
    decay = math.exp(-0.5 / ((sigma**2 - (cell**2 - 1) / 4) / cell**2))
    closeness = math.sqrt(0.5 / (spread**2 - ladder.step**2 / 6))
    octets, rungs = ladder.levels // 8, floats(ladder.lowest, ladder.step)
    cell_bytes = (1 if pixel.is_grey else 3) * ladder.levels * 8

    # The picture goes in blocks, so that the grid stays small, and on a CPU in the cache.
    budget_bytes = min((128 if device.like_gpu else 8) * _MIB, device.capacity.allocation_bytes)
    margin = 2 * radius + 2
    side = min(max(math.isqrt(budget_bytes // cell_bytes) - margin, margin) * cell, 4096)
    most_cells = math.prod(math.ceil(min(length, side) / cell) + margin for length in rect.size)
    grid, spare = (device.buffer(most_cells * cell_bytes) for _ in range(2))
    group = device.fit_group(smooth, 256 if device.like_gpu else 16)[:1]

    for top, left in itertools.product(range(0, rect.height, side), range(0, rect.width, side)):
        block = Rect(left, top, min(side, rect.width - left), min(side, rect.height - top))
        origin_x, phase_x, columns = _cells_along(rect.x, left, block.width, cell, radius)
        origin_y, phase_y, rows = _cells_along(rect.y, top, block.height, cell, radius)
        layout = ints(columns, rows), ints(origin_x, origin_y), cell, octets, rungs
        arguments = source, *rect.size, grid, *layout, closeness
        device.launch(gather, (columns * octets, rows), device.fit_group(gather, 32, 4), *arguments)

        count = columns * rows * cell_bytes // piece_bytes
        for before, after, cells_apart in ((grid, spare, columns), (spare, grid, 1)):
            stride = cells_apart * cell_bytes // piece_bytes
            count -= 2 * radius * stride
            device.launch(
                smooth, (math.ceil(count / each),), group, before, after, count, stride, radius, decay
            )

        place = ints(left, top, *block.size), grid, columns, ints(phase_x, phase_y)
        device.launch_pixels(
            slice_, block.size, source, result, rect.width, *place, cell, octets, rungs, ladder.bounds
        )


def _cells_along(surface_start: int, start: int, length: int, cell: int, radius: int) -> tuple[int, int, int]:
    """For `length` pixels from `start` of a surface: where their cells begin, `slice`'s phase, and how many.

    Cells keep their places in the picture, whatever the tile.
    """
    first, phase = divmod(2 * (surface_start + start) + 1 - cell, 2 * cell)
    count = (phase + 2 * (length - 1)) // (2 * cell) + 2 + 2 * radius
    return (first - radius) * cell - surface_start, phase, count

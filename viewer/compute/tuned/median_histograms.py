"""The median of a large window, at a cost that grows no faster than its side.

A sliding histogram of 256 bins gives the median of bytes. Deeper samples are first sorted, tile by tile, and dealt
into 256 bins of equal size; the histogram then names the median's bin, and a short scan of that bin finds it.
"""

from __future__ import annotations

from typing import NamedTuple

from viewer.compute.device import Device, ints
from viewer.compute.surface import Surface

_BINS = 256
# A place in a tile with its margins must fit in two bytes.
_WIDEST_PLANE = 256
_SCRATCH_BYTES_PER_CORE = 4 << 20
_TUNE = dict(WORKERS=256, DIGIT_BITS=6, GROUP=64)
_SIDE = None


class _Plan(NamedTuple):
    """The start of `plan` in tiles.h."""

    width: int
    height: int
    lanes: int
    channels: int
    size: int
    tile_width: int
    tile_height: int
    tiles_across: int
    bin_capacity: int

    @classmethod
    def of(cls, source: Surface, size: int, side: int) -> _Plan:
        (width, height), margins = source.size, size - 1
        across, down = (_parts(length, side - margins) for length in source.size)
        tile_width, tile_height = _parts(width, across), _parts(height, down)
        bin_capacity = 16 * _parts((tile_width + margins) * (tile_height + margins), 16 * _BINS)
        pixel = source.format
        return cls(
            width, height, pixel.lanes, pixel.channels, size, tile_width, tile_height, across, bin_capacity
        )

    @property
    def job_count(self) -> int:
        return self.tiles_across * _parts(self.height, self.tile_height) * self.channels


def run(device: Device, source: Surface, result: Surface, size: int) -> None:
    sample_bytes = source.format.sample_bytes
    if device.like_gpu:
        file, tuning = "rank/histograms_gpu.cl", _TUNE
    else:
        file, tuning = "rank/histograms_cpu.cl", {"WORKERS": 1, "DIGIT_BITS": 8, "WIDEST_TILE": 512}
    fill, find = (
        device.kernel(file, name, None, BITS=8 * sample_bytes, **tuning)
        for name in ("fill_planes", "find_medians")
    )
    plan = _Plan.of(source, size, _SIDE or _WIDEST_PLANE)
    samples = _BINS * plan.bin_capacity
    # The plane; then the places, and the two arrays of the sort.
    job_bytes = [samples] if sample_bytes == 1 else [samples, 2 * samples, 4 * sample_bytes * samples]
    columns_bytes = 0 if device.like_gpu else (plan.tile_width + size) * _BINS
    cores = device.info.max_compute_units
    batch = cores * max(_SCRATCH_BYTES_PER_CORE // (sum(job_bytes) + columns_bytes), 1)
    batch = max(
        min(batch, plan.job_count, device.capacity.allocation_bytes // max(*job_bytes, columns_bytes)), 1
    )
    scratch = [device.buffer(batch * nbytes) for nbytes in job_bytes]
    planes, places = scratch[0], scratch[min(1, len(scratch) - 1)]
    columns = device.buffer(batch * columns_bytes)
    for first in range(0, plan.job_count, batch):
        count = min(batch, plan.job_count - first)
        part = ints(*plan, first, count)
        device.launch(fill, (count * tuning["WORKERS"],), (tuning["WORKERS"],), source, part, *scratch)
        if device.like_gpu:
            device.launch(
                find, (count * plan.tile_width,), (tuning["GROUP"],), source, result, part, planes, places
            )
        else:
            device.launch(find, (count,), (1,), source, result, part, planes, places, columns)


def _parts(length: int, each: int) -> int:
    return -(-length // each)

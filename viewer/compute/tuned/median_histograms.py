"""The median of a large window, at a cost that grows no faster than its side.

A sliding histogram of 256 bins gives the median of bytes. Deeper samples are first sorted, tile by tile, and
dealt into 256 bins of equal size; the histogram then names the median's bin, and a short scan finds it there.
"""

from __future__ import annotations

from typing import NamedTuple

from viewer.compute.device import Device, ints
from viewer.compute.surface import Surface

_BINS = 256
# A place in a tile with its margins must fit in two bytes.
_WIDEST_PLANE = 256
_SCRATCH_BYTES_PER_CORE = 4 << 20


class _Plan(NamedTuple):
    """All but the last two members of `plan` in tiles.h."""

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
    def of(cls, source: Surface, size: int) -> _Plan:
        pixel, margins = source.format, size - 1
        side = _plane_side(size, pixel.sample_bytes) - margins
        width, height = (_parts(length, _parts(length, side)) for length in source.size)
        across = _parts(source.size.width, width)
        bin_capacity = 16 * _parts((width + margins) * (height + margins), 16 * _BINS)
        return cls(*source.size, pixel.lanes, pixel.channels, size, width, height, across, bin_capacity)

    @property
    def job_count(self) -> int:
        return self.tiles_across * _parts(self.height, self.tile_height) * self.channels


def run(device: Device, source: Surface, result: Surface, size: int) -> None:
    """Fill `result` with the median of `source`."""
    plan, sample_bytes = _Plan.of(source, size), source.format.sample_bytes
    file, tuning = f"rank/histograms_{'gpu' if device.like_gpu else 'cpu'}.cl", _tuning(device)
    fill = device.kernel(file, "fill_planes", None, BITS=8 * sample_bytes, **tuning)
    find = device.kernel(file, "find_medians", None, BITS=8 * sample_bytes, **tuning)

    samples = _BINS * plan.bin_capacity
    sorted_samples = samples if sample_bytes > 1 else 0
    columns_bytes = 0 if device.like_gpu else (plan.tile_width + size) * _BINS
    job_bytes = samples, 2 * sorted_samples, 4 * sample_bytes * sorted_samples, columns_bytes
    batch = min(
        device.info.max_compute_units * (_SCRATCH_BYTES_PER_CORE // sum(job_bytes)),
        max(device.capacity.allocation_bytes // max(job_bytes), 1),
        plan.job_count,
    )
    planes, places, entries, columns = (device.buffer(batch * nbytes) for nbytes in job_bytes)

    workers = tuning["WORKERS"]
    for first in range(0, plan.job_count, batch):
        count = min(batch, plan.job_count - first)
        jobs = ints(*plan, first, count)
        device.launch(fill, (count * workers,), (workers,), source, jobs, planes, places, entries)
        if device.like_gpu:
            grid = (count * plan.tile_width,)
            device.launch(find, grid, (tuning["GROUP"],), source, result, jobs, planes, places)
        else:
            device.launch(find, (count,), (1,), source, result, jobs, planes, places, columns)


def _plane_side(size: int, sample_bytes: int) -> int:
    """Wide planes waste less on margins, but make the bins of sorted samples longer to scan."""
    return _WIDEST_PLANE if sample_bytes == 1 else min(4 * size + 32, _WIDEST_PLANE)


def _tuning(device: Device) -> dict[str, int]:
    if not device.like_gpu:
        return {"WORKERS": 1, "DIGIT_BITS": 8}
    # Both kernels would like a little over the 32 KiB of local memory that every device has.
    share = 1 if device.info.local_mem_size > 34 << 10 else 2
    workers, group = (device.fit_group(count // share, 1)[0] for count in (256, 64))
    return {"WORKERS": workers, "DIGIT_BITS": 6, "GROUP": group}


def _parts(length: int, each: int) -> int:
    return -(-length // each)

"""The median of a large window, at a cost that grows no faster than its side.

A sliding histogram of 256 bins gives the median of bytes. Deeper samples are first sorted, tile by tile, and
dealt into 256 bins of equal size; the histogram then names the median's bin, and a short scan finds it there.
"""

from __future__ import annotations

from typing import NamedTuple

from viewer.runtime.device import Device, ints
from viewer.runtime.drivers.opencl import cl
from viewer.runtime.surface import Surface

_BINS = 256
# A place in a tile with its margins must fit in two bytes.
_WIDEST_PLANE = 256
_SCRATCH_BYTES_PER_CORE = 4 << 20

# The work-groups wanted on a GPU, and the local memory that a work-item takes; see planes.h and
# histograms_gpu.cl.
_GPU_DIGIT_BITS = 6
_FILL_GROUP, _FILL_LOCAL_BYTES = 256, 2 * (2**_GPU_DIGIT_BITS + 3)
_FIND_GROUP, _FIND_LOCAL_BYTES = 64, 2 * _BINS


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
    (fill, workers), (find, group) = _kernels(device, 8 * sample_bytes)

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

    for first in range(0, plan.job_count, batch):
        count = min(batch, plan.job_count - first)
        jobs = ints(*plan, first, count)
        device.launch(fill, (count * workers,), (workers,), source, jobs, planes, places, entries)
        if device.like_gpu:
            grid = (count * plan.tile_width,)
            device.launch(find, grid, (group,), source, result, jobs, planes, places)
        else:
            device.launch(find, (count,), (1,), source, result, jobs, planes, places, columns)


def _plane_side(size: int, sample_bytes: int) -> int:
    """Wide planes waste less on margins, but make the bins of sorted samples longer to scan."""
    return _WIDEST_PLANE if sample_bytes == 1 else min(4 * size + 32, _WIDEST_PLANE)


def _kernels(device: Device, bits: int) -> tuple[tuple[cl.Kernel, int], tuple[cl.Kernel, int]]:
    """`fill_planes` and `find_medians`, each with the width of its work-groups."""
    if not device.like_gpu:
        fill, find = (
            device.kernel("rank/histograms_cpu.cl", name, None, BITS=bits, WORKERS=1, DIGIT_BITS=8)
            for name in ("fill_planes", "find_medians")
        )
        return (fill, 1), (find, 1)

    def build(name: str, workers: int, group: int) -> cl.Kernel:
        # With the group capped, one smaller program serves both kernels on a device that allows less.
        defines = {"WORKERS": workers, "DIGIT_BITS": _GPU_DIGIT_BITS, "GROUP": min(group, workers)}
        return device.kernel("rank/histograms_gpu.cl", name, None, BITS=bits, **defines)

    limits = device.group_limits
    group = limits.widest_row(_FIND_GROUP, _FIND_LOCAL_BYTES)
    fill, workers = limits.build_to_fit(
        lambda width: build("fill_planes", width, group), limits.widest_row(_FILL_GROUP, _FILL_LOCAL_BYTES)
    )
    finding = limits.build_to_fit(lambda width: build("find_medians", workers, width), min(group, workers))
    return (fill, workers), finding


def _parts(length: int, each: int) -> int:
    return -(-length // each)

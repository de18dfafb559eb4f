"""Erosion and dilation, at a cost that grows with the logarithm of the window's side."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial

from viewer.filters.parameter import Value
from viewer.runtime import transfer
from viewer.runtime.device import Device
from viewer.runtime.drivers.opencl import cl
from viewer.runtime.surface import Surface

_LINE_PIXELS = 1024
_GROUP = 256
_LEAST_BAND_HEIGHT = 32


def erode(device: Device, source: Surface, values: Mapping[str, Value]) -> Surface:
    return _run(device, source, values["size"], lowest=True)


def dilate(device: Device, source: Surface, values: Mapping[str, Value]) -> Surface:
    return _run(device, source, values["size"], lowest=False)


def _run(device: Device, source: Surface, size: Value, *, lowest: bool) -> Surface:
    assert isinstance(size, int)
    defines = {"BITS": 8 * source.format.sample_bytes, "LOWEST": int(lowest)}
    return (_run_on_gpu if device.like_gpu else _run_on_cpu)(device, source, size, defines)


def _run_on_gpu(device: Device, source: Surface, size: int, defines: dict[str, int]) -> Surface:
    (width, height), limits = source.size, device.group_limits
    defines = {**defines, "LANES": source.format.lanes, "LINE": _LINE_PIXELS}

    def build(name: str, group: int) -> cl.Kernel:
        return device.kernel("rank/extremes_gpu.cl", name, None, GROUP=group, **defines)

    along, group = limits.build_to_fit(partial(build, "along_rows"), limits.widest_row(_GROUP))
    down = build("down_columns", group)
    between, result = (device.surface(source.rect, source.format) for _ in range(2))
    grid = width, -(-height // size)
    device.launch(down, grid, device.fit_group(down, _GROUP), source, between, width, height, size)
    lines = -(-width // (_LINE_PIXELS - (size - 1)))
    device.launch(along, (lines * group, height), (group, 1), between, result, width, size)
    return result


def _run_on_cpu(device: Device, source: Surface, size: int, defines: dict[str, int]) -> Surface:
    pixel, (width, height), (samples, lanes) = source.format, source.size, source.samples
    result = transfer.blank_like(device, source, lanes)
    band_height = -(-_LEAST_BAND_HEIGHT // size) * size
    bands = -(-height // band_height)
    # A multiple of any vector, so that the lines are aligned; and the kernel's LEFT_ROOM.
    line_words = -(-(width + size) * lanes // 64) * 64 + 64
    scratch = device.buffer(2 * bands * line_words * pixel.sample_bytes)
    kernel = device.kernel("rank/extremes_cpu.cl", "extremes", None, **defines)
    pictures = samples, result.samples[0], width * lanes, height, lanes
    device.launch(kernel, (bands,), (1,), *pictures, size, band_height, scratch, line_words)
    return result

"""Gaussian, box and unsharp mask: one separable blur, and two short cuts for 8 bits on a CPU."""

from __future__ import annotations

import functools
import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from viewer.base.geometry import Rect
from viewer.filters.parameter import Value, number
from viewer.runtime import transfer
from viewer.runtime.device import Device, floats, ints
from viewer.runtime.drivers.opencl import cl
from viewer.runtime.surface import Surface

_NO_SHARPENING = floats(0, 0)

# Shapes of work on a GPU; see groups.cl.
_GPU_BLOCK = 8
_GPU_COLUMNS = 256
_COLUMN_LOCAL_BYTES = 16 * _GPU_BLOCK + 4
_TWO_PASS_GROUP = 32, 4

# Shapes of work on a CPU; see bands.cl and running.cl.
_LINE_PIXELS = 2048
_SPAN = 1024
_RUNNING_ROWS = 256

# The coarse grid; see coarse.cl. The reach in gaussian.cl allows for it from this sigma on.
_COARSE_FROM_SIGMA = 7
_STEP = 4
_NODES = 128
_CELL_ROWS = 16


@dataclass(frozen=True)
class _Window:
    """Weights that fall as `exp(-falloff × distance²)`, end at `radius` and sum to 1."""

    radius: int
    falloff: float

    @classmethod
    def gaussian(cls, sigma: float) -> _Window:
        # In single precision, as the plain kernel has it.
        return cls(int(np.float32(4 * sigma) + np.float32(0.5)), 0.5 / sigma**2)

    @property
    def bell(self) -> bytes:
        return _bell(self.radius, self.falloff)


@functools.lru_cache(maxsize=64)
def _bell(radius: int, falloff: float) -> bytes:
    return floats(1 / sum(math.exp(-falloff * i * i) for i in range(-radius, radius + 1)), falloff)


def gaussian(device: Device, source: Surface, values: Mapping[str, Value]) -> Surface:
    sigma = number(values, "sigma")
    if sigma >= _COARSE_FROM_SIGMA and source.format.sample == "uint8" and not device.like_gpu:
        return _gaussian_on_grid(device, source, sigma)
    return _blur(device, source, _Window.gaussian(sigma))


def box(device: Device, source: Surface, values: Mapping[str, Value]) -> Surface:
    radius = int(number(values, "size")) // 2
    if source.format.sample == "uint8" and not device.like_gpu:
        return _running_box(device, source, radius)
    return _blur(device, source, _Window(radius, 0.0))


def unsharp(device: Device, source: Surface, values: Mapping[str, Value]) -> Surface:
    amount = number(values, "amount")
    if np.float32(amount) < np.finfo(np.float32).tiny:  # The kernels would take it for a plain blur.
        return transfer.copied(device, source)
    window = _Window.gaussian(number(values, "sigma"))
    return _blur(device, source, window, floats(amount, number(values, "threshold")))


def _blur(device: Device, source: Surface, window: _Window, sharpen: bytes = _NO_SHARPENING) -> Surface:
    result = device.surface(source.rect, source.format)
    if not device.like_gpu:
        _in_bands(device, source, result, window, sharpen)
    elif not _at_once(device, source, result, window, sharpen):
        _in_two_passes(device, source, result, window, sharpen)
    return result


def _at_once(device: Device, source: Surface, result: Surface, window: _Window, sharpen: bytes) -> bool:
    """Blur in one pass. False, with nothing done, if the work-groups would be mostly margins."""
    pixel, (width, height), limits = source.format, source.size, device.group_limits
    fewest_columns = max(6 * window.radius, 4 * _GPU_BLOCK)

    def build(columns: int) -> cl.Kernel:
        return device.kernel(
            "blur/groups.cl", "blur_at_once", pixel, VECTOR=pixel.lanes, BLOCK=_GPU_BLOCK, COLUMNS=columns
        )

    if (columns := limits.widest_row(_GPU_COLUMNS, _COLUMN_LOCAL_BYTES)) < fewest_columns:
        return False
    kernel, columns = limits.build_to_fit(build, columns)
    if columns < fewest_columns:
        return False
    span = (columns - 2 * window.radius) // _GPU_BLOCK * _GPU_BLOCK
    grid = math.ceil(width / span) * columns, math.ceil(height / _GPU_BLOCK)
    device.launch(
        kernel, grid, (columns, 1), source, result, width, height, window.radius, window.bell, sharpen, span
    )
    return True


def _in_two_passes(device: Device, source: Surface, result: Surface, window: _Window, sharpen: bytes) -> None:
    pixel, (width, height) = source.format, source.size
    columns, rows = (
        device.kernel("blur/groups.cl", name, pixel, VECTOR=pixel.lanes, BLOCK=_GPU_BLOCK)
        for name in ("blur_columns", "blur_rows")
    )
    transposed = device.buffer(source.rect.area * pixel.lanes * 4)
    common = width, height, window.radius, window.bell
    grid, group = (width, math.ceil(height / _GPU_BLOCK)), device.fit_group(columns, *_TWO_PASS_GROUP)
    device.launch(columns, grid, group, source, transposed, *common)
    grid, group = (height, math.ceil(width / _GPU_BLOCK)), device.fit_group(rows, *_TWO_PASS_GROUP)
    device.launch(rows, grid, group, transposed, source, result, *common, sharpen)


def _cpu_defines(device: Device) -> dict[str, int]:
    # Sums and inputs must all stay in registers: AVX-512 has 32, and AVX2 has 16.
    return {"VECTOR": device.run_width, "BLOCK": 8 if device.run_width == 16 else 6}


def _in_bands(
    device: Device,
    source: Surface,
    result: Surface,
    window: _Window,
    sharpen: bytes = _NO_SHARPENING,
    *,
    mend: bool = False,
    **defines: int,
) -> None:
    pixel, (width, height) = source.format, source.size
    defines |= _cpu_defines(device)
    kernel = device.kernel("blur/bands.cl", "blur_bands", pixel, LINE_PIXELS=_LINE_PIXELS, **defines)
    # Short lines stay in the nearest cache, but each repeats the work of a radius on either side.
    block_pixels = defines["BLOCK"] * device.run_width // pixel.lanes
    wanted = min(max(_SPAN * 4 // pixel.lanes, 16 * window.radius), _LINE_PIXELS - 2 * window.radius)
    span = wanted // block_pixels * block_pixels
    grid = math.ceil(width / span), math.ceil(height / defines["BLOCK"])
    device.launch(
        kernel, grid, (1, 1), source, result, width, height, window.radius, window.bell, sharpen, span, mend
    )


def _running_box(device: Device, source: Surface, radius: int) -> Surface:
    pixel, (width, height) = source.format, source.size
    kernel = device.kernel(
        "blur/running.cl", "running_box", pixel, VECTOR=device.run_width, SPAN=_SPAN, ROWS=_RUNNING_ROWS
    )
    result = device.surface(source.rect, pixel)
    grid = math.ceil(width / _SPAN), math.ceil(height / _RUNNING_ROWS)
    device.launch(kernel, grid, (1, 1), source, result, width, height, radius)
    return result


def _gaussian_on_grid(device: Device, source: Surface, sigma: float) -> Surface:
    pixel, rect = source.format, source.rect
    shrink, enlarge = (
        device.kernel(
            "blur/coarse.cl", name, pixel, NODES=_NODES, CELL_ROWS=_CELL_ROWS, **_cpu_defines(device)
        )
        for name in ("shrink", "enlarge")
    )
    # Nodes keep their places in the picture, whatever the tile. The outermost see only repeated edge pixels,
    # so repeating those nodes is the same as repeating the pixels.
    origin = [-(start % _STEP) - 2 * _STEP for start in (rect.x, rect.y)]
    across, down = ((side - 1 - start) // _STEP + 4 for side, start in zip(rect.size, origin, strict=True))
    layout = ints(across, down), ints(*origin)
    sharp, blurred = (
        device.surface(Rect(0, 0, across, down), pixel.with_sample("float32")) for _ in range(2)
    )

    grid = math.ceil(across / _NODES), math.ceil(down / 2)
    device.launch(shrink, grid, (1, 1), source, *rect.size, sharp, *layout)
    # Each of the two splines has blurred by a variance of a third of a cell.
    window = _Window.gaussian(math.sqrt((sigma / _STEP) ** 2 - 2 / 3))
    _in_bands(device, sharp, blurred, window, ALREADY_WEIGHTED=1)
    result = device.surface(rect, pixel)
    grid = math.ceil((across - 5) / _NODES), math.ceil((down - 5) / _CELL_ROWS)
    device.launch(enlarge, grid, (1, 1), blurred, *layout, result, *rect.size)
    if pixel.has_alpha:
        _in_bands(device, source, result, _Window.gaussian(sigma), mend=True)
    return result

"""The separable blur: in bands on a CPU, and in one pass or two on a GPU."""

from __future__ import annotations

import functools
import math
from dataclasses import dataclass

import numpy as np

from viewer.picture.pixels import PixelFormat
from viewer.runtime import transfer
from viewer.runtime.device import Device, floats
from viewer.runtime.drivers.opencl import cl
from viewer.runtime.memory import Block
from viewer.runtime.surface import Surface

_NO_SHARPENING = floats(0, 0)

# Shapes of work on a GPU; see groups.cl.
_GPU_BLOCK = 8
_GPU_COLUMNS = 256
_COLUMN_LOCAL_BYTES = 16 * _GPU_BLOCK + 4
_TWO_PASS_GROUP = 32, 4

# Shapes of work on a CPU; see bands.cl.
_LINE_PIXELS = 2048
_SPAN = 1024


@dataclass(frozen=True)
class Window:
    """Weights that fall as `exp(-falloff × distance²)`, end at `radius` and sum to 1."""

    radius: int
    falloff: float

    @classmethod
    def gaussian(cls, sigma: float) -> Window:
        # In single precision, as the plain kernel has it.
        return cls(int(np.float32(4 * sigma) + np.float32(0.5)), 0.5 / sigma**2)

    @property
    def bell(self) -> bytes:
        return _bell(self.radius, self.falloff)


@functools.lru_cache(maxsize=64)
def _bell(radius: int, falloff: float) -> bytes:
    return floats(1 / sum(math.exp(-falloff * i * i) for i in range(-radius, radius + 1)), falloff)


def blur(
    device: Device, source: Surface, window: Window, sharpen: bytes = _NO_SHARPENING, **defines: int
) -> Surface:
    """`sharpen` packs an unsharp mask's amount and threshold."""
    result = transfer.blank_like(device, source, source.samples[1])
    if not device.like_gpu:
        in_bands(device, source, result, window, sharpen, mend=False, **defines)
    elif not _at_once(device, source, result, window, sharpen, **defines):
        in_two_passes(device, source, result, window, sharpen, has_undecided=None, **defines)
    return result


def _at_once(
    device: Device, source: Surface, result: Surface, window: Window, sharpen: bytes, **defines: int
) -> bool:
    """Blur in one pass. False, with nothing done, if the work-groups would be mostly margins."""
    pixel, (width, height), limits = source.format, source.size, device.group_limits
    fewest_columns = max(6 * window.radius, 4 * _GPU_BLOCK)

    def build(columns: int) -> cl.Kernel:
        return device.kernel(
            "blur/groups.cl",
            "blur_at_once",
            pixel,
            VECTOR=pixel.lanes,
            BLOCK=_GPU_BLOCK,
            COLUMNS=columns,
            **defines,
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


def in_two_passes(
    device: Device,
    source: Surface,
    result: Surface,
    window: Window,
    sharpen: bytes = _NO_SHARPENING,
    *,
    has_undecided: Block | None,
    **defines: int,
) -> None:
    """With the coarse grid's flag `has_undecided`, only the pixels that the grid left are written."""
    pixel, (width, height) = source.format, source.size
    columns, rows = (
        device.kernel("blur/groups.cl", name, pixel, VECTOR=pixel.lanes, BLOCK=_GPU_BLOCK, **defines)
        for name in ("blur_columns", "blur_rows")
    )
    transposed = device.buffer(source.rect.area * pixel.lanes * 4)
    common = width, height, window.radius, window.bell, has_undecided
    grid, group = (width, math.ceil(height / _GPU_BLOCK)), device.fit_group(columns, *_TWO_PASS_GROUP)
    device.launch(columns, grid, group, source, transposed, *common)
    grid, group = (height, math.ceil(width / _GPU_BLOCK)), device.fit_group(rows, *_TWO_PASS_GROUP)
    device.launch(rows, grid, group, transposed, source, result, *common, sharpen)


def cpu_defines(device: Device) -> dict[str, int]:
    # Sums and inputs must all stay in registers: AVX-512 has 32, and AVX2 has 16.
    rows, vectors = (8, 8) if device.run_width == 16 else (6, 12)
    return {"VECTOR": device.run_width, "BLOCK": rows, "BLOCK_ALONG": vectors}


def in_bands(
    device: Device,
    source: Surface,
    result: Surface,
    window: Window,
    sharpen: bytes = _NO_SHARPENING,
    *,
    mend: bool,
    **defines: int,
) -> None:
    """With `mend`, only the pixels that the coarse grid left undecided are written."""
    pixel, (width, height), stride = source.format, source.size, 1
    (samples, lanes), (to, result_lanes) = source.samples, result.samples
    if lanes == result_lanes == 3:
        pixel, width, stride = PixelFormat(1, pixel.sample), 3 * width, 3
    else:
        samples, to = source.block, result.block
    defines |= {"STRIDE": stride, "LINE_PIXELS": _LINE_PIXELS * stride, **cpu_defines(device)}
    kernel = device.kernel("blur/bands.cl", "blur_bands", pixel, **defines)
    # Short lines stay in the nearest cache, but each repeats the work of a radius on either side.
    block_pixels = defines["BLOCK_ALONG"] * device.run_width // pixel.lanes
    wanted = min(max(_SPAN * 4 // lanes, 16 * window.radius), _LINE_PIXELS - 2 * window.radius)
    span = wanted // block_pixels * block_pixels * stride
    grid = math.ceil(width / span), math.ceil(height / defines["BLOCK"])
    device.launch(
        kernel, grid, (1, 1), samples, to, width, height, window.radius, window.bell, sharpen, span, mend
    )

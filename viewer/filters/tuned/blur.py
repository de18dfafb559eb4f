"""Gaussian, box and unsharp mask: the separable blur, or for 8 bits a coarse grid or running sums."""

from __future__ import annotations

import math
from collections.abc import Mapping

import numpy as np

from viewer.base.geometry import Rect, Size
from viewer.filters.parameter import Value, number
from viewer.filters.tuned import separable
from viewer.filters.tuned.separable import Window
from viewer.picture.pixels import PixelFormat
from viewer.runtime import transfer
from viewer.runtime.device import Device, floats, ints
from viewer.runtime.surface import Surface

Layout = tuple[bytes, bytes]
"""The coarse grid's `nodes` and `origin`, as kernel arguments."""

# Shapes of work for running.cl and small_box.cl.
_LEAST_RUNNING_ROWS = 32
_RUNNING_VECTOR = 16  # With AVX2 too, where two registers at a time hide the delay of a sum.
_SMALL_BOX_RADIUS, _SMALL_BOX_ROWS = 7, 64
_WIDEST_VECTOR = 32

# The coarse grid; see coarse.h. The reach in gaussian.cl allows for it from a sigma of 7.
# Under 10, a GPU does the exact blur in one pass, which is as quick.
_COARSE_FROM_SIGMA, _COARSE_FROM_SIGMA_ON_GPU = 7, 10
_STEP = 4
_NODES = 128
_CELL_ROWS = 16
_GPU_ROWS = 4


def gaussian(device: Device, source: Surface, values: Mapping[str, Value]) -> Surface:
    sigma = number(values, "sigma")
    least_sigma = _COARSE_FROM_SIGMA_ON_GPU if device.like_gpu else _COARSE_FROM_SIGMA
    if sigma >= least_sigma and source.format.sample == "uint8":
        return _gaussian_on_grid(device, source, sigma)
    return separable.blur(device, source, Window.gaussian(sigma))


def box(device: Device, source: Surface, values: Mapping[str, Value]) -> Surface:
    radius = int(number(values, "size")) // 2
    if source.format.sample == "uint8" and not device.like_gpu:
        is_small = radius <= _SMALL_BOX_RADIUS and source.size.width >= _WIDEST_VECTOR
        return (_small_box if is_small and not source.format.has_alpha else _running_box)(
            device, source, radius
        )
    return separable.blur(device, source, Window(radius, 0.0))


def unsharp(device: Device, source: Surface, values: Mapping[str, Value]) -> Surface:
    amount = number(values, "amount")
    if np.float32(amount) < np.finfo(np.float32).tiny:  # The kernels would take it for a plain blur.
        return transfer.copied(device, source)
    window = Window.gaussian(number(values, "sigma"))
    return separable.blur(device, source, window, floats(amount, number(values, "threshold")))


def _small_box(device: Device, source: Surface, radius: int) -> Surface:
    (width, height), (samples, lanes) = source.size, source.samples
    kernel = device.kernel("blur/small_box.cl", "small_box", None, BITS=16, ROWS=_SMALL_BOX_ROWS)
    result, bands = transfer.blank_like(device, source, lanes), math.ceil(height / _SMALL_BOX_ROWS)
    line_length = (width * lanes // 64 + 3) * 64  # With a margin at both ends, and aligned.
    scratch = device.buffer(2 * bands * line_length)
    shape = width * lanes, height, lanes, 2 * radius + 1
    device.launch(kernel, (bands,), (1,), samples, result.samples[0], *shape, scratch, line_length)
    return result


def _running_box(device: Device, source: Surface, radius: int) -> Surface:
    (width, height), (samples, lanes) = source.size, source.samples
    pixel = source.format if source.format.has_alpha else PixelFormat(1, "uint8")
    kernel = device.kernel("blur/running.cl", "running_box", pixel, VECTOR=_RUNNING_VECTOR, STRIDE=lanes)
    # Each band first sums a window's worth of rows, so there are only enough bands to keep the cores busy.
    band_height = max(math.ceil(height / (2 * device.info.max_compute_units)), _LEAST_RUNNING_ROWS)
    result, bands = transfer.blank_like(device, source, lanes), math.ceil(height / band_height)
    margin = ((radius + 1) * lanes // _RUNNING_VECTOR + 2) * _RUNNING_VECTOR
    line_length = (width * lanes // _RUNNING_VECTOR + 1) * _RUNNING_VECTOR + 2 * margin
    scratch = device.buffer(4 * bands * line_length)
    shape = width * lanes // pixel.lanes, height, radius, band_height
    device.launch(kernel, (bands,), (1,), samples, result.samples[0], *shape, scratch, line_length, margin)
    return result


def _gaussian_on_grid(device: Device, source: Surface, sigma: float) -> Surface:
    pixel, rect = source.format, source.rect
    # Nodes keep their places in the picture, whatever the tile. The outermost see only repeated edge pixels,
    # so repeating those nodes is the same as repeating the pixels.
    origin = [-(start % _STEP) - 2 * _STEP for start in (rect.x, rect.y)]
    across, down = ((side - 1 - start) // _STEP + 4 for side, start in zip(rect.size, origin, strict=True))
    nodes = device.surface(Rect(0, 0, across, down), pixel.with_sample("float32"))
    # Each of the two splines has blurred by a variance of a third of a cell.
    coarse = Window.gaussian(math.sqrt((sigma / _STEP) ** 2 - 2 / 3))
    result = device.surface(rect, pixel)
    run = _through_grid_on_gpu if device.like_gpu else _through_grid_on_cpu
    run(device, source, nodes, result, (ints(across, down), ints(*origin)), coarse, Window.gaussian(sigma))
    return result


def _through_grid_on_cpu(
    device: Device,
    source: Surface,
    nodes: Surface,
    result: Surface,
    layout: Layout,
    coarse: Window,
    exact: Window,
) -> None:
    pixel, (across, down) = source.format, nodes.size
    defines = {"NODES": _NODES, "CELL_ROWS": _CELL_ROWS, **separable.cpu_defines(device)}
    shrink, enlarge = (
        device.kernel("blur/coarse_cpu.cl", name, pixel, **defines) for name in ("shrink", "enlarge")
    )
    grid = math.ceil(across / _NODES), math.ceil(down / 2)
    device.launch(shrink, grid, (1, 1), source, *source.size, nodes, *layout)
    blurred = separable.blur(device, nodes, coarse, ALREADY_WEIGHTED=1)
    grid = math.ceil((across - 5) / _NODES), math.ceil((down - 5) / _CELL_ROWS)
    device.launch(enlarge, grid, (1, 1), blurred, *layout, result, *source.size)
    if pixel.has_alpha:
        separable.in_bands(device, source, result, exact, mend=True)


def _through_grid_on_gpu(
    device: Device,
    source: Surface,
    nodes: Surface,
    result: Surface,
    layout: Layout,
    coarse: Window,
    exact: Window,
) -> None:
    pixel, (width, height), down = source.format, source.size, nodes.size.height
    shrink_down, shrink_across, enlarge = (
        device.kernel("blur/coarse_gpu.cl", name, pixel, VECTOR=pixel.lanes, ROWS=_GPU_ROWS)
        for name in ("shrink_down", "shrink_across", "enlarge")
    )
    columns, has_undecided = device.buffer(width * down * nodes.format.device_bytes), device.buffer(4)
    grid = Size(width, math.ceil(down / _GPU_ROWS))
    device.launch_pixels(shrink_down, grid, source, width, height, columns, *layout)
    device.launch_pixels(shrink_across, nodes.size, columns, width, nodes, *layout, has_undecided)
    blurred = separable.blur(device, nodes, coarse, ALREADY_WEIGHTED=1)
    device.launch_pixels(enlarge, grid, blurred, *layout, result, width, height, has_undecided)
    if pixel.has_alpha:
        separable.in_two_passes(device, source, result, exact, has_undecided=has_undecided)

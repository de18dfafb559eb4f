"""Sobel and convolve on a CPU's vectors. On a GPU their plain kernels are the right shape already."""

from __future__ import annotations

import math
from collections.abc import Mapping

import numpy as np

from viewer.filters.parameter import Value, number
from viewer.runtime import transfer
from viewer.runtime.device import Argument, Device
from viewer.runtime.surface import Surface

_TAP = np.dtype([("i", np.int32), ("j", np.int32), ("weight", np.float32)])


def sobel(device: Device, source: Surface, values: Mapping[str, Value]) -> Surface | None:
    if device.like_gpu or source.format.is_float:
        return None
    return _by_rows(device, source, "sobel", number(values, "scale"))


def convolve(device: Device, source: Surface, values: Mapping[str, Value]) -> Surface | None:
    weights = values["weights"]
    assert isinstance(weights, tuple)
    if device.like_gpu or not any(weights):
        return None
    total = sum(weights)
    if values["normalize"] == "no" or abs(total) <= 1e-6 * sum(map(abs, weights)):
        total = 1
    side = math.isqrt(len(weights))
    taps = [(side // 2 - n % side, side // 2 - n // side, w / total) for n, w in enumerate(weights) if w]
    listed = transfer.upload_bytes(device, np.array(taps, _TAP).view(np.uint8))
    return _by_rows(
        device, source, "convolve", listed, len(taps), number(values, "scale"), number(values, "offset")
    )


def _by_rows(device: Device, source: Surface, name: str, *arguments: Argument) -> Surface:
    result = device.surface(source.rect, source.format)
    kernel = device.kernel("blur/stencils.cl", name, source.format, VECTOR=device.run_width)
    device.launch(kernel, (source.size.height,), (1,), source, result, *source.size, *arguments)
    return result

"""Levels by a table: on a CPU, a power of every possible sample costs less than one of every pixel."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from viewer.base.geometry import Rect
from viewer.filters import catalog
from viewer.filters.parameter import Value
from viewer.filters.running import FilterCall, run_filter
from viewer.picture.pixels import PixelFormat
from viewer.runtime import transfer
from viewer.runtime.device import Device
from viewer.runtime.surface import Surface


def levels(device: Device, source: Surface, values: Mapping[str, Value]) -> Surface | None:
    pixel = source.format
    if device.like_gpu or pixel.is_float:
        return None
    every_value = np.arange(int(pixel.full_scale) + 1, dtype=pixel.sample)
    rect, grey = Rect(0, 0, 256, every_value.size // 256), PixelFormat(1, pixel.sample)
    ramp = Surface(rect, grey, transfer.upload_bytes(device, every_value))
    plain = replace(catalog.find_filter("levels"), tuned=None)
    table = run_filter(device, FilterCall(plain, values, ramp))
    result = device.surface(source.rect, pixel)
    kernel = device.kernel("lookup.cl", "look_up", pixel)
    device.launch(kernel, (source.size.height,), (1,), source, result, source.size.width, table)
    return result

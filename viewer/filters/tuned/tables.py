"""`levels` by a lookup table: on a CPU, there are fewer sample values to compute than pixels."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from viewer.base.geometry import Rect
from viewer.filters.parameter import Value, number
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
    table, plain = device.surface(rect, grey), device.kernel("filters/levels.cl", "levels", grey)
    settings = (number(values, name) for name in ("black", "white", "gamma"))
    device.launch_pixels(plain, rect.size, ramp, table, *rect.size, *settings)
    result = device.surface(source.rect, pixel)
    kernel = device.kernel("lookup.cl", "look_up", pixel)
    device.launch(kernel, (source.size.height,), (1,), source, result, source.size.width, table)
    return result

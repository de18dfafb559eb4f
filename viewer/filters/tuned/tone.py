"""`adjust` on a CPU's vectors; and, on a GPU, `adjust` and `lut` launched directly.

Binding a filter's arguments in the general way takes the host longer than a card takes over a 4K picture.
"""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from viewer.filters.parameter import Value, number
from viewer.runtime import transfer
from viewer.runtime.device import Device, floats
from viewer.runtime.surface import Surface

_CONTROLS = "exposure", "contrast", "highlights", "shadows", "saturation", "temperature", "tint"


def adjust(device: Device, source: Surface, values: Mapping[str, Value]) -> Surface:
    exposure, contrast, *others, temperature, tint = controls = [number(values, name) for name in _CONTROLS]
    if not any(controls):  # Floats would not come back exactly from linear light.
        return transfer.copied(device, source)
    pixel, size, is_linear = source.format, source.size, int(number(values, "is_linear"))
    result = device.surface(source.rect, pixel)
    if device.like_gpu:
        plain = device.kernel("filters/adjust.cl", "adjust", pixel)
        device.launch_pixels(plain, size, source, result, *size, is_linear, *controls)
        return result
    red, green, blue = 2**temperature, 2**-tint, 2**-temperature
    scale = 2**exposure / (0.2126 * red + 0.7152 * green + 0.0722 * blue)
    gains = floats(red * scale, green * scale, blue * scale, 0)
    kernel = device.kernel("tone/adjust.cl", "adjust", CHANNELS=pixel.channels, BITS=8 * pixel.sample_bytes)
    device.launch(
        kernel, (size.height,), (1,), source, result, size.width, is_linear, gains, 2**contrast, *others
    )
    return result


def lut(device: Device, source: Surface, values: Mapping[str, Value]) -> Surface | None:
    table: object = values["file"]
    if not (device.like_gpu and isinstance(table, np.ndarray)):
        return None
    result, plain = (
        device.surface(source.rect, source.format),
        device.kernel("filters/lut.cl", "lut", source.format),
    )
    arguments = source, result, *source.size, transfer.constant(device, table), number(values, "amount")
    device.launch_pixels(plain, source.size, *arguments)
    return result

"""`adjust` on a CPU's vectors. On a GPU the plain kernel is the right shape already."""

from __future__ import annotations

from collections.abc import Mapping

from viewer.filters.parameter import Value, number
from viewer.runtime import transfer
from viewer.runtime.device import Device, floats
from viewer.runtime.surface import Surface

_CONTROLS = "exposure", "temperature", "tint", "contrast", "highlights", "shadows", "saturation"


def adjust(device: Device, source: Surface, values: Mapping[str, Value]) -> Surface | None:
    exposure, temperature, tint, contrast, *others = controls = [number(values, name) for name in _CONTROLS]
    if not any(controls):  # Floats would not come back exactly from linear light.
        return transfer.copied(device, source)
    if device.like_gpu:
        return None
    red, green, blue = 2**temperature, 2**-tint, 2**-temperature
    scale = 2**exposure / (0.2126 * red + 0.7152 * green + 0.0722 * blue)
    gains, is_linear = floats(red * scale, green * scale, blue * scale, 0), int(number(values, "is_linear"))
    pixel, (width, height) = source.format, source.size
    kernel = device.kernel("tone/adjust.cl", "adjust", CHANNELS=pixel.channels, BITS=8 * pixel.sample_bytes)
    result = device.surface(source.rect, pixel)
    device.launch(kernel, (height,), (1,), source, result, width, is_linear, gains, 2**contrast, *others)
    return result

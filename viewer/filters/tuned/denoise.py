"""Non-local means, with the patches' sums shared between neighbouring pixels."""

from __future__ import annotations

import math
from collections.abc import Mapping

from viewer.base.geometry import Size
from viewer.filters.parameter import Value, number
from viewer.runtime import transfer
from viewer.runtime.device import Device
from viewer.runtime.surface import Surface

BLOCK_ON_CPU, BLOCK_ON_GPU = Size(96, 16), Size(128, 8)
"""The pixels that a CPU's work-item takes, and a GPU's work-group."""


def run(device: Device, source: Surface, values: Mapping[str, Value]) -> Surface | None:
    pixel, patch, reach = source.format, int(number(values, "patch")), int(number(values, "search")) // 2
    h = number(values, "strength") / 255 * pixel.full_scale
    if abs(h) < 1e-15:
        return transfer.copied(device, source)
    falloff = math.log2(math.e) / ((1 if pixel.is_grey else 3) * (patch * h) ** 2)
    file, block = ("gpu", BLOCK_ON_GPU) if device.like_gpu else ("cpu", BLOCK_ON_CPU)
    kernel = device.kernel(
        f"denoise/{file}.cl",
        "denoise",
        CHANNELS=pixel.channels,
        BITS=8 * pixel.sample_bytes,
        PATCH=patch,
        COLUMNS=block.width,
        ROWS=block.height,
    )
    items, columns = 1, block.width
    if device.like_gpu:
        items = device.fit_group(kernel, block.width)[0]
        if (columns := items - (patch - 1)) < 1:
            return None
    across, down = source.size.divided(columns, block.height)
    result = device.surface(source.rect, pixel)
    device.launch(kernel, (across * items, down), (items, 1), source, result, *source.size, reach, falloff)
    return result

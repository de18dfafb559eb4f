"""Changes a surface's channels, sample type or transfer curve."""

from __future__ import annotations

from typing import Literal

from viewer.compute.device import Device, ints
from viewer.compute.surface import Surface
from viewer.model.pixels import PixelFormat

Curve = Literal["keep", "to_linear", "to_srgb"]

_CURVES = {"keep": 0, "to_linear": 1, "to_srgb": 2}


def convert(
    device: Device, surface: Surface, pixel: PixelFormat, curve: Curve = "keep", reserve_pixels: int = 0
) -> Surface:
    """Full scale stays full scale. Grey is repeated, colour becomes its luma, and a new alpha is opaque."""
    if surface.format == pixel and curve == "keep":
        return surface
    result = device.surface(surface.rect, pixel, reserve_pixels)
    formats = ints(surface.format.channels, surface.format.sample_bytes, pixel.channels, pixel.sample_bytes)
    kernel = device.kernel("convert.cl", "convert")
    device.launch_pixels(kernel, surface.size, surface, result, *surface.size, formats, _CURVES[curve])
    return result

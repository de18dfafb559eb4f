"""Changes a surface's channels, sample type or transfer curve."""

from __future__ import annotations

from typing import Literal

from viewer.picture.colour import ColourSpace
from viewer.picture.pixels import PixelFormat
from viewer.runtime.device import Device
from viewer.runtime.surface import Surface

Curve = Literal["keep", "to_linear", "to_srgb"]


def curve_between(before: ColourSpace, after: ColourSpace) -> Curve:
    if before.is_linear == after.is_linear:
        return "keep"
    return "to_linear" if after.is_linear else "to_srgb"


def convert(
    device: Device, surface: Surface, pixel: PixelFormat, curve: Curve = "keep", reserve_pixels: int = 0
) -> Surface:
    """Full scale stays full scale. Grey is repeated, colour becomes its luma, and a new alpha is opaque."""
    if surface.format == pixel and curve == "keep":
        return surface
    result = device.surface(surface.rect, pixel, reserve_pixels)
    kernel = device.kernel(
        "convert.cl",
        "convert",
        SRC_CHANNELS=surface.format.channels,
        SRC_BITS=8 * surface.format.sample_bytes,
        DST_CHANNELS=pixel.channels,
        DST_BITS=8 * pixel.sample_bytes,
        TO_LINEAR=curve == "to_linear",
        TO_SRGB=curve == "to_srgb",
    )
    device.launch_runs(kernel, surface.size, surface, result, *surface.size)
    return result

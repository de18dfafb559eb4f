"""Changes a surface's channels, sample type or colour space."""

from __future__ import annotations

from viewer.picture.colour_steps import ColourTransform
from viewer.picture.pixels import PixelFormat
from viewer.runtime import transfer
from viewer.runtime.device import Device, ints
from viewer.runtime.memory import Block
from viewer.runtime.surface import Surface

_NO_STEPS = ColourTransform()


def transform_tables(device: Device, transform: ColourTransform | None) -> Block:
    """The `tables` argument of a kernel that includes colour_transform.h."""
    return transfer.constant(device, (transform or _NO_STEPS).packed)


def convert(
    device: Device,
    surface: Surface,
    pixel: PixelFormat,
    transform: ColourTransform | None = None,
    reserve_pixels: int = 0,
) -> Surface:
    """Full scale stays full scale. Grey is repeated, colour becomes its luma, and a new alpha is opaque."""
    if surface.format == pixel and transform is None:
        return surface
    result = device.surface(surface.rect, pixel, reserve_pixels)
    convert_into(device, surface, result, transform)
    return result


def convert_into(device: Device, surface: Surface, whole: Surface, transform: ColourTransform | None) -> None:
    """Write `surface` into its own region of `whole`, in the format of `whole`."""
    pixel, (x, y, width, height), (left, top, pitch, _) = whole.format, surface.rect, whole.rect
    kernel = device.kernel(
        "colour/convert.cl",
        "convert",
        SRC_CHANNELS=surface.format.channels,
        SRC_BITS=8 * surface.format.sample_bytes,
        DST_CHANNELS=pixel.channels,
        DST_BITS=8 * pixel.sample_bytes,
        TRANSFORM=transform is not None,
    )
    region = ints(width, height, (y - top) * pitch + x - left, pitch)
    device.launch_runs(kernel, surface.size, surface, transform_tables(device, transform), whole, region)

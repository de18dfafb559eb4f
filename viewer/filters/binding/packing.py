"""Moves pictures between surfaces and the forms that kernels expect."""

from __future__ import annotations

from collections.abc import Sequence

from viewer.base.geometry import Rect, Size
from viewer.filters.binding.form import Form
from viewer.picture.pixels import PixelFormat
from viewer.runtime.convert import convert
from viewer.runtime.device import Device, ints
from viewer.runtime.drivers.opencl import cl, enqueue_copy
from viewer.runtime.memory import Block
from viewer.runtime.surface import Surface

# As in kernels/bench/layouts.cl.
_ALPHA, _GREY, _OPAQUE = 3, 4, 5
_CHANNEL_TYPES = {
    ("f", "uchar"): cl.channel_type.UNORM_INT8,
    ("f", "ushort"): cl.channel_type.UNORM_INT16,
    ("f", "float"): cl.channel_type.FLOAT,
    ("ui", "uchar"): cl.channel_type.UNSIGNED_INT8,
    ("ui", "uint"): cl.channel_type.UNSIGNED_INT32,
    ("i", "int"): cl.channel_type.SIGNED_INT32,
}


def pack(device: Device, picture: Surface, form: Form, plane: int | None, into: Block) -> None:
    """Fill the buffer `into` with `picture`, or with its colour `plane` if the form takes one at a time.

    With no `plane`, a form of one channel takes the luma.
    """
    if same := form.surface_format(picture.format):
        copy_bytes(device, into, convert(device, picture, same).block, form.nbytes(picture.size))
        return
    first = plane if form.layout == "planes" and plane is not None else _GREY
    picks = (first,) * 3 if form.channels == 1 else form.colour_lanes
    size = form.padded(picture.size)
    device.launch_pixels(
        _kernel(device, "pack", picture.format, form),
        size,
        *(picture, into, *size, form.pad_px, ints(*picks, _ALPHA if form.has_alpha else _OPAQUE), form.lanes),
        *(ints(*form.strides(picture.size), 0), form.white / picture.format.full_scale),
    )


def unpack(device: Device, blocks: Sequence[Block], form: Form, rect: Rect, original: Surface) -> Surface:
    """A kernel's result in the format of `original`, whose alpha stays if the form has none.

    `blocks` has one buffer, or one for each colour plane.
    """
    pixel = original.format
    if same := form.surface_format(pixel):
        # On the device, RGB is RGBA whose fourth sample means nothing.
        stored = Surface(
            rect, pixel if pixel.channels == 3 and same == pixel.with_alpha() else same, blocks[0]
        )
        if stored.format != pixel:
            return convert(device, stored, pixel)
        if blocks[0].allocation.nbytes:  # A whole buffer of the pool's, and not the middle of a fenced one.
            return stored
        result = device.surface(rect, pixel)
        copy_bytes(device, result.block, blocks[0], form.nbytes(rect.size))
        return result
    result, strides = device.surface(rect, pixel), form.strides(rect.size)
    corner = form.pad_px * (strides[0] + strides[1])
    offsets = [corner + lane * strides[2] for lane in form.colour_lanes]
    device.launch_pixels(
        _kernel(device, "unpack", pixel, form),
        rect.size,
        *[*blocks, *blocks, *blocks][:3],
        *(result, *rect.size, ints(*offsets, corner + 3 if form.has_alpha else -1), ints(*strides, 0)),
        *(1 / form.white, original, ints(*original.size)),
    )
    return result


def new_image(device: Device, form: Form, size: Size) -> Block:
    channel_type = _CHANNEL_TYPES[form.access, form.scalar]
    return device.pool.image(form.padded(size), cl.ImageFormat(cl.channel_order.RGBA, channel_type))


def copy_pixels(device: Device, to: Block, source: Block, size: Size) -> None:
    """From a buffer to an image, or back, or between images."""
    are_images = all(isinstance(block.memory, cl.Image) for block in (to, source))
    places = {"src_origin": (0, 0), "dest_origin": (0, 0)} if are_images else {"offset": 0, "origin": (0, 0)}
    device.submit(lambda: enqueue_copy(device.queue, to.memory, source.memory, region=size, **places))


def copy_bytes(device: Device, to: Block, source: Block, nbytes: int) -> None:
    device.submit(lambda: enqueue_copy(device.queue, to.memory, source.memory, byte_count=nbytes))


def _kernel(device: Device, name: str, pixel: PixelFormat, form: Form) -> cl.Kernel:
    return device.kernel(
        "bench/layouts.cl",
        name,
        pixel,
        TYPE=form.scalar,
        IS_INTEGER=not form.is_float,
        IS_HALF=form.scalar == "half",
    )

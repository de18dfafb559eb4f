"""Copies a program's own pyopencl array or image into a surface, without leaving the device."""

from __future__ import annotations

import struct
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from viewer.base import limits
from viewer.base.errors import UsageError
from viewer.base.geometry import Size
from viewer.picture.pixels import PixelFormat, Sample, check_shape
from viewer.runtime.device import Device
from viewer.runtime.drivers.opencl import cl, enqueue_copy
from viewer.runtime.surface import Surface

if TYPE_CHECKING:
    from pyopencl.array import Array

_C_TYPES = {
    "bool": "uchar",
    "int8": "char",
    "uint8": "uchar",
    "int16": "short",
    "uint16": "ushort",
    "int32": "int",
    "uint32": "uint",
    "int64": "long",
    "uint64": "ulong",
    "float16": "half",
    "float32": "float",
    "float64": "double",
}
_SAMPLES: dict[str, Sample] = {"bool": "uint8", "uint8": "uint8", "uint16": "uint16"}
_IMAGE_TYPES: dict[int, tuple[str, float]] = {
    cl.channel_type.UNORM_INT8: ("uint8", 1.0),
    cl.channel_type.UNORM_INT16: ("uint16", 1.0),
    cl.channel_type.SNORM_INT8: ("int8", 1 / 127),
    cl.channel_type.SNORM_INT16: ("int16", 1 / 32767),
    cl.channel_type.UNSIGNED_INT8: ("uint8", 1.0),
    cl.channel_type.UNSIGNED_INT16: ("uint16", 1.0),
    cl.channel_type.UNSIGNED_INT32: ("uint32", 1.0),
    cl.channel_type.SIGNED_INT8: ("int8", 1.0),
    cl.channel_type.SIGNED_INT16: ("int16", 1.0),
    cl.channel_type.SIGNED_INT32: ("int32", 1.0),
    cl.channel_type.HALF_FLOAT: ("float16", 1.0),
    cl.channel_type.FLOAT: ("float32", 1.0),
}
# Where each of our channels is in one of the image's pixels.
_IMAGE_ORDERS: dict[int, tuple[int, ...]] = {
    cl.channel_order.R: (0,),
    cl.channel_order.A: (0,),
    cl.channel_order.INTENSITY: (0,),
    cl.channel_order.LUMINANCE: (0,),
    cl.channel_order.RG: (0, 1),
    cl.channel_order.RA: (0, 1),
    cl.channel_order.RGBA: (0, 1, 2, 3),
    cl.channel_order.BGRA: (2, 1, 0, 3),
}


def from_array(device: Device, array: Array) -> Surface:
    """Of the types and shapes that a host array may have, or `(H, W)` of vectors. Only enqueued."""
    shape, strides, dtype = tuple(map(int, array.shape)), tuple(map(int, array.strides)), array.dtype
    fields = [dtype[name] for name in dtype.names or () if not name.startswith("padding")]
    if fields and len(set(fields)) == 1:
        shape, strides, dtype = (*shape, len(fields)), (*strides, fields[0].itemsize), fields[0]
    if dtype.name not in _C_TYPES or not dtype.isnative:
        raise UsageError(f"a picture holds real numbers, not {array.dtype}")
    check_shape(shape)
    _check_context(device, array.context)
    # The array knows of pyopencl's own work on it, but not of a kernel that was given its buffer.
    if array.queue is not None and array.queue != device.queue:
        array.queue.finish()
    if array.events:
        cl.wait_for_events(array.events)
    offsets = [channel * strides[2] for channel in range(shape[2])] if len(shape) == 3 else [0]
    steps = int(array.offset), strides[0], strides[1]
    scale = 255.0 if dtype.name == "bool" else 1.0
    return _gather(device, array.base_data, Size(shape[1], shape[0]), dtype.name, steps, offsets, scale)


def from_image(device: Device, image: cl.Image) -> Surface:
    """Only enqueued."""
    _check_context(device, image.context)
    order, kind = image.format.channel_order, image.format.channel_data_type
    if image.type != cl.mem_object_type.IMAGE2D or order not in _IMAGE_ORDERS or kind not in _IMAGE_TYPES:
        raise UsageError("an image must be two-dimensional, with 1, 2 or 4 channels of 8, 16 or 32 bits")
    size, (dtype, scale), pixel_bytes = (
        Size(image.width, image.height),
        _IMAGE_TYPES[kind],
        image.element_size,
    )
    block = device.buffer(size.area * pixel_bytes)
    device.submit(
        lambda: enqueue_copy(device.queue, block.memory, image, offset=0, origin=(0, 0), region=size)
    )
    offsets = [place * np.dtype(dtype).itemsize for place in _IMAGE_ORDERS[order]]
    return _gather(
        device, block.memory, size, dtype, (0, size.width * pixel_bytes, pixel_bytes), offsets, scale
    )


def _check_context(device: Device, context: cl.Context | None) -> None:
    if context != device.context:
        raise UsageError(
            "this picture is on another OpenCL context; make it on window.context or window.queue"
        )


def _gather(
    device: Device,
    memory: Any,
    size: Size,
    dtype: str,
    steps: tuple[int, int, int],
    offsets: Sequence[int],
    scale: float,
) -> Surface:
    limits.INPUT_PIXELS.check(size.area, "the picture")
    if dtype == "float64" and not device.info.double_fp_config:
        raise UsageError("this device has no float64; use float32")
    pixel = PixelFormat(len(offsets), _SAMPLES.get(dtype, "float32"))
    surface = device.surface(size.rect, pixel)
    is_packed = steps[1:] == (surface.row_bytes, pixel.device_bytes) and list(offsets) == list(
        range(0, pixel.device_bytes, pixel.sample_bytes)
    )
    if is_packed and dtype == pixel.sample and isinstance(memory, cl.MemoryObjectHolder):
        nbytes = size.area * pixel.device_bytes
        device.submit(
            lambda: enqueue_copy(
                device.queue, surface.block.memory, memory, src_offset=steps[0], byte_count=nbytes
            )
        )
        return surface
    defines = {"FROM": _C_TYPES[dtype], "TO": _C_TYPES[pixel.sample], f"IS_{_C_TYPES[dtype].upper()}": "1"}
    kernel = device.kernel("gather.cl", "gather", None, **defines)
    places = struct.pack("=4q", *steps, 0), struct.pack("=4q", *[*offsets, *[offsets[0]] * 3][:4])
    device.launch_pixels(kernel, size, memory, surface, *size, *places, pixel.lanes, scale)
    return surface

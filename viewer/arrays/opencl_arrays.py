"""pyopencl's arrays and images."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any

import numpy as np

from viewer.arrays.device_array import DeviceArray, warn_of_host_route
from viewer.arrays.strided import Strided, gather, scatter
from viewer.base.errors import UsageError
from viewer.runtime import selection, transfer
from viewer.runtime.device import Device
from viewer.runtime.drivers.opencl import cl, enqueue_copy
from viewer.runtime.surface import Surface

if TYPE_CHECKING:
    from pyopencl.array import Array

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
_CONTEXTS_KEPT = 4


class OpenclArray(DeviceArray):
    """A `pyopencl.array.Array`. An array of vectors such as `uchar4` has their lanes as its last axis."""

    def __init__(self, array: Array) -> None:
        shape, strides, dtype = tuple(map(int, array.shape)), tuple(map(int, array.strides)), array.dtype
        fields = [dtype[name] for name in dtype.names or () if not name.startswith("padding")]
        if fields and len(set(fields)) == 1:
            shape, strides, dtype = (*shape, len(fields)), (*strides, fields[0].itemsize), fields[0]
        self.value = array
        self.layout = Strided(int(array.offset), shape, strides, dtype.name if dtype.isnative else str(dtype))

    def home(self) -> Device:
        context, queue = self.value.context, self.value.queue
        return _device_on(context, queue.device if queue else context.devices[0])

    def read(self, device: Device, picture: Strided) -> Surface:
        near = self._reach(device)
        return _moved(gather(near, self.value.base_data, picture), near, device)

    def write(self, device: Device, surface: Surface, picture: Strided) -> None:
        near = self._reach(device)
        scatter(near, _moved(surface, device, near), self.value.base_data, picture)
        near.finish()

    def new_like(self, shape: tuple[int, ...], dtype: str) -> Any:
        from pyopencl.array import Array

        array = self.value
        return Array(array.queue or array.context, shape, np.dtype(dtype), allocator=array.allocator)

    def _reach(self, device: Device) -> Device:
        """Wait for the program's work on the array, and give a device on the array's context."""
        array = self.value
        # The array knows of pyopencl's own work on it, but not of a kernel that was given its buffer.
        if array.queue is not None and array.queue != device.queue:
            array.queue.finish()
        if array.events:
            cl.wait_for_events(array.events)
        if array.context == device.context:
            return device
        warn_of_host_route("the array is on another OpenCL context; a window's own is window.context")
        return self.home()


def read_image(device: Device, image: cl.Image) -> Surface:
    """Enqueue a copy of a two-dimensional image on the device's context."""
    if image.context != device.context:
        raise UsageError("this image is on another OpenCL context; make it on window.context")
    order, kind = _IMAGE_ORDERS.get(image.format.channel_order), image.format.channel_data_type
    if image.type != cl.mem_object_type.IMAGE2D or not order or kind not in _IMAGE_TYPES:
        raise UsageError("an image must be two-dimensional, with 1, 2 or 4 channels of 8, 16 or 32 bits")
    dtype, scale = _IMAGE_TYPES[kind]
    picture = Strided.dense(0, (image.height, image.width, len(order)), dtype)
    block = device.buffer(picture.size.area * image.element_size)
    device.submit(
        lambda: enqueue_copy(device.queue, block.memory, image, offset=0, origin=(0, 0), region=picture.size)
    )
    return gather(device, block, picture, order, scale)


@functools.lru_cache(maxsize=_CONTEXTS_KEPT)
def _device_on(context: cl.Context, info: cl.Device) -> Device:
    selection.prepare(info)
    return Device(info, context)


def _moved(surface: Surface, origin: Device, target: Device) -> Surface:
    return surface if origin is target else transfer.upload(target, transfer.download(origin, surface))

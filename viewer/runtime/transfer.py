"""Moves pixels unchanged: between host and device, between surfaces, and between buffers and images."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
import numpy.typing as npt

from viewer.base.geometry import Rect
from viewer.picture.pixels import PixelFormat, Pixels
from viewer.runtime.device import Device
from viewer.runtime.drivers.opencl import cl, enqueue_copy, enqueue_map_buffer
from viewer.runtime.memory import Block, Bytes, recycled_bytes
from viewer.runtime.pinned_results import PinnedResults
from viewer.runtime.staging import Staging, is_worth_staging
from viewer.runtime.surface import PackedRgb, Surface

_ORDERS = {1: cl.channel_order.R, 2: cl.channel_order.RG, 4: cl.channel_order.RGBA}
_TYPES = {
    "uint8": cl.channel_type.UNORM_INT8,
    "uint16": cl.channel_type.UNORM_INT16,
    "float32": cl.channel_type.FLOAT,
}
_PIXELS_TO_REPACK = 4096
_CONSTANTS_KEPT = 16
# A program may keep thousands of small results, and each would hold on to a buffer of the pool.
_LEAST_POOLED_BYTES = 1 << 18


def upload_bytes(device: Device, array: npt.NDArray[Any], *, borrow: bool = False) -> Block:
    """`array` in a buffer. With `borrow` it must not change: a CPU reads it in place, a card later."""
    if staging := _staging_for(device, array):
        block = device.buffer(array.nbytes)
        device.submit(lambda: staging.upload(array, block.memory))
        return block
    array = np.ascontiguousarray(array)
    if borrow and device.on_host and array.ctypes.data % 16 == 0:
        flags = cl.mem_flags.READ_ONLY | cl.mem_flags.USE_HOST_PTR
        return device.pool.adopt(cl.Buffer(device.context, flags, hostbuf=array))
    block = device.buffer(array.nbytes)
    arrival = device.submit(lambda: enqueue_copy(device.queue, block.memory, array, is_blocking=not borrow))
    block.arrival = arrival if borrow else None
    return block


def constant(device: Device, table: npt.NDArray[Any]) -> Block:
    """A read-only `table` in a buffer, uploaded only the first time that this same array is given."""
    if id(table) not in device.constants:
        if len(device.constants) >= _CONSTANTS_KEPT:
            device.constants.clear()
        device.constants[id(table)] = table, upload_bytes(device, table)
    return device.constants[id(table)][1]


def upload(device: Device, pixels: Pixels, x: int = 0, y: int = 0, *, borrow: bool = False) -> Surface:
    """`pixels` as the region of a picture that starts at `(x, y)`. `borrow` is as for `upload_bytes`."""
    pixel, rect = PixelFormat.of(pixels), Rect(x, y, pixels.shape[1], pixels.shape[0])
    device.host_bytes += pixels.nbytes
    block = upload_bytes(device, pixels, borrow=borrow)
    if pixel.channels != 3:
        return Surface(rect, pixel, block)
    packed = surface_of(device, rect, pixel, block, 3)
    return packed if device.on_host else Surface(rect, pixel, packed.block)


def surface_of(device: Device, rect: Rect, pixel: PixelFormat, block: Block, lanes: int) -> Surface:
    """The surface whose `samples` are `block` and `lanes`."""
    if lanes == 3:
        return PackedRgb(rect, pixel, block, partial(_padded, device))
    return Surface(rect, pixel, block)


def blank(device: Device, rect: Rect, pixel: PixelFormat, lanes: int) -> Surface:
    """An uninitialised surface whose `samples` have so many `lanes`."""
    return surface_of(device, rect, pixel, device.buffer(rect.area * lanes * pixel.sample_bytes), lanes)


def blank_like(device: Device, surface: Surface, lanes: int) -> Surface:
    """An uninitialised surface of the same rectangle and format, whose `samples` have so many `lanes`."""
    return blank(device, surface.rect, surface.format, lanes)


def download(device: Device, surface: Surface, *, consume: bool = False, out: Pixels | None = None) -> Pixels:
    """The pixels, in `out` or a new array. With `consume`, a CPU may give up the surface's own."""
    (block, lanes), pixel, (_, _, width, height) = surface.samples, surface.format, surface.rect
    shape, sample = pixel.shape(width, height), pixel.sample
    nbytes = width * height * pixel.channels * pixel.sample_bytes
    if lanes > pixel.channels:
        block, consume = device.buffer(nbytes), True
        _repack(device, "unpad", surface.block, block, surface)
    device.host_bytes += nbytes
    if nbytes < _LEAST_POOLED_BYTES:
        pixels = _read(device, block, np.empty(shape, sample))
    elif (consume or out is not None) and (host := block.lend()) is not None:
        if device.needs_mapping:  # Mapping is what obliges a driver to bring the host's bytes up to date.
            mapped, _ = enqueue_map_buffer(
                device.queue, block.memory, cl.map_flags.READ, 0, (nbytes,), np.uint8, is_blocking=False
            )
            mapped.base.release(device.queue)
        pixels = np.ndarray(shape, sample, host)
    elif out is not None and (out.flags.c_contiguous or _staging_for(device, out)):
        pixels = _read(device, block, out)
    else:
        pixels = _read(device, block, np.ndarray(shape, sample, _result_bytes(device, nbytes)))
    device.finish()
    if out is None or out is pixels:
        return pixels
    np.copyto(out, pixels)
    return out


def _result_bytes(device: Device, count: int) -> Bytes:
    pinned = None if device.on_host else _pinned_results(device).lend(count)
    return recycled_bytes(count) if pinned is None else pinned


def _read(device: Device, block: Block, pixels: Pixels) -> Pixels:
    if staging := _staging_for(device, pixels):
        device.submit(lambda: staging.download(block.memory, pixels))
    else:
        device.submit(lambda: enqueue_copy(device.queue, pixels, block.memory))
    return pixels


def _staging_for(device: Device, pixels: Pixels) -> Staging | None:
    if device.on_host or not is_worth_staging(pixels):
        return None
    if pixels.flags.c_contiguous and (_is_mapped(pixels) or _pinned_results(device).holds(pixels)):
        return None
    return device.attached(Staging, lambda: Staging(device.queue))


def _pinned_results(device: Device) -> PinnedResults:
    return device.attached(PinnedResults, lambda: PinnedResults(device.context))


def _is_mapped(array: object) -> bool:
    """Whether `array` is a view of memory that a driver has mapped."""
    while isinstance(array, np.ndarray | memoryview):
        array = array.base if isinstance(array, np.ndarray) else array.obj
    return isinstance(array, cl.MemoryMap)


def paste(device: Device, piece: Surface, whole: Surface, part: Rect | None = None) -> None:
    """Copy `part`, or all that the two have in common."""
    common, pixel_bytes = part or piece.rect.clipped(whole.rect), piece.format.device_bytes
    if common.area:
        source = piece.block  # Padding is a command of its own, so it cannot wait until this one's turn.
        device.submit(
            lambda: enqueue_copy(
                device.queue,
                whole.block.memory,
                source.memory,
                src_origin=((common.x - piece.rect.x) * pixel_bytes, common.y - piece.rect.y, 0),
                dst_origin=((common.x - whole.rect.x) * pixel_bytes, common.y - whole.rect.y, 0),
                region=(common.width * pixel_bytes, common.height, 1),
                src_pitches=(piece.row_bytes, 0),
                dst_pitches=(whole.row_bytes, 0),
            )
        )


def cropped(device: Device, surface: Surface, rect: Rect) -> Surface:
    """Exactly `rect`, which lies within `surface`."""
    return surface if surface.rect == rect else copied(device, surface, rect)


def copied(device: Device, surface: Surface, rect: Rect | None = None) -> Surface:
    result = device.surface(rect or surface.rect, surface.format)
    paste(device, surface, result)
    return result


def can_be_image(device: Device, surface: Surface) -> bool:
    key = _ORDERS[surface.format.lanes], _TYPES[surface.format.sample]
    return key in device.image_formats and max(surface.size) <= device.capacity.image_side


def blank_image(device: Device, surface: Surface) -> Block:
    """An image object of the size and format of `surface`."""
    image_format = cl.ImageFormat(_ORDERS[surface.format.lanes], _TYPES[surface.format.sample])
    return device.pool.image(surface.size, image_format)


def as_image(device: Device, surface: Surface) -> Block:
    """The pixels as an image object, copied on the device the first time."""
    surface.twin = surface.twin or fill_image(device, blank_image(device, surface), surface)
    return surface.twin


def fill_image(device: Device, image: Block, surface: Surface) -> Block:
    source = surface.block
    device.submit(
        lambda: enqueue_copy(
            device.queue, image.memory, source.memory, offset=0, origin=(0, 0), region=surface.size
        )
    )
    return image


def fill_from_image(device: Device, surface: Surface, image: Block) -> None:
    """Fill a new `surface` from an image object of its size and format."""
    device.submit(
        lambda: enqueue_copy(
            device.queue, surface.block.memory, image.memory, offset=0, origin=(0, 0), region=surface.size
        )
    )


def _padded(device: Device, packed: Block, surface: Surface) -> Block:
    block = device.buffer(surface.rect.area * surface.format.device_bytes)
    _repack(device, "pad", packed, block, surface)
    return block


def _repack(device: Device, name: str, source: Block, destination: Block, surface: Surface) -> None:
    count, each = surface.rect.area, 1 if device.like_gpu else _PIXELS_TO_REPACK
    kernel = device.kernel("repack.cl", name, surface.format, EACH=each)
    group = device.fit_group(kernel, 256 if device.like_gpu else 1)[0]
    device.launch(kernel, (-(-count // each),), (group,), source, destination, count)

"""A YUV frame as a source. Its planes go to the device once, as they are; the rest happens there."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, cast

import numpy as np

from viewer.base.geometry import Affine, Rect, Size
from viewer.editing.edit import Interp
from viewer.editing.sampling import Sampling
from viewer.picture.colour import SRGB, ColourSpace
from viewer.picture.pixels import PixelFormat
from viewer.picture.yuv import PLANES, Plane, YuvColour, YuvFrame
from viewer.pipeline.resample import Resampled
from viewer.pipeline.source import Source
from viewer.runtime import transfer
from viewer.runtime.device import Argument, Device, floats, ints
from viewer.runtime.drivers.opencl import cl
from viewer.runtime.memory import Block, Bytes
from viewer.runtime.surface import Surface


def yuv_source(
    device: Device, frame: YuvFrame, plane: Plane | None = None, colour_space: ColourSpace = SRGB
) -> Source:
    """The frame upright, with square pixels. A `plane` is shown as stored, with no change of range."""
    planes = DevicePlanes(device, frame)
    stored = (
        _Grey(planes, plane, colour_space) if plane or frame.layout.is_grey else _Rgb(planes, colour_space)
    )
    if frame.pixel_aspect == 1 and frame.orientation == Affine():
        return stored
    interp: Interp = "nearest" if plane else "cubic"
    return Resampled(stored, Sampling(frame.stored_from_upright, frame.size, stored.format, interp))


def pinned_allocator(device: Device) -> Callable[[int], Bytes]:
    """An allocator of pinned host memory, which a card reads ten times as fast as pageable memory.

    The allocator has a queue of its own, so a decoder's thread never waits for kernels.
    """
    context = device.context
    queue = cl.CommandQueue(context, device.info)

    def allocate(count: int) -> Bytes:
        flags = cast(cl.map_flags, cl.map_flags.READ | cl.map_flags.WRITE)
        try:
            buffer = cl.Buffer(context, cl.mem_flags.READ_WRITE | cl.mem_flags.ALLOC_HOST_PTR, count)
            mapped: Any = cl.enqueue_map_buffer(queue, buffer, flags, 0, (count,), np.dtype(np.uint8))
        except cl.Error:  # Pinned memory is scarce.
            return np.empty(count, np.uint8)
        return cast(Bytes, mapped[0])

    return allocate


def launch_rows(device: Device, kernel: cl.Kernel, size: Size, *arguments: Argument) -> None:
    """Launch a kernel that loops with yuv.h's FOR_EACH_RUN_BY_ROWS."""
    if device.run_width == 1:
        device.launch_runs(kernel, size, *arguments, group=(64, 4))
    else:
        device.launch(kernel, (-(-size.height // 8),), (1,), *arguments)


class DevicePlanes:
    """A frame's planes on the device. Each is uploaded when a kernel first needs it."""

    def __init__(self, device: Device, frame: YuvFrame) -> None:
        self.device = device
        self.frame = frame
        self._blocks: dict[int, Block] = {}

    def element_bytes(self, component: int) -> int:
        """The bytes from one sample of a component to the next: an element, in yuv.h."""
        layout = self.frame.layout
        return layout.components[component].step * layout.sample_bytes

    def arguments(self, component: int, *, keep_spare_bits: bool = False) -> tuple[Block, bytes]:
        """The kernel arguments that yuv.h's `component_in` takes."""
        layout = self.frame.layout
        index, offset, step = layout.components[component]
        plane = self.frame.planes[index]
        if index not in self._blocks:
            self._blocks[index] = transfer.upload_bytes(self.device, plane, borrow=True)
            self.device.host_bytes += plane.nbytes
        sample_bits, spare_bits = 8 * layout.sample_bytes, 0 if keep_spare_bits else layout.spare_bits
        mask = (1 << sample_bits - spare_bits) - 1
        return self._blocks[index], ints(plane.shape[1] // step, offset * sample_bits + spare_bits, mask, 0)


class _Rgb(Source):
    def __init__(self, planes: DevicePlanes, colour_space: ColourSpace) -> None:
        super().__init__(planes.device, planes.frame.stored_size, planes.frame.format, colour_space)
        self._planes = planes

    def read(self, rect: Rect) -> Surface:
        device, planes, frame = self.device, self._planes, self._planes.frame
        layout, block = frame.layout, frame.layout.block
        kernel = device.kernel(
            "yuv_to_rgb.cl",
            "yuv_to_rgb",
            LUMA_BYTES=planes.element_bytes(0),
            CHROMA_BYTES=planes.element_bytes(1),
            BLOCK_WIDTH=block.width,
            BITS=8 * self.format.sample_bytes,
        )
        rect = Rect.between(rect.x - rect.x % block.width, rect.y, rect.right, rect.bottom)
        result = device.surface(rect, self.format)
        launch_rows(
            device,
            kernel,
            rect.size,
            *(argument for component in range(3) for argument in planes.arguments(component)),
            result,
            ints(*rect),
            ints(*layout.size_of(1, self.size)),
            floats(
                *(-site * (side - 1) / side for site, side in zip(frame.colour.siting, block, strict=True))
            ),
            1 / block.height,
            *_rgb_from_codes(frame.colour, layout.bits, self.format.full_scale),
        )
        return result


class _Grey(Source):
    def __init__(self, planes: DevicePlanes, plane: Plane | None, colour_space: ColourSpace) -> None:
        frame, bits = planes.frame, planes.frame.layout.bits
        super().__init__(planes.device, frame.stored_size, PixelFormat(1, frame.format.sample), colour_space)
        self._planes = planes
        self._component = PLANES.index(plane or "Y")
        black, span = 0.0, (1 << bits) - 1.0
        if plane is None:
            *weights, black = frame.colour.codes_from_rgb(bits)[0].tolist()
            span = sum(weights)
        self._gain = self.format.full_scale / span
        self._offset = -black * self._gain
        if self._component and frame.layout.is_grey:  # A grey frame's chroma is neutral.
            self._component, self._gain, self._offset = 0, 0.0, (1 << bits - 1) * self._gain

    def read(self, rect: Rect) -> Surface:
        device, planes, component = self.device, self._planes, self._component
        kernel = device.kernel(
            "yuv_to_grey.cl",
            "yuv_to_grey",
            BYTES=planes.element_bytes(component),
            BITS=8 * self.format.sample_bytes,
        )
        halvings = ints(*(side.bit_length() - 1 for side in planes.frame.layout.block_of(component)))
        result = device.surface(rect, self.format)
        launch_rows(
            device,
            kernel,
            rect.size,
            *planes.arguments(component),
            result,
            ints(*rect),
            halvings,
            self._gain,
            self._offset,
        )
        return result


@functools.lru_cache(maxsize=32)
def _rgb_from_codes(colour: YuvColour, bits: int, white: float) -> tuple[bytes, ...]:
    return tuple(floats(*row) for row in np.linalg.inv(colour.codes_from_rgb(bits))[:3] * white)

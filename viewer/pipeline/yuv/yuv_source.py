"""A YUV frame as a source. Its planes go to the device once, as they are; the rest happens there."""

from __future__ import annotations

import functools
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from viewer.base.geometry import Affine, Rect
from viewer.editing.edit import Interp
from viewer.editing.sampling import Sampling
from viewer.picture.colour import SRGB, ColourSpace
from viewer.picture.pixels import PixelFormat
from viewer.picture.yuv import PLANES, Plane, YuvColour, YuvFrame
from viewer.pipeline.resample import Resampled
from viewer.pipeline.source import Source
from viewer.pipeline.yuv.planes import DevicePlanes as DevicePlanes
from viewer.pipeline.yuv.planes import launch_rows
from viewer.runtime.device import Device, floats, ints
from viewer.runtime.drivers.opencl import cl
from viewer.runtime.memory import Bytes
from viewer.runtime.staging import pinned_bytes
from viewer.runtime.surface import Surface


def yuv_source(
    device: Device, frame: YuvFrame, plane: Plane | None = None, colour_space: ColourSpace = SRGB
) -> Source:
    """The frame upright, with square pixels. A `plane` is as stored, in range and in fields."""
    planes = DevicePlanes(device, replace(frame, previous=None) if plane else frame)
    stored: Source
    if plane or frame.format.channels == 1:
        stored = _Grey(planes, plane, SRGB if plane else colour_space)
    else:
        stored = (_Demosaiced if frame.layout.mosaic else _Rgb)(planes, colour_space)
    if frame.pixel_aspect == 1 and frame.orientation == Affine() and not frame.aperture:
        return stored
    interp: Interp = "nearest" if plane else "cubic"
    return Resampled(stored, Sampling(frame.stored_from_upright, frame.size, stored.format, interp))


def pinned_allocator(device: Device) -> Callable[[int], Bytes]:
    """An allocator of pinned host memory, which a card reads ten times as fast as pageable memory.

    The allocator has a queue of its own, so a decoder's thread never waits for kernels.
    """
    queue = cl.CommandQueue(device.context, device.info)

    def allocate(count: int) -> Bytes:
        try:
            return pinned_bytes(queue, count)
        except cl.Error:  # Pinned memory is scarce.
            return np.empty(count, np.uint8)

    return allocate


class _Rgb(Source):
    def __init__(self, planes: DevicePlanes, colour_space: ColourSpace) -> None:
        super().__init__(planes.device, planes.frame.stored_size, planes.frame.format, colour_space)
        self._planes = planes

    def read(self, rect: Rect) -> Surface:
        device, planes, frame = self.device, self._planes, self._planes.frame
        layout, block = frame.layout, frame.layout.block
        kernel = device.kernel(
            "yuv/yuv_to_rgb.cl",
            "yuv_to_rgb",
            LUMA_BYTES=planes.element_bytes(0),
            CHROMA_BYTES=planes.element_bytes(1),
            BLOCK_WIDTH=block.width,
            BITS=8 * self.format.sample_bytes,
            CHANNELS=self.format.channels,
        )
        chroma_origin = (
            -site * (side - 1) / side for site, side in zip(frame.colour.siting, block, strict=True)
        )
        rect = Rect.between(rect.x - rect.x % block.width, rect.y, rect.right, rect.bottom)
        result = device.surface(rect, self.format)
        launch_rows(
            device,
            kernel,
            rect.size,
            *(
                argument
                for component in (0, 1, 2, 3 * layout.has_alpha)
                for argument in planes.arguments(component)
            ),
            result,
            ints(*rect),
            ints(*layout.size_of(1, self.size)),
            floats(*chroma_origin, 1 / block.height, 0),
            *_rgb_from_codes(frame.colour, layout.bits, self.format.full_scale),
            self.format.full_scale / ((1 << layout.bits) - 1),
        )
        return result


class _Demosaiced(Source):
    def __init__(self, planes: DevicePlanes, colour_space: ColourSpace) -> None:
        super().__init__(planes.device, planes.frame.stored_size, planes.frame.format, colour_space)
        self._planes = planes

    def read(self, rect: Rect) -> Surface:
        device, layout = self.device, self._planes.frame.layout
        assert layout.mosaic
        pattern, black, gains = layout.mosaic
        scale, red = self.format.full_scale / ((1 << layout.bits) - 1 - black), pattern.index("R")
        result = device.surface(rect, self.format)
        launch_rows(
            device,
            device.kernel("yuv/bayer.cl", "demosaic", BYTES=layout.sample_bytes),
            rect.size,
            *self._planes.arguments(0),
            result,
            ints(*rect),
            ints(*self.size),
            ints(red % 2, red // 2),
            float(black),
            floats(*(gain * scale for gain in gains), 0),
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
            "yuv/yuv_to_grey.cl",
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

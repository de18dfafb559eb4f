"""Buffers with a margin at both ends, so that a kernel's slip at the picture's edge harms nothing."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from viewer.base.geometry import Rect, Size
from viewer.picture.pixels import PixelFormat
from viewer.runtime.device import Device
from viewer.runtime.drivers.opencl import cl
from viewer.runtime.memory import Block

_MARGIN_UNIT_BYTES = 1 << 16
_WIDEST_MARGIN_BYTES = 1 << 24
_ROWS_CLEARED = 64


@dataclass(frozen=True)
class Fenced:
    """A picture in the middle of a larger buffer."""

    name: str
    rect: Rect
    format: PixelFormat
    whole: Block
    margin_bytes: int
    fill: int
    """The byte that the margins were given."""

    @classmethod
    def new(cls, device: Device, name: str, rect: Rect, pixel: PixelFormat, fill: int, extra: int) -> Fenced:
        """`extra` bytes widen each margin. The picture itself is left uninitialised."""
        inner = rect.area * pixel.device_bytes
        room = max(device.capacity.allocation_bytes - inner, 0) // 2
        margin = min(margin_for(rect.size, pixel) + extra, room - room % _MARGIN_UNIT_BYTES)
        whole = device.buffer(inner + 2 * margin)
        # Most of a margin costs only address space.
        filled = margin if fill else min(_ROWS_CLEARED * rect.width * pixel.device_bytes, margin)
        for start in (margin - filled, margin + inner):
            fill_bytes(device, whole, fill, start, filled)
        return cls(name, rect, pixel, whole, margin, fill)

    @property
    def inner_bytes(self) -> int:
        return self.rect.area * self.format.device_bytes

    def inside(self, device: Device) -> Block:
        return device.pool.adopt(self.whole.memory.get_sub_region(self.margin_bytes, self.inner_bytes))


def margin_for(size: Size, pixel: PixelFormat) -> int:
    """The bytes at each end of a buffer in ordinary use: room for a kernel that is out by a whole picture."""
    wanted = min(size.area * pixel.device_bytes, _WIDEST_MARGIN_BYTES)
    return (wanted // _MARGIN_UNIT_BYTES + 2) * _MARGIN_UNIT_BYTES


def fill_bytes(device: Device, block: Block, byte: int, start: int = 0, count: int | None = None) -> None:
    """Whole words are filled, so up to three bytes on either side go too."""
    end = block.allocation.nbytes if count is None else -(-(start + count) // 4) * 4
    start -= start % 4
    if end > start:
        word = np.full(4, byte, np.uint8)
        device.submit(lambda: cl.enqueue_fill_buffer(device.queue, block.memory, word, start, end - start))

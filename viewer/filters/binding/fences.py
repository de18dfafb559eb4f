"""Buffers with a margin at both ends, so that a kernel's slip at the picture's edge harms nothing."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from viewer.runtime.device import Device
from viewer.runtime.drivers.opencl import cl
from viewer.runtime.memory import Block

_MARGIN_UNIT_BYTES = 1 << 16
_WIDEST_MARGIN_BYTES = 1 << 24
_ROWS_CLEARED = 64


class Extent(NamedTuple):
    """A buffer that a kernel is to be given."""

    name: str
    nbytes: int
    row_bytes: int
    """For a buffer that is no picture, the same as `nbytes`."""
    element_bytes: int

    @property
    def margin_bytes(self) -> int:
        """At each end, in ordinary use: room for a kernel that is out by a whole picture."""
        return (min(self.nbytes, _WIDEST_MARGIN_BYTES) // _MARGIN_UNIT_BYTES + 2) * _MARGIN_UNIT_BYTES


@dataclass(frozen=True)
class Fenced:
    extent: Extent
    inner: Block
    """What the kernel is given: the middle of `whole`."""
    whole: Block
    margin_bytes: int = 0
    fill: int = 0
    """The byte that the margins were given."""

    @classmethod
    def new(cls, device: Device, extent: Extent, fill: int = 0, extra_margin_bytes: int = 0) -> Fenced:
        """The middle is left uninitialised."""
        device.check_allocation(extent.nbytes)
        room = (device.capacity.allocation_bytes - extent.nbytes) // 2
        margin = min(extent.margin_bytes + extra_margin_bytes, room - room % _MARGIN_UNIT_BYTES)
        whole = device.buffer(extent.nbytes + 2 * margin)
        # Most of a margin costs only address space.
        filled = margin if fill else min(max(_ROWS_CLEARED * extent.row_bytes, 4096), margin)
        for start in (margin - filled, margin + extent.nbytes):
            fill_bytes(device, whole, fill, start, filled)
        return cls(extent, whole.part(margin, extent.nbytes), whole, margin, fill)

    def fill_inner(self, device: Device, byte: int) -> None:
        """Unlike `fill_bytes`, this leaves the margin's first bytes alone."""
        words, end = self.extent.nbytes // 4 * 4, self.margin_bytes + self.extent.nbytes
        fill_bytes(device, self.whole, byte, self.margin_bytes, words)
        if rest := self.extent.nbytes - words:
            memory, pattern = self.whole.memory, np.full(1, byte, np.uint8)
            device.submit(lambda: cl.enqueue_fill_buffer(device.queue, memory, pattern, end - rest, rest))


def fill_bytes(device: Device, block: Block, byte: int, start: int = 0, count: int | None = None) -> None:
    """Whole words are filled, so up to three bytes on either side go too."""
    end = block.allocation.nbytes if count is None else -(-(start + count) // 4) * 4
    start -= start % 4
    if end > start:
        word = np.full(4, byte, np.uint8)
        device.submit(lambda: cl.enqueue_fill_buffer(device.queue, block.memory, word, start, end - start))

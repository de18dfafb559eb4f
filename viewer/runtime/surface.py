"""Pixels on the device."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from viewer.base.geometry import Rect, Size
from viewer.picture.pixels import PixelFormat
from viewer.runtime.memory import Block


@dataclass(eq=False, slots=True)
class Surface:
    """A region of a picture, in a buffer of tightly packed rows of `format.lanes` samples to a pixel.

    Whoever makes one fills it; nobody changes it after that.
    """

    rect: Rect
    """Where it lies in its picture."""
    format: PixelFormat
    block: Block
    twin: Block | None = None
    """The same pixels as an image object, once a kernel has needed to sample them."""

    @property
    def size(self) -> Size:
        return self.rect.size

    @property
    def row_bytes(self) -> int:
        return self.rect.width * self.format.device_bytes

    def placed(self, x: int, y: int) -> Surface:
        """The same pixels, said to lie elsewhere."""
        return Surface(Rect(x, y, *self.size), self.format, self.block, self.twin)

    @property
    def samples(self) -> tuple[Block, int]:
        """The memory as it is, and its samples to a pixel, for a kernel that treats all samples alike."""
        return self.block, self.format.lanes


class PackedRgb(Surface):
    """RGB with three samples to a pixel, as the host has it, until something needs the padded `block`.

    On a CPU, padding and unpadding take longer than a small filter does.
    """

    def __init__(
        self, rect: Rect, pixel: PixelFormat, packed: Block, pad: Callable[[Block, Surface], Block]
    ) -> None:
        self.rect, self.format, self.twin = rect, pixel, None
        self._samples = packed, 3
        self._pad = pad

    @property
    def samples(self) -> tuple[Block, int]:
        return self._samples

    @property
    def block(self) -> Block:  # type: ignore[override]
        block, lanes = self._samples
        if lanes == 3:
            self._samples = self._pad(block, self), 4
        return self._samples[0]

    def placed(self, x: int, y: int) -> Surface:
        block, lanes = self._samples
        return (
            PackedRgb(Rect(x, y, *self.size), self.format, block, self._pad)
            if lanes == 3
            else super().placed(x, y)
        )

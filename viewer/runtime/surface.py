"""Pixels on the device."""

from __future__ import annotations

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

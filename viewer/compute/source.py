"""A picture is whatever can give a region of itself.

Stages are sources that read other sources, so asking the last for a region computes that region alone.
That gives tiles for huge pictures, the visible part first, and work that can be dropped between tiles.
"""

from __future__ import annotations

from abc import ABC, abstractmethod

from viewer.compute import transfer
from viewer.compute.convert import Curve, convert
from viewer.compute.device import Device
from viewer.compute.surface import Surface
from viewer.model.geometry import Rect, Size
from viewer.model.pixels import PixelFormat, Pixels


class Source(ABC):
    """Its pixels never change."""

    is_resident = False
    """All of it is on the device, so any region costs nothing."""

    def __init__(self, device: Device, size: Size, pixel: PixelFormat) -> None:
        self.device = device
        self.size = size
        self.format = pixel

    @abstractmethod
    def read(self, rect: Rect) -> Surface:
        """A surface that holds `rect`, which is inside the picture. It may hold more."""

    def read_exactly(self, rect: Rect) -> Surface:
        return transfer.cropped(self.device, self.read(rect), rect)

    def read_into(self, rect: Rect, whole: Surface) -> None:
        """Fill the part `rect` of a new surface."""
        transfer.paste(self.device, self.read(rect), whole, rect)

    def can_give(self, rect: Rect) -> bool:
        """Whether `rect` is small enough to ask for in one piece."""
        return self.is_resident or self.device.capacity.fits_tile(rect.size)

    @property
    def reach_px(self) -> int | None:
        """How far beyond a region the stages read, in all. None if they need the whole picture."""
        return 0


class HostSource(Source):
    """An array on the host, which must not change while this is in use."""

    def __init__(self, device: Device, pixels: Pixels) -> None:
        super().__init__(device, Size(pixels.shape[1], pixels.shape[0]), PixelFormat.of(pixels))
        self.pixels = pixels

    def read(self, rect: Rect) -> Surface:
        return transfer.upload(self.device, self.pixels[rect.slices], rect.x, rect.y, borrow=True)


class Resident(Source):
    """A picture that is on the device already. Given a `size`, only the surface's part of it may be read."""

    is_resident = True

    def __init__(self, device: Device, surface: Surface, size: Size | None = None) -> None:
        super().__init__(device, size or surface.size, surface.format)
        self.surface = surface
        surface.block.is_kept = True

    def read(self, rect: Rect) -> Surface:
        return self.surface


class Converted(Source):
    def __init__(self, upstream: Source, pixel: PixelFormat, curve: Curve = "keep") -> None:
        super().__init__(upstream.device, upstream.size, pixel)
        self._upstream = upstream
        self._curve = curve

    def read(self, rect: Rect) -> Surface:
        return convert(self.device, self._upstream.read_exactly(rect), self.format, self._curve)

    @property
    def reach_px(self) -> int | None:
        return self._upstream.reach_px

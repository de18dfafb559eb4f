"""Sources: pictures that compute any region of themselves on request.

Stages are sources that read other sources, so asking the last stage for a region computes that region alone.
That gives tiles for huge pictures, the visible part first, and work that can be dropped between tiles.
"""

from __future__ import annotations

from abc import ABC, abstractmethod

from viewer.base.geometry import Rect, Size
from viewer.picture.colour import SRGB, ColourSpace
from viewer.picture.colour_transform import transform_between
from viewer.picture.pixels import PixelFormat, Pixels
from viewer.runtime import transfer
from viewer.runtime.convert import convert
from viewer.runtime.device import Device
from viewer.runtime.surface import Surface


class Source(ABC):
    """A picture whose pixels never change."""

    is_resident = False
    """The whole picture is on the device, so any region costs nothing."""

    def __init__(self, device: Device, size: Size, pixel: PixelFormat, colour_space: ColourSpace) -> None:
        self.device = device
        self.size = size
        self.format = pixel
        self.colour_space = colour_space

    @abstractmethod
    def read(self, rect: Rect) -> Surface:
        """A surface that holds `rect`, which is inside the picture. The surface may hold more."""

    def read_exactly(self, rect: Rect) -> Surface:
        return transfer.cropped(self.device, self.read(rect), rect)

    def read_into(self, rect: Rect, whole: Surface) -> None:
        """Write the region `rect` into the same region of `whole`."""
        transfer.paste(self.device, self.read(rect), whole, rect)

    def fits_one_tile(self, rect: Rect) -> bool:
        """Whether `rect` is small enough to ask for in one piece."""
        return self.is_resident or self.device.capacity.fits_tile(rect.size)

    @property
    def halo_px(self) -> int | None:
        """How far beyond a region the stages read, in all. None if a stage needs the whole picture."""
        return 0


class Derived(Source):
    """A stage that reads one upstream source, whose size, format and colour space are the defaults."""

    def __init__(
        self,
        upstream: Source,
        size: Size | None = None,
        pixel: PixelFormat | None = None,
        colour_space: ColourSpace | None = None,
    ) -> None:
        super().__init__(
            upstream.device,
            size or upstream.size,
            pixel or upstream.format,
            colour_space or upstream.colour_space,
        )
        self._upstream = upstream

    @property
    def halo_px(self) -> int | None:
        return self._upstream.halo_px


class HostSource(Source):
    """An array on the host, which must not change while the source is in use."""

    def __init__(self, device: Device, pixels: Pixels, colour_space: ColourSpace = SRGB) -> None:
        super().__init__(device, Size(pixels.shape[1], pixels.shape[0]), PixelFormat.of(pixels), colour_space)
        self.pixels = pixels

    def read(self, rect: Rect) -> Surface:
        return transfer.upload(self.device, self.pixels[rect.slices], rect.x, rect.y, borrow=True)


class Resident(Source):
    """A picture that is on the device already."""

    is_resident = True

    def __init__(self, device: Device, surface: Surface, colour_space: ColourSpace = SRGB) -> None:
        super().__init__(device, surface.size, surface.format, colour_space)
        self.surface = surface
        surface.block.is_kept = True

    @classmethod
    def of(cls, source: Source, surface: Surface) -> Resident:
        """A stand-in for `source`. Only the region that `surface` holds may be read."""
        resident = cls(source.device, surface, source.colour_space)
        resident.size = source.size
        return resident

    def read(self, rect: Rect) -> Surface:
        return self.surface


class Converted(Derived):
    """A picture in another pixel format or colour space. HDR is tone-mapped on its way to SDR."""

    def __init__(self, upstream: Source, pixel: PixelFormat, colour_space: ColourSpace | None = None) -> None:
        super().__init__(upstream, None, pixel, colour_space)

    def read(self, rect: Rect) -> Surface:
        transform = transform_between(self._upstream.colour_space, self.colour_space)
        return convert(self.device, self._upstream.read_exactly(rect), self.format, transform)

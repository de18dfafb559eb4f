"""A CMYK picture: sRGB, unless an edit asks for the colours that sRGB would clip."""

from __future__ import annotations

import numpy as np

from viewer.base.geometry import Rect, Size
from viewer.picture.colour import LINEAR, ColourSpace
from viewer.picture.icc import light_from_cmyk
from viewer.picture.inks import Inks
from viewer.picture.pixels import PixelFormat, Pixels
from viewer.pipeline.source import Converted, HostSource, Source
from viewer.runtime import transfer
from viewer.runtime.device import Device
from viewer.runtime.surface import Surface


class Printed(HostSource):
    def __init__(self, device: Device, pixels: Pixels, colour_space: ColourSpace, inks: Inks) -> None:
        super().__init__(device, pixels, colour_space)
        pixel = self.format.with_sample("float32")
        self.unclipped = Converted(_Light(device, self.size, pixel, inks), pixel, colour_space)
        """The same values as floats, which go beyond 0 to 1 for inks outside sRGB."""


class _Light(Source):
    """LittleCMS decodes the inks a region at a time, since floats are slow and large."""

    def __init__(self, device: Device, size: Size, pixel: PixelFormat, inks: Inks) -> None:
        super().__init__(device, size, pixel, LINEAR)
        self._inks = inks

    def read(self, rect: Rect) -> Surface:
        stored = self._inks.pixels[rect.slices]
        shares = stored / np.float32(np.iinfo(stored.dtype).max)
        light = np.dstack([light_from_cmyk(shares[..., :4], self._inks.icc), shares[..., 4:]])
        return transfer.upload(self.device, light, rect.x, rect.y)

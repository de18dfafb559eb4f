"""One picture of a file, and its place in time."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from viewer.base.geometry import Size
from viewer.picture.colour import SRGB, ColourSpace
from viewer.picture.gain_map import GainMap
from viewer.picture.inks import Inks
from viewer.picture.metadata import Metadata
from viewer.picture.pixels import PixelFormat, Pixels
from viewer.picture.yuv import YuvFrame


@dataclass(frozen=True, eq=False)
class Frame:
    content: Pixels | YuvFrame
    index: int = 0
    time_s: float = 0.0
    """Since the first frame."""
    duration_s: float = 0.0
    colour_space: ColourSpace = SRGB
    metadata: Metadata = field(default_factory=Metadata)
    gain_map: GainMap | None = None
    """To be applied to the pixels, which makes them HDR."""
    inks: Inks | None = None
    """What the pixels were made from, if the file is CMYK with a profile."""

    @property
    def yuv(self) -> YuvFrame | None:
        """The stored planes, if the frame is YUV."""
        return self.content if isinstance(self.content, YuvFrame) else None

    @property
    def pixels(self) -> Pixels:
        """The upright pixels, with straight alpha, of a frame that is not YUV."""
        assert isinstance(self.content, np.ndarray), "YUV becomes pixels only on the device"
        return self.content

    @cached_property
    def size(self) -> Size:
        """The size of the upright picture."""
        return self.yuv.size if self.yuv else Size(self.pixels.shape[1], self.pixels.shape[0])

    @cached_property
    def format(self) -> PixelFormat:
        """The format of the upright picture."""
        return self.yuv.format if self.yuv else PixelFormat.of(self.pixels)

    def with_colour(self, matrix: str | None = None, range: str | None = None) -> Frame:
        """The frame with its YUV read another way. None keeps the present choice; RGB is left alone."""
        content = self.yuv.with_colour(matrix, range) if self.yuv else self.content
        return self if content is self.content else replace(self, content=content)

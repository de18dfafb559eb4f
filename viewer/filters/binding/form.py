"""How a picture lies in a kernel's buffer or image: its channels' order, its samples' type and its rows."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal

from viewer.base.geometry import Size
from viewer.filters.settings import Layout
from viewer.filters.source.argument import INTEGER_RANGES, scalar_bytes
from viewer.picture.pixels import PixelFormat, Sample

SCALARS: dict[Sample, str] = {"uint8": "uchar", "uint16": "ushort", "float32": "float"}
_SAMPLES = {scalar: sample for sample, scalar in SCALARS.items()}


@dataclass(frozen=True)
class Form:
    layout: Layout | Literal["native"]
    scalar: str
    lanes: int
    """Samples to a pixel, unused ones too."""
    white: float
    access: str = ""
    """For an image: `f`, `ui` or `i`, the ending of the functions that read and write it."""
    pad_px: int = 0
    align_bytes: int = 1

    @property
    def channels(self) -> int:
        return {"planes": 1, "gray": 1, "planar": self.lanes, "native": self.lanes}.get(
            self.layout, len(self.layout)
        )

    @property
    def is_float(self) -> bool:
        return self.scalar not in INTEGER_RANGES

    @property
    def sample_bytes(self) -> int:
        return scalar_bytes(self.scalar)

    def padded(self, size: Size) -> Size:
        return Size(size.width + 2 * self.pad_px, size.height + 2 * self.pad_px)

    def row_bytes(self, size: Size) -> int:
        tight = self.padded(size).width * self.sample_bytes * (1 if self.layout == "planar" else self.lanes)
        return tight + -tight % self.align_bytes

    def nbytes(self, size: Size) -> int:
        return (
            self.row_bytes(size) * self.padded(size).height * (self.lanes if self.layout == "planar" else 1)
        )

    def strides(self, size: Size) -> tuple[int, int, int]:
        """In samples: from pixel to pixel, from row to row, and from lane to lane within a pixel."""
        row = self.row_bytes(size) // self.sample_bytes
        return (1, row, row * self.padded(size).height) if self.layout == "planar" else (self.lanes, row, 1)

    @property
    def colour_lanes(self) -> tuple[int, int, int]:
        """The lanes that hold red, green and blue."""
        return (0, 0, 0) if self.channels == 1 else (2, 1, 0) if self.layout.startswith("bgr") else (0, 1, 2)

    @property
    def has_alpha(self) -> bool:
        return self.layout in ("rgba", "bgra")

    def surface_format(self, pixel: PixelFormat) -> PixelFormat | None:
        """The format of a surface that has the same bytes, if any has. `pixel` is the picture's."""
        if self.layout == "native":
            return pixel
        is_plain = self.scalar in _SAMPLES and not self.pad_px and self.align_bytes == 1
        is_grey = self.lanes == 1 and pixel.channels == 1
        if not is_plain or not (is_grey or (self.layout == "rgba" and self.lanes == 4)):
            return None
        found = PixelFormat(self.lanes, _SAMPLES[self.scalar])
        return found if found.full_scale == self.white else None


def in_floats(form: Form) -> Form:
    """An image's form with float samples, which hide no NaN. The kernel cannot tell the difference."""
    return replace(form, scalar="float", white=1) if form.access == "f" and not form.is_float else form

"""What travels beside a picture's pixels, from the file that it came from to the file that it goes to."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from viewer.base.geometry import Affine

INCHES_PER_METRE = 1 / 0.0254
# Rounding to whole pixels, or to whole dots per inch, is no sign that pixels were meant to be oblong.
_SQUARE_WITHIN = 0.01
_MOST_ASPECT = 16


class Resolution(NamedTuple):
    """Pixels per inch, across and down the upright picture."""

    x: float
    y: float
    is_absolute: bool = True
    """False where the file gives no unit, so that only the ratio means anything."""

    @classmethod
    def stated(cls, x: float, y: float, inches_per_unit: float | None) -> Resolution | None:
        """From a file's pixels per unit. None where they say nothing: 1:1 with no unit, or nonsense."""
        if not (0 < x < 1e9 and 0 < y < 1e9) or (x == y and not inches_per_unit):
            return None
        # Whole pixels per metre cannot say 300 dpi exactly.
        x, y = (v / (inches_per_unit or 1) for v in (x, y))
        x, y = (float(round(v)) if v > 10 and abs(v - round(v)) < 0.026 else v for v in (x, y))
        return cls(x, y, bool(inches_per_unit))


class Georeference(NamedTuple):
    """A GeoTIFF's place on the map."""

    keys: tuple[int, ...]
    """This, `doubles` and `text` are the three tags that name the map's projection."""
    doubles: tuple[float, ...] = ()
    text: str = ""
    map_from_pixels: Affine | None = None
    """From positions in which pixel `i` is centred at `i + 0.5`, whatever the file's own convention."""
    control_points: tuple[tuple[float, ...], ...] = ()
    """In place of `map_from_pixels`: each point's column, row and height, then its place on the map."""


@dataclass(frozen=True)
class Metadata:
    exif: bytes | None = None
    """EXIF data. Once a file has been read, its orientation is reset."""
    xmp: bytes | None = None
    """An XMP packet, likewise."""
    iptc: bytes | None = None
    """IPTC-IIM records, as newsrooms' tools write them."""
    texts: tuple[tuple[str, str], ...] = ()
    """Keywords and their text: PNG's text chunks, or a `Comment`."""
    resolution: Resolution | None = None
    georeference: Georeference | None = None
    no_data: float | None = None
    """The sample value that marks a pixel as missing."""
    value_range: tuple[float, float] | None = None
    """The stored values that the file asks to show as black and as white, such as DICOM's window."""
    is_bilevel: bool = False
    """The file stores one bit a pixel."""
    is_reduced: bool = False
    """The frame is a smaller copy of another: a thumbnail, or a level of a pyramid."""
    file_format: str = ""
    """The name of the still format that the frame was read from."""
    plays: int | None = None
    """How many times an animation is played, with 0 for ever. None where the file does not say."""
    jpeg_data: bytes | None = field(default=None, compare=False, repr=False)
    """The JPEG behind the pixels, for a turn with no loss: the file may since have changed."""

    @property
    def pixel_aspect(self) -> float:
        """A pixel's width over its height."""
        aspect = self.resolution.y / self.resolution.x if self.resolution else 1.0
        is_oblong = _SQUARE_WITHIN < abs(math.log(aspect)) <= math.log(_MOST_ASPECT)
        return aspect if is_oblong else 1.0

    def moved(self, old_from_new: Affine) -> Metadata:
        """The metadata after a turn, crop or resize, which change the resolution and place on the map."""
        resolution, place = self.resolution, self.georeference
        if resolution:
            inches = Affine.scale(1 / resolution.x, 1 / resolution.y) @ old_from_new
            x, y = (1 / step for step in inches.stretch)
            if resolution.x == resolution.y:  # A picture that is stretched is meant to look stretched.
                y = x
            resolution = resolution._replace(x=x, y=y)
        if place:
            new_from_old = old_from_new.inverse()
            place = place._replace(
                map_from_pixels=place.map_from_pixels and place.map_from_pixels @ old_from_new,
                control_points=tuple((*new_from_old((x, y)), *rest) for x, y, *rest in place.control_points),
            )
        return replace(self, resolution=resolution, georeference=place)

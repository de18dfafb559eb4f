"""A decoded picture, and what travels with it from the file it came from to the file it goes to."""

from __future__ import annotations

from dataclasses import dataclass

from viewer.model.pixels import Pixels


@dataclass(frozen=True)
class Metadata:
    icc: bytes | None = None
    """An ICC profile that describes the decoded pixels, grey or RGB."""
    exif: bytes | None = None
    """EXIF data, with the orientation reset."""
    is_linear: bool = False
    """The values are proportional to light, so the window gives them the sRGB curve."""


@dataclass(frozen=True, eq=False)
class Picture:
    pixels: Pixels
    """Upright, with straight alpha."""
    metadata: Metadata = Metadata()
    frame_count: int = 1
    """Pages, frames or top-level images in the file."""

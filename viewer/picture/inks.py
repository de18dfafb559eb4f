"""A CMYK picture as its file holds it."""

from __future__ import annotations

from dataclasses import dataclass

from viewer.picture.pixels import Pixels


@dataclass(frozen=True, eq=False)
class Inks:
    """Kept beside the picture's sRGB pixels, for a conversion to a gamut that holds more of the inks."""

    pixels: Pixels
    """Integers for C, M, Y and K, where 0 is no ink, and then alpha if the picture has alpha."""
    icc: bytes

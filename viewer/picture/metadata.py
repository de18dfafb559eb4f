"""What travels beside a picture's pixels, from the file that it came from to the file that it goes to."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Metadata:
    exif: bytes | None = None
    """EXIF data, with the orientation reset."""

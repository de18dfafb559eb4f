"""What a picture's values mean as light. A ColourSpace travels from decoder to screen or encoder."""

from __future__ import annotations

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class ColourSpace:
    """The default is sRGB, which is what an untagged picture is taken to be."""

    is_linear: bool = False
    """The values are proportional to light, and so need the sRGB curve on the way to a screen."""
    icc: bytes | None = None
    """An ICC profile, grey or RGB, that describes the values as they were decoded."""

    def linearised(self) -> ColourSpace:
        """The space of the same picture after its values are decoded to linear light."""
        return replace(self, is_linear=True)


SRGB = ColourSpace()
LINEAR = ColourSpace(is_linear=True)

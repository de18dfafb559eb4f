"""How to write a result: the options of a save that are not part of the edit."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, get_args

from viewer.base.errors import UsageError
from viewer.picture.colormap import ValueRange

Strip = Literal["gps", "all"]
STRIPS: tuple[Strip, ...] = get_args(Strip)


@dataclass(frozen=True)
class WriteOptions:
    force: bool = False
    """Replace a file that exists."""
    quality: int | None = None
    """From 1 to 100, for lossy formats. None is each format's own default."""
    strip: Strip | None = None
    """Leave out the location, or all metadata but the colour profile."""
    keeps_frames: bool = False
    """clview chose the format, as for a copy, so an animation or a stack stays whole if the format allows."""
    colormap: str | None = None
    """With this or `value_range`, the result is saved as the window would show it."""
    value_range: ValueRange | None = None

    def __post_init__(self) -> None:
        if self.quality is not None and not 1 <= self.quality <= 100:
            raise UsageError(f"--quality is from 1 to 100, not {self.quality}")

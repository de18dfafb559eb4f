"""What every writer is given."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import BinaryIO

import numpy as np

from viewer.base.errors import FileError
from viewer.base.geometry import Rect
from viewer.media.losses import Losses
from viewer.picture.colour import SRGB
from viewer.picture.frame import Frame


@dataclass
class Job:
    """One file to write. Its frames are in a format that the writer holds, with metadata that it keeps."""

    file: BinaryIO
    """Empty, and open for reading too."""
    first: Frame
    losses: Losses
    quality: int | None = None
    others: Iterator[Frame] | None = None
    """The frames after the first, which are made as they are taken. None for a single picture."""
    count: int | None = 1
    """How many frames there will be at most, if that is known."""
    axes: Mapping[str, int] = field(default_factory=dict)
    """For a whole stack, the length of each axis that its frames run along, slowest first."""
    coded: bytes | None = None
    """The picture as a bare JPEG, to be used as it is."""

    def frames(self) -> Iterator[Frame]:
        return itertools.chain([self.first], self.others or ())

    def like_frames(self) -> Iterator[Frame]:
        """The frames, for a format in which all have one size and kind of pixel."""
        first = self.first
        for frame in self.frames():
            if (frame.size, frame.format) != (first.size, first.format):
                remedy = f"use --resize {first.size}, or " * (frame.format == first.format)
                raise FileError(
                    f"frame {frame.index} comes out {frame.size} {frame.format}, unlike the first, "
                    f"{first.size} {first.format}; {remedy}save as .tif or as numbered pictures"
                )
            yield frame

    def changes(self) -> Iterator[tuple[Frame, Rect]]:
        """Each frame of an animation, with the part that differs from the frame before.

        The part is never empty, and begins at an even row and column, as WebP needs.
        """
        before = None
        for frame in self.like_frames():
            rect = frame.size.rect
            if before is not None:
                differs = np.atleast_3d(frame.pixels != before)
                rows, columns = np.flatnonzero(differs.any((1, 2))), np.flatnonzero(differs.any((0, 2)))
                rect = Rect(0, 0, 1, 1)
                if rows.size:
                    rect = Rect.between(
                        *map(int, (columns[0] & ~1, rows[0] & ~1, columns[-1] + 1, rows[-1] + 1))
                    )
            yield frame, rect
            before = frame.pixels

    @property
    def plays(self) -> int:
        """How many times the animation plays, with 0 for ever."""
        return self.first.metadata.plays or 0


class Clock:
    """Rounds durations to whole ticks. Each error is carried forward, so an animation keeps its length."""

    def __init__(self, ticks_per_s: int, least: int, most: int) -> None:
        self._ticks_per_s, self._least, self._most = ticks_per_s, least, most
        self._owed = 0.0
        self.was_slowed = False

    def ticks(self, frame: Frame) -> int:
        self._owed += frame.duration_s * self._ticks_per_s
        ticks = min(max(round(self._owed), self._least), self._most)
        self._owed -= ticks
        self.was_slowed |= self._owed < -self._least
        self._owed = min(max(self._owed, -self._least), 1)
        return ticks


def profile_of(frame: Frame) -> bytes | None:
    """The ICC profile to write. Plain sRGB needs none."""
    return None if frame.colour_space == SRGB else frame.colour_space.as_icc(frame.format)

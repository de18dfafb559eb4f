"""An animated picture, or the pages of a TIFF, as a clip."""

from __future__ import annotations

from dataclasses import replace
from fractions import Fraction

from viewer.media.picture_file import PictureFile
from viewer.media.video.clip import USUAL_RATE, Clip
from viewer.picture.frame import Frame


class AnimatedClip(Clip):
    """A frame's duration is taken to be `typical_s` until the frame has been decoded."""

    def __init__(self, name: str, source: PictureFile, typical_s: float) -> None:
        super().__init__(name)
        self._source = source
        self._typical_s = typical_s or float(1 / USUAL_RATE)
        self._durations_s = [self._typical_s] * source.frame_count
        self._following = 0, 0.0
        self.frame_count = source.frame_count
        self.rate = 1 / max(Fraction(self._typical_s).limit_denominator(30000), Fraction(1, 1000))

    @property
    def duration_s(self) -> float:
        return sum(self._durations_s)

    @property
    def tick_s(self) -> Fraction:
        return Fraction(1, 90000)

    def timed(self, frame: Frame) -> Frame:
        """A decoded frame, with its place in time."""
        index = frame.index
        duration_s = self._durations_s[index] = frame.duration_s or self._typical_s
        following, time_s = self._following
        if index != following:
            time_s = sum(self._durations_s[:index])
        self._following = index + 1, time_s + duration_s
        return replace(frame, time_s=time_s, duration_s=duration_s)

    def close(self) -> None:
        self._source.close()

    def _read(self, index: int) -> Frame | None:
        return self.timed(self._source.read(index)) if index < self._source.frame_count else None

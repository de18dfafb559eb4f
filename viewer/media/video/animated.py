"""An animated picture, the pages of a TIFF or the planes of a stack, as a clip."""

from __future__ import annotations

from dataclasses import replace
from fractions import Fraction

from viewer.media.picture_file import PictureFile
from viewer.media.video.clip import SAME_TIME_S, USUAL_RATE, Clip
from viewer.picture.frame import Frame


class AnimatedClip(Clip):
    """A frame is taken to last as long as `first` until it has been decoded. `rate` is for untimed frames."""

    def __init__(self, name: str, source: PictureFile, first: Frame, rate: Fraction | None) -> None:
        super().__init__(name)
        self._source = source
        self.has_pages = source.has_pages
        self.has_clock = source.is_animation and not (source.has_pages or source.stack)
        self._typical_s = float(
            1 / rate if rate and not self.has_clock else first.duration_s or 1 / USUAL_RATE
        )
        self._durations_s = [self._typical_s] * source.frame_count
        self._following = 0, 0.0
        self.frame_count = source.frame_count
        self.rate = 1 / max(Fraction(self._typical_s).limit_denominator(60000), Fraction(1, 1000))

    @property
    def duration_s(self) -> float:
        return sum(self._durations_s)

    @property
    def tick_s(self) -> Fraction:
        return Fraction(1, 90000)

    def index_at(self, time_s: float) -> int:
        if not self.has_clock:
            return super().index_at(time_s)
        later = (frame.index for frame in self.frames() if frame.time_s > time_s - SAME_TIME_S / 2)
        return next(later, self._source.frame_count)

    def timed(self, frame: Frame) -> Frame:
        """A decoded frame, with its place in time."""
        index = frame.index
        duration_s = self._durations_s[index] = (self.has_clock and frame.duration_s) or self._typical_s
        following, time_s = self._following
        if index != following:
            time_s = sum(self._durations_s[:index])
        self._following = index + 1, time_s + duration_s
        return replace(frame, time_s=time_s, duration_s=duration_s)

    def close(self) -> None:
        self._source.close()

    def _read(self, index: int) -> Frame | None:
        if index >= self._source.frame_count:
            return None
        frame = self._source.read(index)
        self.holdings = self._source.extras
        return self.timed(frame)

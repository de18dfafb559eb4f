"""Which frame of a second clip goes with each frame of the first."""

from __future__ import annotations

import math
from dataclasses import replace
from pathlib import Path

from viewer.base.errors import FileError
from viewer.media.opening import Opened
from viewer.media.read_options import ReadOptions
from viewer.media.video.clip import Clip
from viewer.picture.frame import Frame

# Timestamps are rounded, so a frame that starts this share of a frame late still counts as on show.
_SLACK = 0.45
# Within this many frames, reading on costs less than guessing and perhaps overshooting.
_READ_ON_FRAMES = 8
_TIMES_KEPT = 10_000


class Cursor:
    """A place in a clip, which moves to a frame's number or to a time. For one thread at a time.

    The last `keep` frames that were read are kept. A pipe can go back no further than those.
    """

    def __init__(self, clip: Clip, frame: Frame, keep: int = 2) -> None:
        self.clip = clip
        self._frame = frame
        self._keep = keep
        self._recent = {frame.index: frame}

    def at_index(self, index: int) -> Frame | None:
        """None outside the clip."""
        found = self._read(index)
        self._frame = found or self._frame
        return found

    def at_time(self, time_s: float, duration_s: float = 0.0) -> Frame | None:
        """The frame on show at `time_s`, for matching a frame of `duration_s`. None outside the clip."""
        time_s += _SLACK * min(duration_s, float(1 / self.clip.rate)) + 1e-6
        if time_s < 0:
            return None
        self._jump_before(time_s)
        while (frame := self._frame).time_s <= time_s:
            is_over = time_s >= frame.time_s + frame.duration_s
            # A container may overstate a duration, so only the next frame's time settles the matter. A
            # pipe's durations are exact, and its next frame may be long in coming.
            if not (is_over or self.clip.can_seek):
                return frame
            try:
                following = self._read(frame.index + 1)
            except FileError:
                if is_over:
                    raise
                return frame
            if following is None or following.time_s > time_s:
                return None if is_over and following is None else frame
            self._frame = following
        return None

    def _read(self, index: int) -> Frame | None:
        if index in self._recent:
            return self._recent[index]
        if index < (0 if self.clip.can_seek else max(self._recent)):
            return None
        if frame := self.clip.read(index):
            self._recent[index] = frame
            if len(self._recent) > self._keep:
                del self._recent[next(iter(self._recent))]
        return frame

    def _jump_before(self, time_s: float) -> None:
        """Move to a frame that starts by `time_s`: the very frame, if the rate is steady."""
        ahead = math.floor((time_s - self._frame.time_s) * self.clip.rate)
        if ahead > _READ_ON_FRAMES and self.clip.can_seek:
            wanted = self._frame.index + ahead
            self.at_index(min(wanted, (self.clip.frame_count or wanted) - 1))
        least = 1
        while self._frame.time_s > time_s and self._frame.index:
            behind = max(math.ceil((self._frame.time_s - time_s) * self.clip.rate), least)
            if self.at_index(max(self._frame.index - behind, 0)) is None:
                return
            least *= 2


class Matcher:
    """Finds the second input's frame for any frame of the first. For one thread at a time.

    An `offset` above 0 skips that many frames of the second, and one below 0 skips those of the first.
    The frames that are then first meet, and the rest follow by time.
    """

    def __init__(self, first: Clip | None, second: Opened, keep: int = 2) -> None:
        self._second = second
        self._cursor = Cursor(second.clip, second.frame, keep) if second.clip else None
        self._second_times_s: dict[int, float | None] = {0: 0.0}
        self.lead_with(first)

    def lead_with(self, first: Clip | None) -> None:
        """Match the frames of another first clip from now on. None stands for a single picture."""
        self._first = first
        self._first_times_s: dict[int, float] = {}

    def note_time(self, frame: Frame) -> None:
        """Learn when a frame of the first starts. Otherwise an offset below 0 goes by the mean rate."""
        if frame.index < _TIMES_KEPT:
            self._first_times_s[frame.index] = frame.time_s

    def match(self, frame: Frame, offset: int) -> Frame | None:
        """None where the second input has no frame to go with `frame`."""
        first, cursor = self._first, self._cursor
        if cursor is None:
            return self._second.frame
        if frame.index < -offset:
            return None
        if not (first and is_matched_by_time(first, self._second)):
            return cursor.at_index(frame.index + offset)
        if offset < 0:
            shift_s: float | None = -self._first_times_s.get(-offset, float(-offset / first.rate))
        else:
            shift_s = self._second_time_s(cursor, offset)
        return None if shift_s is None else cursor.at_time(frame.time_s + shift_s, frame.duration_s)

    def _second_time_s(self, cursor: Cursor, index: int) -> float | None:
        if not cursor.clip.can_seek:
            return float(index / cursor.clip.rate)
        if index not in self._second_times_s:
            frame = cursor.at_index(index)
            self._second_times_s[index] = frame.time_s if frame else None
        return self._second_times_s[index]


def is_matched_by_time(first: Clip, second: Opened) -> bool:
    """False where a clip has no clock and `--fps` gives none. Frames then meet by their numbers."""
    return bool(second.options.fps or (first.has_clock and second.clip and second.clip.has_clock))


def second_options(first: ReadOptions, first_path: Path | None, path: Path | None) -> ReadOptions:
    """How to read a second input. What picks a part of the first holds only for a file of the same type."""
    options = replace(first, frame=None, frames=None, new=None)
    is_alike = path and first_path and path.suffix.lower() == first_path.suffix.lower()
    return options if is_alike else replace(options, axes=None, at=None, layer=None)

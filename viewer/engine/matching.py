"""Which frame of a second clip goes with each frame of the first."""

from __future__ import annotations

import math

from viewer.base.errors import FileError
from viewer.media.opening import Opened
from viewer.media.video.clip import Clip
from viewer.picture.frame import Frame

# Timestamps are rounded, so a frame that starts this share of a frame late still counts as on show.
_SLACK = 0.45
# Within this many frames, reading on costs less than guessing and perhaps overshooting.
_READ_ON_FRAMES = 8


class Cursor:
    """A place in a clip, which moves to a frame's number or to a time. For one thread at a time.

    A pipe only goes forwards: asked for an earlier frame, the cursor gives None.
    """

    def __init__(self, clip: Clip, frame: Frame) -> None:
        self.clip = clip
        self._frame = frame
        self._following: Frame | None = None

    def at_index(self, index: int) -> Frame | None:
        if index != self._frame.index:
            if self._following and self._following.index == index:
                found: Frame | None = self._following
            else:
                can_reach = index > self._frame.index or (index >= 0 and self.clip.can_seek)
                found = self.clip.read(index) if can_reach else None
            if found is None:
                return None
            self._frame, self._following = found, None
        return self._frame

    def at_time(self, time_s: float, duration_s: float = 0.0) -> Frame | None:
        """The frame on show at `time_s`, for matching a frame of `duration_s`. None outside the clip."""
        time_s += _SLACK * min(duration_s, float(1 / self.clip.rate)) + 1e-6
        if time_s < 0:
            return None
        if self.clip.can_seek:
            self._jump_before(time_s)
        while self._frame.time_s <= time_s:
            is_over = time_s >= self._frame.time_s + self._frame.duration_s
            # A container may overstate a duration, so only the next frame's time settles it. A pipe's
            # durations are exact, and its next frame may be long in coming.
            if not (is_over or self.clip.can_seek):
                return self._frame
            self._following = self._following or self._read_following(is_needed=is_over)
            if self._following is None:
                return None if is_over else self._frame
            if self._following.time_s > time_s:
                return self._frame
            self._frame, self._following = self._following, None
        return None

    def _read_following(self, *, is_needed: bool) -> Frame | None:
        """A clip that is cut off raises only when the missing frame is needed."""
        try:
            return self.clip.read(self._frame.index + 1)
        except FileError:
            if is_needed:
                raise
            return None

    def _jump_before(self, time_s: float) -> None:
        """Move to a frame that starts by `time_s`, near it if the rate is steady."""
        ahead = math.floor((time_s - self._frame.time_s) * self.clip.rate)
        if ahead > _READ_ON_FRAMES:
            self.at_index(min(self._frame.index + ahead, (self.clip.frame_count or 1 << 62) - 1))
        back = 1
        while self._frame.time_s > time_s and self._frame.index:
            behind = max(math.ceil((self._frame.time_s - time_s) * self.clip.rate), back)
            if self.at_index(max(self._frame.index - behind, 0)) is None:
                return
            back *= 2


class Matcher:
    """Finds the second input's frame for any frame of the first. For one thread at a time.

    An `offset` above 0 skips that many frames of the second, and one below 0 skips those of the first.
    The frames that are then first meet, and the rest follow by time.
    """

    def __init__(self, first: Opened, second: Opened) -> None:
        self._first = first.clip
        self._still = second.frame
        self._cursor = Cursor(second.clip, second.frame) if second.clip else None
        self._starts_s: dict[int, float | None] = {0: 0.0}

    @property
    def is_by_time(self) -> bool:
        """False where an input has no clock, so that frames are matched by their numbers."""
        return bool(self._first and self._cursor and has_clock(self._first) and has_clock(self._cursor.clip))

    def note_time(self, frame: Frame) -> None:
        """Learn when a frame of the first starts. Otherwise an offset below 0 goes by the mean rate."""
        self._starts_s[-frame.index] = -frame.time_s

    def match(self, frame: Frame, offset: int) -> Frame | None:
        """None where the second input has no frame to go with `frame`."""
        if self._cursor is None:
            return self._still
        if frame.index < -offset:
            return None
        if not self.is_by_time:
            return self._cursor.at_index(frame.index + offset)
        if frame.index == -offset:
            self.note_time(frame)
        shift_s = self._shift_s(self._cursor, offset)
        return None if shift_s is None else self._cursor.at_time(frame.time_s + shift_s, frame.duration_s)

    def _shift_s(self, cursor: Cursor, offset: int) -> float | None:
        if offset in self._starts_s:
            return self._starts_s[offset]
        if offset < 0:
            assert self._first
            return float(offset / self._first.rate)
        if not cursor.clip.can_seek:
            return float(offset / cursor.clip.rate)
        start = cursor.at_index(offset)
        self._starts_s[offset] = start.time_s if start else None
        return self._starts_s[offset]


def has_clock(clip: Clip) -> bool:
    return getattr(clip, "has_clock", True)

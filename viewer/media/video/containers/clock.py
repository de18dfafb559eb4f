"""Makes a track's untidy packet times rise steadily."""

from __future__ import annotations

from fractions import Fraction

from av.container import InputContainer

from viewer.media.video.containers.decoder import is_broadcast

_LONGEST_STEP_BACK_S = 0.5
_LONGEST_GAP_S = 10


class TidyClock:
    """A time that is missing follows on, and a time that repeats or slips back is put a tick after the last.

    A jump, as where recordings were joined, is closed up, and the later times keep their spacing.
    """

    def __init__(self, container: InputContainer, tick_s: Fraction) -> None:
        self.has_jumped = False
        # In other containers a long gap is meant, as when a recorded screen stands still.
        self._longest_gap = _LONGEST_GAP_S / tick_s if is_broadcast(container) else float("inf")
        self._longest_step_back = _LONGEST_STEP_BACK_S / tick_s
        self._offset: int | None = None
        self._last: int | None = None
        self._expected = 0

    def next(self, time: int | None, duration: int) -> int:
        """The tidy time of the next packet. Times are in ticks, and in the order stored."""
        if time is not None and self._offset is None:
            self._offset = 0 if self._last is None else self._expected - time
        tidy = self._expected if time is None else time + (self._offset or 0)
        if self._last is not None:
            if not -self._longest_step_back <= tidy - self._last <= self._longest_gap + duration:
                self._offset = (self._offset or 0) + self._expected - tidy
                self.has_jumped, tidy = True, self._expected
            tidy = max(tidy, self._last + 1)
        self._last, self._expected = tidy, tidy + duration
        return tidy

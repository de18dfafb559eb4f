"""Plays a clip by its timestamps, decoding ahead on a thread of its own."""

from __future__ import annotations

import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from viewer.base import notices
from viewer.base.errors import ViewerError
from viewer.media.files import reason
from viewer.media.video.clip import Clip
from viewer.picture.frame import Frame

_MOST_FRAMES_AHEAD = 8
_MOST_BYTES_AHEAD = 256 << 20
# A decoder that is later than this has stalled or cannot keep up, and the clock waits for the decoder.
_MOST_LATENESS_S = 0.5
_PATIENCE_AT_CLOSE_S = 0.5


@dataclass(frozen=True)
class _End:
    """Follows the last frame in the queue."""

    index: int
    problem: str | None


class Player:
    """Starts out playing from `first`, which the caller shows. The clock starts at the first `poll`.

    One thread uses a player. The decoder's thread calls `wake` when there is a new reason to poll.
    The clip stays the caller's, to close after the player.
    """

    def __init__(
        self,
        clip: Clip,
        first: Frame,
        wake: Callable[[], None],
        clock: Callable[[], float] = time.perf_counter,
    ) -> None:
        self.loop = True
        self.unpaced = False
        """Every frame is given, as fast as it is decoded."""
        self.dropped = 0
        self.stopped_because: str | None = None
        self.index = first.index
        self.time_s = first.time_s
        self._duration_s = first.duration_s
        self._start_s = first.time_s if first.index == clip.start else 0.0
        self._clip = clip
        self._wake = wake
        self._clock = clock
        frame_bytes = first.size.area * first.format.device_bytes
        self._capacity = min(max(_MOST_BYTES_AHEAD // frame_bytes, 2), _MOST_FRAMES_AHEAD)

        self._changed = threading.Condition()
        self._queue: deque[Frame | _End] = deque()
        self._next_index: int | None = first.index + 1
        """The frame that the decoder reads next. None once a pipe has ended."""
        self._jumps = 0
        self._wanted: int | None = None
        self._zero_s: float | None = None
        """The clock's reading at the clip's time 0. None until the first poll of a spell of playing."""
        self._is_playing = clip.end != clip.start + 1
        self._is_closed = False
        self._thread = notices.start_thread("player", self._decode)

    @property
    def is_playing(self) -> bool:
        return self._is_playing

    @property
    def is_seeking(self) -> bool:
        """A step or a seek has yet to be given by `poll`."""
        return self._wanted is not None

    @property
    def frame_count(self) -> int | None:
        return self._clip.frame_count

    @property
    def duration_s(self) -> float | None:
        return self._clip.duration_s

    @property
    def can_seek(self) -> bool:
        return self._clip.can_seek

    def poll(self) -> Frame | None:
        """The frame that is now due, unless it was given before. Polling never blocks."""
        with self._changed:
            frame = self._take_sought() if self.is_seeking else self._take_due() if self._is_playing else None
            if frame:
                self.index, self.time_s, self._duration_s = frame.index, frame.time_s, frame.duration_s
                self._changed.notify()
            return frame

    def wait_s(self) -> float | None:
        """The time until the next poll is due. None if nothing is due, or `wake` will say when."""
        with self._changed:
            if not (self._queue and (self._is_playing or self.is_seeking)):
                return None
            return 0.0 if self.is_seeking else max(self._until_due_s(self._queue[0]), 0.0)

    def toggle(self) -> None:
        """Play or pause. At the end, play from the start."""
        with self._changed:
            self._is_playing, self._zero_s = not self._is_playing, None
            start, end = self._clip.start, self._clip.end
            if self._is_playing and not self.is_seeking and end is not None and self.index >= end - 1:
                self._is_playing = self.can_seek and end > start + 1
                if self._is_playing:
                    self._go_to(start)

    def step(self, frames: int) -> None:
        """Pause, and move on or back from the frame last asked for. A pipe only goes on."""
        with self._changed:
            self._is_playing = False
            self._go_to((self.index if self._wanted is None else self._wanted) + frames)

    def seek(self, index: int) -> None:
        """Go to frame `index`. Playing goes on from there, unless the player is paused."""
        with self._changed:
            self._go_to(index)

    def close(self) -> None:
        """A decoder that is blocked on a pipe is left to end when the clip is closed."""
        with self._changed:
            self._is_closed, self._is_playing, self._wanted = True, False, None
            self._queue.clear()
            self._changed.notify()
        if self.can_seek:
            self._thread.join(_PATIENCE_AT_CLOSE_S)

    def _go_to(self, index: int) -> None:
        if (end := self._clip.end) is not None:
            index = min(index, end - 1)
        index = max(index, self._clip.start)
        if self._wanted is None and index == self.index:
            return
        if self.can_seek:
            self.stopped_because = None
            if not any(isinstance(item, Frame) and item.index == index for item in self._queue):
                self._queue.clear()
                self._next_index, self._jumps = index, self._jumps + 1
            while self._queue and (isinstance(self._queue[0], _End) or self._queue[0].index != index):
                self._queue.popleft()
        elif index <= self.index:
            self._wanted = None
            return
        self._wanted, self._zero_s = index, None
        self._changed.notify()

    def _take_sought(self) -> Frame | None:
        """A pipe's frames are passed over on the way. Past the end, the last frame will do."""
        assert self._wanted is not None
        while self._queue:
            item = self._queue[0]
            if isinstance(item, _End):
                self._wanted = None
                if (
                    self.can_seek
                    and self._clip.start < item.index <= (self._clip.end or 0)
                    and not item.problem
                ):
                    self._go_to(item.index - 1)
                else:
                    self._stop(item)
                return None
            self._queue.popleft()
            self._changed.notify()
            if item.index >= self._wanted or (self._queue and isinstance(self._queue[0], _End)):
                self._wanted, self._zero_s = None, self._clock() - item.time_s if self._is_playing else None
                return item
        return None

    def _take_due(self) -> Frame | None:
        if self._zero_s is None:
            self._zero_s = self._clock() - self.time_s
            self._changed.notify()
        self._drop_late()
        if not self._queue or self._until_due_s(self._queue[0]) > 0:
            return None
        if isinstance(item := self._queue[0], Frame):
            self._queue.popleft()
            if self.unpaced or self._clip.is_live:
                self._zero_s = self._clock() - item.time_s
            return item
        if item.problem or not (self.loop and self.can_seek):
            self._stop(item)
            return None
        self._queue.popleft()
        self._changed.notify()
        again_s = max(self._zero_s + self.time_s + self._duration_s, self._clock() - _MOST_LATENESS_S)
        self._zero_s, self.time_s, self._duration_s = again_s - self._start_s, self._start_s, 0.0
        return self._take_due()

    def _stop(self, end: _End) -> None:
        self._is_playing, self.stopped_because = False, end.problem

    def _until_due_s(self, item: Frame | _End) -> float:
        if self._zero_s is None or self.unpaced or self._clip.is_live:
            return 0.0
        time_s = item.time_s if isinstance(item, Frame) else self.time_s + self._duration_s
        return self._zero_s + time_s - self._clock()

    def _until_late_s(self) -> float | None:
        """The first frame in the queue is late once the second is due."""
        if not self._is_playing or self._zero_s is None or self.unpaced or len(self._queue) < 2:
            return None
        first, second = self._queue[0], self._queue[1]
        return self._until_due_s(second) if isinstance(first, Frame) and isinstance(second, Frame) else None

    def _drop_late(self) -> None:
        while (wait_s := self._until_late_s()) is not None and wait_s <= 0:
            self._queue.popleft()
            self.dropped += 1

    def _decode(self) -> None:
        while (work := self._wait_for_room()) is not None:
            index, jumps = work
            item = self._read(index)
            with self._changed:
                if jumps != self._jumps or self._is_closed:
                    continue
                was_starved = not self._queue
                self._queue.append(item)
                if isinstance(item, _End):
                    start = self._clip.start
                    self._next_index = start if self.can_seek and index > start else None
                else:
                    self._next_index = index + 1
                    if (
                        self._zero_s is not None
                        and self._until_due_s(item) < -_MOST_LATENESS_S
                        and was_starved
                    ):
                        self._zero_s = self._clock() - item.time_s
                is_awaited = was_starved and (self._is_playing or self.is_seeking)
            if is_awaited:
                self._wake()

    def _wait_for_room(self) -> tuple[int, int] | None:
        """Late frames are dropped here too, so a window that takes longer than the queue lasts keeps time."""
        with self._changed:
            while not self._is_closed:
                self._drop_late()
                if self._next_index is not None and len(self._queue) < self._capacity:
                    return self._next_index, self._jumps
                wait_s = self._until_late_s()
                self._changed.wait(wait_s and min(wait_s, 60.0))
            return None

    def _read(self, index: int) -> Frame | _End:
        try:
            return self._clip.read(index) or _End(min(index, self._clip.end or 0), None)
        except ViewerError as error:
            return _End(index, str(error))
        except Exception as error:  # The window must not be left waiting for a thread that has died.
            return _End(index, f"{self._clip.name}: cannot decode frame {index}: {reason(error)}")

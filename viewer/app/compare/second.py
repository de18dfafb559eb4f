"""The second input of a comparison, decoded on a thread of its own."""

from __future__ import annotations

import threading
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from viewer.base import notices
from viewer.base.errors import ViewerError
from viewer.engine.matching import Matcher
from viewer.media.files import reason
from viewer.media.opening import Opened
from viewer.media.video.clip import Clip
from viewer.picture.frame import Frame

_FRAMES_AHEAD = 2
_MOST_FRAMES_KEPT = 32
_MOST_BYTES_KEPT = 256 << 20
_SAME_TIME_S = 0.002
_PATIENCE_AT_CLOSE_S = 0.5


class Match(NamedTuple):
    """The second input's frame, or why there is none."""

    frame: Frame | None
    problem: str | None = None


class _Question(NamedTuple):
    """Which frame goes with this frame of the first input?"""

    clip: Clip | None
    number: int
    offset: int


class Second:
    """For use from the window's thread. The decoder's thread calls `wake` when an awaited frame is there."""

    def __init__(self, opened: Opened, wake: Callable[[], None]) -> None:
        self.opened = opened
        self._wake = wake
        frame_bytes = opened.frame.size.area * opened.frame.format.device_bytes
        keep = min(max(_MOST_BYTES_KEPT // frame_bytes, _FRAMES_AHEAD + 2), _MOST_FRAMES_KEPT)
        self._matcher = Matcher(None, opened, keep)
        self._changed = threading.Condition()
        self._questions: dict[_Question, Frame] = {}
        self._answers: dict[_Question, tuple[float, Match]] = {}
        """With the time that the first input's frame was taken to have."""
        self._awaited: _Question | None = None
        self._is_closed = False
        self._thread = notices.start_thread("second decoder", self._decode) if opened.clip else None

    def match(self, clip: Clip | None, frame: Frame, offset: int, *, is_playing: bool) -> Match | None:
        """What goes with `frame` of the first input's `clip`. None while that is being decoded."""
        if self._thread is None:
            return Match(self.opened.frame)
        with self._changed:
            if (found := self._answer(wanted := _Question(clip, frame.index, offset), frame)) is None:
                self._awaited = wanted
                self._questions.clear()
            # The next frames are foretold from this frame's duration, so that playing need not wait.
            for ahead in range(1 + _FRAMES_AHEAD * is_playing):
                later = replace(
                    frame, index=frame.index + ahead, time_s=frame.time_s + ahead * frame.duration_s
                )
                if self._answer(question := _Question(clip, later.index, offset), later) is None:
                    self._questions[question] = later
                    self._changed.notify()
            return found

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            self._answers.clear()
            self._changed.notify()
        self.opened.close()
        if self._thread and self.opened.clip and self.opened.clip.can_seek:
            self._thread.join(_PATIENCE_AT_CLOSE_S)

    def _answer(self, question: _Question, frame: Frame) -> Match | None:
        time_s, found = self._answers.get(question, (0.0, None))
        return found if abs(time_s - frame.time_s) < _SAME_TIME_S else None

    def _decode(self) -> None:
        leader: Clip | None = None
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._questions or self._is_closed)
                if self._is_closed:
                    return
                frame = self._questions.pop(question := next(iter(self._questions)))
                if self._answer(question, frame):
                    continue
            if question.clip is not leader:
                self._matcher.lead_with(leader := question.clip)
            found = self._find(frame, question.offset)
            with self._changed:
                self._answers.pop(question, None)
                self._answers[question] = frame.time_s, found
                if len(self._answers) > 2 * (_FRAMES_AHEAD + 1):
                    del self._answers[next(iter(self._answers))]
                is_awaited = question == self._awaited and not self._is_closed
            if is_awaited:
                self._wake()

    def _find(self, frame: Frame, offset: int) -> Match:
        try:
            self._matcher.note_time(frame)
            found = self._matcher.match(frame, offset)
        except ViewerError as error:
            return Match(None, str(error))
        except Exception as error:  # The window must not be left waiting for a thread that has died.
            return Match(None, f"{self.opened.name}: cannot be decoded: {reason(error)}")
        return Match(found, None if found else f"{self.opened.name} has no frame here")

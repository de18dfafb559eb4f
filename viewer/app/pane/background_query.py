"""A question that the device answers in the background, where only the latest asking matters."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import Generic, TypeVar

from viewer.app.pane.pane import Pane
from viewer.base import notices
from viewer.base.errors import ViewerError
from viewer.runtime.drivers.opencl import driver_errors
from viewer.runtime.priority import Cancelled

_Question = TypeVar("_Question")
_Answer = TypeVar("_Answer")


class BackgroundQuery(Generic[_Question, _Answer]):
    """A quick query runs at most once in `pause_s`, and the old answer stands until the next.

    A slow query starts once its question has stood for `pause_s`, and is dropped when the question changes.
    """

    def __init__(
        self,
        pane: Pane,
        work: Callable[[_Question], _Answer],
        pause_s: float,
        *,
        is_slow: bool = False,
    ) -> None:
        self.answer: _Answer | None = None
        self.problem: str | None = None
        """Why there is no answer."""
        self._pane = pane
        self._work = work
        self._pause_s = pause_s
        self._is_slow = is_slow
        self._question: _Question | None = None
        self._answered: _Question | None = None
        self._start_at_s = 0.0
        self._thread: threading.Thread | None = None
        self._outcome: tuple[_Question | None, _Answer | None, str | None] | None = None

    @property
    def is_pending(self) -> bool:
        return self._question is not None and self._question != self._answered

    def ask(self, question: _Question | None, now_s: float) -> float | None:
        """Call at each turn of the loop, with None for no question. Returns the seconds to the next call."""
        if self._thread and (outcome := self._outcome):
            self._thread.join()
            self._thread = self._outcome = None
            if not self._is_slow or outcome[0] == self._question:
                self._answered, self.answer, self.problem = outcome
                self._pane.screen.needs_redraw = True
        if question != self._question:
            self._question = question
            if self._is_slow:
                self._start_at_s = now_s + self._pause_s
                self._answered = self.answer = self.problem = None
        if question is None:
            self._answered = None
        if question is None or self._thread or not self.is_pending:
            return None
        if now_s < self._start_at_s:
            return self._start_at_s - now_s
        self._start_at_s = now_s + self._pause_s
        self._thread = notices.start_thread("inspector", self._run, question)
        return None

    def close(self) -> None:
        self._question, self._is_slow = None, True
        if self._thread:
            self._thread.join()
        self._thread = self._outcome = self._answered = None

    def _run(self, question: _Question) -> None:
        priority = self._pane.device.priority
        try:
            with driver_errors(), priority.background(lambda: self._is_slow and self._question != question):
                self._outcome = question, self._work(question), None
        except Cancelled:
            self._outcome = None, None, None
        except ViewerError as error:
            self._outcome = question, None, str(error)
        except Exception as error:  # The window must not be left waiting for a thread that has died.
            self._outcome = question, None, f"internal error: {error!r}"
        self._pane.screen.wake()

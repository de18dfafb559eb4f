"""How the window's thread and a background thread take turns on one queue.

Neither can interrupt a kernel, so background work goes one launch at a time and gives way between them.
"""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Callable, Iterator
from contextvars import ContextVar

from viewer.base.context_variables import set_within

_PATIENCE_S = 0.04

_is_stopped: ContextVar[Callable[[], bool] | None] = ContextVar("is_stopped", default=None)


class Cancelled(BaseException):
    """Raised in background work whose result is no longer wanted."""


class Busy(BaseException):
    """Raised in the foreground in place of a long wait."""


def stoppable(is_stopped: Callable[[], bool]) -> contextlib.AbstractContextManager[None]:
    """For a thread that Ctrl+C cannot reach: its long waits raise `Cancelled` once `is_stopped`."""
    return set_within(_is_stopped, is_stopped)


def stop_if_asked() -> None:
    if (is_stopped := _is_stopped.get()) and is_stopped():
        raise Cancelled


class _Role(threading.local):
    is_foreground = False
    is_stale: Callable[[], bool] | None = None


class Priority:
    """A thread that has entered neither `foreground` nor `background` simply waits for what it needs."""

    def __init__(self) -> None:
        self._role = _Role()
        self._changed = threading.Condition()
        self._foreground_count = 0
        self._launching_count = 0

    @property
    def in_foreground(self) -> bool:
        return self._role.is_foreground

    @property
    def in_background(self) -> bool:
        return self._role.is_stale is not None

    @contextlib.contextmanager
    def foreground(self) -> Iterator[None]:
        """Holds background launches back. Raises `Busy` if the one under way outlasts our patience."""
        was_foreground, self._role.is_foreground = self._role.is_foreground, True
        try:
            with self._changed:
                self._foreground_count += 1
                if not self._changed.wait_for(lambda: not self._launching_count, _PATIENCE_S):
                    raise Busy
            yield
        finally:
            self._role.is_foreground = was_foreground
            with self._changed:
                self._foreground_count -= 1
                self._changed.notify_all()

    @contextlib.contextmanager
    def background(self, is_stale: Callable[[], bool] = lambda: False) -> Iterator[None]:
        """Each launch gives way to the foreground, and raises `Cancelled` once `is_stale`."""
        outer, self._role.is_stale = self._role.is_stale, is_stale
        try:
            yield
        finally:
            self._role.is_stale = outer

    @contextlib.contextmanager
    def background_launch(self) -> Iterator[None]:
        with self._changed:
            self._changed.wait_for(lambda: not self._foreground_count)
            if self._role.is_stale and self._role.is_stale():
                raise Cancelled
            self._launching_count += 1
        try:
            yield
        finally:
            with self._changed:
                self._launching_count -= 1
                self._changed.notify_all()

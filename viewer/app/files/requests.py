"""Keeps what the user asks of the files in order, while a folder is being listed."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import NamedTuple

from viewer.engine.background import in_background
from viewer.engine.inputs import FileList

# A folder that has not changed answers within this time, so that a step takes one turn of the loop.
_PATIENCE_S = 0.004


class _Search(NamedTuple):
    found: Future[FileList]
    then: Callable[[FileList], object]
    is_awaited: bool


class _Request(NamedTuple):
    action: Callable[[], object]
    needs_picture: bool


class Requests:
    """Files are listed off the window's thread, since a network drive may be slow to answer, or never do."""

    def __init__(self, wake: Callable[[], None]) -> None:
        self._wake = wake
        self._search: _Search | None = None
        self._waiting: deque[_Request] = deque()

    @property
    def is_pending(self) -> bool:
        return self.is_held_up or bool(self._waiting)

    @property
    def is_searching(self) -> bool:
        return self._search is not None

    @property
    def is_held_up(self) -> bool:
        return self._search is not None and self._search.is_awaited

    def add(self, action: Callable[[], object], *, needs_picture: bool) -> None:
        self._waiting.append(_Request(action, needs_picture))

    def clear(self) -> None:
        self._waiting.clear()

    def search(
        self, find: Callable[[], FileList], then: Callable[[FileList], object], *, is_awaited: bool
    ) -> None:
        """In place of any search under way. Requests wait for a search that `is_awaited`."""
        self._search = _Search(in_background("lister", find, self._wake), then, is_awaited)
        wait([self._search.found], _PATIENCE_S * is_awaited)

    def advance(self, *, has_picture: bool) -> bool:
        """Do the next thing that is ready. False if nothing is."""
        if (search := self._search) and search.found.done():
            self._search = None
            search.then(search.found.result())
        elif self._waiting and not self.is_held_up and (has_picture or not self._waiting[0].needs_picture):
            self._waiting.popleft().action()
        else:
            return False
        return True

"""Moves files to the system's trash and back, in order, and off the window's thread."""

from __future__ import annotations

import os
import sys
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, wait
from pathlib import Path
from typing import Any, NamedTuple

from viewer.app.files.navigation import Files
from viewer.app.pane.pane import Pane
from viewer.base import notices
from viewer.base.errors import printable
from viewer.engine.background import in_background
from viewer.media.files import reason


class _Move(NamedTuple):
    path: Path
    run: Callable[[], None]
    then: Callable[[], object]
    fail: Callable[[BaseException], object]


class Trash:
    def __init__(self, pane: Pane, files: Files) -> None:
        self._pane, self._files = pane, files
        self._moves: deque[_Move] = deque()
        self._running: Future[None] | None = None
        self._entries: dict[Path, list[Any]] = {}
        """The library's record of each file that is in the trash."""

    @property
    def is_pending(self) -> bool:
        return bool(self._moves)

    def move(self, path: Path, on_failure: Callable[[], object]) -> None:
        """The window goes on to another file at once, and comes back if the move fails."""

        def run() -> None:
            import pytrash  # type: ignore[import-untyped]

            # The library restores nothing through a link to a folder. A link to a file is itself trashed.
            real = Path(os.path.realpath(path.parent), path.name)
            if sys.platform == "win32" and not Path(real.anchor, "$Recycle.Bin").is_dir():
                raise OSError("its drive has no Recycle Bin, so Windows would delete it for good")
            self._entries[path] = pytrash.recycle([str(real)], return_entries=True) or []

        def fail(error: BaseException) -> None:
            notices.error(f"cannot move {printable(path)} to the trash: {reason(error)}")
            on_failure()
            self._bring_back(path)

        told = f"moved {printable(path.name)} to the trash; ctrl+z brings it back"
        self._files.listing.leaving.add(path.absolute())
        self._files.remove(path)
        self._moves.append(_Move(path, run, lambda: notices.inform(told), fail))
        self._pane.screen.redraw()

    def restore(self, path: Path) -> None:
        def run() -> None:
            import pytrash

            if os.path.lexists(path):
                raise OSError("another file has its name now")
            if not (entries := self._entries.pop(path, None)):
                raise OSError("the trash does not list it")
            pytrash.restore(entries)

        def then() -> None:
            notices.inform(f"brought {printable(path.name)} back from the trash")
            self._bring_back(path)

        def fail(error: BaseException) -> None:
            notices.error(f"cannot bring {printable(path)} back from the trash: {reason(error)}")
            if os.path.lexists(path):
                self._files.listing.set_removed(path, False)

        self._moves.append(_Move(path, run, then, fail))

    def update(self) -> None:
        if (running := self._running) and running.done():
            self._running, move = None, self._moves.popleft()
            self._files.listing.leaving.discard(move.path.absolute())
            if error := running.exception():
                move.fail(error)
            else:
                move.then()
            self._pane.screen.redraw()
        if self._moves and not self._running and not self._is_playing(self._moves[0].path):
            self._running = in_background("trash", self._moves[0].run, self._pane.screen.wake)

    def close(self) -> None:
        while self._moves:
            self._running = self._running or in_background("trash", self._moves[0].run, lambda: None)
            wait([self._running])
            self.update()

    def _is_playing(self, path: Path) -> bool:
        """A clip's file stays open until another file shows, and Windows moves no file that is open."""
        document = self._pane.document
        return bool(document and document.path == path and document.opened and document.opened.clip)

    def _bring_back(self, path: Path) -> None:
        self._files.listing.set_removed(path, False)
        self._files.go_to(path)

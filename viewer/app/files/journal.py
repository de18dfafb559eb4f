"""Notes each unsaved edit on disk as it changes, and offers back a note that a crash has left behind."""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from viewer.app.component import Component
from viewer.app.messages import Offer
from viewer.app.pane.pane import Pane
from viewer.base import resources
from viewer.base.errors import Terminated, printable
from viewer.editing.edit import Edit
from viewer.editing.history import History
from viewer.editing.recipe import read_recipe, to_recipe
from viewer.filters import catalog

if TYPE_CHECKING:
    from filelock import BaseFileLock

_INTERVAL_S = 1.0


class Journal(Component):
    """An entry is a recipe, whose window holds its lock. An entry with a free lock is from a crash."""

    def __init__(self, pane: Pane) -> None:
        self._pane = pane
        self._entries: dict[Path, tuple[Path, BaseFileLock]] = {}
        self._path: Path | None = None
        self._history: History | None = None
        self._written: Edit | None = None
        self._due_s: float | None = None
        self._offer: Offer | None = None

    def update(self, now_s: float) -> float | None:
        document = self._pane.document
        if document and document.history is not self._history:
            self._write()
            self._path, self._history = document.path and document.path.absolute(), document.history
            self._written = self._unsaved()
            self._make_offer()
        if (edit := self._unsaved()) is self._written:
            self._due_s = None
            return None
        self._due_s = self._due_s or now_s + _INTERVAL_S
        # A kernel that is new to the edit is the likeliest thing to end the process, and has yet to run.
        if now_s < self._due_s and _kernels(edit) <= _kernels(self._written):
            return self._due_s - now_s
        self._write()
        return None

    def close(self) -> None:
        # A driver's failure ends the program with an exception, which is a crash like any other.
        # After a signal, there may be no terminal left to show the edit's command.
        if is_failing := isinstance(sys.exception(), Exception | Terminated):
            self._write()
        for path in list(self._entries):
            self._release(path, keep=is_failing)

    def _unsaved(self) -> Edit | None:
        history = self._history
        if history is None or history.edit is history.first or history.edit is history.saved:
            return None
        return history.edit

    def _write(self) -> None:
        edit, path = self._unsaved(), self._path
        if path and edit is not self._written:
            with contextlib.suppress(OSError):  # A read-only disk must not stop the viewing.
                if edit is None:
                    self._release(path, keep=False)
                else:
                    self._entries[path] = self._entries.get(path) or _create(path)
                    self._entries[path][0].write_text(json.dumps(to_recipe(edit)), "utf-8")
        self._written, self._due_s = edit, None

    def _release(self, path: Path, *, keep: bool) -> None:
        if path in self._entries:
            entry, lock = self._entries.pop(path)
            lock.release()
            _remove([] if keep else [entry])

    def _make_offer(self) -> None:
        pane = self._pane
        if self._offer and pane.messages.offer is self._offer:
            pane.messages.offer = None
        if not (self._path and self._history and (entries := _abandoned(self._path))):
            return
        with contextlib.suppress(OSError):
            if entries[-1].read_bytes() == json.dumps(to_recipe(self._history.edit)).encode():
                _remove(entries)  # The edit was kept before the crash, and is on screen already.
                return

        def accept() -> None:
            edit = read_recipe(entries[-1], lambda _: True)  # Its kernels are ones that this user has run.
            # One of those kernels may be what ended the process.
            suspects = _kernels(edit)
            steps = [replace(step, enabled=False) if step.name in suspects else step for step in edit.filters]
            pane.apply(edit.replace(filters=steps))
            if labels := sorted({printable(step.label) for step in steps if step.name in suspects}):
                pane.messages.say(
                    f"Restored with {', '.join(labels)} off, since a kernel may have caused the crash. "
                    "The panel turns it on"
                )
            pane.select_last_filter()
            self._write()
            _remove(entries)

        text = f"clview stopped with an unsaved edit of {printable(self._path.name)}. Restore it?"
        pane.messages.offer = self._offer = Offer(text, accept, lambda: _remove(entries))
        pane.screen.needs_redraw = True


def _kernels(edit: Edit | None) -> set[str]:
    return (
        {step.name for step in edit.active_filters if not catalog.is_built_in(step.name)} if edit else set()
    )


def _folder() -> Path:
    return resources.state_folder() / "edits"


def _stem(picture: Path) -> str:
    return hashlib.sha256(os.fsencode(os.path.realpath(picture))).hexdigest()[:24]


def _create(picture: Path) -> tuple[Path, BaseFileLock]:
    _folder().mkdir(0o700, parents=True, exist_ok=True)
    entry = _folder() / f"{_stem(picture)}-{os.urandom(4).hex()}.json"
    return entry, _lock(entry)


def _abandoned(picture: Path) -> list[Path]:
    """The entries for `picture` that no window holds, with the newest last."""
    found = []
    with contextlib.suppress(OSError):
        for entry in _folder().glob(f"{_stem(picture)}-*.json"):
            with contextlib.suppress(OSError):
                _lock(entry).release()
                found.append((entry.stat().st_mtime_ns, entry))
    return [entry for _, entry in sorted(found)]


def _lock(entry: Path) -> BaseFileLock:
    """Raises `OSError` if another window holds the entry. The system frees the lock if its holder dies."""
    from filelock import FileLock  # Slow to import, and needed only once there is an edit.

    (lock := FileLock(entry.with_suffix(".lock"))).acquire(blocking=False)
    return lock


def _remove(entries: list[Path]) -> None:
    for entry in entries:
        with contextlib.suppress(OSError):
            entry.unlink()
            entry.with_suffix(".lock").unlink()

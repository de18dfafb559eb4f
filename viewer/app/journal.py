"""Keeps each file's unsaved edit on disk, and offers back one that a crash has left behind."""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import sys
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from viewer.app.messages import Offer
from viewer.app.workspace import Part, Workspace
from viewer.base import resources
from viewer.base.errors import Terminated, printable
from viewer.editing.edit import Edit
from viewer.editing.history import History
from viewer.editing.recipe import read_recipe, to_recipe
from viewer.filters import catalog

_INTERVAL_S = 1.0


class Journal(Part):
    """An entry is a recipe, held open by its window. One that nobody holds is from a window that died."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._files: dict[Path, BinaryIO] = {}
        self._path: Path | None = None
        self._history: History | None = None
        self._written: Edit | None = None
        self._due_s: float | None = None
        self._offer: Offer | None = None

    def update(self, now_s: float) -> float | None:
        document = self._workspace.document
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
        for path in list(self._files):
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
                    file = self._files[path] = self._files.get(path) or _create(path)
                    file.seek(0)
                    file.write(json.dumps(to_recipe(edit)).encode())
                    file.truncate()
        self._written, self._due_s = edit, None

    def _release(self, path: Path, *, keep: bool) -> None:
        if file := self._files.pop(path, None):
            file.close()
            if not keep:
                _remove([Path(file.name)])

    def _make_offer(self) -> None:
        workspace = self._workspace
        if self._offer and workspace.offer is self._offer:
            workspace.offer = None
        if not (self._path and (entries := _abandoned(self._path))):
            return

        def accept() -> None:
            edit = read_recipe(entries[-1], lambda _: True)  # Its kernels are ones that this user has run.
            # One of them may be what ended the process.
            suspects = _kernels(edit)
            steps = [replace(step, enabled=False) if step.name in suspects else step for step in edit.filters]
            workspace.apply(edit.replace(filters=steps))
            if labels := sorted({printable(step.label) for step in steps if step.name in suspects}):
                workspace.messages.say(
                    f"Restored with {', '.join(labels)} off, since a kernel may have caused the crash. "
                    "The panel turns it on"
                )
            workspace.select_last_filter()
            self._write()
            _remove(entries)

        text = f"clview stopped with an unsaved edit of {printable(self._path.name)}. Restore it?"
        workspace.offer = self._offer = Offer(text, accept, lambda: _remove(entries))
        workspace.needs_redraw = True


def _kernels(edit: Edit | None) -> set[str]:
    return (
        {step.name for step in edit.active_filters if not catalog.is_built_in(step.name)} if edit else set()
    )


def _folder() -> Path:
    return resources.state_folder() / "edits"


def _stem(picture: Path) -> str:
    return hashlib.sha256(os.fsencode(os.path.realpath(picture))).hexdigest()[:24]


def _create(picture: Path) -> BinaryIO:
    _folder().mkdir(0o700, parents=True, exist_ok=True)
    file = (_folder() / f"{_stem(picture)}-{os.urandom(4).hex()}.json").open("xb", buffering=0)
    _lock(file)
    return file


def _abandoned(picture: Path) -> list[Path]:
    """The newest comes last."""
    found = []
    with contextlib.suppress(OSError):
        for entry in _folder().glob(f"{_stem(picture)}-*.json"):
            with contextlib.suppress(OSError), entry.open("rb") as file:
                _lock(file)
                found.append((entry.stat().st_mtime_ns, entry))
    return [entry for _, entry in sorted(found)]


def _lock(file: BinaryIO) -> None:
    """Raises `OSError` if another has it. The system lets go when the file is closed, or the process dies."""
    if sys.platform == "win32":
        import msvcrt

        msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
    else:
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)


def _remove(entries: list[Path]) -> None:
    for entry in entries:
        with contextlib.suppress(OSError):
            entry.unlink()

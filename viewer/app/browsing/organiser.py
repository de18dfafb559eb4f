"""Flags files, moves them to the trash, pastes an edit onto them, and undoes the last two."""

from __future__ import annotations

import contextlib
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from viewer.app.browsing.trash import Trash
from viewer.app.component import Component
from viewer.app.files.navigation import Files
from viewer.app.files.rescaling import rescaled
from viewer.app.pane.pane import Pane
from viewer.base import resources
from viewer.base.errors import FileError, printable
from viewer.base.geometry import Size
from viewer.display.events import Event
from viewer.editing import screen_edits
from viewer.editing.edit import Edit
from viewer.editing.history import History

Geometry = Literal["own", "copied", "levelled"]
"""What a paste does to a file's geometry. "levelled" is the file's own, but with `rotate="auto"`."""

_STEPS_KEPT = 1000


@dataclass(eq=False)
class _Step:
    """A change to the files themselves, which belongs to no one file's history."""

    undo: Callable[[], object]
    edits_since: dict[History, Edit] = field(default_factory=dict)
    """Each history's edit when it was first seen after this step. Later changes are undone first."""


class Organiser(Component):
    def __init__(self, pane: Pane, files: Files) -> None:
        self.copied: Edit | None = None
        self._copied_from: Size | None = None
        self._pane, self._files = pane, files
        self._trash = Trash(pane, files)
        self._steps: deque[_Step] = deque(maxlen=_STEPS_KEPT)

    @property
    def is_pending(self) -> bool:
        return self._trash.is_pending

    @property
    def can_undo(self) -> bool:
        return bool(self._steps)

    def toggle_flag(self) -> None:
        def toggle() -> None:
            if path := self._files.chosen:
                catalogue.set_flags([path], is_flagged := not catalogue.is_flagged(path))
                if not self._files.shows_filmstrip:
                    self._pane.messages.say(
                        f"{'Flagged' if is_flagged else 'Unflagged'} {printable(path.name)}"
                    )
                self._pane.screen.needs_redraw = True

        catalogue = self._files.catalogue
        self._files.after_steps(toggle)

    def clear_flags(self) -> None:
        def clear() -> None:
            catalogue.set_flags(flagged := listing.flagged, False)
            listing.is_flagged_only = False
            self._steps.append(_Step(lambda: catalogue.set_flags(flagged, True)))
            self._pane.messages.say(f"Unflagged {_count(len(flagged))}. ctrl+z undoes that")

        catalogue, listing = self._files.catalogue, self._files.listing
        self._files.after_listing(clear)

    def toggle_flagged_only(self) -> None:
        def toggle() -> None:
            if not (listing.is_flagged_only or listing.flagged):
                self._pane.messages.say("No file here is flagged. * flags the open file")
                return
            listing.is_flagged_only, files.shows_filmstrip = not listing.is_flagged_only, True
            if listing.is_flagged_only and not files.catalogue.is_flagged(files.path):
                files.step(1)
            self._pane.screen.needs_redraw = True

        files, listing = self._files, self._files.listing
        files.after_listing(toggle)

    def move_to_trash(self) -> None:
        def move() -> None:
            if (path := self._files.chosen) and path != resources.SAMPLE and path.is_file():
                step = _Step(lambda: self._trash.restore(path))
                self._steps.append(step)
                self._trash.move(path, on_failure=lambda: self._forget(step))
            else:
                self._pane.messages.say("This picture is no file of yours, so it cannot go to the trash")

        self._files.after_listing(move)

    def copy_edit(self) -> None:
        def copy() -> None:
            if document := self._pane.document:
                self.copied, self._copied_from = self._pane.edit, document.source.size
                self._files.catalogue.note_drawn_on(self.copied, document.source.size)
                self._pane.messages.say("Copied the edit. ctrl+shift+v pastes it, without its geometry")

        self._files.after_steps(copy, needs_picture=True)

    def paste(self, geometry: Geometry) -> None:
        """Onto the open picture."""

        def paste() -> None:
            if (copied := self._copied()) and pane.document:
                size = pane.document.source.size
                copied = rescaled(copied, self._copied_from, size)
                pane.document.history.change(_pasted(copied, pane.edit, size, geometry))
                pane.select_last_filter()
                pane.screen.needs_redraw = True

        pane = self._pane
        self._files.after_steps(paste, needs_picture=True)

    def paste_onto(self, paths: list[Path | None], geometry: Geometry) -> None:
        """A crop is fitted to each picture when that is shown or exported."""
        if not (copied := self._copied()):
            return
        catalogue, before = self._files.catalogue, dict.fromkeys(paths, Edit())
        for path in paths:
            with contextlib.suppress(FileError):
                before[path] = catalogue.edit_of(path)
        distinct = {id(edit): edit for edit in before.values()}
        pasted = {key: _pasted(copied, edit, None, geometry) for key, edit in distinct.items()}

        def after(path: Path | None) -> Edit:
            edit = pasted[id(before[path])]
            return catalogue.as_pasted(path, edit) if geometry == "copied" else edit

        def undo() -> None:
            # A file that has been edited further since keeps that work.
            same = {path: edit for path, edit in before.items() if catalogue.edit_of(path) == after(path)}
            catalogue.set_edits(same, is_undo=True)
            self._tell(f"Took the pasted edit off {_count(len(same))}")

        catalogue.set_edits({path: after(path) for path in paths})
        self._tell(f"Pasted the edit onto {_count(len(paths))}. ctrl+z undoes that")
        self._steps.append(_Step(undo))

    def undo(self) -> None:
        """Whichever came last: a change to the open file's edit, or a step of this component's."""
        history = self._pane.document and self._pane.document.history
        step = self._steps[-1] if self._steps else None
        if step and not (
            history and history.can_undo and step.edits_since.get(history, history.edit) != history.edit
        ):
            self._steps.pop().undo()
        else:
            self._pane.undo()

    def handle(self, event: Event) -> bool:
        self._note_edit()
        return False

    def update(self, now_s: float) -> float | None:
        self._note_edit()
        self._trash.update()
        return None

    def close(self) -> None:
        self._trash.close()

    def _note_edit(self) -> None:
        if self._steps and (document := self._pane.document):
            self._steps[-1].edits_since.setdefault(document.history, document.history.edit)

    def _forget(self, step: _Step) -> None:
        if step in self._steps:
            self._steps.remove(step)

    def _copied(self) -> Edit | None:
        if self.copied is None:
            self._pane.messages.say("No edit has been copied. E copies the open file's")
        return self.copied

    def _tell(self, message: str) -> None:
        """After a change that may have been to the open file's edit."""
        self._pane.select_last_filter()
        self._pane.messages.say(message)


def _pasted(copied: Edit, onto: Edit, size: Size | None, geometry: Geometry) -> Edit:
    # An automatic angle stays within a few degrees of upright, so it would undo a turn by a right angle.
    if geometry == "levelled" and abs(onto.rotate) < 45:
        onto, size = onto.replace(rotate="auto", canvas=copied.canvas), None
    return screen_edits.pasted(copied, onto, size, with_geometry=geometry == "copied")


def _count(files: int) -> str:
    return f"{files:,} file{'s' * (files != 1)}"

"""Each file's edit and flag, whether or not the file has been opened."""

from __future__ import annotations

import contextlib
import json
import os
from collections.abc import Mapping
from pathlib import Path

from viewer.app.files.rescaling import rescaled
from viewer.app.files.store import Store
from viewer.app.pane.document import FileHistory
from viewer.base import notices, resources
from viewer.base.errors import FileError, ViewerError, printable
from viewer.base.geometry import Size
from viewer.base.values import as_size
from viewer.editing.corners import Corners
from viewer.editing.edit import Edit
from viewer.editing.history import History
from viewer.editing.recipe import from_recipe, to_recipe
from viewer.engine.inputs import FileList, file_key
from viewer.media.opening import Opened

_NO_EDIT = Edit()
_DRAWN_ON = "drawn_on"
"""A key beside a kept recipe's own, for `Catalogue.drawn_on`."""


class Catalogue:
    """For the window's thread. Without a store, nothing is recalled and nothing outlasts the window."""

    def __init__(self, first_edit: Edit, store: Store | None) -> None:
        self.histories: dict[Path | None, FileHistory] = {}
        """Of the files that have been opened, by absolute path."""
        self.store = store
        self.flags_version = 0
        self._first_edit = first_edit
        """The command line's. Each file starts with this edit, if there is any, in place of its kept edit."""
        self._folders: set[str] = set()
        self._flagged: set[str] = set()
        self._recipes: dict[str, str] = {}
        """What the store held when each folder was first asked about."""
        self._parsed: dict[str, Edit] = {}
        self._unopened: dict[str, Edit] = {}
        """Edits that were pasted onto files yet to be opened."""
        self._drawn_on: dict[Corners | None, Size] = {}
        self._settled: dict[History, Edit] = {}
        """The edit that a history had when it was begun or last stored."""
        self._recalled: dict[History, Edit] = {}

    def is_flagged(self, path: Path | None) -> bool:
        return self._key(path) in self._flagged

    def flagged_among(self, files: FileList) -> list[Path | None]:
        for folder in files.folders:
            self._recall(folder)
        return [
            files.paths[at] for at in sorted(files.places[key] for key in self._flagged & files.places.keys())
        ]

    def set_flags(self, paths: list[Path | None], is_flagged: bool) -> None:
        keys = set(map(self._key, paths))
        self._flagged = self._flagged | keys if is_flagged else self._flagged - keys
        self.flags_version += 1
        if self.store:
            self.store.set_flags({file_key(path): is_flagged for path in paths if _may_keep(path)})

    def edit_of(self, path: Path | None) -> Edit:
        """Raises `FileError` for a kept edit that no longer works, as when its kernel file has gone."""
        if history := self.histories.get(path and path.absolute()):
            return history.edit
        if (key := self._key(path)) in self._unopened:
            return self._unopened[key]
        if key not in self._recipes or self._first_edit != _NO_EDIT:
            return self._first_edit
        if (recipe := self._recipes[key]) not in self._parsed:
            try:
                drawn_on = (fields := dict(json.loads(recipe))).pop(_DRAWN_ON, None)
                # A kept edit's kernels are kernels that this user has run.
                edit = from_recipe(fields, Path(key).parent, lambda _: True)
                if drawn_on:
                    self.note_drawn_on(edit, as_size(drawn_on, _DRAWN_ON))
                self._parsed[recipe] = edit
            except (ViewerError, ValueError, TypeError) as error:
                raise FileError(f"{printable(path)}: its kept edit cannot be used: {error}") from error
        return self._parsed[recipe]

    def note_drawn_on(self, edit: Edit, size: Size) -> None:
        """Remember the size of the picture that an edit is copied from."""
        if edit.perspective:
            self._drawn_on[edit.perspective] = size

    def drawn_on(self, path: Path | None) -> Size | None:
        """The size that an unopened file's pasted perspective was drawn on, until its own is known."""
        with contextlib.suppress(FileError):
            if (path and path.absolute()) not in self.histories:
                edit = self.edit_of(path)
                return None if edit is self._first_edit else self._drawn_on.get(edit.perspective)
        return None

    def as_pasted(self, path: Path | None, edit: Edit) -> Edit:
        """`edit`, with its perspective fitted to the file if that has been opened."""
        history = self.histories.get(path and path.absolute())
        return rescaled(edit, self._drawn_on.get(edit.perspective), history.reading.size) if history else edit

    def is_edited(self, path: Path | None) -> bool:
        """Whether the file has an edit of its own, beyond the command line's."""
        history, key = self.histories.get(path and path.absolute()), self._key(path)
        if edit := history.edit if history else self._unopened.get(key):
            return edit not in (self._first_edit, _NO_EDIT)
        return key in self._recipes

    def set_edits(self, edits: Mapping[Path | None, Edit], *, is_undo: bool = False) -> None:
        """An opened file's history gains a step, or with `is_undo` goes back a step."""
        for path, edit in edits.items():
            if history := self.histories.get(path and path.absolute()):
                if is_undo and history.edit != edit:
                    history.undo()
                history.change(edit)
                self._settled[history] = history.edit
            else:
                self._unopened[self._key(path)] = edit
        self._store_edits(edits)

    def history_of(self, opened: Opened) -> FileHistory:
        """A new history has the file's kept or pasted edit as its first step."""
        path, key = opened.path and opened.path.absolute(), self._key(opened.path)
        if path in self.histories:
            return self.histories[path]
        # Another window may have edited the file since its folder was recalled.
        if self.store and key and key not in self._unopened and (recipe := self.store.recipe_of(key)):
            self._recipes[key] = recipe
        history = FileHistory(self._first_edit, opened)
        try:
            history.change(rescaled(self.edit_of(opened.path), self.drawn_on(opened.path), opened.frame.size))
        except FileError as error:
            notices.warn(error)
        if self._unopened.pop(key, None) is None and key in self._recipes:
            if self._first_edit != _NO_EDIT:
                notices.inform(f"{opened.name}: has a kept edit, which stays unless you change this edit")
            elif history.can_undo:
                self._recalled[history] = history.saved = history.edit
                with notices.log_only():
                    notices.inform(f"{opened.name}: shown with the edit kept from last time; r drops it")
        self.histories[path], self._settled[history] = history, history.edit
        return history

    def shows_kept_edit(self, history: History) -> bool:
        return self._recalled.get(history) is history.edit

    def keep(self, path: Path | None) -> None:
        """Store an opened file's edit, if the user has changed it."""
        history = self.histories.get(path and path.absolute())
        if history and history.edit != self._settled[history]:
            self._settled[history] = history.edit
            self._store_edits({path: history.edit})

    def add_recent(self, path: Path | None) -> None:
        if self.store and path and _may_keep(path):
            self.store.add_recent(path)

    def _store_edits(self, edits: Mapping[Path | None, Edit]) -> None:
        def recipe(path: Path | None, edit: Edit) -> str | None:
            if edit == _NO_EDIT:
                return None
            if edit == self._first_edit:  # Going back to the command line's edit leaves the kept edit be.
                return self._recipes.get(file_key(path))
            drawn_on = self.drawn_on(path)
            return json.dumps({**recipes[id(edit)], **({_DRAWN_ON: str(drawn_on)} if drawn_on else {})})

        if self.store:
            distinct = {id(edit): edit for edit in edits.values()}
            recipes = {identity: to_recipe(edit) for identity, edit in distinct.items()}
            self.store.set_recipes(
                {file_key(path): recipe(path, edit) for path, edit in edits.items() if _may_keep(path)}
            )

    def _key(self, path: Path | None) -> str:
        if key := file_key(path):
            self._recall(os.path.dirname(key))  # noqa: PTH120 (Path is slow)
        return key

    def _recall(self, folder: str) -> None:
        if self.store and folder not in self._folders:
            self._folders.add(folder)
            for name, is_flagged, recipe in self.store.files_in(folder):
                key = os.path.join(folder, name)  # noqa: PTH118 (Path is slow)
                self._flagged.update([key] * is_flagged)
                self._recipes |= {key: recipe} if recipe else {}


def _may_keep(path: Path | None) -> bool:
    """The name of a pipe stands for another picture each time, and the sample is for trying things."""
    return (
        path is not None and path != resources.SAMPLE and not str(path).startswith(("/dev/fd/", "/dev/std"))
    )

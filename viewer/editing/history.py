"""Undo and redo."""

from __future__ import annotations

from collections import deque

from viewer.editing.edit import Edit

_STEPS_KEPT = 1000


class History:
    def __init__(self, edit: Edit) -> None:
        self.edit = edit
        self.first = edit
        self.saved: Edit | None = None
        """The last that was written to a picture or a recipe."""
        self._undone: list[Edit] = []
        self._done: deque[Edit] = deque(maxlen=_STEPS_KEPT)
        self._gesture: object = None

    @property
    def can_undo(self) -> bool:
        return bool(self._done)

    @property
    def can_redo(self) -> bool:
        return bool(self._undone)

    @property
    def is_unsaved(self) -> bool:
        return self.edit not in (self.saved, Edit())

    def change(self, edit: Edit, gesture: object = None) -> None:
        """Changes in a row that name the same `gesture`, such as a drag or a held key, are one step."""
        if edit == self.edit:
            return
        if gesture is None or gesture != self._gesture:
            self._done.append(self.edit)
        self.edit, self._gesture = edit, gesture
        self._undone.clear()

    def undo(self) -> None:
        if self._done:
            self._undone.append(self.edit)
            self.edit, self._gesture = self._done.pop(), None

    def redo(self) -> None:
        if self._undone:
            self._done.append(self.edit)
            self.edit, self._gesture = self._undone.pop(), None

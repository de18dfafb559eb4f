"""The dialogs for choosing a file or a folder."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection
from pathlib import Path

from slimgui import imgui

from viewer.app.files.picker import Picker
from viewer.app.ui import theme
from viewer.app.ui.widgets import Ui
from viewer.app.workspace import Dialog, Shown
from viewer.engine.inputs import is_folder
from viewer.media.folders import natural_order

_THIS_FOLDER = "(this folder)"


class FileDialog(Picker):
    hint = "Type part of a name, or a path"

    def __init__(
        self,
        shown: Shown,
        title: str,
        folder: Path,
        suffixes: Collection[str],
        choose: Callable[[Path], object],
    ) -> None:
        super().__init__(shown, title, [], lambda _: None)
        self._suffixes, self._choose = suffixes, choose
        self._folder = Path()
        self._problem = ""
        self._shows_all = False
        self._enter(folder)

    def press(self, key: str) -> bool:
        if key == "Backspace" and not self._field.text:
            self._enter(self._folder.parent)
            return True
        return super().press(key)

    def _header(self, ui: Ui) -> None:
        if ui.button("Up"):
            ui.later(self._enter, self._folder.parent)
        imgui.same_line()
        if ui.button("Home"):
            ui.later(self._enter, Path(os.path.expanduser("~")))  # noqa: PTH111 (it never raises)
        imgui.same_line(0, ui.margin)
        ui.text(self._folder, theme.FAINT, ui.share(1))

    def _footer(self, ui: Ui) -> None:
        is_changed, self._shows_all = imgui.checkbox("All files", self._shows_all)
        if is_changed:
            ui.later(self._enter, self._folder)

    def _empty_text(self) -> str:
        return self._problem or ("Enter takes this path" if self._field.text else "Nothing to open here")

    def _enter(self, folder: Path) -> None:
        self._problem = ""
        try:
            self._folder = Path(os.path.normpath(folder.absolute()))
            with os.scandir(self._folder) as found:
                names = [each.name + "/" * is_folder(each) for each in found]
        except OSError as error:
            self._problem, names = f"Cannot read this folder: {error.strerror}", []
        if not self._shows_all:
            names = [
                name for name in names if name[0] != "." and name.lower().endswith((*self._suffixes, "/"))
            ]
        self._fill(sorted(names, key=lambda name: (not name.endswith("/"), natural_order(Path(name)))))

    def _accept(self) -> None:
        is_path = not self._matches or self._field.text in (".", "..", "/", "~")
        name = os.path.expanduser(self._field.text) if is_path else self._names[self._matches[self._selected]]  # noqa: PTH111
        if is_folder(path := self._folder / name):
            self._enter(path)
        else:
            self.close()
            self._choose(path)


class FolderDialog(FileDialog):
    """Goes back to the dialog that it was opened from. A typed name may be a folder yet to be made."""

    verb = "Choose"

    def __init__(self, shown: Shown, title: str, folder: Path, choose: Callable[[Path], object]) -> None:
        self._under: Dialog | None = shown.dialog
        super().__init__(shown, title, next(filter(is_folder, (folder, *folder.parents)), folder), (), choose)

    def close(self) -> None:
        self._shown.dialog = self._under

    def _footer(self, ui: Ui) -> None:
        Picker._footer(self, ui)

    def _fill(self, names: list[str]) -> None:
        super()._fill([_THIS_FOLDER, *names])

    def _accept(self) -> None:
        if self._field.text or self._selected:
            super()._accept()
        else:
            self._confirm()

    def _confirm(self) -> None:
        self.close()
        self._choose(self._folder / os.path.expanduser(self._field.text))  # noqa: PTH111

    def _narrow(self) -> None:
        super()._narrow()
        if self._field.text and self._matches[:1] == [0]:
            self._matches, self._selected = self._matches[1:], max(self._selected - 1, 0)

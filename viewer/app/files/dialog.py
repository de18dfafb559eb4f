"""The file dialog."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection
from pathlib import Path

from slimgui import imgui

from viewer.app.ui import theme
from viewer.app.ui.widgets import TextField, Ui, shortened
from viewer.app.workspace import Shown
from viewer.engine.inputs import is_folder
from viewer.media.folders import natural_order

_STEPS = {"Up": -1, "Down": 1, "PageUp": -10, "PageDown": 10}


class FileDialog:
    """Typing narrows the list, or gives a path; the arrows and Enter choose."""

    def __init__(
        self,
        shown: Shown,
        title: str,
        folder: Path,
        suffixes: Collection[str],
        choose: Callable[[Path], object],
    ) -> None:
        self._shown, self._title, self._suffixes, self._choose = shown, title, suffixes, choose
        self._folder = Path()
        self._problem = ""
        self._shows_all = False
        self._entries: list[str] = []
        """A folder's name ends with a slash."""
        self._matches: list[str] = []
        self._selected = 0
        self._field = TextField()
        self._should_scroll = False
        self._enter(folder)

    def close(self) -> None:
        self._shown.dialog = None

    def press(self, key: str) -> bool:
        if key == "Escape":
            self.close()
        elif key == "Enter":
            self._accept()
        elif key in _STEPS:
            self._selected = max(min(self._selected + _STEPS[key], len(self._matches) - 1), 0)
            self._should_scroll = True
        elif key == "Backspace" and not self._field.text:
            self._enter(self._folder.parent)
        else:
            return key.endswith("Tab")
        return True

    def show(self, ui: Ui) -> None:
        ui.text(self._title, theme.ACCENT)
        if ui.button("Up"):
            ui.later(self._enter, self._folder.parent)
        imgui.same_line()
        if ui.button("Home"):
            ui.later(self._enter, Path(os.path.expanduser("~")))  # noqa: PTH111 (it never raises)
        imgui.same_line(0, ui.margin)
        ui.text(self._folder, theme.FAINT, ui.share(1))
        if self._field.show(ui, "Type part of a name, or a path"):
            self._narrow()
        if imgui.begin_child("entries", (0, -ui.row - ui.gap), imgui.ChildFlags.FRAME_STYLE):
            self._list(ui)
        imgui.end_child()
        is_changed, self._shows_all = imgui.checkbox("All files", self._shows_all)
        if is_changed:
            ui.later(self._enter, self._folder)
        imgui.same_line(max(imgui.get_window_width() - ui.margin - 2 * ui.px(80) - ui.gap, 1))
        if ui.button("Cancel##dialog", ui.px(80)):
            ui.later(self.close)
        imgui.same_line()
        if ui.button("Open##dialog", ui.px(80), is_on=True):
            ui.later(self._accept)

    def _list(self, ui: Ui) -> None:
        """Only the rows in view are made, since a folder may hold many thousands."""
        row, top, height = (
            imgui.get_text_line_height_with_spacing(),
            imgui.get_cursor_pos_y(),
            imgui.get_window_height(),
        )
        if self._should_scroll:
            lowest = 2 * top + (self._selected + 1) * row - height
            imgui.set_scroll_y(min(max(imgui.get_scroll_y(), lowest), self._selected * row))
            self._should_scroll, ui.is_settled = False, False
        if not self._matches:
            ui.text(
                self._problem or ("Enter opens this path" if self._field.text else "Nothing to open here"),
                theme.FAINT,
            )
        first = int(imgui.get_scroll_y() // row)
        imgui.push_style_color(imgui.Col.HEADER, theme.CHOSEN)
        for index, name in enumerate(self._matches[first : first + int(height // row) + 2], first):
            imgui.set_cursor_pos_y(top + index * row)
            left = imgui.get_cursor_pos_x()
            if imgui.selectable(
                f"##entry {index}", index == self._selected, imgui.SelectableFlags.NO_AUTO_CLOSE_POPUPS
            )[0]:
                if index == self._selected or name.endswith("/"):
                    ui.later(self._accept)
                self._selected = index
            imgui.same_line(left)
            imgui.text_colored(
                theme.ACCENT if name.endswith("/") and index != self._selected else theme.TEXT,
                shortened(ui.fonts.plain(name), ui.share(1)),
            )
        imgui.pop_style_color()
        imgui.set_cursor_pos_y(top + max(len(self._matches), 1) * row)
        imgui.dummy((0, 0))
        ui.watch_shape("entries")

    def _enter(self, folder: Path) -> None:
        self._field, self._problem = TextField(), ""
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
        self._entries = sorted(names, key=lambda name: (not name.endswith("/"), natural_order(Path(name))))
        self._narrow()

    def _narrow(self) -> None:
        typed = self._field.text.casefold()
        self._matches = [name for name in self._entries if typed in name.casefold()]
        exact = (index for index, name in enumerate(self._matches) if name.rstrip("/") == self._field.text)
        self._selected, self._should_scroll = next(exact, 0), True

    def _accept(self) -> None:
        is_path = not self._matches or self._field.text in (".", "..", "/", "~")
        name = os.path.expanduser(self._field.text) if is_path else self._matches[self._selected]  # noqa: PTH111
        if is_folder(path := self._folder / name):
            self._enter(path)
        else:
            self.close()
            self._choose(path)

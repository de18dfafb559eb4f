"""The file dialog."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path
from typing import Literal

from slimgui import imgui

from viewer.app.ui import theme, widgets
from viewer.app.ui.widgets import Ui, shortened
from viewer.app.workspace import Workspace
from viewer.base import resources
from viewer.base.geometry import Rect
from viewer.engine.inputs import is_folder
from viewer.media.folders import natural_order
from viewer.media.opening import READABLE_SUFFIXES

Wanted = Literal["picture", "kernel"]

_STEPS = {"Up": -1, "Down": 1, "PageUp": -10, "PageDown": 10}


class Dialog:
    """Typing narrows the list, or gives a path; the arrows and Enter choose."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._choose: Callable[[Path], object] | None = None
        self._title = ""
        self._wanted: Wanted = "picture"
        self._folder = Path()
        self._problem = ""
        self._shows_all = False
        self._entries: list[str] = []
        """A folder's name ends with a slash."""
        self._matches: list[str] = []
        self._typed = ""
        self._selected = 0
        self._visits = 0
        self._should_scroll = False

    @property
    def is_open(self) -> bool:
        return self._choose is not None

    def open(self, title: str, wanted: Wanted, choose: Callable[[Path], object]) -> None:
        self._title, self._wanted, self._choose = title, wanted, choose
        path = self._workspace.document.path if self._workspace.document else None
        self._enter(path.parent if path and path != resources.SAMPLE else Path())

    def close(self) -> None:
        self._choose, self._entries, self._matches = None, [], []

    def press(self, key: str) -> bool:
        """False for a key that is the text field's."""
        if key == "Escape":
            self.close()
        elif key == "Enter":
            self._accept()
        elif key in _STEPS:
            self._selected = max(min(self._selected + _STEPS[key], len(self._matches) - 1), 0)
            self._should_scroll = True
        elif key == "Backspace" and not self._typed:
            self._enter(self._folder.parent)
        else:
            return key.endswith("Tab")
        return True

    def show(self, ui: Ui) -> None:
        size = ui.workspace.screen.size
        width, height = min(ui.px(620), size.width), min(ui.px(480), size.height)
        rect = Rect((size.width - width) // 2, (size.height - height) // 2, width, height)
        if not imgui.is_popup_open("dialog"):
            imgui.open_popup("dialog")
        imgui.set_next_window_pos((rect.x, rect.y))
        imgui.set_next_window_size((width, height))
        if not imgui.begin_popup_modal("dialog", flags=widgets.ON_TOP)[0]:
            return
        ui.text(self._title, theme.ACCENT)
        if ui.button("Up"):
            ui.later(self._enter, self._folder.parent)
        imgui.same_line()
        if ui.button("Home"):
            ui.later(self._enter, Path(os.path.expanduser("~")))  # noqa: PTH111 (it never raises)
        imgui.same_line(0, ui.margin)
        ui.text(self._folder, theme.FAINT, ui.share(1))
        self._field(ui)
        if imgui.begin_child("entries", (0, -ui.row - ui.gap), imgui.ChildFlags.FRAME_STYLE):
            self._list(ui)
        imgui.end_child()
        is_changed, self._shows_all = imgui.checkbox("All files", self._shows_all)
        if is_changed:
            ui.later(self._enter, self._folder)
        imgui.same_line(max(width - ui.margin - 2 * ui.px(80) - ui.gap, 1))
        if ui.button("Cancel##dialog", ui.px(80)):
            ui.later(self.close)
        imgui.same_line()
        if ui.button("Open##dialog", ui.px(80), is_on=True):
            ui.later(self._accept)
        ui.watch_shape("dialog")
        imgui.end_popup()

    @staticmethod
    def put_away() -> None:
        """In a pass in which it is not shown."""
        if imgui.is_popup_open("dialog") and imgui.begin_popup_modal("dialog", flags=widgets.ON_TOP)[0]:
            imgui.close_current_popup()
            imgui.end_popup()

    def _field(self, ui: Ui) -> None:
        # A new identity empties the field, which otherwise keeps its own copy of the text.
        name = f"##typed {self._visits}"
        is_mouse_busy = imgui.is_mouse_down(imgui.MouseButton.LEFT) or imgui.is_mouse_released(
            imgui.MouseButton.LEFT
        )
        if ui.memory.held.get("dialog field") != name and not is_mouse_busy:
            imgui.set_keyboard_focus_here()
            ui.is_settled = False
        imgui.set_next_item_width(-imgui.FLT_MIN)
        is_changed, self._typed = imgui.input_text_with_hint(
            name, "Type part of a name, or a path", self._typed
        )
        ui.memory.held["dialog field"] = name if imgui.is_item_active() else None
        if is_changed:
            ui.fonts.plain(self._typed)
            self._narrow()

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
                self._problem or ("Enter opens this path" if self._typed else "Nothing to open here"),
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
        suffixes = (".cl",) if self._wanted == "kernel" else tuple(READABLE_SUFFIXES)
        self._typed, self._visits, self._problem, self._entries = "", self._visits + 1, "", []
        try:
            self._folder = Path(os.path.normpath(folder.absolute()))
            with os.scandir(self._folder) as found:
                names = [each.name + "/" * is_folder(each) for each in found]
        except OSError as error:
            self._problem, names = f"Cannot read this folder: {error.strerror}", []
        if not self._shows_all:
            names = [name for name in names if name[0] != "." and name.lower().endswith((*suffixes, "/"))]
        self._entries = sorted(names, key=lambda name: (not name.endswith("/"), natural_order(Path(name))))
        self._narrow()

    def _narrow(self) -> None:
        typed = self._typed.casefold()
        self._matches = [name for name in self._entries if typed in name.casefold()]
        exact = (index for index, name in enumerate(self._matches) if name.rstrip("/") == self._typed)
        self._selected, self._should_scroll = next(exact, 0), True

    def _accept(self) -> None:
        is_path = not self._matches or self._typed in (".", "..", "/", "~")
        name = os.path.expanduser(self._typed) if is_path else self._matches[self._selected]  # noqa: PTH111
        if is_folder(path := self._folder / name):
            self._enter(path)
        elif choose := self._choose:
            self.close()
            choose(path)

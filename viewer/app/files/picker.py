"""A dialog with a list to choose from."""

from __future__ import annotations

from collections.abc import Callable

from slimgui import imgui

from viewer.app.ui import theme
from viewer.app.ui.widgets import TextField, Ui, shortened
from viewer.app.workspace import Shown

_STEPS = {"Up": -1, "Down": 1, "PageUp": -10, "PageDown": 10}
_BUTTON_PT = 80


class Picker:
    """Typing narrows the list; the arrows and Enter choose. A name that ends with a slash is a folder's."""

    hint = "Type part of a name"
    verb = "Open"

    def __init__(
        self, shown: Shown, title: str, names: list[str], pick: Callable[[int], object], start: int = 0
    ) -> None:
        self._shown, self._title, self._pick = shown, title, pick
        self._fill(names)
        self._selected = start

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
        else:
            return key.endswith("Tab")
        return True

    def show(self, ui: Ui) -> None:
        ui.text(self._title, theme.ACCENT)
        self._header(ui)
        if self._field.show(ui, self.hint):
            self._narrow()
        if imgui.begin_child("entries", (0, -ui.row - ui.gap), imgui.ChildFlags.FRAME_STYLE):
            self._list(ui)
        imgui.end_child()
        self._footer(ui)
        closing_buttons(ui, self.verb, self._confirm, self.close)

    def _header(self, ui: Ui) -> None:
        """Rows above the field."""

    def _footer(self, ui: Ui) -> None:
        """What stands to the left of the closing buttons."""
        imgui.dummy((0, ui.row))

    def _empty_text(self) -> str:
        return "No name has these letters"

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
            ui.text(self._empty_text(), theme.FAINT)
        first = int(imgui.get_scroll_y() // row)
        imgui.push_style_color(imgui.Col.HEADER, theme.CHOSEN)
        for index, place in enumerate(self._matches[first : first + int(height // row) + 2], first):
            imgui.set_cursor_pos_y(top + index * row)
            left, name = imgui.get_cursor_pos_x(), self._names[place]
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

    def _fill(self, names: list[str]) -> None:
        self._names, self._field = names, TextField()
        self._narrow()

    def _narrow(self) -> None:
        typed, names = self._field.text, self._names
        folded = typed.casefold()
        self._matches = [place for place, name in enumerate(names) if folded in name.casefold()]
        # A name may start with a number, set apart by several spaces.
        whole = (names[place].rstrip("/").partition("   ")[0] for place in self._matches)
        exact = (index for index, name in enumerate(whole) if name == typed)
        self._selected, self._should_scroll = next(exact, 0), True

    def _accept(self) -> None:
        """Enter, or a click on the selected row."""
        if self._matches:
            self.close()
            self._pick(self._matches[self._selected])

    def _confirm(self) -> None:
        """The dialog's main button."""
        self._accept()


def closing_buttons(ui: Ui, verb: str, confirm: Callable[[], object], cancel: Callable[[], object]) -> None:
    """At the right of the present row."""
    width = ui.px(_BUTTON_PT)
    imgui.same_line(max(imgui.get_window_width() - ui.margin - 2 * width - ui.gap, 1))
    if ui.button("Cancel##dialog", width):
        ui.later(cancel)
    imgui.same_line()
    if ui.button(f"{verb}##dialog", width, is_on=True):
        ui.later(confirm)

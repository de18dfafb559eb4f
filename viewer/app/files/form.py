"""A dialog of labelled rows, each with a few choices, a line to type in, or both."""

from __future__ import annotations

import itertools
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

from slimgui import imgui

from viewer.app.files.picker import closing_buttons
from viewer.app.ui import theme
from viewer.app.ui.widgets import Ui
from viewer.app.workspace import Shown
from viewer.base.errors import ViewerError

_ROW_STEPS = {"Up": -1, "shift+Tab": -1, "Down": 1, "Tab": 1}
_CHOICE_STEPS = {"Left": -1, "Right": 1}
_KEYS = "Up and Down choose a row, Left and Right a value"
_FIELD_PT = 110
_ROW_GAP_PT = 8


class Row(NamedTuple):
    label: str
    """Also the row's key in `Form.values`."""
    choices: Mapping[str, str] = {}
    """From each button's label to its value."""
    hint: str | None = None
    """What the row's field says while it is empty. None for a row with no field."""
    tip: str = ""
    browse: Callable[[], object] | None = None


class Form(ABC):
    """Every value is text. Enter confirms, and a `ViewerError` from `confirm` keeps the form open."""

    verb: str
    _numbers = itertools.count()

    def __init__(self, shown: Shown, title: str, values: dict[str, str]) -> None:
        self.values = values
        self._shown, self._title = shown, title
        self._problem = ""
        self._row, self._wants_keys, self._number = 0, True, next(self._numbers)

    @abstractmethod
    def rows(self) -> list[Row]: ...

    @abstractmethod
    def confirm(self) -> None: ...

    def summary(self) -> str:
        """What confirming will do. It may raise `ViewerError`."""
        return ""

    def set(self, label: str, value: str) -> None:
        self.values[label], self._problem = value, ""

    @property
    def height_pt(self) -> int:
        return (len(self.rows()) + 2) * (theme.ROW_PT + _ROW_GAP_PT) + 2 * theme.ROW_PT + 2 * theme.MARGIN_PT

    def close(self) -> None:
        self._shown.dialog = None

    def press(self, key: str) -> bool:
        rows = self.rows()
        row = rows[min(self._row, len(rows) - 1)]
        if key == "Escape":
            self.close()
        elif key == "Enter":
            self._confirm()
        elif key in _ROW_STEPS:
            self._focus((rows.index(row) + _ROW_STEPS[key]) % len(rows))
        elif key in _CHOICE_STEPS and row.choices:
            values, step = list(row.choices.values()), _CHOICE_STEPS[key]
            present = self.values.get(row.label, "")
            self._choose(
                row, values[(values.index(present) + step) % len(values) if present in values else 0]
            )
        else:
            return row.hint is None
        return True

    def show(self, ui: Ui) -> None:
        imgui.push_style_var_y(imgui.StyleVar.ITEM_SPACING, ui.px(_ROW_GAP_PT))
        imgui.align_text_to_frame_padding()
        ui.text(self._title, theme.ACCENT)
        for index, row in enumerate(self.rows()):
            self._show_row(ui, index, row)
        imgui.pop_style_var()
        try:
            text, colour = (self._problem, theme.ERROR) if self._problem else (self.summary(), theme.FAINT)
        except ViewerError as error:
            text, colour = str(error), theme.WARNING
        imgui.push_text_wrap_pos(0)
        ui.text(text, colour)
        imgui.pop_text_wrap_pos()
        imgui.set_cursor_pos_y(max(imgui.get_window_height() - ui.margin - ui.row, imgui.get_cursor_pos_y()))
        imgui.align_text_to_frame_padding()
        ui.text(_KEYS, theme.FAINT)
        closing_buttons(ui, self.verb, self._confirm, self.close)

    def _show_row(self, ui: Ui, index: int, row: Row) -> None:
        value = self.values.get(row.label, "")
        if index == self._row:
            x, y = imgui.get_cursor_screen_pos()
            mark = (x - ui.px(5), y + ui.px(3)), (x - ui.px(3), y + ui.row - ui.px(3))
            imgui.get_window_draw_list().add_rect_filled(*mark, theme.packed(theme.ACCENT))
        ui.label(row.label, row.tip)
        if row.hint is not None:
            if index == self._row and self._wants_keys and not imgui.is_mouse_down(imgui.MouseButton.LEFT):
                imgui.set_keyboard_focus_here()
                self._wants_keys = ui.is_settled = False
            if row.choices or row.browse:
                imgui.set_next_item_width(ui.px(_FIELD_PT) if row.choices else -ui.px(80) - ui.gap)
            is_changed, typed = imgui.input_text_with_hint(f"##{row.label} {self._number}", row.hint, value)
            ui.fonts.plain(typed)  # Asks for a font for each script typed.
            if is_changed:
                ui.later(self.set, row.label, typed)
            if imgui.is_item_clicked():
                self._row = index
            if row.choices or row.browse:
                imgui.same_line()
        if row.choices:
            ui.segments(row.label, row.choices, value, partial(self._choose, row))
        elif row.browse and ui.button("Choose...", ui.px(80)):
            ui.later(self._focus, index)
            ui.later(row.browse)

    def _choose(self, row: Row, value: str) -> None:
        self.set(row.label, value)
        self._focus([each.label for each in self.rows()].index(row.label))

    def _focus(self, index: int) -> None:
        """ImGui keeps its own copy of a field that is being typed in, until the field gets a new name."""
        self._row, self._wants_keys, self._number = index, True, next(self._numbers)

    def _confirm(self) -> None:
        try:
            self.confirm()
        except ViewerError as error:
            self._problem = str(error)
        else:
            self.close()

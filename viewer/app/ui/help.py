"""The list of keys, made from the table that binds them."""

from __future__ import annotations

import math

from slimgui import imgui

from viewer.app.bindings import BINDINGS
from viewer.app.input.binding import Binding
from viewer.app.ui import theme, widgets
from viewer.app.ui.widgets import Ui
from viewer.base.geometry import Rect

_KEYED = {title: [each for each in group if each.keys] for title, group in BINDINGS.items()}
_COLUMN_PT = 400
_KEYS_PT = 136
_MOUSE = (
    "The wheel zooms, and a drag pans; with a tool out, drag with the right button. ctrl+p finds any command."
)


def help_card(ui: Ui) -> None:
    if not ui.shown.help:
        return
    size, line = ui.workspace.screen.size, imgui.get_text_line_height() + ui.px(2)
    columns = _columns(min(max((size.width - 4 * ui.margin) // ui.px(_COLUMN_PT), 1), 3))
    width = min(len(columns) * ui.px(_COLUMN_PT) + 3 * ui.margin, size.width)
    height = min(int(max(map(_rows, columns)) * line) + ui.row + 4 * ui.margin, size.height)
    rect = Rect((size.width - width) // 2, (size.height - height) // 2, width, height)
    with ui.window("help", rect, widgets.ON_TOP | imgui.WindowFlags.NO_NAV, (2 * ui.margin, ui.margin)):
        if scroll_rows := ui.memory.help_scroll_rows:
            imgui.set_scroll_y(imgui.get_scroll_y() + scroll_rows * line)
            ui.is_settled = False
        ui.key_button("Close", "?")
        imgui.same_line(0, ui.margin)
        ui.text(_MOUSE, theme.FAINT, ui.share(1))
        for index, titles in enumerate(columns):
            x, y = 2 * ui.margin + index * ui.px(_COLUMN_PT), float(ui.row + 2 * ui.margin)
            for title in titles:
                imgui.set_cursor_pos((x, y))
                ui.text(title.upper(), theme.FAINT)
                for binding in _KEYED[title]:
                    y += line
                    imgui.set_cursor_pos((x + ui.margin * bool(binding.tool), y))
                    ui.text(_keys(binding), theme.ACCENT)
                    imgui.set_cursor_pos((x + ui.px(_KEYS_PT), y))
                    ui.text(binding.help)
                y += 2 * line
    ui.memory.help_scroll_rows = 0 if height == size.height else None


def _keys(binding: Binding) -> str:
    keys = binding.keys.split()
    return keys[0].replace("Left", "arrows") if binding.by_key else "  ".join(keys)


def _rows(titles: list[str]) -> int:
    return sum(len(_KEYED[title]) + 2 for title in titles) - 1


def _columns(count: int) -> list[list[str]]:
    """The groups in their order, in the shortest columns that hold them."""
    most_rows = math.ceil(_rows(list(_KEYED)) / count)
    while True:
        columns: list[list[str]] = [[]]
        for title in _KEYED:
            if columns[-1] and _rows([*columns[-1], title]) > most_rows:
                columns.append([])
            columns[-1].append(title)
        if len(columns) <= count:
            return columns
        most_rows += 1

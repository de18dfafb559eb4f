"""The command palette: every binding and filter, found by typing a few letters."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from slimgui import imgui

from viewer.app.filtering.actions import add_filter
from viewer.app.input.keyboard import Keyboard
from viewer.app.ui import theme
from viewer.app.ui.widgets import TextField, Ui
from viewer.app.workspace import Workspace
from viewer.filters import catalog

_STEPS = {"Up": -1, "Down": 1, "PageUp": -10, "PageDown": 10}


class _Command(NamedTuple):
    group: str
    title: str
    key: str
    run: Callable[[Workspace], object]
    more_words: str = ""
    """Searched, but not shown."""


class Palette:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._commands = self._matches = list(_commands(workspace))
        self._field = TextField()
        self._selected = 0
        self._should_scroll = True

    def press(self, key: str) -> bool:
        if key in ("Escape", "ctrl+p"):
            self._run(None)
        elif key == "Enter":
            if self._matches:
                self._run(self._matches[self._selected])
        elif key in _STEPS:
            self._selected = max(min(self._selected + _STEPS[key], len(self._matches) - 1), 0)
            self._should_scroll = True
        else:
            return key.endswith("Tab")
        return True

    def show(self, ui: Ui) -> None:
        if self._field.show(ui, "Type what you want to do"):
            self._narrow()
        if imgui.begin_child("commands"):
            for index, command in enumerate(self._matches):
                self._row(ui, index, command)
            if not self._matches:
                ui.text("No command has these words", theme.FAINT)
            ui.watch_shape("commands")
        imgui.end_child()
        is_inside = imgui.is_mouse_hovering_rect(imgui.get_window_pos(), _far_corner(), False)
        if imgui.is_mouse_clicked(imgui.MouseButton.LEFT) and not is_inside:
            ui.later(self._run, None)

    def _row(self, ui: Ui, index: int, command: _Command) -> None:
        width = ui.share(1)
        imgui.push_style_color(imgui.Col.HEADER, theme.CHOSEN)
        flags = imgui.SelectableFlags.NO_AUTO_CLOSE_POPUPS
        if imgui.selectable(f"##command {index}", index == self._selected, flags)[0]:
            ui.later(self._run, command)
        imgui.pop_style_color()
        if index == self._selected and self._should_scroll:
            imgui.set_scroll_here_y()
            self._should_scroll = ui.is_settled = False
        if imgui.is_item_visible():
            for text, left, colour in (
                (command.group, ui.gap, theme.FAINT),
                (command.title, ui.px(88), theme.TEXT),
                (command.key, width - imgui.calc_text_size(command.key)[0] - ui.gap, theme.ACCENT),
            ):
                imgui.same_line(max(left, 1))
                ui.text(text, colour)

    def _narrow(self) -> None:
        """Commands whose title has all the words come first, and of those the titles that start so."""
        typed = self._field.text.casefold().strip()

        def has_all(*texts: str) -> bool:
            return all(word in " ".join(texts).casefold() for word in typed.split())

        found = [
            each for each in self._commands if has_all(each.group, each.title, each.key, each.more_words)
        ]
        found.sort(key=lambda each: (not has_all(each.title), not each.title.casefold().startswith(typed)))
        self._matches, self._selected, self._should_scroll = found, 0, True

    def _run(self, command: _Command | None) -> None:
        self._workspace.shown.dialog = None  # First, since the command may open another dialog.
        if command:
            command.run(self._workspace)


def _far_corner() -> tuple[float, float]:
    (x, y), (width, height) = imgui.get_window_pos(), imgui.get_window_size()
    return x + width, y + height


def _commands(workspace: Workspace) -> Iterator[_Command]:
    """The bindings of the tool that is out, then all that need no tool, then the filters."""
    keyboard, tool = workspace.get(Keyboard), workspace.pane.tool
    for tool_name in dict.fromkeys([tool.name if tool else None, None]):
        for group, bindings in keyboard.table.items():
            for binding in (
                each for each in bindings if each.tool == tool_name and each.is_useful(workspace)
            ):
                for key, single in binding.by_key.items() or [
                    (next(iter(binding.keys.split()), ""), binding)
                ]:
                    way = f": {key.split('+')[-1].lower()}" if binding.by_key else ""
                    title = binding.help[0].upper() + binding.help[1:] + way
                    yield _Command(group, title, key * (keyboard.binding_for(key) is single), single.press)
    for name in catalog.filter_files():
        about = catalog.find_filter(name).help if catalog.is_built_in(name) else ""
        yield _Command("Filter", f"Add {name}", "", partial(add_filter, name=name), about)

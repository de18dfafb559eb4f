"""The panel beside the picture."""

from __future__ import annotations

from slimgui import imgui

from viewer.app.input.keyboard import Keyboard
from viewer.app.ui import theme, widgets
from viewer.app.ui.contents import SECTIONS
from viewer.app.ui.widgets import Ui

_MORE = {
    "Save the recipe": "ctrl+shift+s",
    "Copy the picture": "ctrl+shift+c",
    "Paste a picture": "ctrl+v",
    "Copy as a command": "ctrl+c",
    "All commands...": "ctrl+p",
    "Full screen": "f",
    "Hide the panel": "p",
    "Help": "?",
    "Quit": "q",
}


def panel(ui: Ui) -> None:
    take_focus = ui.shown.panel_has_keys and not ui.memory.held.get("panel keys")
    ui.memory.held["panel keys"] = ui.shown.panel_has_keys
    if not ui.regions.panel.area:
        return
    if take_focus:
        ui.is_settled = False
        imgui.set_next_window_focus()
    with ui.window("panel", ui.regions.panel, widgets.PANEL):
        if take_focus:
            imgui.set_keyboard_focus_here()
        imgui.set_nav_cursor_visible(ui.shown.panel_has_keys)
        _commands(ui)
        for section in SECTIONS:
            if section.is_shown(ui.workspace) and ui.section(section.title, is_open=section.is_open):
                for row in section.rows:
                    row(ui)
    if ui.shown.panel_has_keys:
        rect = ui.regions.panel
        corners = (rect.x, rect.y), (rect.x + ui.px(2), rect.bottom)
        imgui.get_background_draw_list().add_rect_filled(*corners, theme.packed(theme.ACCENT))


def _commands(ui: Ui) -> None:
    history = ui.pane.document.history if ui.pane.document else None
    is_unsaved = bool(history and history.is_unsaved)
    ui.key_buttons(
        {"Open...": "ctrl+o", "Previous": "Left", "Next": "Right", "Save": "ctrl+s"},
        on=["ctrl+s"] * is_unsaved,
    )
    width = ui.share(4)
    ui.key_button("Undo", "ctrl+z", width, is_enabled=bool(history and history.can_undo))
    imgui.same_line()
    ui.key_button("Redo", "ctrl+y", width, is_enabled=bool(history and history.can_redo))
    imgui.same_line()
    ui.key_button("Reset", "r", width)
    imgui.same_line()
    if ui.button("More...", width):
        imgui.open_popup("more")
    if imgui.begin_popup("more"):
        for label, key in _MORE.items():
            if imgui.menu_item(label, key)[0] and (binding := ui.workspace.get(Keyboard).binding_for(key)):
                ui.later(binding.press, ui.workspace)
        ui.watch_shape("more")
        imgui.end_popup()

"""The panel beside the picture."""

from __future__ import annotations

from slimgui import imgui

from viewer.app.browsing.organiser import Organiser
from viewer.app.input.keyboard import Keyboard
from viewer.app.ui import theme, widgets
from viewer.app.ui.contents import SECTIONS
from viewer.app.ui.widgets import Ui

_UNSCROLLED = widgets.PANEL | imgui.WindowFlags.NO_SCROLLBAR | imgui.WindowFlags.NO_SCROLL_WITH_MOUSE
_MORE = {
    "Open a recent file...": "ctrl+r",
    "Save as...": "ctrl+e",
    "Export several files...": "ctrl+shift+e",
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
    with ui.window("panel", ui.regions.panel, _UNSCROLLED):
        if take_focus:
            imgui.set_keyboard_focus_here()
        imgui.set_nav_cursor_visible(ui.shown.panel_has_keys)
        _commands(ui)
        _sections(ui)
    if ui.shown.panel_has_keys:
        rect = ui.regions.panel
        corners = (rect.x, rect.y), (rect.x + ui.px(2), rect.bottom)
        imgui.get_background_draw_list().add_rect_filled(*corners, theme.packed(theme.ACCENT))


def _sections(ui: Ui) -> None:
    """The sections scroll, and the commands above them stay."""
    flags = imgui.ChildFlags.NAV_FLATTENED | imgui.ChildFlags.ALWAYS_USE_WINDOW_PADDING
    imgui.dummy((0, 1))
    imgui.separator()
    size = ui.regions.panel.width, max(ui.regions.panel.height - imgui.get_cursor_pos_y(), 1)
    imgui.set_cursor_pos_x(0)
    imgui.push_style_var(imgui.StyleVar.WINDOW_PADDING, (ui.margin, 0))
    imgui.begin_child("sections", size, flags)
    imgui.pop_style_var()
    for index, section in enumerate(each for each in SECTIONS if each.is_shown(ui.workspace)):
        if index:
            imgui.dummy((0, ui.px(1)))
            imgui.separator()
        if ui.section(section.title, is_open=section.is_open):
            for row in section.rows:
                row(ui)
    imgui.dummy((0, ui.gap))
    ui.watch_shape("sections")
    imgui.end_child()


def _commands(ui: Ui) -> None:
    history = ui.pane.document.history if ui.pane.document else None
    is_unsaved = bool(history and history.is_unsaved)
    ui.key_buttons(
        {"Open...": "ctrl+o", "Previous": "Left", "Next": "Right", "Save": "ctrl+s"},
        on=["ctrl+s"] * is_unsaved,
    )
    width = ui.share(4)
    can_undo = bool(history and history.can_undo) or ui.workspace.get(Organiser).can_undo
    ui.key_button("Undo", "ctrl+z", width, is_enabled=can_undo)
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

"""Everything that the interface shows, in one pass."""

from __future__ import annotations

from slimgui import imgui

from viewer.app.ui import contents, messages, status, theme, widgets
from viewer.app.ui.help import help_card
from viewer.app.ui.panel import panel
from viewer.app.ui.regions import Regions
from viewer.app.ui.widgets import Ui
from viewer.app.workspace import Workspace
from viewer.base.geometry import Rect, Size

_DIALOG_PT = Size(620, 480)


def regions(workspace: Workspace) -> Regions:
    strips_pt = tuple([strip.height_pt * bool(strip.is_shown(workspace)) for strip in contents.STRIPS])
    return Regions.of(workspace.screen.size, workspace.screen.scale, workspace.shown.panel, strips_pt)


def show(ui: Ui) -> None:
    for overlay in contents.OVERLAYS if ui.pane.document else ():
        overlay(ui)
    panel(ui)
    for index, (strip, rect) in enumerate(zip(contents.STRIPS, ui.regions.strips, strict=True)):
        if rect.area:
            _rule(ui, rect)
            with ui.window(f"strip {index}", rect, widgets.BAR, (ui.margin, ui.px(6))):
                strip.draw(ui)
    if ui.regions.status.area:
        _rule(ui, ui.regions.status)
        status.status(ui)
    messages.signs(ui, [text for signs in contents.SIGNS for text in signs(ui)])
    messages.messages(ui)
    help_card(ui)
    _dialog(ui)


def _dialog(ui: Ui) -> None:
    dialog, size = ui.shown.dialog, ui.workspace.screen.size
    if not imgui.is_popup_open("dialog"):
        if dialog is None:
            return
        imgui.open_popup("dialog")
    height_pt = getattr(dialog, "height_pt", _DIALOG_PT.height)
    width, height = min(ui.px(_DIALOG_PT.width), size.width), min(ui.px(height_pt), size.height)
    imgui.set_next_window_pos(((size.width - width) // 2, (size.height - height) // 2))
    imgui.set_next_window_size((width, height))
    if imgui.begin_popup_modal("dialog", flags=widgets.ON_TOP)[0]:
        if dialog:
            dialog.show(ui)
            ui.watch_shape("dialog")
        else:
            imgui.close_current_popup()
        imgui.end_popup()


def _rule(ui: Ui, rect: Rect) -> None:
    corners = (rect.x, rect.y), (rect.right, rect.y + max(ui.px(1), 1))
    canvas = imgui.get_background_draw_list()
    canvas.push_clip_rect(*corners)
    canvas.add_rect_filled(*corners, theme.packed(theme.LINE))
    canvas.pop_clip_rect()

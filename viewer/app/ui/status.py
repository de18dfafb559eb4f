"""The status bar."""

from __future__ import annotations

from slimgui import imgui

from viewer.app.files.navigation import Files
from viewer.app.files.saving import Saver
from viewer.app.ui import theme, widgets
from viewer.app.ui.widgets import Ui

_BETWEEN = "  ·  "
_BUSY_AFTER_S = 0.15


def status(ui: Ui) -> None:
    rect, document, backend = ui.regions.status, ui.pane.document, ui.workspace.bridge.backend
    sign = "shared" if backend == "shared" else "copied"
    zooms = {"Fit": "0", "1:1": "1", "Filmstrip": "ctrl+f"} if document and rect.width > ui.px(700) else {}
    buttons = {**zooms, f"    {sign}###device": "I", "Commands": "ctrl+p", "Panel": "p", "Help": "?"}
    widths = [imgui.calc_text_size(label.split("#")[0])[0] + 2 * ui.margin for label in buttons]
    right = max(rect.width - sum(widths) - ui.gap, 1)
    with ui.window("status", rect, widgets.BAR, (ui.margin, (rect.height - ui.row) // 2 + 1)):
        imgui.align_text_to_frame_padding()
        if document:
            _describe(ui, document.path.name if document.path else document.name, right - ui.margin)
            ui.tip(str(document.path or ""))
        imgui.push_style_color(imgui.Col.BUTTON, theme.CLEAR)
        for (label, key), width in zip(buttons.items(), widths, strict=True):
            imgui.set_cursor_pos((right, (rect.height - ui.row) // 2 + 1))
            ui.key_button(label, key, width, is_on=key == "I" and ui.shown.timings)
            if key == "I":
                dot = right + ui.px(13), rect.y + rect.height / 2 + ui.px(1)
                colour = theme.packed(theme.GOOD if backend == "shared" else theme.FAINT)
                imgui.get_window_draw_list().add_circle_filled(dot, 3.5 * ui.scale, colour)
            right += width
        imgui.pop_style_color()


def _describe(ui: Ui, name: str, right: float) -> None:
    """The picture's name, which is the first to be cut short, and then its facts."""
    busy, facts = _busy_with(ui), _BETWEEN + _BETWEEN.join(_facts(ui))
    right -= imgui.calc_text_size(busy)[0]
    imgui.begin_group()
    ui.text(name, theme.TEXT, max(right - ui.margin - imgui.calc_text_size(facts)[0], right * 0.35))
    imgui.same_line(0, 0)
    ui.text(facts, theme.FAINT, right - imgui.get_cursor_pos_x() + 1)
    imgui.end_group()
    if busy:
        imgui.same_line(0, ui.margin)
        ui.text(busy, theme.WARNING)


def _facts(ui: Ui) -> list[str]:
    pane, document = ui.pane, ui.pane.document
    assert document
    placement, source, position = pane.placement, document.source, ui.workspace.get(Files).position
    content = document.frame.yuv if document.frame else None
    return [
        *([f"{position[0]} of {position[1]}"] if position and position[1] > 1 else []),
        " to ".join(
            f"{size.width} × {size.height}" for size in dict.fromkeys([source.size, placement.output])
        ),
        content.description if content else str(source.format),
        f"{placement.zoom:.0%}" if placement.zoom >= 0.1 else f"{placement.zoom:.1%}",
    ]


def _busy_with(ui: Ui) -> str:
    saver, files, held = ui.workspace.get(Saver), ui.workspace.get(Files), ui.memory.held
    if saver.is_pending or files.is_pending:
        return "Saving..." if saver.is_pending else "Opening..."
    if not (ui.pane.is_busy and ui.pane.document):
        held.pop("busy", None)
        return ""
    # Each frame of a clip is a moment's work, for which the sign would only flicker.
    source_id = id(ui.pane.document.source)
    if held.get("busy", (None,))[0] != source_id:
        held["busy"] = source_id, ui.now_s + _BUSY_AFTER_S
    return "" if ui.is_before(held["busy"][1]) else "Working..."

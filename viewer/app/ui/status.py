"""The status bar."""

from __future__ import annotations

from slimgui import imgui

from viewer.app.files.navigation import Files
from viewer.app.files.saving import Saver
from viewer.app.ui import theme, widgets
from viewer.app.ui.widgets import Ui
from viewer.base.values import Colour

_BETWEEN = "  ·  "
_BUSY_AFTER_S = 0.15


def status(ui: Ui) -> None:
    rect, bridge, document = ui.regions.status, ui.workspace.bridge, ui.pane.document
    line = imgui.get_text_line_height()
    with ui.window(
        "status", rect, widgets.BAR, (ui.margin, max((rect.height - 2 * line - ui.px(2)) // 2, 0))
    ):
        top, right = imgui.get_cursor_pos_y(), rect.width - ui.px(112) - ui.margin
        end = right - _at_right(ui, _times(ui, (right - ui.margin) * 0.5), right, theme.FAINT)
        if document:
            _pair(ui, document.path.name if document.path else document.name, _facts(ui), end, theme.TEXT)
            ui.tip(str(document.path or ""))
        imgui.set_cursor_pos((ui.margin, top + line + ui.px(2)))
        end = right - _at_right(ui, _busy_with(ui), right, theme.WARNING)
        _pair(ui, ui.pane.device.name, [f"{bridge.backend}: {bridge.reason}"], end, theme.FAINT)
        ui.tip(f"{ui.pane.device.name}\n{bridge.backend}: {bridge.reason}")
        imgui.set_cursor_pos((right + ui.margin, (rect.height - ui.row) // 2))
        ui.key_button("Panel", "p", ui.px(52), is_on=bool(ui.regions.panel.area))
        imgui.same_line()
        ui.key_button("Help", "?", ui.px(46), is_on=ui.shown.help)


def _times(ui: Ui, width: float) -> str:
    """As many stages' times as fit in `width`. The quickest stages are the first to go."""
    times = _stage_times_ms(ui)
    while times:
        text = _BETWEEN.join(f"{name} {ms:.{2 if ms < 10 else 0}f}" for name, ms in times) + " ms"
        if imgui.calc_text_size(text := ui.fonts.plain(text))[0] <= width:
            return text
        times.remove(min(times[:-1] or times, key=lambda each: each[1]))
    return ""


def _stage_times_ms(ui: Ui) -> list[tuple[str, float]]:
    """Each stage's time on the device, then the whole of the last frame."""
    picture, frames_ms = ui.pane.renderer, ui.workspace.statistics.frame_ms
    filters = picture.pyramid.watches.items() if picture.pyramid else ()
    watches = [*((stage.step.label, watch) for stage, watch in filters), *picture.watches.items()]
    times = [(name, watch.elapsed_ms) for name, watch in watches if watch.is_used]
    return [*times, ("frame", frames_ms[-1])] if frames_ms else times


def _facts(ui: Ui) -> list[str]:
    pane, document = ui.pane, ui.pane.document
    assert document
    placement, source, position = pane.placement, document.source, ui.workspace.get(Files).position
    content = document.frame.yuv if document.frame else None
    return [
        *([f"{position[0]} of {position[1]}"] if position and position[1] > 1 else []),
        f"{source.size}" + (f" to {placement.output}" if placement.output != source.size else ""),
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


def _pair(ui: Ui, name: str, facts: list[str], right: float, colour: Colour) -> None:
    """A name and what is said of it, of which the name is the first to be cut short."""
    words, room = ui.fonts.plain(_BETWEEN + _BETWEEN.join(facts)), right - ui.margin
    imgui.begin_group()
    ui.text(name, colour, max(room - imgui.calc_text_size(words)[0], room * 0.35))
    imgui.same_line(0, 0)
    ui.text(words, theme.FAINT, right - imgui.get_cursor_pos_x() + 1)
    imgui.end_group()


def _at_right(ui: Ui, text: str, right: float, colour: Colour) -> float:
    """Leaves the cursor where it was. Returns the width taken."""
    start, width = imgui.get_cursor_pos(), imgui.calc_text_size(text)[0]
    imgui.set_cursor_pos_x(right - width)
    imgui.text_colored(colour, text)
    imgui.set_cursor_pos(start)
    return width + 2 * ui.margin

"""The status bar, and the strip above it for a tool or a clip."""

from __future__ import annotations

from slimgui import imgui

from viewer.app.ui import theme, widgets
from viewer.app.ui.widgets import Ui
from viewer.base.geometry import Rect
from viewer.base.values import Colour
from viewer.editing.crop_box import ASPECTS

_BETWEEN = "  ·  "
_BUSY_AFTER_S = 0.15


def status(ui: Ui) -> None:
    rect, bridge, document = ui.regions.status, ui.workspace.bridge, ui.workspace.document
    _rule(ui, rect)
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
        _pair(ui, ui.workspace.device.name, [f"{bridge.backend}: {bridge.reason}"], end, theme.FAINT)
        ui.tip(f"{ui.workspace.device.name}\n{bridge.backend}: {bridge.reason}")
        imgui.set_cursor_pos((right + ui.margin, (rect.height - ui.row) // 2))
        ui.key_button("Panel", "p", ui.px(52), is_on=bool(ui.regions.panel.area))
        imgui.same_line()
        ui.key_button("Help", "?", ui.px(46), is_on=ui.workspace.shown.help)


def _times(ui: Ui, width: float) -> str:
    """As many as fit. The cheapest are the first to go."""
    times = _stage_times_ms(ui)
    while times:
        text = _BETWEEN.join(f"{name} {ms:.{2 if ms < 10 else 0}f}" for name, ms in times) + " ms"
        if imgui.calc_text_size(text := ui.fonts.plain(text))[0] <= width:
            return text
        times.remove(min(times[:-1] or times, key=lambda each: each[1]))
    return ""


def _stage_times_ms(ui: Ui) -> list[tuple[str, float]]:
    """Each stage's time on the device, then the whole of the last frame."""
    picture, frames_ms = ui.controls.picture, ui.controls.statistics.frame_ms
    filters = picture.pyramid.watches.items() if picture.pyramid else ()
    watches = [*((stage.step.label, watch) for stage, watch in filters), *picture.watches.items()]
    times = [(name, watch.elapsed_ms) for name, watch in watches if watch.is_used]
    return [*times, ("frame", frames_ms[-1])] if frames_ms else times


def strip(ui: Ui) -> None:
    rect, tool = ui.regions.strip, ui.workspace.tool
    _rule(ui, rect)
    with ui.window("strip", rect, widgets.BAR, (ui.margin, (rect.height - ui.row) // 2)):
        if tool:
            ui.key_button("Apply" if tool == "crop" else "Done", "Enter", ui.px(64), tool=tool, is_on=True)
            imgui.same_line()
            ui.key_button("Cancel", "Escape", ui.px(64), tool=tool)
            imgui.same_line(0, 2 * ui.margin)
        {"crop": _crop, "straighten": _straighten}.get(tool or "", _transport)(ui)


def _crop(ui: Ui) -> None:
    crop = ui.controls.crop
    ui.key_button("Whole", "Delete", tool="crop")
    imgui.same_line(0, 2 * ui.margin)
    if ui.share(1) < ui.px(480):
        imgui.set_next_item_width(min(ui.px(110), ui.share(1)))
        if aspect := ui.combo("aspect", ASPECTS, crop.aspect):
            ui.later(crop.set_aspect, aspect)
        return
    for aspect in ASPECTS:
        if ui.button(f"{aspect}##aspect", is_on=aspect == crop.aspect):
            ui.later(crop.set_aspect, aspect)
        ui.tip(
            "The original shape, turned on its side   (o, O)"
            if aspect == "upright"
            else "The box's shape   (o, O)"
        )
        imgui.same_line()
    imgui.new_line()


def _straighten(ui: Ui) -> None:
    ui.key_button("Trim the corners", "t", tool="straighten", is_on=ui.edit.canvas == "inscribed")
    imgui.same_line(0, 2 * ui.margin)
    ui.text(f"{ui.edit.rotate:.2f}°")
    imgui.same_line(0, 2 * ui.margin)
    ui.text("Drag a line along a horizon or an upright, or turn with a and d", theme.FAINT, ui.share(1))


def _transport(ui: Ui) -> None:
    if (player := ui.controls.playback.player) is None:
        return
    ui.key_button("Pause###play" if player.is_playing else "Play###play", "Space", ui.px(56))
    for label, key in (("<##frame", ","), (">##frame", ".")):
        imgui.same_line()
        ui.key_button(label, key, ui.row)
    imgui.same_line()
    ui.key_button("Loop", "L", is_on=player.loop, is_enabled=player.can_seek)
    imgui.same_line(0, ui.margin)
    count, duration_s = player.frame_count, player.duration_s
    is_narrow = ui.share(1) < ui.px(400)
    words = _clock(player.time_s) + (f" / {_clock(duration_s)}" if duration_s and not is_narrow else "")
    if player.can_seek and count and count > 1:
        imgui.set_next_item_width(max(ui.share(1) - ui.px(145 if is_narrow else 230), ui.share(3)))
        last = min(count - 1, 2**30 - 1)
        index = ui.slider("##seek", player.index, (0, last), "%d" if is_narrow else f"frame %d of 0-{last}")
        if index is not None and index != ui.memory.held.get("seek"):
            ui.later(player.seek, int(index))
        ui.memory.held["seek"] = index if imgui.is_item_active() else None
    else:
        ui.text(f"frame {player.index}")
    imgui.same_line(0, ui.margin)
    ui.text(words)
    imgui.same_line(0, ui.margin)
    ui.text(f"{player.dropped} dropped", theme.WARNING if player.dropped else theme.FAINT)


def _facts(ui: Ui) -> list[str]:
    workspace, document = ui.workspace, ui.workspace.document
    assert document
    placement, source, position = workspace.placement, document.source, ui.controls.files.position
    content = document.frame.yuv if document.frame else None
    return [
        *([f"{position[0]} of {position[1]}"] if position and position[1] > 1 else []),
        f"{source.size}" + (f" to {placement.output}" if placement.output != source.size else ""),
        content.description if content else str(source.format),
        f"{placement.zoom:.0%}" if placement.zoom >= 0.1 else f"{placement.zoom:.1%}",
    ]


def _busy_with(ui: Ui) -> str:
    controls, held = ui.controls, ui.memory.held
    if controls.saver.is_pending or controls.files.is_pending:
        return "Saving..." if controls.saver.is_pending else "Opening..."
    if not (controls.picture.is_busy and ui.workspace.document):
        held.pop("busy", None)
        return ""
    # Each frame of a clip is a moment's work, for which the sign would only flicker.
    source_id = id(ui.workspace.document.source)
    if held.get("busy", (None,))[0] != source_id:
        held["busy"] = source_id, ui.now_s + _BUSY_AFTER_S
    if ui.now_s < (from_s := held["busy"][1]):
        ui.expire_at(from_s)
        return ""
    return "Working..."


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


def _rule(ui: Ui, rect: Rect) -> None:
    corners = (rect.x, rect.y), (rect.right, rect.y + max(ui.px(1), 1))
    canvas = imgui.get_background_draw_list()
    canvas.push_clip_rect(*corners)
    canvas.add_rect_filled(*corners, theme.packed(theme.LINE))
    canvas.pop_clip_rect()


def _clock(time_s: float) -> str:
    minutes, hundredths = divmod(round(time_s * 100), 6000)
    return f"{minutes}:{hundredths / 100:05.2f}"

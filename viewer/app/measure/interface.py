"""The measuring tool's marks on the picture, and its strip of figures."""

from __future__ import annotations

import math

import numpy as np
from slimgui import imgui

from viewer.app.measure import plot
from viewer.app.measure.measurement import Measurement, box_between, exact_text
from viewer.app.measure.selection import Selection, Shape
from viewer.app.ui import theme
from viewer.app.ui.widgets import Ui
from viewer.base.geometry import Rect
from viewer.base.values import Colour
from viewer.engine.comparison import rounding_notes
from viewer.pipeline.measuring.regions import line_places

HEIGHT_PT = 128

_CONTROLS_PT = 150
_SCALE_PT = 80
_MOST_ROWS = 5
_SHAPES: tuple[Shape, ...] = ("line", "box")
_HEADINGS = ("mean", "deviation", "minimum", "maximum")


def button(ui: Ui) -> None:
    tool = ui.workspace.get(Selection)
    if ui.button("Measure", ui.share(1), is_on=ui.pane.tool is tool):
        ui.later(tool.put_away if ui.pane.tool is tool else tool.toggle)
    ui.tip("A line's profile, or a box's mean, deviation, minimum and maximum   (m)")


def overlay(ui: Ui) -> None:
    if not isinstance(tool := ui.pane.tool, Selection):
        return
    canvas, on_screen = imgui.get_background_draw_list(), ui.pane.placement.viewport_from_output
    start, end = (on_screen((x + 0.5, y + 0.5)) for x, y in tool.ends)
    box, area = box_between(*tool.ends), ui.pane.viewport
    canvas.push_clip_rect(area[:2], (area.right, area.bottom), True)
    for colour, width_pt in ((theme.packed(theme.BLACK, 0.6), 3), (theme.packed(theme.WARNING), 1)):
        if tool.shape == "line":
            canvas.add_line(start, end, colour, ui.px(width_pt))
        else:
            canvas.add_rect(
                on_screen(box[:2]), on_screen((box.right, box.bottom)), colour, thickness=ui.px(width_pt)
            )
        # The start is a ring and the end a disc, which tells the profile's direction.
        canvas.add_circle(start, ui.px(4), colour, thickness=ui.px(width_pt))
        canvas.add_circle_filled(end, ui.px(3.5 + width_pt / 2), colour)
    canvas.pop_clip_rect()


def strip(ui: Ui) -> None:
    tool, (left, top), width = ui.workspace.get(Selection), imgui.get_cursor_screen_pos(), ui.share(1)
    found, half = tool.query.answer, (ui.px(_CONTROLS_PT) - ui.gap) // 2
    for shape in _SHAPES:
        if ui.button(shape.capitalize(), half, is_on=shape == tool.shape):
            ui.later(tool.choose, shape)
        imgui.same_line()
    imgui.new_line()
    ui.key_button("Copy CSV", "ctrl+c", half, is_enabled=found is not None)
    imgui.same_line()
    ui.key_button("Done", "Escape", half)
    for line in _whereabouts(tool):
        ui.text(line, theme.FAINT, ui.px(_CONTROLS_PT))
    subject, opened = found.subject if found else "", ui.pane.document and ui.pane.document.opened
    if rounding := opened and rounding_notes(opened):
        ui.text("rounded to float32", theme.WARNING, ui.px(_CONTROLS_PT))
        ui.tip(f"The {rounding[0]}")
    else:
        ui.text(subject, theme.FAINT, ui.px(_CONTROLS_PT))

    figures_left = round(left) + ui.px(_CONTROLS_PT) + 2 * ui.margin
    rect = Rect.between(figures_left, round(top), round(left + width), round(top) + ui.px(HEIGHT_PT - 12))
    imgui.set_cursor_screen_pos(rect[:2])
    if found is None:
        ui.text(tool.query.problem or "Measuring...", theme.FAINT)
    elif found.is_line:
        _profile(ui, found, rect)
    else:
        _table(ui, found, rect)


def _whereabouts(tool: Selection) -> tuple[str, str]:
    (start, end), box = tool.ends, box_between(*tool.ends)
    if tool.shape == "box":
        return f"{box.width} × {box.height}", f"at {box.x}, {box.y}"
    return f"{start[0]}, {start[1]}  to  {end[0]}, {end[1]}", f"{math.dist(start, end):.2f} pixels long"


def _profile(ui: Ui, found: Measurement, area: Rect) -> None:
    assert found.profile is not None
    values, rect = found.profile, area._replace(width=max(area.width - ui.px(_SCALE_PT), 2))
    ends = plot.value_ends(values)
    plot.curves(ui, rect, values, len(values), ends, _colours(found))
    imgui.invisible_button("##profile", rect.size)
    if imgui.is_item_hovered():
        index = plot.index_at(rect, imgui.get_mouse_pos()[0], len(values))
        plot.mark(ui, rect, index, len(values))
        x, y = line_places(*found.ends)[index]
        named = (
            f"{name} {exact_text(each)}" for name, each in zip(found.channels, values[index], strict=True)
        )
        ui.tip(f"At {x}, {y}:  {'   '.join(named)}")
    line = imgui.get_text_line_height()
    for end, y in zip(ends, (rect.bottom - line, rect.y), strict=True):
        imgui.set_cursor_screen_pos((rect.right + ui.margin, y))
        ui.text(f"{end:.6g}" if np.isfinite(values).any() else "", theme.FAINT)
    imgui.set_cursor_screen_pos((rect.x + ui.gap, rect.y))
    for channel, colour in zip(found.channels, _colours(found), strict=True):
        ui.text(channel, colour)
        imgui.same_line(0, ui.margin)


def _colours(found: Measurement) -> list[Colour]:
    """A composite's colours are lightened, since pure blue cannot be read on black."""
    tints = [
        (0.35 + 0.65 * red, 0.35 + 0.65 * green, 0.35 + 0.65 * blue, 1.0)
        for red, green, blue in found.colours
    ]
    return tints or [*map(plot.colour_of, found.channels)]


def _table(ui: Ui, found: Measurement, rect: Rect) -> None:
    """A narrow strip has fewer digits, and then fewer columns. A number is never cut short."""
    first_px, full = ui.px(80 if found.colours else 24), _cells(found, 7)
    room_px = rect.width - first_px
    rows = full if _widest(ui, full) * len(full[0]) <= room_px else _cells(found, 5)
    count = min(max(int(room_px // _widest(ui, rows)), 1), len(rows[0]))
    column_px = min(room_px / count, max(ui.px(120), _widest(ui, rows)))
    names, colours = ["", *found.channels], [theme.FAINT, *_colours(found)]
    shown = len(rows) if len(rows) <= _MOST_ROWS else _MOST_ROWS - 1
    for row in range(shown):
        y = rect.y + row * ui.row
        imgui.set_cursor_screen_pos((rect.x, y))
        ui.text(names[row], colours[row], first_px - ui.gap)
        for column, cell in enumerate(rows[row][:count]):
            imgui.set_cursor_screen_pos((rect.x + first_px + column * column_px, y))
            ui.text(cell, theme.TEXT if row else theme.FAINT)
            ui.tip("\n".join(map(" ".join, zip(full[0], full[row], strict=True))) if row else "")
    if shown < _MOST_ROWS and (shown < len(rows) or count < len(rows[0])):
        imgui.set_cursor_screen_pos((rect.x, rect.y + shown * ui.row))
        ui.text("The CSV has the rest", theme.FAINT, rect.width)


def _cells(found: Measurement, digits: int) -> list[list[str]]:
    """The headings, and then a row for each channel."""
    area = box_between(*found.ends).area
    has_gaps = any(each.samples < area for each in found.statistics)
    rows = [[*_HEADINGS, *["left out"] * has_gaps]]
    for samples, *figures in found.statistics:
        rows.append([*(f"{each:.{digits}g}" for each in figures), *[str(area - samples)] * has_gaps])
    return rows


def _widest(ui: Ui, rows: list[list[str]]) -> float:
    return max(imgui.calc_text_size(cell)[0] for row in rows for cell in row) + ui.margin

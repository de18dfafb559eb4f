"""The editor of the `curves` filter, drawn over the histogram of the picture that enters the filter."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from slimgui import imgui

from viewer.app.tone.entering import CurveHistogram
from viewer.app.ui import theme
from viewer.app.ui.widgets import Ui
from viewer.base.geometry import Affine, Point
from viewer.filters.step import FilterStep
from viewer.filters.tone import curve_values
from viewer.pipeline.measuring.histogram import BINS, Histogram

_CURVES = {"all": "points", "R": "red", "G": "green", "B": "blue"}
_COLOURS = dict(zip(_CURVES.values(), (theme.TEXT, *theme.CHANNELS), strict=True))
_STRAIGHT = [(0.0, 0.0), (1.0, 1.0)]
_HEIGHT_PT = 190
_REACH_PT = 10
_MOST_POINTS = 32
_LEAST_GAP = 0.004


@dataclass
class _Editing:
    curve: str = "points"
    point: int = 0
    """The point that is dragged, or that the sliders move."""


def curve_editor(ui: Ui, index: int, set_curve: Callable[[str, tuple[float, ...]], object]) -> None:
    """For the step at `index`. `set_curve` is given a parameter's name and its new numbers."""
    editing, step, counter = ui.state(_Editing), ui.edit.filters[index], ui.workspace.get(CurveHistogram)
    if counter.index != index:
        counter.index = index
        ui.workspace.screen.wake()
    ui.segments("curve", _CURVES, editing.curve, lambda name: setattr(editing, "curve", name))
    points = _points(step, editing.curve)
    (left, top), width, height = imgui.get_cursor_screen_pos(), ui.share(1), ui.px(_HEIGHT_PT)
    inset = ui.px(5)
    screen_from_curve = Affine(
        width - 2 * inset, 0, left + inset, 0, 2 * inset - height, top + height - inset
    )
    imgui.invisible_button("##curve", (width, height))
    ui.tip("Click to add a point, drag to move it, and right-click to remove it")
    new = _dragged(ui, points, editing, screen_from_curve) if width > 4 * inset else points
    editing.point = min(editing.point, len(new) - 1)

    canvas = imgui.get_window_draw_list()
    canvas.add_rect_filled((left, top), (left + width, top + height), theme.packed(theme.FIELD), 3 * ui.scale)
    _backdrop(counter.histogram, editing.curve, screen_from_curve)
    for name in _CURVES.values():
        if name != editing.curve and (other := _points(step, name)) != _STRAIGHT:
            _line(other, theme.packed(_COLOURS[name], 0.45), ui.scale, screen_from_curve)
    _line(new, theme.packed(_COLOURS[editing.curve]), 1.5 * ui.scale, screen_from_curve)
    for place, point in enumerate(new):
        colour = theme.ACCENT if place == editing.point else _COLOURS[editing.curve]
        canvas.add_circle_filled(screen_from_curve(point), 4 * ui.scale, theme.packed(colour))

    if (new := _controls(ui, new, editing)) != points:
        ui.later(set_curve, editing.curve, tuple(number for point in new for number in point))


def _points(step: FilterStep, curve: str) -> list[Point]:
    numbers = step.params.get(curve)
    return list(zip(numbers[::2], numbers[1::2], strict=True)) if isinstance(numbers, tuple) else _STRAIGHT


def _dragged(ui: Ui, points: list[Point], editing: _Editing, screen_from_curve: Affine) -> list[Point]:
    mouse = imgui.get_mouse_pos()
    is_removing = imgui.is_item_clicked(imgui.MouseButton.RIGHT)
    if is_removing or imgui.is_item_activated():
        distances = [math.dist(screen_from_curve(point), mouse) for point in points]
        editing.point = distances.index(min(distances))
        if min(distances) > ui.px(_REACH_PT):
            return points if is_removing else _added(points, editing, screen_from_curve.inverse()(mouse))
        return _removed(points, editing) if is_removing else points
    if imgui.is_item_active() and imgui.is_mouse_dragging(imgui.MouseButton.LEFT, ui.px(2)):
        return _moved(points, min(editing.point, len(points) - 1), screen_from_curve.inverse()(mouse))
    return points


def _controls(ui: Ui, points: list[Point], editing: _Editing) -> list[Point]:
    """The same changes by buttons and sliders, which the keys can work."""
    width = ui.share(5)
    for label, way in (("<##point", -1), (">##point", 1)):
        if ui.button(label, width):
            editing.point, ui.is_settled = (editing.point + way) % len(points), False
        ui.tip("Choose another point")
        imgui.same_line()
    if ui.button("Add##point", width):
        before = min(editing.point, len(points) - 2)
        x = (points[before][0] + points[before + 1][0]) / 2
        points = _added(points, editing, (x, float(curve_values(np.ravel(points).tolist(), x))))
    imgui.same_line()
    if ui.button("Remove##point", width, is_enabled=len(points) > 2):
        points = _removed(points, editing)
    imgui.same_line()
    if ui.button("Reset##curve", width, is_enabled=points != _STRAIGHT):
        points, editing.point = _STRAIGHT, 0
    (x, y), width = points[editing.point], ui.share(2)
    imgui.set_next_item_width(width)
    new_x = ui.slider("##in", x, (0, 1), "in %.3f")
    imgui.same_line()
    imgui.set_next_item_width(width)
    new_y = ui.slider("##out", y, (0, 1), "out %.3f")
    if new_x is None and new_y is None:
        return points
    return _moved(points, editing.point, (x if new_x is None else new_x, y if new_y is None else new_y))


def _moved(points: list[Point], index: int, to: Point) -> list[Point]:
    """The point stays between its neighbours, and inside the square."""
    least = points[index - 1][0] + _LEAST_GAP if index else 0
    most = points[index + 1][0] - _LEAST_GAP if index + 1 < len(points) else 1
    x = round(min(max(to[0], least), most), 3) if least <= most else points[index][0]
    return [*points[:index], (x, round(min(max(to[1], 0), 1), 3)), *points[index + 1 :]]


def _added(points: list[Point], editing: _Editing, at: Point) -> list[Point]:
    x = min(max(at[0], 0), 1)
    if len(points) >= _MOST_POINTS or any(abs(x - other) < _LEAST_GAP for other, _ in points):
        return points
    editing.point = index = sum(other < x for other, _ in points)
    return _moved([*points[:index], (x, at[1]), *points[index:]], index, at)


def _removed(points: list[Point], editing: _Editing) -> list[Point]:
    if len(points) <= 2:
        return points
    index, editing.point = editing.point, max(editing.point - 1, 0)
    return points[:index] + points[index + 1 :]


def _line(points: list[Point], colour: int, width: float, screen_from_curve: Affine) -> None:
    xs = np.linspace(0, 1, 129)
    ys = curve_values(np.ravel(points).tolist(), xs)
    on_screen = [screen_from_curve((float(x), float(y))) for x, y in zip(xs, ys, strict=True)]
    imgui.get_window_draw_list().add_polyline(
        np.array(on_screen, np.float32), colour, imgui.DrawFlags.NONE, width
    )


def _backdrop(histogram: Histogram | None, curve: str, screen_from_curve: Affine) -> None:
    canvas = imgui.get_window_draw_list()
    if histogram:
        channel = list(_COLOURS).index(curve) - 1
        rows = histogram.counts
        counts = rows[channel] if 0 <= channel < len(rows) else rows.sum(axis=0)
        # Clipped values pile up in the end bins, and would flatten the rest.
        shares = np.sqrt(np.minimum(counts / int(counts[1:-1].max() or counts.max() or 1), 1))
        colour = theme.packed(_COLOURS[curve], 0.2)
        for bin_index, share in enumerate(shares.tolist()):
            corners = (bin_index / BINS, share), ((bin_index + 1) / BINS, 0)
            canvas.add_rect_filled(screen_from_curve(corners[0]), screen_from_curve(corners[1]), colour)
    for quarter in (0.25, 0.5, 0.75):
        for start, end in (((quarter, 0), (quarter, 1)), ((0, quarter), (1, quarter))):
            canvas.add_line(screen_from_curve(start), screen_from_curve(end), theme.packed(theme.WHITE, 0.08))

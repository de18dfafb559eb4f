"""What is drawn on the picture itself: the crop box, the grid, the straighten line and the split."""

from __future__ import annotations

import math

from slimgui import imgui

from viewer.app.ui import theme
from viewer.app.ui.widgets import Ui, tag
from viewer.base.geometry import Point, Rect
from viewer.editing.crop_box import levelling_turn_deg

_GRID_PT = 64
_HANDLE_PT = 18


def crop_box(ui: Ui) -> None:
    crop, picture = ui.controls.crop, ui.workspace.placement.visible
    (left, top), (right, bottom) = crop.corners_px
    box = Rect.between(
        round(left), round(top), max(round(right), round(left) + 1), max(round(bottom), round(top) + 1)
    )
    for outside in picture.around(box):
        _fill(ui, outside, theme.packed(theme.BLACK, 0.6))
    for third in (1, 2):
        _hairline(ui, Rect(box.x + box.width * third // 3, box.y, 0, box.height), 0.5)
        _hairline(ui, Rect(box.x, box.y + box.height * third // 3, box.width, 0), 0.5)

    # The frame and its handles lie inside the box, which may reach the viewport's edge.
    thin, thick, length = max(ui.px(1), 1), ui.px(4), min(ui.px(_HANDLE_PT), min(box.size) // 3)
    bars = [Rect(box.x, y, box.width, thin) for y in (box.y, box.bottom - thin)]
    bars += [Rect(x, box.y, thin, box.height) for x in (box.x, box.right - thin)]
    for place in (0, 1, 2):
        x, y = box.x + (box.width - length) * place // 2, box.y + (box.height - length) * place // 2
        bars += [Rect(x, edge, length, thick) for edge in (box.y, box.bottom - thick)]
        bars += [Rect(edge, y, thick, length) for edge in (box.x, box.right - thick)]
    for bar in bars:
        _fill(ui, bar.grown(thin), theme.packed(theme.BLACK, 0.4))
    for bar in bars:
        _fill(ui, bar, theme.packed(theme.WHITE))
    has_room_below = box.bottom + ui.px(36) < ui.regions.viewport.bottom
    at = box.centre[0], min(box.bottom, ui.regions.viewport.bottom) + ui.px(6 if has_room_below else -12)
    tag(
        ui,
        f"{crop.box.width} × {crop.box.height}  at {crop.box.x}, {crop.box.y}",
        at,
        (0.5, not has_room_below),
    )


def grid(ui: Ui) -> None:
    """Level lines, which stay still while the picture turns under them."""
    viewport, step = ui.regions.viewport, max(ui.px(_GRID_PT), 8)
    for x in range(viewport.width // 2 % step, viewport.width, step):
        _hairline(ui, Rect(x, 0, 0, viewport.height), 0.3)
    for y in range(viewport.height // 2 % step, viewport.height, step):
        _hairline(ui, Rect(0, y, viewport.width, 0), 0.3)


def straighten_line(ui: Ui, start: Point, end: Point) -> None:
    canvas = imgui.get_background_draw_list()
    for colour, width_pt in ((theme.packed(theme.BLACK, 0.6), 4), (theme.packed(theme.WARNING), 2)):
        canvas.add_line(start, end, colour, ui.px(width_pt))
        for point in (start, end):
            canvas.add_circle_filled(point, ui.px(2 + width_pt / 2 + 1), colour)
    tag(ui, f"{levelling_turn_deg(start, end):+.2f}°", (end[0] + ui.px(14), end[1] + ui.px(14)))


def split(ui: Ui) -> None:
    viewport, canvas = ui.regions.viewport, imgui.get_background_draw_list()
    x, y = round(ui.workspace.look.split * viewport.width), viewport.height // 2
    line = Rect(x - ui.px(1), 0, ui.px(2), viewport.height)
    _fill(ui, line.grown(ui.px(1)), theme.packed(theme.BLACK, 0.4))
    _fill(ui, line, theme.packed(theme.WHITE))
    canvas.add_circle_filled((x, y), ui.px(13), theme.packed(theme.WHITE))
    for way in (-1, 1):
        base = x + way * ui.px(2)
        corners = (base, y - way * ui.px(5)), (x + way * ui.px(9), y), (base, y + way * ui.px(5))
        canvas.add_triangle_filled(*corners, theme.packed(theme.PANEL))
    names = ("Compared", "Result") if ui.workspace.compared else ("Before", "After")
    tag(ui, names[0], (x - ui.px(20), y), (1, 0.5))
    tag(ui, names[1], (x + ui.px(20), y), (0, 0.5))


def inspected_pixel(ui: Ui, x: int, y: int) -> None:
    """A frame round it, where the mouse does not already show which it is."""
    placement = ui.workspace.placement
    if placement.zoom >= 8 * ui.scale or not ui.workspace.pointer:
        centre = placement.viewport_from_output((x + 0.5, y + 0.5))
        half = max(placement.zoom / 2, ui.px(4))
        for colour, more in ((theme.BLACK, 2 * ui.scale), (theme.WHITE, ui.scale)):
            low, high = ([math.floor(middle + way * (half + more)) for middle in centre] for way in (-1, 1))
            imgui.get_background_draw_list().add_rect(
                (low[0], low[1]), (high[0], high[1]), theme.packed(colour), thickness=ui.scale
            )


def _hairline(ui: Ui, line: Rect, alpha: float) -> None:
    """Light beside dark, to show on any picture."""
    thin = max(ui.px(1), 1)
    light = Rect(line.x, line.y, line.width or thin, line.height or thin)
    _fill(ui, light, theme.packed(theme.WHITE, alpha))
    _fill(
        ui, light.moved(0, thin) if line.width else light.moved(thin, 0), theme.packed(theme.BLACK, alpha / 2)
    )


def _fill(ui: Ui, rect: Rect, colour: int) -> None:
    if (rect := rect.clipped(ui.regions.viewport)).area:
        imgui.get_background_draw_list().add_rect_filled((rect.x, rect.y), (rect.right, rect.bottom), colour)

"""What the geometry tools draw: the crop box, the corners, the grid and the straighten line."""

from __future__ import annotations

from dataclasses import dataclass

from slimgui import imgui

from viewer.app.geometry.crop import Crop
from viewer.app.geometry.perspective import Perspective
from viewer.app.geometry.straighten import Straighten
from viewer.app.ui import theme
from viewer.app.ui.widgets import Ui, tag
from viewer.base.geometry import Point, Rect
from viewer.editing.crop_box import levelling_turn_deg

_GRID_PT = 64
_GRID_LINGERS_S = 0.8
_HANDLE_PT = 18


@dataclass
class _Turning:
    document_id: int = 0
    tilt_deg: float = 0.0
    until_s: float = 0.0


def overlay(ui: Ui) -> None:
    tool = ui.pane.tool
    if _is_turning(ui) or isinstance(tool, Straighten):
        _grid(ui)
    if isinstance(tool, Crop):
        _crop_box(ui, tool)
    elif isinstance(tool, Perspective):
        _corners(ui, tool)
    elif isinstance(tool, Straighten) and tool.line:
        _straighten_line(ui, *tool.line)


def _is_turning(ui: Ui) -> bool:
    # The tilt is from the nearest right angle, so a flip or a quarter turn leaves it as it was.
    last, tilt_deg = ui.state(_Turning), round(abs((ui.edit.rotate + 45) % 90 - 45), 6)
    is_same_picture = id(ui.pane.document) == last.document_id
    if is_same_picture and tilt_deg != last.tilt_deg and not ui.workspace.settings.is_scripted:
        last.until_s = ui.now_s + _GRID_LINGERS_S
    last.document_id, last.tilt_deg = id(ui.pane.document), tilt_deg
    return ui.is_before(last.until_s) or "angle" in ui.memory.held


def _crop_box(ui: Ui, crop: Crop) -> None:
    picture = ui.pane.placement.visible
    (left, top), (right, bottom) = crop.corners_px
    box = Rect.between(
        round(left), round(top), max(round(right), round(left) + 1), max(round(bottom), round(top) + 1)
    )
    for outside in picture.around(box):
        ui.fill(outside, theme.packed(theme.BLACK, 0.6))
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
        ui.fill(bar.grown(thin), theme.packed(theme.BLACK, 0.4))
    for bar in bars:
        ui.fill(bar, theme.packed(theme.WHITE))
    has_room_below = box.bottom + ui.px(36) < ui.regions.viewport.bottom
    at = box.centre[0], min(box.bottom, ui.regions.viewport.bottom) + ui.px(6 if has_room_below else -12)
    tag(
        ui,
        f"{crop.box.width} × {crop.box.height}  at {crop.box.x}, {crop.box.y}",
        at,
        (0.5, not has_room_below),
    )


def _corners(ui: Ui, tool: Perspective) -> None:
    canvas, viewport, loupe = imgui.get_background_draw_list(), ui.pane.viewport, tool.loupe
    if not (loupe and loupe.document):
        return
    lens, points = loupe.viewport, tool.corners_px
    magnified = [(x + lens.x, y + lens.y) for x, y in tool.corners_in(loupe)]
    for area, outline in [*((part, points) for part in viewport.around(lens)), (lens, magnified)]:
        canvas.push_clip_rect(area[:2], (area.right, area.bottom), True)
        for colour, width_pt in ((theme.packed(theme.BLACK, 0.45), 3), (theme.packed(theme.WHITE), 1)):
            canvas.add_polyline(outline, colour, imgui.DrawFlags.CLOSED, width_pt * ui.scale)
        for corner, point in enumerate(outline):
            ring = theme.packed(theme.WARNING if corner == tool.selected else theme.WHITE)
            canvas.add_circle(point, ui.px(9), theme.packed(theme.BLACK, 0.45), thickness=ui.px(4))
            canvas.add_circle(point, ui.px(9), ring, thickness=ui.px(2))
        canvas.pop_clip_rect()
    for edge in lens.grown(ui.px(2)).around(lens):
        ui.fill(edge, theme.packed(theme.WARNING))


def _grid(ui: Ui) -> None:
    """Level lines, which stay still while the picture turns under them."""
    viewport, step = ui.regions.viewport, max(ui.px(_GRID_PT), 8)
    for x in range(viewport.width // 2 % step, viewport.width, step):
        _hairline(ui, Rect(x, 0, 0, viewport.height), 0.3)
    for y in range(viewport.height // 2 % step, viewport.height, step):
        _hairline(ui, Rect(0, y, viewport.width, 0), 0.3)


def _straighten_line(ui: Ui, start: Point, end: Point) -> None:
    canvas = imgui.get_background_draw_list()
    for colour, width_pt in ((theme.packed(theme.BLACK, 0.6), 4), (theme.packed(theme.WARNING), 2)):
        canvas.add_line(start, end, colour, ui.px(width_pt))
        for point in (start, end):
            canvas.add_circle_filled(point, ui.px(2 + width_pt / 2 + 1), colour)
    tag(ui, f"{levelling_turn_deg(start, end):+.2f}°", (end[0] + ui.px(14), end[1] + ui.px(14)))


def _hairline(ui: Ui, line: Rect, alpha: float) -> None:
    """A light line beside a dark line, which shows on any picture."""
    thin = max(ui.px(1), 1)
    light = Rect(line.x, line.y, line.width or thin, line.height or thin)
    ui.fill(light, theme.packed(theme.WHITE, alpha))
    ui.fill(
        light.moved(0, thin) if line.width else light.moved(thin, 0), theme.packed(theme.BLACK, alpha / 2)
    )

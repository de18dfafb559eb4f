"""The perspective tool: four corners on the picture, a loupe on the one in hand, and the flat page beside."""

from __future__ import annotations

import math
from dataclasses import replace

from viewer.app.component import Drag, Tool
from viewer.app.pane.pane import Pane
from viewer.app.workspace import Workspace
from viewer.base.geometry import Affine, Point, Rect
from viewer.display import painter
from viewer.editing.corners import Corners, corners_of, fault_in, points_of
from viewer.editing.edit import Edit
from viewer.editing.history import History
from viewer.editing.layout import Layout
from viewer.editing.view import View

_REACH_PT = 28
_LOUPE_PT = 160
_LEAST_LOUPE_ZOOM = 1
_FIRST_INSET = 0.1
_STEPS_ACROSS = 100


class Perspective(Tool):
    name = "perspective"

    def __init__(self, workspace: Workspace) -> None:
        self.corners: Corners = ()
        self.selected = 0
        """The corner that the keys move and the loupe shows, clockwise from the source's top left."""
        self.refusal: str | None = None
        """Why the last move was not made."""
        self.loupe: Pane | None = None
        self._flat: Pane | None = None
        self._workspace, self._pane = workspace, workspace.pane

    def toggle(self) -> None:
        pane = self._pane
        if pane.tool is self:
            self.cancel()
        elif pane.document:
            width, height = pane.source_size
            inset = Affine.shift(_FIRST_INSET * width, _FIRST_INSET * height)
            inset @= Affine.scale(1 - 2 * _FIRST_INSET, 1 - 2 * _FIRST_INSET)
            whole = corners_of(pane.source_size)
            self.corners = tuple(round(v, 2) for point in points_of(whole) for v in inset(point))
            self.corners = pane.edit.perspective or (whole if fault_in(self.corners) else self.corners)
            pane.take_out(self)
            self.refusal, self.selected = None, min(range(4), key=lambda i: sum(self.corners_px[i]))

    def apply(self) -> None:
        self._pane.apply(self._flattened(self._pane.edit))
        self.cancel()

    def cancel(self) -> None:
        self._pane.take_out(None)

    def take_all(self) -> None:
        self.corners, self.refusal = corners_of(self._pane.source_size), None
        self._pane.screen.needs_redraw = True

    def select_next(self, direction: int) -> None:
        """1 is clockwise on screen."""
        is_mirrored = len(self._pane.edit.flip or "") == 1
        self.selected = (self.selected + (-direction if is_mirrored else direction)) % 4
        self._pane.screen.needs_redraw = True

    def move(self, dx: int, dy: int, step_px: int | None = None) -> None:
        """Move the selected corner as seen on screen: by `step_px` source pixels, or else by 1%."""
        step_px = step_px or max(max(self._pane.source_size) // _STEPS_ACROSS, 1)
        along = self._pane.layout.flat_from_canvas._replace(tx=0, ty=0)((dx * step_px, dy * step_px))
        self._place(Affine.shift(*along)(points_of(self.corners)[self.selected]))

    def shown_edit(self, edit: Edit) -> Edit:
        """The whole picture, the way up that the edit has it."""
        upright = _nearest_right_angle(edit)
        return edit.replace(
            perspective=None, rotate=upright, canvas="expand", crop=None, resize=None, fit=None
        )

    @property
    def corners_px(self) -> list[Point]:
        return self.corners_in(self._pane)

    def corners_in(self, pane: Pane) -> list[Point]:
        """The corners in the viewport of `pane`, which is the first pane or the loupe."""
        on_screen = _viewport_from_source(pane)
        return [on_screen(point) for point in points_of(self.corners)]

    def cursor_at(self, point: Point) -> str:
        return "arrow" if self._corner_at(point) is None else "move"

    def grab(self, start: Point) -> Drag | None:
        if (corner := self._corner_at(start)) is None:
            return None
        # The corner keeps its distance from the pointer, so that a click does not move it.
        x, y = self.corners_px[corner]
        self.selected, to_corner = corner, Affine.shift(x - start[0], y - start[1])
        self._pane.screen.needs_redraw = True
        return lambda point: self._place(_viewport_from_source(self._pane).inverse()(to_corner(point)))

    @property
    def is_settled(self) -> bool:
        return self.loupe is None or self.loupe.renderer.is_settled

    def update(self, now_s: float) -> float | None:
        pane, workspace = self._pane, self._workspace
        if pane.tool is not self or not pane.document:
            self.close()
            return None
        if not (self._flat and self.loupe):
            self._flat = workspace.add_pane()
            self.loupe = Pane(pane.screen, workspace.bridge, pane.messages, bare=True)
        # Both small panes show the first pane's filtered picture, so that no filter runs again.
        if (pyramid := pane.renderer.pyramid) and pyramid.is_complete:
            geometry = Edit(flip=pane.edit.flip, interp=pane.edit.interp, background=pane.edit.background)
            geometry = geometry.replace(perspective=pane.edit.perspective, rotate=pane.edit.rotate)
            for small, edit in (
                (self._flat, self._flattened(geometry)),
                (self.loupe, self.shown_edit(geometry)),
            ):
                small.document = replace(pane.document, source=pyramid.level(0), history=History(edit))
        self._aim(self.loupe)
        has_changed, wait_s = self.loupe.refresh(now_s)
        pane.screen.needs_redraw |= has_changed
        return wait_s

    def draw(self, *, is_prepared: bool) -> None:
        if self.loupe:
            painter.clear([self.loupe.viewport], self._pane.screen.size, (0, 0, 0, 1))
            self.loupe.renderer.draw(self.loupe.viewport)

    def close(self) -> None:
        if self._flat and self.loupe:
            self._workspace.panes.remove(self._flat)
            self._flat.close()
            self.loupe.close()
            self._flat = self.loupe = None
            self._pane.screen.needs_redraw = True

    def _flattened(self, edit: Edit) -> Edit:
        """`edit` with these corners. The corners now say what is level and what is kept."""
        corners = None if self.corners == corners_of(self._pane.source_size) else self.corners
        if corners == edit.perspective:
            return edit
        angle = "auto" if edit.auto_rotate else _nearest_right_angle(edit)
        return edit.replace(perspective=corners, rotate=angle, crop=None)

    def _corner_at(self, point: Point) -> int | None:
        distance_px, corner = min((math.dist(point, at), i) for i, at in enumerate(self.corners_px))
        return corner if distance_px <= _REACH_PT * self._pane.screen.scale else None

    def _place(self, point: Point) -> None:
        """A corner may lie outside the picture, where a page was cut off, by up to half the picture."""
        size, corners = self._pane.source_size, list(self.corners)
        for axis in (0, 1):
            corners[2 * self.selected + axis] = round(
                min(max(point[axis], -size[axis] / 2), 1.5 * size[axis]), 2
            )
        self.refusal = fault_in(tuple(corners))
        if not self.refusal:
            self.corners = tuple(corners)
        self._pane.screen.needs_redraw = True

    def _aim(self, loupe: Pane) -> None:
        """The loupe lies from its corner towards the middle of the viewport, clear of the pointer."""
        pane, at = self._pane, self.corners_px[self.selected]
        area, scale = pane.viewport.size, pane.screen.scale
        side, gap = max(min(round(_LOUPE_PT * scale), min(area) // 2), 1), _REACH_PT * scale
        x, y = (at[i] + gap if at[i] < area.centre[i] else at[i] - gap - side for i in (0, 1))
        x, y = min(max(x, 0), area.width - side), min(max(y, 0), area.height - side)
        layout = Layout.of(pane.shown_edit, pane.source_size)
        x_out, y_out = layout.flat_from_output.inverse()(points_of(self.corners)[self.selected])
        pan = x_out - layout.output.centre[0], y_out - layout.output.centre[1]
        zoom = max(_LEAST_LOUPE_ZOOM * scale, min(4 * pane.placement.zoom, 64))
        loupe.viewport, loupe.view, loupe.look = (
            Rect(round(x), round(y), side, side),
            View(zoom, pan),
            pane.look,
        )


def _viewport_from_source(pane: Pane) -> Affine:
    return pane.placement.viewport_from_output @ pane.layout.flat_from_output.inverse()


def _nearest_right_angle(edit: Edit) -> int:
    return 90 * round(edit.rotate / 90)

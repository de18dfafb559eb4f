"""The mouse on the picture: the wheel zooms, and a drag pans unless a tool or another component takes it."""

from __future__ import annotations

import math
from dataclasses import dataclass

from viewer.app.component import Component, Drag, Tool
from viewer.app.viewing.actions import zoom_by
from viewer.app.workspace import Workspace
from viewer.base.geometry import Point
from viewer.display.events import Button, Event, MouseButton, MouseMove, Scroll
from viewer.editing.view import Placement, panned, zoomed

_ZOOM_PER_NOTCH = 2**0.25
_MOST_NOTCHES = 40
_SLIP_PT = 3


@dataclass
class _Press:
    button: Button
    start: Point
    left_px: int
    """Where the pane that was pressed begins."""
    drag: Drag
    holder: Component | None
    has_moved: bool = False


class Pointer(Component):
    """All panes share one view, so the mouse acts on the first pane as at the same point of any other."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._pane = workspace, workspace.pane
        self._press: _Press | None = None
        self._wheeling: tuple[Point, Placement, Placement] | None = None
        """The last notch's anchor and outcome, and where its run began."""

    def handle(self, event: Event) -> bool:
        if self._press and isinstance(self._press.holder, Tool) and self._press.holder is not self._pane.tool:
            self._press = None
        match event:
            case MouseMove(position):
                self._move(position)
            case Scroll(notches, position):
                self._zoom(min(max(notches, -_MOST_NOTCHES), _MOST_NOTCHES), self._in_pane(position))
            case MouseButton(button, True, position) if not self._press:
                start = self._in_pane(position)
                self._press = _Press(button, start, round(position[0] - start[0]), *self._grab(button, start))
            case MouseButton(button, False, position) if self._press and self._press.button == button:
                self._move(position)
                holder, self._press = self._press.holder, None
                if holder:
                    holder.release()
                    self._pane.screen.needs_redraw = True
            case _:
                return False
        return True

    def update(self, now_s: float) -> float | None:
        if (point := self._pane.pointer) and not self._press:
            shapes = (each.cursor_at(point) for each in self._takers())
            self._pane.screen.set_cursor(next(filter(None, shapes), "arrow"))
        return None

    def _takers(self) -> list[Component]:
        """The components that may have the left button."""
        tool = self._pane.tool
        return [tool] if tool else [each for each in self._workspace.components if not isinstance(each, Tool)]

    def _in_pane(self, point: Point) -> Point:
        lefts = (pane.viewport.x for pane in self._workspace.panes if pane.viewport.x <= point[0])
        return point[0] - (self._press.left_px if self._press else max(lefts, default=0)), point[1]

    def _zoom(self, notches: float, anchor: Point) -> None:
        """Zoom from where the run of notches began, or their roundings to whole pixels would add up."""
        pane, start = self._pane, self._pane.placement
        if self._wheeling and self._wheeling[:2] == (anchor, start):
            start = self._wheeling[2]
        zoom_by(pane, _ZOOM_PER_NOTCH**notches)
        pane.view = zoomed(start, pane.placement.zoom, anchor)
        self._wheeling = anchor, pane.placement, start

    def _move(self, position: Point | None) -> None:
        pane, press = self._pane, self._press
        pane.pointer = point = position and self._in_pane(position)
        if press and point:
            press.has_moved |= math.dist(press.start, point) > _SLIP_PT * pane.screen.scale
            if press.has_moved:
                press.drag(point)
                pane.screen.needs_redraw |= press.holder is not None

    def _grab(self, button: Button, start: Point) -> tuple[Drag, Component | None]:
        pane, last = self._pane, start
        for taker in self._takers() if button == "left" else ():
            if drag := taker.grab(start):
                return drag, taker

        def pan(point: Point) -> None:
            nonlocal last
            by_px, last = (point[0] - last[0], point[1] - last[1]), point
            pane.view = panned(pane.view, pane.placement, by_px)

        return pan, None

"""The mouse on the picture: the wheel zooms, and a drag pans, moves the split or works a tool."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

from viewer.app import actions
from viewer.app.controls import Controls
from viewer.app.workspace import Part
from viewer.base.geometry import Point
from viewer.display.events import Button, Event, MouseButton, MouseMove, Scroll
from viewer.editing.view import Placement, panned, zoomed

_ZOOM_PER_NOTCH = 2**0.25
_MOST_NOTCHES = 40
_SPLIT_REACH_PT = 12
_SLIP_PT = 3
_CURSORS = {(0, 0): "move", (1, 0): "ew", (0, 1): "ns", (1, 1): "nwse", (1, -1): "nesw"}


@dataclass
class _Drag:
    button: Button
    start: Point
    move: Callable[[Point], None]
    tool: str | None
    has_moved: bool = False


class Pointer(Part):
    def __init__(self, controls: Controls) -> None:
        self._controls = controls
        self._workspace = controls.workspace
        self._drag: _Drag | None = None
        self._wheeling: tuple[Point, Placement, Placement] | None = None
        """The last notch's anchor and outcome, and where its run began."""

    def handle(self, event: Event) -> bool:
        workspace = self._workspace
        self._keep_up()
        match event:
            case MouseMove(position):
                self._move(position)
            case Scroll(notches, position):
                self._zoom(min(max(notches, -_MOST_NOTCHES), _MOST_NOTCHES), position)
            case MouseButton(button, True, position) if not self._drag:
                self._drag = _Drag(button, position, self._grab(button, position), workspace.tool)
            case MouseButton(button, False, position) if self._drag and self._drag.button == button:
                self._move(position)
                self._drag = None
                self._controls.straighten.release()
                workspace.needs_redraw |= workspace.tool is not None
            case _:
                return False
        return True

    def update(self, now_s: float) -> float | None:
        self._keep_up()
        if self._workspace.pointer and not self._drag:
            self._workspace.screen.set_cursor(self._cursor_at(self._workspace.pointer))
        return None

    def _keep_up(self) -> None:
        if self._workspace.tool == "crop":
            self._controls.crop.follow()
        if self._drag and self._drag.tool != self._workspace.tool:
            self._drag = self._controls.straighten.line = None

    def _zoom(self, notches: float, anchor: Point) -> None:
        """From where the run of notches began, or their roundings to whole pixels would add up."""
        workspace, start = self._workspace, self._workspace.placement
        if self._wheeling and self._wheeling[:2] == (anchor, start):
            start = self._wheeling[2]
        actions.zoom_by(workspace, _ZOOM_PER_NOTCH**notches)
        workspace.view = zoomed(start, workspace.placement.zoom, anchor)
        self._wheeling = anchor, workspace.placement, start

    def _move(self, position: Point | None) -> None:
        workspace, drag = self._workspace, self._drag
        workspace.pointer = position
        if drag and position:
            drag.has_moved |= math.dist(drag.start, position) > _SLIP_PT * workspace.screen.scale
            if drag.has_moved:
                drag.move(position)
                workspace.needs_redraw |= workspace.tool is not None

    def _grab(self, button: Button, start: Point) -> Callable[[Point], None]:
        workspace, last = self._workspace, start
        if button == "left" and workspace.tool:
            return (self._controls.crop if workspace.tool == "crop" else self._controls.straighten).grab(
                start
            )
        if button == "left" and self._is_on_split(start):
            return lambda point: actions.move_split(workspace, point[0] / workspace.viewport.width)

        def pan(point: Point) -> None:
            nonlocal last
            by_px, last = (point[0] - last[0], point[1] - last[1]), point
            workspace.view = panned(workspace.view, workspace.placement, by_px)

        return pan

    def _is_on_split(self, point: Point) -> bool:
        workspace = self._workspace
        return (
            workspace.look.comparison == "split"
            and abs(point[0] - workspace.look.split * workspace.viewport.width)
            <= _SPLIT_REACH_PT * workspace.screen.scale
        )

    def _cursor_at(self, point: Point) -> str:
        workspace = self._workspace
        if workspace.tool == "crop" and (handle := self._controls.crop.handle_at(point)):
            return _CURSORS.get(handle) or _CURSORS[-handle[0], -handle[1]]
        if not workspace.tool and self._is_on_split(point):
            return "ew"
        return "crosshair" if workspace.tool or workspace.shown.information else "arrow"

"""The straighten tool: a line drawn along a horizon or an upright turns the picture to match."""

from __future__ import annotations

import math
from collections.abc import Callable

from viewer.app import actions
from viewer.app.workspace import Workspace
from viewer.base.geometry import Point
from viewer.editing.crop_box import levelling_turn_deg

# A shorter line is a slip of the hand, and its angle is noise.
_SHORTEST_LINE_PT = 12


class Straighten:
    def __init__(self, workspace: Workspace) -> None:
        self.line: tuple[Point, Point] | None = None
        """In the viewport, while it is being drawn."""
        self._workspace = workspace
        self._before = workspace.edit

    def toggle(self) -> None:
        if self._workspace.tool == "straighten":
            self.finish()
        elif self._workspace.document:
            self._before, self.line = self._workspace.edit, None
            self._workspace.take_out("straighten")

    def finish(self) -> None:
        self._workspace.take_out(None)

    def cancel(self) -> None:
        """Back to the geometry that the tool started with. Filters chosen meanwhile stay."""
        old = self._before
        self._workspace.apply(
            self._workspace.edit.replace(
                rotate=old.rotate, flip=old.flip, canvas=old.canvas, crop=old.crop, resize=old.resize
            )
        )
        self.finish()

    def toggle_trim(self) -> None:
        is_trimmed = self._workspace.edit.canvas == "inscribed"
        actions.set_canvas(self._workspace, "expand" if is_trimmed else "inscribed")

    def grab(self, start: Point) -> Callable[[Point], None]:
        """Start a line. Returns what to call as the mouse moves."""

        def drag(point: Point) -> None:
            self.line = start, point

        return drag

    def release(self) -> None:
        line, self.line = self.line, None
        if line and math.dist(*line) >= _SHORTEST_LINE_PT * self._workspace.screen.scale:
            actions.turn(self._workspace, round(levelling_turn_deg(*line), 2))

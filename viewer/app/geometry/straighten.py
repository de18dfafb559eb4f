"""The straighten tool: a line drawn along a horizon or an upright turns the picture to match."""

from __future__ import annotations

import math

from viewer.app.component import Drag, Tool
from viewer.app.geometry import actions
from viewer.app.pane.pane import Pane
from viewer.base.geometry import Point
from viewer.editing.crop_box import levelling_turn_deg

# A shorter line is a slip of the hand, and its angle is noise.
_SHORTEST_LINE_PT = 12


class Straighten(Tool):
    name = "straighten"

    def __init__(self, pane: Pane) -> None:
        self.line: tuple[Point, Point] | None = None
        """In the viewport, while the line is being drawn."""
        self._pane = pane
        self._before = pane.edit

    def toggle(self) -> None:
        if self._pane.tool is self:
            self.finish()
        elif self._pane.document:
            self._before, self.line = self._pane.edit, None
            self._pane.take_out(self)

    def finish(self) -> None:
        self._pane.take_out(None)

    def cancel(self) -> None:
        """Back to the geometry that the tool started with. Filters chosen meanwhile stay."""
        old = self._before
        self._pane.apply(
            self._pane.edit.replace(
                rotate=old.rotate, flip=old.flip, canvas=old.canvas, crop=old.crop, resize=old.resize
            )
        )
        self.finish()

    def toggle_trim(self) -> None:
        is_trimmed = self._pane.edit.canvas == "inscribed"
        actions.set_canvas(self._pane, "expand" if is_trimmed else "inscribed")

    def grab(self, start: Point) -> Drag:
        def drag(point: Point) -> None:
            self.line = start, point

        return drag

    def release(self) -> None:
        line, self.line = self.line, None
        if line and math.dist(*line) >= _SHORTEST_LINE_PT * self._pane.screen.scale:
            actions.turn(self._pane, round(levelling_turn_deg(*line), 2))

"""The measuring tool: a line's profile, or a box's statistics."""

from __future__ import annotations

import math
from typing import Literal

from viewer.app.component import Drag, Tool
from viewer.app.measure.measurement import Measurement, Selected, measure
from viewer.app.measure.result import Result
from viewer.app.pane.background_query import BackgroundQuery
from viewer.app.pane.pane import Pane
from viewer.base.geometry import Point
from viewer.editing.edit import Edit
from viewer.pipeline.measuring.regions import Position

Shape = Literal["line", "box"]

_END_REACH_PT = 10
_KEY_STEP_PT = 10
_PAUSE_S = 0.03


class Selection(Tool):
    """The line or box stays where it is as frames and files change, and is measured anew."""

    name = "measure"
    keeps_transport = True

    def __init__(self, pane: Pane) -> None:
        self.shape: Shape = "line"
        self.query = BackgroundQuery(pane, measure, _PAUSE_S)
        self._pane = pane
        self._ends: tuple[Position, Position] | None = None
        self._asked: Selected | None = None
        self._wants_copy = False
        self._answer_before_copy: Measurement | None = None

    @property
    def ends(self) -> tuple[Position, Position]:
        """The result's pixels at the line's two ends, or at the box's opposite corners."""
        start, end = self._ends or self._middle_of_view()
        return self._inside(start), self._inside(end)

    @property
    def is_pending(self) -> bool:
        return self._wants_copy

    @property
    def is_settled(self) -> bool:
        return not self.query.is_pending and self._question() == self._asked

    def shown_edit(self, edit: Edit) -> Edit:
        return edit

    def toggle(self) -> None:
        """Take the tool out with a line, then change to a box, then put the tool away."""
        if self._pane.tool is not self:
            self.choose("line")
        elif self.shape == "line":
            self.choose("box")
        else:
            self.put_away()

    def choose(self, shape: Shape) -> None:
        """The view stays as it is, since what is to be measured has usually just been zoomed in on."""
        pane = self._pane
        if pane.document and pane.tool is not self:
            if pane.tool:
                pane.take_out(None)
            pane.tool, self.query.answer = self, None
            self._ends = self._ends or self._middle_of_view()
        self.shape, pane.screen.needs_redraw = shape, True

    def put_away(self) -> None:
        self._pane.tool, self._pane.screen.needs_redraw = None, True

    def move(self, x: int, y: int, *, by_pixel: bool = False) -> None:
        (start, end), step, output = self.ends, self._step(by_pixel), self._pane.layout.output
        x, y = (
            min(max(way * step, -min(start[i], end[i])), output[i] - 1 - max(start[i], end[i]))
            for i, way in enumerate((x, y))
        )
        self._place((start[0] + x, start[1] + y), (end[0] + x, end[1] + y))

    def stretch(self, x: int, y: int, *, by_pixel: bool = False) -> None:
        (start, end), step = self.ends, self._step(by_pixel)
        self._place(start, (end[0] + x * step, end[1] + y * step))

    def copy(self) -> None:
        """Put the figures on the clipboard as CSV, as soon as they are those of the present selection."""
        self._wants_copy, self._answer_before_copy = True, self.query.answer

    def grab(self, start: Point) -> Drag:
        """A drag from one end moves that end. Any other drag draws anew."""
        first, second = self.ends
        anchor = first if self._is_near(start, second) else second if self._is_near(start, first) else None
        if anchor is second and anchor is not first:
            return lambda point: self._place(self._pixel_at(point), second)
        fixed = anchor or self._pixel_at(start)
        return lambda point: self._place(fixed, self._pixel_at(point))

    def cursor_at(self, point: Point) -> str | None:
        return "move" if any(self._is_near(point, end) for end in self.ends) else "crosshair"

    def update(self, now_s: float) -> float | None:
        pane, self._asked = self._pane, self._question()
        wait_s = self.query.ask(self._asked, now_s)
        if self._wants_copy and not pane.is_busy:
            if self.query.is_pending and not self._is_new(self.query.answer):
                return wait_s
            self._wants_copy = False
            if self.query.answer and pane.tool is self:
                pane.screen.set_clipboard(self.query.answer.as_csv())
                pane.messages.say("Copied as CSV")
        return wait_s

    def close(self) -> None:
        self.query.close()
        self._asked = None

    def _is_new(self, answer: Measurement | None) -> bool:
        """While a clip plays, some question is always pending, so the next answer has to do."""
        is_same = answer is not None and (answer.ends, answer.is_line) == (self.ends, self.shape == "line")
        return is_same and answer is not self._answer_before_copy

    def _question(self) -> Selected | None:
        result = Result.of(self._pane) if self._pane.tool is self else None
        return Selected(result, self.ends, self.shape == "line") if result else None

    def _place(self, start: Position, end: Position) -> None:
        self._ends, self._pane.screen.needs_redraw = (self._inside(start), self._inside(end)), True

    def _middle_of_view(self) -> tuple[Position, Position]:
        visible = self._pane.placement.visible
        start, end = (
            self._pixel_at((visible.x + visible.width * share, visible.y + visible.height * share))
            for share in (0.25, 0.75)
        )
        return start, end

    def _pixel_at(self, point: Point) -> Position:
        x, y = self._pane.placement.viewport_from_output.inverse()((point[0] + 0.5, point[1] + 0.5))
        return math.floor(x), math.floor(y)

    def _inside(self, position: Position) -> Position:
        width, height = self._pane.layout.output
        return min(max(position[0], 0), width - 1), min(max(position[1], 0), height - 1)

    def _is_near(self, point: Point, end: Position) -> bool:
        centre = self._pane.placement.viewport_from_output((end[0] + 0.5, end[1] + 0.5))
        return math.dist(point, centre) <= _END_REACH_PT * self._pane.screen.scale

    def _step(self, by_pixel: bool) -> int:
        return (
            1
            if by_pixel
            else max(round(_KEY_STEP_PT * self._pane.screen.scale / self._pane.placement.zoom), 1)
        )

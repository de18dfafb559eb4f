"""The straighten tool: a line drawn along a horizon or an upright turns the picture to match."""

from __future__ import annotations

import math

from viewer.app.component import Drag, Tool
from viewer.app.geometry import actions
from viewer.app.pane.background_query import BackgroundQuery
from viewer.app.pane.pane import Pane
from viewer.base.geometry import Point
from viewer.editing import screen_edits
from viewer.editing.crop_box import levelling_turn_deg
from viewer.editing.edit import GEOMETRY_KEYS, Edit
from viewer.pipeline.chain import Stage
from viewer.pipeline.measuring.skew import NO_LINES, levelling_angle_deg
from viewer.pipeline.source import Source

_Page = tuple[Source, tuple[Stage, ...], Edit]

# A shorter line is a slip of the hand, and its angle is noise.
_SHORTEST_LINE_PT = 12


class Straighten(Tool):
    name = "straighten"

    def __init__(self, pane: Pane) -> None:
        self.line: tuple[Point, Point] | None = None
        """In the viewport, while the line is being drawn."""
        self._pane, self._document_id = pane, 0
        self._before = pane.edit
        self._page: _Page | None = None
        """What is being measured for `level`."""
        self._query = BackgroundQuery(pane, _measure, 0, is_slow=True)

    @property
    def is_pending(self) -> bool:
        return self._page is not None

    def level(self) -> None:
        """Turn the picture so that its lines of text are level, once the device has measured them."""
        if document := (pane := self._pane).document:
            clip = document.opened and document.opened.clip
            if clip and clip.has_pages and round(pane.edit.rotate / 90) == 0:
                pane.apply(pane.edit.replace(rotate="auto"))
                pane.messages.say("Each page is levelled by its own lines")
                return
            if clip and clip.has_pages:
                pane.messages.say("Every page gets this page's angle", is_warning=True)
            self._page, self._document_id = (document.source, pane.stages, pane.edit), id(document)

    def update(self, now_s: float) -> float | None:
        pane, query = self._pane, self._query
        if self._page and (id(pane.document) != self._document_id or pane.edit != self._page[2]):
            self._page = None
        wait_s = query.ask(self._page, now_s)
        if self._page and not query.is_pending:
            if query.answer is None:
                pane.messages.say(query.problem or NO_LINES.capitalize(), is_error=bool(query.problem))
            else:
                pane.apply(screen_edits.turned_to(pane.levelled_edit, query.answer, pane.source_size))
            self._page = None
            query.ask(None, now_s)
        return wait_s

    def close(self) -> None:
        self._query.close()
        self._page = None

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
        self._page = None
        self._pane.apply(self._pane.edit.replace(**{key: self._before.option(key) for key in GEOMETRY_KEYS}))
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


def _measure(page: _Page) -> float | None:
    return levelling_angle_deg(*page, quarter_turns=round(page[2].rotate / 90))

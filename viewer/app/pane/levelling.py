"""Measures the angle of `rotate="auto"` for each picture, as an export does."""

from __future__ import annotations

from viewer.app.component import Component
from viewer.app.pane.background_query import BackgroundQuery
from viewer.app.pane.pane import Pane
from viewer.editing.edit import Edit
from viewer.pipeline.chain import Stage
from viewer.pipeline.source import Source

_Question = tuple[Source, tuple[Stage, ...], Edit]


class Levelling(Component):
    def __init__(self, pane: Pane) -> None:
        self._pane = pane
        self._query = BackgroundQuery(pane, _angle_deg, 0)
        self._first: tuple[object, Source] | None = None
        """A clip, and its first picture."""
        self._asked: _Question | None = None

    @property
    def is_pending(self) -> bool:
        return self._query.is_pending or self._asked != self._question()

    def update(self, now_s: float) -> float | None:
        self._asked = self._question()
        wait_s = self._query.ask(self._asked, now_s)
        if self._asked and not self._query.is_pending:
            self._pane.auto_angle_deg = self._query.answer or 0.0
        self._pane.messages.set_note("levelling", self._asked and self._query.problem)
        return wait_s

    def close(self) -> None:
        self._query.close()
        self._first = self._asked = None

    def _question(self) -> _Question | None:
        """Each page has its own angle, but a video keeps that of its first frame."""
        document = self._pane.document
        if not (document and document.history.edit.auto_rotate):
            self._first = None
            return None
        clip, edit = document.opened and document.opened.clip, document.history.edit
        if not (clip and not clip.has_pages and self._first and self._first[0] is clip):
            self._first = clip, document.source
        stages = self._pane.stages
        if all(stage.declaration.is_built_in for stage in stages):
            stages = ()  # No built-in filter moves a line.
        geometry = Edit(rotate="auto", perspective=edit.perspective, flip=edit.flip, linear=edit.linear)
        return self._first[1], stages, geometry


def _angle_deg(question: _Question) -> float:
    from viewer.pipeline.measuring.skew import levelled

    return levelled(*question).rotate

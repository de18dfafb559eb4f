"""Keeps the values shown as black and white in step with the frame on screen."""

from __future__ import annotations

import weakref
from typing import NamedTuple

from viewer.app.component import Component
from viewer.app.pane.background_query import BackgroundQuery
from viewer.app.pane.document import Document
from viewer.app.pane.pane import Pane
from viewer.base import notices
from viewer.editing.edit import Edit
from viewer.picture.colormap import ValueRange
from viewer.pipeline.colour.shown_range import FULL_SCALE, Ends, known_range, measured_range
from viewer.pipeline.measuring.value_spread import Extremes, ValueSpread
from viewer.pipeline.source import Source

# Unless percentiles are asked for, a stream's frames are measured no more often than this.
_PAUSE_S = 0.2
# A range chosen anew for each frame would make a steady picture flicker, so an automatic range stays until
# a frame leaves it, or needs less than this share of it.
_LEAST_SHARE_USED = 0.25


class _Question(NamedTuple):
    series: int
    """Frames of one series may share a range. Another picture, sample type or choice starts another."""
    source: Source
    wanted: ValueRange | None
    no_data: float | None
    needs_range: bool
    may_fade: bool


class _Answer(NamedTuple):
    series: int
    source: weakref.ref[Source]
    ends: Ends | None
    extremes: Extremes | None


class RangeFollower(Component):
    """Measures the first pane's picture. The other panes share its range, so that they can be compared."""

    def __init__(self, panes: list[Pane], *, counts: bool) -> None:
        self._answer: _Answer | None = None
        self._panes, self._counts = panes, counts
        self._at_once = BackgroundQuery(panes[0], _measure, 0)
        self._now_and_then = BackgroundQuery(panes[0], _measure, _PAUSE_S)
        self._series = 0
        self._series_of: tuple[object, ...] = ()
        self._is_measured = False

    @property
    def extremes(self) -> Extremes | None:
        """The extremes of a float picture before its edit, with its counts of NaN and infinity."""
        return self._answer.extremes if self._answer and self._panes[0].document else None

    @property
    def is_pending(self) -> bool:
        return self._at_once.is_pending

    @property
    def is_settled(self) -> bool:
        return not (self.is_pending or self._now_and_then.is_pending)

    def update(self, now_s: float) -> float | None:
        pane = next((each for each in self._panes if each.document), self._panes[0])
        if (document := pane.document) is None:
            self._at_once.ask(None, now_s)
            return self._now_and_then.ask(None, now_s)
        source, wanted = document.source, pane.look.value_range
        is_full_scale = document.is_from_device or _changes_units(document.history.edit, source)
        ends = FULL_SCALE if is_full_scale and not wanted else _known_range(document, wanted)
        if (series_of := (document, source.format, wanted, ends is None)) != self._series_of:
            self._series, self._series_of, self._is_measured = self._series + 1, series_of, False
            self._answer = None
            if pane.look.colormap not in (None, "gray") and not source.format.is_grey:
                notices.warn("a colour map is for grey; press R, G or B to see one channel through it")
        no_data, may_fade = document.metadata.no_data, document.opened is None
        question = _Question(self._series, source, wanted, no_data, ends is None, may_fade)
        is_urgent = ends is None and bool(wanted or not self._is_measured)
        is_needed = ends is None or (self._counts and source.format.is_float)
        is_needed &= not (self._answer and self._answer.source() is source)
        self._at_once.ask(question if is_urgent else None, now_s)
        wait_s = self._now_and_then.ask(question if is_needed and not is_urgent else None, now_s)
        query = self._at_once if is_urgent else self._now_and_then
        if (answer := query.answer) and answer.series == self._series:
            self._answer, ends = answer, ends or self._steadied(document, answer.ends, wanted)
        if ends or (query.problem and not query.is_pending):
            self._set_range(document, ends or FULL_SCALE)
        return wait_s

    def close(self) -> None:
        self._at_once.close()
        self._now_and_then.close()
        self._series_of = ()

    def _steadied(self, document: Document, ends: Ends | None, wanted: ValueRange | None) -> Ends | None:
        if ends is None or wanted:
            return ends
        (low, high), was_measured, self._is_measured = document.value_range, self._is_measured, True
        if not was_measured and ends != FULL_SCALE and not document.has_range:
            black, white = (end * document.source.format.full_scale for end in ends)
            with notices.log_only():  # The window has a standing sign of the range.
                notices.inform(
                    f"{document.name}: showing {black:g} to {white:g} as black to white; "
                    "saved values stay as they are"
                )
        fits = low <= ends[0] and ends[1] <= high and ends[1] - ends[0] >= _LEAST_SHARE_USED * (high - low)
        return (low, high) if was_measured and fits else ends

    def _set_range(self, first: Document, ends: Ends) -> None:
        for document in filter(None, (pane.document for pane in self._panes)):
            is_alike = document.source.format.sample == first.source.format.sample
            document.value_range, document.has_range = ends if is_alike else FULL_SCALE, True


def _known_range(document: Document, wanted: ValueRange | None) -> Ends | None:
    is_yuv = bool(document.frame and document.frame.yuv)
    return known_range(document.source, wanted, document.metadata, is_yuv=is_yuv)


def _changes_units(edit: Edit, source: Source) -> bool:
    """A result in another colour space, or clipped to integers, is shown as it will be saved."""
    is_clipped = source.format.is_float and edit.depth in (8, 16)
    return bool(edit.colour_space or is_clipped)


def _measure(question: _Question) -> _Answer:
    spread = ValueSpread(question.source, question.no_data)
    ends = (
        measured_range(spread, question.wanted, may_fade=question.may_fade) if question.needs_range else None
    )
    extremes = spread.extremes() if spread.format.is_float else None
    return _Answer(question.series, weakref.ref(question.source), ends, extremes)

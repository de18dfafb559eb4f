"""The time of each pass of a user's filter, and a look at any buffer that a pass has written."""

from __future__ import annotations

from typing import NamedTuple

from viewer.app.input.binding import following
from viewer.app.live_kernels.marks import on_own_curve
from viewer.app.live_kernels.stage_call import StageCall
from viewer.app.pane.background_query import BackgroundQuery
from viewer.app.pane.pane import Pane
from viewer.kernel_check.peeking import Peek, Place, peek, places_in
from viewer.pipeline.source import Source

_PAUSE_S = 0.2


class Seen(NamedTuple):
    subject: StageCall
    place: Place | None
    peek: Peek
    picture: Source | None


class Buffers:
    def __init__(self, pane: Pane, *, times_passes: bool) -> None:
        self.place: Place | None = None
        self.prefers_plot = False
        self.subject: StageCall | None = None
        self._times_passes = times_passes
        self._query = BackgroundQuery(pane, _look, _PAUSE_S)

    @property
    def is_pending(self) -> bool:
        return self.place is not None and self._query.is_pending

    @property
    def is_settled(self) -> bool:
        return not self._query.is_pending

    @property
    def seen(self) -> Seen | None:
        """The latest look at the present filter, which may be of slightly earlier values."""
        seen, subject = self._query.answer, self.subject
        return (
            seen if seen and subject and seen.subject.stage.declaration == subject.stage.declaration else None
        )

    @property
    def picture(self) -> Source | None:
        """What to show in place of the result."""
        seen = self.seen
        return seen.picture if seen and self.place and seen.place and not self.prefers_plot else None

    @property
    def places(self) -> list[Place]:
        return places_in(self.subject.stage.declaration) if self.subject else []

    @property
    def legend(self) -> str | None:
        if self.place and self._query.problem:
            return f"The buffer could not be read: {self._query.problem}"
        if not (self.place and (seen := self.seen) and (place := seen.place)):
            return None
        peek, kernel = seen.peek, seen.subject.stage.declaration.passes[place.pass_index].kernel
        white = f", shown with white at {peek.white:g}" if self.picture else ""
        return (
            f"{place.name} after pass {place.pass_index + 1}, {kernel} "
            f"({peek.times_ms[place.pass_index]:.2f} ms): "
            f"{peek.samples:,} samples from {peek.ends[0]:.6g} to {peek.ends[1]:.6g}{white}"
        )

    def choose(self, place: Place | None) -> None:
        self.place = place

    def choose_next(self, subject: StageCall | None) -> bool:
        """False if the filter has no buffer to look at."""
        self.subject = subject
        self.place = following([None, *self.places], self.place if self.place in self.places else None)
        return bool(self.places)

    def update(self, subject: StageCall | None, now_s: float) -> float | None:
        self.subject = subject
        self.place = self.place if self.place and self.place in self.places else None
        has_passes = subject and self._times_passes and len(subject.stage.declaration.passes) > 1
        return self._query.ask(
            (subject, self.place) if subject and (self.place or has_passes) else None, now_s
        )

    def close(self) -> None:
        self._query.close()
        self._query.answer = self.subject = None


def _look(question: tuple[StageCall, Place | None]) -> Seen:
    subject, place = question
    found = peek(subject.chain.source.device, subject.call(), place)
    return Seen(subject, place, found, on_own_curve(subject.chain, found.picture) if found.picture else None)

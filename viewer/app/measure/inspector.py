"""The values under the cursor, the histogram, and how far two pictures differ."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

from viewer.app.component import Component
from viewer.app.input.binding import Binding
from viewer.app.pane.background_query import BackgroundQuery
from viewer.app.pane.pane import Pane
from viewer.base.errors import UsageError
from viewer.base.geometry import Point, Size
from viewer.editing import screen_edits
from viewer.editing.edit import Edit
from viewer.editing.layout import Layout
from viewer.editing.sampling import Sampling
from viewer.engine.frames import yuv_at
from viewer.picture.frame import Frame
from viewer.picture.pixels import Pixels
from viewer.pipeline.export import edited, sampled
from viewer.pipeline.histogram import Histogram, histogram
from viewer.pipeline.measure import Difference, difference, values_at
from viewer.pipeline.resample import Resampled
from viewer.pipeline.source import Source
from viewer.preview.pyramid import Pyramid

Position = tuple[int, int]


@dataclass(frozen=True)
class Probe:
    """One pixel of the result, and the pixel of the source that lies under its centre, if any does."""

    result_at: Position
    result: Pixels
    source_at: Position | None = None
    source: Pixels | None = None
    yuv: tuple[int, int, int] | None = None
    compared: Pixels | None = None


@dataclass(frozen=True)
class _Subject:
    """A finished pyramid, with the rest of the edit."""

    pyramid: Pyramid
    edit: Edit
    source: Source
    frame: Frame | None
    compared: Source | None

    @property
    def layout(self) -> Layout:
        size = self.pyramid.chain.size
        return Layout.of(screen_edits.made_valid(self.edit, size), size)

    @property
    def sampling(self) -> Sampling:
        source = self.pyramid.chain.source
        return Sampling.for_export(self.edit, self.layout, source.format, source.colour_space)

    @property
    def result(self) -> Source:
        return sampled(self.pyramid.level(0), self.sampling)

    @property
    def other(self) -> Source | None:
        """What the result is compared with, pixel for pixel. None if their sizes do not allow that."""
        other, layout = self.compared or self.source, self.layout
        if other.size == layout.source:
            return edited(other, (), screen_edits.made_valid(self.edit, other.size))
        return other if other.size == layout.output else None


class Inspector(Component):
    """Measures only what is on show, and nothing in a window with no readout."""

    def __init__(self, pane: Pane, *, has_readout: bool) -> None:
        self.probe = BackgroundQuery(pane, _probe, 0.03)
        self.histogram = BackgroundQuery(pane, _histogram, 0.1)
        self.difference = BackgroundQuery(pane, _difference, 0.15, is_slow=True)
        self.position: Position | None = None
        """The result's pixel under the mouse; without one, at the viewport's centre."""
        self.is_shown = False
        """The information card is up."""
        self._pane, self._has_readout = pane, has_readout
        self._asked_about: _Subject | None = None

    @property
    def is_settled(self) -> bool:
        queries = self.probe, self.histogram, self.difference
        return not any(query.is_pending for query in queries) and self._subject() == self._asked_about

    @property
    def is_comparing(self) -> bool:
        pane = self._pane
        if pane.look.comparison == "before" or pane.marked:
            return False  # The result is not being made.
        return pane.compared is not None or pane.look.comparison != "off"

    def toggle(self) -> None:
        self.is_shown = not self.is_shown

    def cursor_at(self, point: Point) -> str | None:
        return "crosshair" if self.is_shown else None

    def update(self, now_s: float) -> float | None:
        pane = self._pane
        is_inspecting, is_comparing = self.is_shown, self.is_comparing
        subject = self._asked_about = self._subject()
        inspected = subject if is_inspecting else None
        position = self._position() if is_inspecting else None
        pane.screen.needs_redraw |= position != self.position
        self.position = position
        waits_s = (
            self.probe.ask((inspected, position) if inspected and position else None, now_s),
            self.histogram.ask((inspected, pane.shown_range) if inspected else None, now_s),
            self.difference.ask(subject if is_comparing else None, now_s),
        )
        return min(filter(None, waits_s), default=None)

    def close(self) -> None:
        for query in (self.probe, self.histogram, self.difference):
            query.close()
        self._asked_about = None

    def _subject(self) -> _Subject | None:
        pane = self._pane
        if not (self._has_readout and (self.is_shown or self.is_comparing)):
            return None
        pyramid, document = pane.renderer.pyramid, pane.document
        if not (document and pyramid and pyramid.is_complete):
            return None
        if pyramid.chain.size != pane.source_size:
            return None
        return _Subject(pyramid, pane.shown_edit, document.source, document.frame, pane.compared)

    def _position(self) -> Position | None:
        placement = self._pane.placement
        point = self._pane.pointer or placement.viewport.centre
        x, y = map(math.floor, placement.viewport_from_output.inverse()((point[0] + 0.5, point[1] + 0.5)))
        return (x, y) if 0 <= x < placement.output.width and 0 <= y < placement.output.height else None


BINDINGS = [Binding("i", "information: values, histogram", lambda w: w.get(Inspector).toggle())]


def _probe(question: tuple[_Subject, Position]) -> Probe | None:
    subject, (x, y) = question
    source, layout = subject.source, subject.layout
    if x >= layout.output.width or y >= layout.output.height:
        return None
    other = subject.other if subject.compared else None
    probe = Probe((x, y), values_at(subject.result, x, y), compared=values_at(other, x, y) if other else None)
    centre = layout.source_from_output((x + 0.5, y + 0.5))
    x, y = (math.floor(centre[i] * source.size[i] / layout.source[i]) for i in (0, 1))
    if not (0 <= x < source.size.width and 0 <= y < source.size.height):
        return probe
    yuv = yuv_at(subject.frame, x, y) if subject.frame else None
    return replace(probe, source_at=(x, y), source=values_at(source, x, y), yuv=yuv)


def _histogram(question: tuple[_Subject, tuple[float, float]]) -> Histogram:
    """Of a large picture, evenly spread pixels are counted: averages would hide noise and extremes."""
    subject, ends = question
    sampling, (level, picture) = subject.sampling, subject.pyramid.kept_level(0)
    shrink = math.sqrt(sampling.grid.area / (1 << 24 if picture.device.like_gpu else 1 << 19))
    if shrink <= 1 and level == 0:
        return histogram(subject.result, ends)
    grid = Size(*(max(int(side / max(shrink, 1)), 1) for side in sampling.grid))
    spread = sampling.shrunk_to(grid)._replace(interp="nearest").at_level(level)
    return replace(histogram(Resampled(picture, spread), ends), is_sampled=True)


def _difference(subject: _Subject) -> Difference:
    if (other := subject.other) is None:
        raise UsageError("no PSNR: the pictures differ in size")
    return difference(subject.result, other)

"""The values under the cursor, and the histogram."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

from viewer.app.component import Component
from viewer.app.input.binding import Binding
from viewer.app.measure.result import Result
from viewer.app.pane.background_query import BackgroundQuery
from viewer.app.pane.pane import Pane
from viewer.app.stacks.view import MergedFrame
from viewer.base.geometry import Point, Size
from viewer.engine.frames import yuv_at
from viewer.picture.pixels import Pixels
from viewer.pipeline.measuring.histogram import Histogram, histogram
from viewer.pipeline.measuring.measure import values_at
from viewer.pipeline.measuring.regions import Position
from viewer.pipeline.resample import Resampled


@dataclass(frozen=True)
class Probe:
    """One pixel of the result, and the pixel of the source that lies under its centre, if any does."""

    result_at: Position
    result: Pixels
    source_at: Position | None = None
    source: Pixels | None = None
    yuv: tuple[int, int, int] | None = None
    compared: Pixels | None = None
    channels: tuple[tuple[str, object], ...] = ()
    """The name and the stored value of each channel of a composite, whose `source` is only their blend."""


class Inspector(Component):
    """Measures only what is on show, and nothing in a window with no readout."""

    def __init__(self, pane: Pane, *, has_readout: bool) -> None:
        self.probe = BackgroundQuery(pane, _probe, 0.03)
        self.histogram = BackgroundQuery(pane, _histogram, 0.1)
        self.position: Position | None = None
        """The result's pixel under the mouse; without one, at the viewport's centre."""
        self.is_shown = False
        """The information card is up."""
        self._pane, self._has_readout = pane, has_readout
        self._asked_about: Result | None = None
        self._asked_range = pane.shown_range

    @property
    def is_settled(self) -> bool:
        is_asked = (self._subject(), self._pane.shown_range) == (self._asked_about, self._asked_range)
        return is_asked and not (self.probe.is_pending or self.histogram.is_pending)

    def toggle(self) -> None:
        self.is_shown = not self.is_shown

    def cursor_at(self, point: Point) -> str | None:
        return "crosshair" if self.is_shown else None

    def update(self, now_s: float) -> float | None:
        pane = self._pane
        inspected = self._asked_about = self._subject()
        self._asked_range = pane.shown_range
        position = self._position() if self.is_shown else None
        pane.screen.needs_redraw |= position != self.position
        self.position = position
        waits_s = (
            self.probe.ask((inspected, position) if inspected and position else None, now_s),
            self.histogram.ask((inspected, pane.shown_range) if inspected else None, now_s),
        )
        return min(filter(None, waits_s), default=None)

    def close(self) -> None:
        for query in (self.probe, self.histogram):
            query.close()
        self._asked_about = None

    def _subject(self) -> Result | None:
        return Result.of(self._pane) if self._has_readout and self.is_shown else None

    def _position(self) -> Position | None:
        placement = self._pane.placement
        point = self._pane.pointer or placement.viewport.centre
        x, y = map(math.floor, placement.viewport_from_output.inverse()((point[0] + 0.5, point[1] + 0.5)))
        return (x, y) if 0 <= x < placement.output.width and 0 <= y < placement.output.height else None


BINDINGS = [Binding("i", "information: values, histogram", lambda w: w.get(Inspector).toggle())]


def _probe(question: tuple[Result, Position]) -> Probe | None:
    subject, (x, y) = question
    source, layout = subject.source, subject.layout
    if x >= layout.output.width or y >= layout.output.height:
        return None
    other = subject.compared_result if subject.compared or subject.compared_edit else None
    probe = Probe(
        (x, y), values_at(subject.picture, x, y), compared=values_at(other, x, y) if other else None
    )
    centre = layout.source_from_output((x + 0.5, y + 0.5))
    x, y = (math.floor(centre[i] * source.size[i] / layout.source[i]) for i in (0, 1))
    if not (0 <= x < source.size.width and 0 <= y < source.size.height):
        return probe
    yuv = yuv_at(subject.frame, x, y) if subject.frame else None
    planes = subject.frame.channels if isinstance(subject.frame, MergedFrame) else ()
    channels = tuple((channel.name, plane[y, x]) for channel, plane in planes)
    return replace(probe, source_at=(x, y), source=values_at(source, x, y), yuv=yuv, channels=channels)


def _histogram(question: tuple[Result, tuple[float, float]]) -> Histogram:
    """Of a large picture, evenly spread pixels are counted: averages would hide noise and extremes."""
    subject, ends = question
    sampling, (level, picture) = subject.sampling, subject.pyramid.kept_level(0)
    shrink = math.sqrt(sampling.grid.area / (1 << 24 if picture.device.like_gpu else 1 << 19))
    if shrink <= 1 and level == 0:
        return histogram(subject.picture, ends)
    grid = Size(*(max(int(side / max(shrink, 1)), 1) for side in sampling.grid))
    spread = sampling.shrunk_to(grid)._replace(interp="nearest").at_level(level)
    return replace(histogram(Resampled(picture, spread), ends), is_sampled=True)

"""How far the two pictures of a comparison differ: the frames on show, and every frame."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from viewer.app.compare.graph import METRICS, Graph
from viewer.app.compare.pair import Comparison
from viewer.app.component import Component
from viewer.app.measure.result import Result, is_unedited
from viewer.app.pane.background_query import BackgroundQuery
from viewer.app.pane.pane import Pane
from viewer.app.stacks.view import MergedFrame
from viewer.base.errors import UsageError
from viewer.engine.comparison import score_frames, stored_planes, what_is_measured
from viewer.media.opening import Opened
from viewer.picture.frame import Frame
from viewer.pipeline.measuring.fidelity import Score, common_format, score_pictures
from viewer.runtime.device import Device

_SIZES_DIFFER = "no PSNR: the pictures differ in size"


class Reading(NamedTuple):
    subject: str
    """What was measured, such as "stored 8-bit YUV"."""
    score: Score


class _Frames(NamedTuple):
    first: Frame
    second: Frame
    graph: Graph | None


class Metrics(Component):
    """Unedited inputs are measured by their stored samples, and edited inputs by their results."""

    def __init__(self, pane: Pane, comparison: Comparison, *, has_readout: bool) -> None:
        self.graph: Graph | None = None
        self.metric = METRICS[0]
        """What the graph shows, and what makes a frame the worst."""
        self._pane, self._comparison, self._has_readout = pane, comparison, has_readout
        self._frames = BackgroundQuery(pane, partial(_measure_frames, pane.device), 0.0)
        self._results = BackgroundQuery(pane, _measure_results, 0.15, is_slow=True)
        self._asked: tuple[_Frames | None, Result | None] = None, None
        self._graph_key: tuple[Opened, Opened, int] | None = None
        self._stopped: list[Graph] = []
        self._seek_worst: Callable[[int], object] | None = None

    @property
    def is_pending(self) -> bool:
        return self._seek_worst is not None

    @property
    def is_settled(self) -> bool:
        is_graphing = self.is_pending or bool(self.graph and self.graph.is_running)
        is_measuring = self._frames.is_pending or self._results.is_pending or self._questions() != self._asked
        return not (is_graphing or is_measuring)

    @property
    def reading(self) -> Reading | str | None:
        """The figures to show, or the words that stand in for them. None where nothing is compared."""
        if not any(self._asked):
            return None
        query = self._frames if self._asked[0] else self._results
        return query.answer or query.problem or "Measuring..."

    def go_to_worst(self, seek: Callable[[int], object], *, waits: bool) -> None:
        """Seek the worst frame, or from there the next worst. With `waits`, first let the graph fill."""
        self._seek_worst = seek
        self._update_graph()
        if not waits:
            self._finish_seek()

    def update(self, now_s: float) -> float | None:
        self._update_graph()
        if self._seek_worst and not (self.graph and self.graph.is_running):
            self._finish_seek()
        frames, result = self._asked = self._questions()
        if frames is None:
            self._frames.answer = self._frames.problem = None
        return min(
            filter(None, (self._frames.ask(frames, now_s), self._results.ask(result, now_s))), default=None
        )

    def close(self) -> None:
        self._frames.close()
        self._results.close()
        for graph in filter(None, (self.graph, *self._stopped)):
            graph.close()
        self._asked, self._graph_key, self.graph, self._stopped = (None, None), None, None, []

    def _questions(self) -> tuple[_Frames | None, Result | None]:
        pane, comparison = self._pane, self._comparison
        if not (self._has_readout and pane.document) or pane.marked:
            return None, None
        if comparison.second:
            if comparison.frame is None:
                return None, None
            kept = pane.compared_edit
            if pane.document.frame and is_unedited(pane.shown_edit) and (not kept or is_unedited(kept.edit)):
                return _Frames(pane.document.frame, comparison.frame, self.graph), None
        is_comparing = pane.compared or pane.compared_edit or comparison.mode != "off"
        # With the compared picture alone on show, the result is not being made.
        return None, Result.of(pane) if is_comparing and comparison.mode != "before" else None

    def _update_graph(self) -> None:
        second, first = self._comparison.second, self._pane.document and self._pane.document.opened
        # The graph reads the files again, and would get a stack's planes in place of their projection.
        is_stored = first and not isinstance(first.frame, MergedFrame)
        is_wanted = is_stored and (self._has_readout or self._seek_worst or self.graph)
        key = (
            (first, second.opened, self._comparison.offset)
            if is_wanted and second and first and first.clip
            else None
        )
        if key == self._graph_key:
            return
        if self.graph:
            self.graph.stop()
            self._stopped = [each for each in (*self._stopped, self.graph) if each.is_running]
        self._graph_key, self.graph = key, key and Graph(*key)
        if self.graph and self.graph.can_run:
            self.graph.start(self._pane.device, self._pane.screen.redraw)

    def _finish_seek(self) -> None:
        seek, self._seek_worst, pane = self._seek_worst, None, self._pane
        if not (self.graph and seek and pane.document and pane.document.frame):
            pane.messages.say("The worst frame needs a clip, and a file to compare with; choose one with C")
        elif not (order := self.graph.worst_first(self.metric)):
            pane.messages.say(self.graph.problem or "No frame has been measured yet")
        else:
            here, went_to = pane.document.frame.index, self.graph.went_to
            rank = (order.index(here) + 1) % len(order) if here == went_to and here in order else 0
            self.graph.went_to = order[rank]
            seek(order[rank])
            so_far = " so far" * (self.graph.is_running or not self.graph.can_run)
            place = f"number {rank + 1} from the worst" if rank else "the worst"
            pane.messages.say(f"Frame {order[rank]} is {place} by {self.metric}{so_far}")


def _measure_frames(device: Device, frames: _Frames) -> Reading:
    first, second, graph = frames
    if first.size != second.size and not stored_planes(first, second):
        raise UsageError(_SIZES_DIFFER)
    score = score_frames(device, first, second)
    if graph and not graph.can_run:
        graph.add(first.index, score)
    numbers = f", frame {first.index} against {second.index}" if graph else ""
    return Reading(what_is_measured(first, second) + numbers, score)


def _measure_results(result: Result) -> Reading:
    if (compared := result.compared_result) is None:
        raise UsageError(_SIZES_DIFFER)
    if result.plane and not compared.format.is_grey:
        raise UsageError(f"no PSNR: the compared picture has no plane {result.plane}")
    score = score_pictures(result.picture, compared)
    pixel = common_format(result.picture.format, compared.format)
    if result.plane:
        return Reading(f"the result of plane {result.plane}, as {pixel}", {result.plane.lower(): score["y"]})
    return Reading(f"the result, as {pixel}", score)

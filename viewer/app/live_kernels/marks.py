"""The faults that `clview check` finds, painted on the picture in the window."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from viewer.app.live_kernels.stage_call import StageCall
from viewer.app.pane.background_query import BackgroundQuery
from viewer.app.pane.pane import Pane
from viewer.kernel_check.conditions import Conditions
from viewer.kernel_check.faults import MARKS, Fault
from viewer.kernel_check.inspection import Inspection, inspect, painted
from viewer.picture.colour_transform import transform_between
from viewer.pipeline.colour.conversion import in_linear_light
from viewer.pipeline.source import Resident, Source
from viewer.preview.pyramid import Chain
from viewer.runtime import transfer
from viewer.runtime.convert import convert
from viewer.runtime.surface import Surface


@dataclass(frozen=True)
class Request:
    chain: Chain
    index: int
    """The stage to inspect."""
    white: float
    dot_px: int
    """The side of a mark, which must be several pixels to be seen when the picture is shrunk."""


@dataclass(frozen=True)
class _Found:
    chain: Chain
    index: int
    inspection: Inspection | None
    """None if no fault was found."""
    marked: Source | None
    legend: str


class Marks:
    """The marks stay up until the next are ready, so that they do not blink while a slider moves."""

    def __init__(self, pane: Pane) -> None:
        self.legend: str | None = None
        self.marked: Source | None = None
        self._query = BackgroundQuery(pane, self._work, 0)

    @property
    def is_pending(self) -> bool:
        return self._query.is_pending

    @property
    def has_faults(self) -> bool:
        return self.marked is not None

    def update(self, request: Request | None, now_s: float) -> None:
        query = self._query
        query.ask(request, now_s)
        if not (request and query.answer and _can_stand_for(query.answer.chain, request.chain)):
            query.answer = None
        problem = f"The kernel could not be checked: {query.problem}" if request and query.problem else None
        found = query.answer
        self.marked, self.legend = (found.marked, found.legend) if found else (None, problem)

    def close(self) -> None:
        self._query.close()
        self._query.answer = self.marked = None

    def _work(self, request: Request) -> _Found:
        last = self._query.answer
        is_known = last and (last.chain, last.index) == (request.chain, request.index)
        return _shown(request, last.inspection if last and is_known else _inspected(request))


def _can_stand_for(chain: Chain, other: Chain) -> bool:
    return (chain.size, chain.source.format, chain.linear) == (other.size, other.source.format, other.linear)


def _inspected(request: Request) -> Inspection | None:
    device, call = request.chain.source.device, StageCall(request.chain, request.index).call()
    floats = (each for each in (call.source, *call.pictures.values()) if each.format.is_float)
    is_finite = all(np.isfinite(transfer.download(device, each)).all() for each in floats)
    inspection = inspect(Conditions(device), call, allow_not_finite=not is_finite)
    return inspection if inspection.faults else None


def _shown(request: Request, inspection: Inspection | None) -> _Found:
    chain, device, stage = request.chain, request.chain.source.device, request.chain.stages[request.index]
    # A stray write to an image is reported by printing, which only a process of its own can capture.
    is_image = any(b.argument.is_image and b.argument.is_writable for b in stage.declaration.bindings)
    unchecked = ["Writes outside the image are not checked here; 'clview check' finds them"] * is_image
    if inspection is None:
        legend = [f"{stage.step.label}: no fault found on this picture", *unchecked]
        return _Found(chain, request.index, None, None, "\n".join(legend))
    whole = StageCall(chain, request.index).whole(chain.source, len(chain.stages))
    picture = on_own_curve(chain, whole).surface
    white = request.white if picture.format.is_float else 1
    marked = painted(device, picture, inspection.marks, white, request.dot_px)
    device.finish()
    legend = [*map(_legend, inspection.faults), *unchecked]
    return _Found(
        chain,
        request.index,
        inspection,
        Resident(device, marked, chain.source.colour_space),
        "\n".join(legend),
    )


def on_own_curve(chain: Chain, picture: Surface) -> Resident:
    """A picture from within `chain`, in the format and colour space of the chain's source."""
    source = chain.source
    if chain.linear:
        transform = transform_between(in_linear_light(source).colour_space, source.colour_space)
        picture = convert(source.device, picture, source.format, transform)
    return Resident(source.device, picture, source.colour_space)


def _legend(fault: Fault) -> str:
    return f"{MARKS[fault.kind].colour.capitalize()}: {fault}" if fault.kind in MARKS else str(fault)

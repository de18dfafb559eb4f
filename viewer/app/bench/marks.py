"""The faults that `clview check` finds, painted on the picture in the window."""

from __future__ import annotations

import contextlib
import threading
from dataclasses import dataclass

import numpy as np

from viewer.app.workspace import Workspace
from viewer.compute import transfer
from viewer.compute.call import FilterCall
from viewer.compute.chain import filtered
from viewer.compute.convert import convert
from viewer.compute.development import Chain
from viewer.compute.driver import driver_errors
from viewer.compute.harness import Harness
from viewer.compute.inspection import inspect, painted
from viewer.compute.source import Resident, Source
from viewer.compute.surface import Surface
from viewer.compute.turns import Cancelled
from viewer.model.errors import ViewerError
from viewer.model.faults import MARKS, Fault

_TOPIC = "faults"


@dataclass(frozen=True)
class Request:
    chain: Chain
    index: int
    """The stage to inspect."""
    white: float


class Marks:
    """One inspection runs at a time, and its marks stay up until the next is ready."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._wanted: Request | None = None
        self._started: Request | None = None
        self._thread: threading.Thread | None = None
        self._answer: tuple[Source | None, str] | None = None

    @property
    def is_pending(self) -> bool:
        return self._thread is not None

    def update(self, request: Request | None) -> None:
        workspace = self._workspace
        if self._wanted and not (request and _can_stand_for(self._wanted.chain, request.chain)):
            workspace.marked = None
            set_note(workspace, _TOPIC, None)
        self._wanted = request
        if self._thread and self._answer:
            self._thread.join()
            if request and self._started and _can_stand_for(self._started.chain, request.chain):
                workspace.marked, legend = self._answer
                set_note(workspace, _TOPIC, legend)
            else:
                self._started = None
            self._thread = self._answer = None
        if request is None:
            self._started = None
        elif request != self._started and not self._thread:
            self._started = request
            self._thread = threading.Thread(
                target=self._work, args=(request,), name="clview marks", daemon=True
            )
            self._thread.start()

    def close(self) -> None:
        self._wanted = None
        if self._thread:
            self._thread.join()
        self._thread = self._answer = self._started = self._workspace.marked = None

    def _work(self, request: Request) -> None:
        answer: tuple[Source | None, str] = None, "The kernel could not be checked"
        try:
            turns = self._workspace.device.turns
            with contextlib.suppress(Cancelled), driver_errors(), turns.background(lambda: not self._wanted):
                answer = _inspected(request)
        except ViewerError as error:
            answer = None, f"The kernel could not be checked: {error}"
        finally:
            self._answer = answer
            self._workspace.screen.wake()


def set_note(workspace: Workspace, topic: str, text: str | None) -> None:
    if text != workspace.notes.get(topic):
        if text is None:
            del workspace.notes[topic]
        else:
            workspace.notes[topic] = text
        workspace.needs_redraw = True


def _can_stand_for(chain: Chain, other: Chain) -> bool:
    return (chain.size, chain.source.format, chain.linear) == (other.size, other.source.format, other.linear)


def _inspected(request: Request) -> tuple[Source | None, str]:
    chain, device, stage = request.chain, request.chain.source.device, request.chain.stages[request.index]

    def whole(source: Source, length: int = 0) -> Surface:
        source = filtered(source, chain.stages[:length], linear=chain.linear)
        return source.read_exactly(source.size.rect)

    pictures = {name: whole(picture) for name, picture in stage.pictures}
    source = whole(chain.source, request.index)
    call = FilterCall(stage.declaration, stage.step.params, source, pictures, stage.output)
    floats = (each for each in (source, *pictures.values()) if each.format.is_float)
    is_finite = all(np.isfinite(transfer.download(device, each)).all() for each in floats)
    inspection = inspect(Harness(device), call, allow_not_finite=not is_finite)
    if not inspection.faults:
        return None, f"{stage.step.label}: no fault found"
    picture = whole(chain.source, len(chain.stages))
    if picture.format != chain.source.format:
        picture = convert(device, picture, chain.source.format, "to_srgb")
    marked = painted(device, picture, inspection.marks, request.white if picture.format.is_float else 1)
    device.finish()
    return Resident(device, marked), "\n".join(map(_legend, inspection.faults))


def _legend(fault: Fault) -> str:
    return f"{MARKS[fault.kind].colour.capitalize()}: {fault}" if fault.kind in MARKS else str(fault)

"""Users' kernels in the window."""

from __future__ import annotations

import math
from pathlib import Path
from typing import TYPE_CHECKING

from viewer.app.component import Component
from viewer.app.files.navigation import Files
from viewer.app.input.binding import Binding
from viewer.app.live_kernels.clock import Clock
from viewer.app.measure.inspector import Inspector
from viewer.app.pane.pane import Pane
from viewer.app.playback.playback import Playback
from viewer.base import limits
from viewer.base.errors import KernelError, UsageError
from viewer.base.geometry import Point
from viewer.display.events import Drop, Event, MouseButton
from viewer.editing.edit import Edit
from viewer.filters import catalog
from viewer.filters.step import FilterStep
from viewer.pipeline.chain import Stage

if TYPE_CHECKING:
    from viewer.app.live_kernels.kernel_set import KernelSet

_RETRY_S = 0.05
_SLIP_PT = 3


class LiveKernels(Component):
    """Takes dropped kernel files. `KernelSet` is imported only once an edit holds a user's kernel."""

    def __init__(
        self,
        pane: Pane,
        files: Files,
        playback: Playback,
        inspector: Inspector,
        *,
        is_scripted: bool,
        is_bare: bool,
    ) -> None:
        self.clock = playback.stand_in = Clock(pane, autoplay=not is_scripted)
        self.shows_faults = False
        """The marks of `clview check` are painted on the picture."""
        self._files, self._inspector = files, inspector
        self._pane, self._is_scripted, self._is_bare = pane, is_scripted, is_bare
        self._pressed_at: Point | None = None
        self.bench: KernelSet | None = None
        self._dropped: list[FilterStep] = []
        pane.find_stages, pane.at_moment = self._find_stages, self.clock.timed

    @property
    def is_pending(self) -> bool:
        return bool(self._dropped or self.clock.is_pending or (self.bench and self.bench.is_pending))

    @property
    def is_settled(self) -> bool:
        return not self.is_pending and (
            not self.bench or self.clock.is_playing or self.bench.buffers.is_settled
        )

    def handle(self, event: Event) -> bool:
        if isinstance(event, MouseButton) and event.button == "left":
            self._note_click(event)
        if not isinstance(event, Drop):
            return False
        kernels = [path for path in event.paths if catalog.is_path(path.name)]
        if not kernels:
            return False
        if pictures := [path for path in event.paths if path not in kernels]:
            self._files.open(pictures)
        in_use = [] if pictures else [step.name for step in self._pane.edit.active_filters]
        self._dropped += [
            _step_for(path) for path in kernels if catalog.canonical_name(str(path)) not in in_use
        ]
        return True

    def update(self, now_s: float) -> float | None:
        pane = self._pane
        # Kernels dropped together with a picture are for that picture.
        if self._dropped and not self._files.is_pending:
            dropped, self._dropped = self._dropped, []
            room = limits.FILTERS.value - len(pane.edit.filters)
            pane.apply(pane.edit.replace(filters=[*pane.edit.filters, *dropped[:room]]))
            pane.select_last_filter()
        waits_s = [_RETRY_S if self._dropped else None, self.clock.update(now_s)]
        if self.bench:
            self.bench.shows_faults = self.shows_faults
            waits_s.append(self.bench.update(now_s))
        return min((wait_s for wait_s in waits_s if wait_s is not None), default=None)

    def close(self) -> None:
        self.clock.close()
        if self.bench:
            self.bench.close()

    def toggle_faults(self) -> None:
        self.shows_faults = not self.shows_faults

    def next_buffer(self) -> None:
        if not (self.bench and self.bench.buffers.choose_next(self.bench.subject)):
            self._pane.messages.say("There is no buffer to look at; your kernel gets one with @buffer")

    def ask_why(self) -> None:
        """About the pixel under the mouse; without one, about the viewport's centre."""
        if not (self.bench and (subject := self.bench.subject)):
            self._pane.messages.say("There is no kernel of your own to ask")
            return
        placement = self._pane.placement
        x, y = self._pane.pointer or placement.viewport.centre
        x, y = placement.viewport_from_output.inverse()((x + 0.5, y + 0.5))
        self.bench.why.ask_about(subject, (math.floor(x), math.floor(y)))
        self._pane.screen.needs_redraw = True

    def _note_click(self, event: MouseButton) -> None:
        """With the inspector up, a click that is no drag asks its pixel why."""
        start, self._pressed_at = self._pressed_at, event.position if event.is_down else None
        is_click = (
            start
            and not event.is_down
            and math.dist(start, event.position) <= _SLIP_PT * self._pane.screen.scale
        )
        if (
            is_click
            and self._inspector.is_shown
            and not self._pane.tool
            and self.bench
            and self.bench.subject
        ):
            self.ask_why()

    def _find_stages(self, edit: Edit) -> tuple[Stage, ...] | None:
        if self.bench is None:
            if all(catalog.is_built_in(step.name) for step in edit.active_filters):
                return self._pane.loader.stages(edit)
            from viewer.app.live_kernels.kernel_set import KernelSet

            self.bench = KernelSet(self._pane, is_scripted=self._is_scripted, is_bare=self._is_bare)
            self._pane.loader.declare = self.bench.declaration
        stages = self.bench.stages(edit)
        return stages and self.clock.timed(stages)


def _step_for(path: Path) -> FilterStep:
    """A kernel that lacks a value or a setting is taken all the same, to be given those in the panel."""
    try:
        return FilterStep.of(path)
    except (KernelError, UsageError):
        return FilterStep(catalog.canonical_name(str(path)))


BINDINGS = [
    Binding("k", "mark your kernel's faults", lambda w: w.get(LiveKernels).toggle_faults()),
    Binding("N", "look at your kernel's next buffer", lambda w: w.get(LiveKernels).next_buffer()),
    Binding(
        "H", "ask a pixel why: what your kernel printed and read", lambda w: w.get(LiveKernels).ask_why()
    ),
]

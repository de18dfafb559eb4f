"""Users' kernels in the window."""

from __future__ import annotations

from typing import TYPE_CHECKING

from viewer.app.component import Component
from viewer.app.files.navigation import Files
from viewer.app.input.binding import Binding
from viewer.app.pane.pane import Pane
from viewer.base import limits
from viewer.base.errors import UsageError
from viewer.display.events import Drop, Event
from viewer.editing.edit import Edit
from viewer.filters import catalog
from viewer.filters.step import FilterStep
from viewer.pipeline.chain import Stage

if TYPE_CHECKING:
    from viewer.app.live_kernels.kernel_set import KernelSet

_RETRY_S = 0.05


class LiveKernels(Component):
    """Takes dropped kernel files. `KernelSet` is imported only once an edit holds a user's kernel."""

    def __init__(self, pane: Pane, files: Files, *, is_scripted: bool) -> None:
        self.shows_faults = False
        """The marks of `clview check` are painted on the picture."""
        self._files = files
        self._pane = pane
        self._is_scripted = is_scripted
        self._kernels: KernelSet | None = None
        self._dropped: list[FilterStep] = []
        pane.find_stages = self._find_stages

    @property
    def is_pending(self) -> bool:
        return bool(self._dropped or (self._kernels and self._kernels.is_pending))

    def handle(self, event: Event) -> bool:
        if not isinstance(event, Drop):
            return False
        kernels = [path for path in event.paths if catalog.is_path(path.name)]
        if not kernels:
            return False
        if pictures := [path for path in event.paths if path not in kernels]:
            self._files.open(pictures)
        in_use = [] if pictures else [step.name for step in self._pane.edit.active_filters]
        try:
            self._dropped += [
                FilterStep.of(path) for path in kernels if catalog.canonical_name(str(path)) not in in_use
            ]
        except UsageError as error:
            raise UsageError(f"{error}, with // @param NAME = VALUE in the file") from error
        return True

    def update(self, now_s: float) -> float | None:
        pane = self._pane
        # Kernels dropped together with a picture are for that picture.
        if self._dropped and not self._files.is_pending:
            dropped, self._dropped = self._dropped, []
            room = limits.FILTERS.value - len(pane.edit.filters)
            pane.apply(pane.edit.replace(filters=[*pane.edit.filters, *dropped[:room]]))
            pane.select_last_filter()
        if self._kernels:
            self._kernels.shows_faults = self.shows_faults
            self._kernels.update(now_s)
        return _RETRY_S if self._dropped else None

    def close(self) -> None:
        if self._kernels:
            self._kernels.close()

    def toggle_faults(self) -> None:
        self.shows_faults = not self.shows_faults

    def _find_stages(self, edit: Edit) -> tuple[Stage, ...] | None:
        if self._kernels is None:
            if all(catalog.is_built_in(step.name) for step in edit.active_filters):
                return self._pane.loader.stages(edit)
            from viewer.app.live_kernels.kernel_set import KernelSet

            self._kernels = KernelSet(self._pane, is_scripted=self._is_scripted)
            self._pane.loader.declare = self._kernels.declaration
        return self._kernels.stages(edit)


BINDINGS = [Binding("k", "mark your kernel's faults", lambda w: w.get(LiveKernels).toggle_faults())]

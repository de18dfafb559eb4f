"""Users' kernels in the window."""

from __future__ import annotations

from typing import TYPE_CHECKING

from viewer.app.controls import Controls
from viewer.app.workspace import Part
from viewer.base import limits
from viewer.base.errors import UsageError
from viewer.display.events import Drop, Event
from viewer.editing.edit import Edit
from viewer.engine.stages import StageLoader
from viewer.filters import catalog
from viewer.filters.declaration import Declaration
from viewer.filters.step import FilterStep
from viewer.pipeline.chain import Stage

if TYPE_CHECKING:
    from viewer.app.live_kernels.kernel_set import KernelSet

_RETRY_S = 0.05


class KernelBench(Part):
    """Most of it is not even imported until an edit holds a kernel of the user's."""

    def __init__(self, controls: Controls, is_scripted: bool) -> None:
        self._controls = controls
        self._workspace = workspace = controls.workspace
        self._is_scripted = is_scripted
        self._kernels: KernelSet | None = None
        self._loader = StageLoader(workspace.device, self._declaration)
        self._dropped: list[FilterStep] = []
        workspace.find_stages = self._find_stages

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
            self._controls.files.open(pictures)
        in_use = [] if pictures else [step.name for step in self._workspace.edit.active_filters]
        try:
            self._dropped += [
                FilterStep.of(path) for path in kernels if catalog.canonical_name(str(path)) not in in_use
            ]
        except UsageError as error:
            raise UsageError(f"{error}, with // @param NAME = VALUE in the file") from error
        return True

    def update(self, now_s: float) -> float | None:
        workspace = self._workspace
        # Kernels dropped together with a picture are for that picture.
        if self._dropped and not self._controls.files.is_pending:
            dropped, self._dropped = self._dropped, []
            room = limits.FILTERS.value - len(workspace.edit.filters)
            workspace.apply(workspace.edit.replace(filters=[*workspace.edit.filters, *dropped[:room]]))
            workspace.select_last_filter()
        if self._kernels:
            self._kernels.update(now_s)
        return _RETRY_S if self._dropped else None

    def close(self) -> None:
        if self._kernels:
            self._kernels.close()
        del self._loader  # Its second pictures must go before the device does.

    def _declaration(self, step: FilterStep) -> Declaration:
        return self._kernels.declaration(step) if self._kernels else step.declaration()

    def _find_stages(self, edit: Edit) -> tuple[Stage, ...] | None:
        if self._kernels is None:
            if all(catalog.is_built_in(step.name) for step in edit.active_filters):
                return self._loader.stages(edit)
            from viewer.app.live_kernels.kernel_set import KernelSet

            self._kernels = KernelSet(self._controls, is_scripted=self._is_scripted)
        return self._kernels.stages(edit, self._loader)

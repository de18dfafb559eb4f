"""Users' kernels in the window."""

from __future__ import annotations

from viewer.app.controls import Controls
from viewer.app.workspace import Part
from viewer.display.events import Drop, Event
from viewer.model import catalog


class KernelBench(Part):
    def __init__(self, controls: Controls, is_scripted: bool) -> None:
        self._workspace = controls.workspace

    def handle(self, event: Event) -> bool:
        if not isinstance(event, Drop) or not all(catalog.is_path(path.name) for path in event.paths):
            return False
        workspace = self._workspace
        workspace.apply(workspace.edit.replace(filters=[*workspace.edit.filters, *event.paths]))
        workspace.select_last_filter()
        return True

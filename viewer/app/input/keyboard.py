"""Carries out the bindings."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from viewer.app.component import Component
from viewer.app.input.binding import Binding
from viewer.app.workspace import Workspace
from viewer.display.events import Event, KeyDown, KeyUp

_HOLD_AFTER_S = 0.3
# Paces a held key where the swap does not.
_HOLD_INTERVAL_S = 1 / 120


@dataclass(eq=False)
class _Press:
    key: str
    binding: Binding
    acted_until_s: float


class Keyboard(Component):
    def __init__(self, workspace: Workspace, table: Mapping[str, Sequence[Binding]]) -> None:
        self._workspace, self.table = workspace, table
        self._by_key = {
            (key, each.tool): each.by_key.get(key, each)
            for group in table.values()
            for each in group
            for key in each.keys.split()
        }
        self._press: _Press | None = None

    def binding_for(self, key: str) -> Binding | None:
        """What `key` does now, with whichever tool is out."""
        tool = self._workspace.pane.tool
        return self._by_key.get((key, tool.name if tool else None)) or self._by_key.get((key, None))

    def handle(self, event: Event) -> bool:
        workspace = self._workspace
        if isinstance(event, KeyUp) and self._press and self._press.key == event.key:
            self._press = workspace.pane.gesture = None
        if not isinstance(event, KeyDown) or (binding := self.binding_for(event.latin or event.key)) is None:
            return False
        if not event.is_repeat:
            self._press = workspace.pane.gesture = _Press(
                event.key, binding, time.perf_counter() + _HOLD_AFTER_S
            )
        if binding.repeats or not event.is_repeat:
            workspace.screen.needs_redraw = True
            binding.press(self._workspace)
        return True

    def update(self, now_s: float) -> float | None:
        if not (press := self._press) or not press.binding.hold:
            return None
        if (elapsed_s := now_s - press.acted_until_s) < _HOLD_INTERVAL_S:
            return _HOLD_INTERVAL_S - elapsed_s
        press.acted_until_s = now_s
        press.binding.hold(self._workspace, min(elapsed_s, 0.1))
        return _HOLD_INTERVAL_S

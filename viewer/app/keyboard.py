"""Carries out the bindings."""

from __future__ import annotations

import time
from dataclasses import dataclass

from viewer.app.bindings import Binding, binding_for
from viewer.app.controls import Controls
from viewer.app.workspace import Part
from viewer.display.events import Event, KeyDown, KeyUp

_HOLD_AFTER_S = 0.3
# Paces a held key where the swap does not.
_HOLD_INTERVAL_S = 1 / 120


@dataclass(eq=False)
class _Press:
    key: str
    binding: Binding
    acted_until_s: float


class Keyboard(Part):
    def __init__(self, controls: Controls) -> None:
        self._controls = controls
        self._press: _Press | None = None

    def handle(self, event: Event) -> bool:
        workspace = self._controls.workspace
        if isinstance(event, KeyUp) and self._press and self._press.key == event.key:
            self._press = workspace.gesture = None
        if (
            not isinstance(event, KeyDown)
            or (binding := binding_for(event.latin or event.key, workspace.tool)) is None
        ):
            return False
        if not event.is_repeat:
            self._press = workspace.gesture = _Press(event.key, binding, time.perf_counter() + _HOLD_AFTER_S)
        if binding.repeats or not event.is_repeat:
            workspace.needs_redraw = True
            binding.press(self._controls)
        return True

    def update(self, now_s: float) -> float | None:
        if not (press := self._press) or not press.binding.hold:
            return None
        if (elapsed_s := now_s - press.acted_until_s) < _HOLD_INTERVAL_S:
            return _HOLD_INTERVAL_S - elapsed_s
        press.acted_until_s = now_s
        press.binding.hold(self._controls, min(elapsed_s, 0.1))
        return _HOLD_INTERVAL_S

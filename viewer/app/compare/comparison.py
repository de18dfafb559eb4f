"""The split, and the keys that compare."""

from __future__ import annotations

from dataclasses import replace

from viewer.app.component import Component, Drag
from viewer.app.input.binding import Binding
from viewer.app.pane.pane import Pane
from viewer.base.geometry import Point
from viewer.editing import view

_SPLIT_REACH_PT = 12


class Comparison(Component):
    """Lets the mouse drag the split."""

    def __init__(self, pane: Pane) -> None:
        self._pane = pane

    def grab(self, start: Point) -> Drag | None:
        pane = self._pane
        return (
            (lambda point: move_split(pane, point[0] / pane.viewport.width))
            if self.cursor_at(start)
            else None
        )

    def cursor_at(self, point: Point) -> str | None:
        pane = self._pane
        is_near = abs(point[0] - pane.look.split * pane.viewport.width) <= _SPLIT_REACH_PT * pane.screen.scale
        return "ew" if is_near and pane.look.comparison == "split" else None


def move_split(pane: Pane, to_share: float) -> None:
    pane.look = replace(pane.look, comparison="split", split=min(max(to_share, 0.0), 1.0))


def toggle_comparison(pane: Pane, comparison: view.Comparison) -> None:
    pane.look = replace(pane.look, comparison="off" if pane.look.comparison == comparison else comparison)


BINDINGS = [
    Binding("b", "before and after", lambda w: toggle_comparison(w.pane, "before")),
    Binding("S", "split view", lambda w: toggle_comparison(w.pane, "split")),
    Binding(
        "<",
        "move the split left",
        lambda w: move_split(w.pane, w.pane.look.split - 0.05),
        repeats=True,
    ),
    Binding(
        ">",
        "move the split right",
        lambda w: move_split(w.pane, w.pane.look.split + 0.05),
        repeats=True,
    ),
    Binding("X", "amplified difference", lambda w: toggle_comparison(w.pane, "difference")),
]

"""The keys that measure."""

from __future__ import annotations

from viewer.app.input.binding import Binding, arrows
from viewer.app.measure.selection import Selection

_TOOL = Selection.name

BINDINGS = [
    Binding("m", "measure a line, then a box", lambda w: w.get(Selection).toggle()),
    arrows("", "move the line or box", lambda w, *way: w.get(Selection).move(*way), _TOOL),
    arrows("shift+", "move its far end", lambda w, *way: w.get(Selection).stretch(*way), _TOOL),
    arrows("ctrl+", "move it one pixel", lambda w, *way: w.get(Selection).move(*way, by_pixel=True), _TOOL),
    arrows(
        "ctrl+shift+",
        "move its far end one pixel",
        lambda w, *way: w.get(Selection).stretch(*way, by_pixel=True),
        _TOOL,
    ),
    Binding("ctrl+c", "copy the figures as CSV", lambda w: w.get(Selection).copy(), tool=_TOOL),
    Binding("Escape", "stop measuring", lambda w: w.get(Selection).put_away(), tool=_TOOL),
]

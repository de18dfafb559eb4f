"""The keys for turning, straightening, squaring up and cropping."""

from __future__ import annotations

from viewer.app.geometry import actions
from viewer.app.geometry.crop import Crop
from viewer.app.geometry.perspective import Perspective
from viewer.app.geometry.straighten import Straighten
from viewer.app.input.binding import Binding, arrows
from viewer.app.workspace import Workspace


def _turning(key: str, help_text: str, by_deg: float) -> Binding:
    def hold(w: Workspace, elapsed_s: float) -> None:
        actions.turn(w.pane, round(by_deg * 30 * elapsed_s, 3))

    return Binding(key, help_text, lambda w: actions.turn(w.pane, by_deg), hold=hold)


TURN = [
    _turning("a", "turn 1° left; hold to keep turning", 1),
    _turning("d", "turn 1° right; hold to keep turning", -1),
    _turning("A", "turn 0.1° left", 0.1),
    _turning("D", "turn 0.1° right", -0.1),
    Binding("[", "turn 90° left", lambda w: actions.quarter_turn(w.pane, 1)),
    Binding("]", "turn 90° right", lambda w: actions.quarter_turn(w.pane, -1)),
    Binding("h", "flip left and right", lambda w: actions.flip(w.pane, "h")),
    Binding("v", "flip top and bottom", lambda w: actions.flip(w.pane, "v")),
    Binding("n", "next interpolation", lambda w: actions.next_interpolation(w.pane)),
    Binding("e", "next edge mode", lambda w: actions.next_edge(w.pane)),
    Binding("x", "next canvas: expand, same, inscribed", lambda w: actions.next_canvas(w.pane)),
    Binding("l", "work in linear light", lambda w: actions.toggle_linear(w.pane)),
]
STRAIGHTEN = [
    Binding("s", "straighten tool: draw along a horizon", lambda w: w.get(Straighten).toggle()),
    Binding("u", "level the lines of text", lambda w: w.get(Straighten).level(), tool="straighten"),
    Binding("t", "trim the empty corners", lambda w: w.get(Straighten).toggle_trim(), tool="straighten"),
    Binding("Enter", "keep the angle", lambda w: w.get(Straighten).finish(), tool="straighten"),
    Binding("Escape", "go back to the old angle", lambda w: w.get(Straighten).cancel(), tool="straighten"),
]
PERSPECTIVE = [
    Binding("ctrl+k", "perspective tool: square up a page", lambda w: w.get(Perspective).toggle()),
    Binding("Tab", "next corner", lambda w: w.get(Perspective).select_next(1), tool="perspective"),
    Binding("shift+Tab", "previous corner", lambda w: w.get(Perspective).select_next(-1), tool="perspective"),
    arrows("", "move the corner", lambda w, *way: w.get(Perspective).move(*way), "perspective"),
    arrows(
        "ctrl+", "move it one pixel", lambda w, *way: w.get(Perspective).move(*way, step_px=1), "perspective"
    ),
    Binding("Delete", "take the whole picture", lambda w: w.get(Perspective).take_all(), tool="perspective"),
    Binding("Enter", "apply the corners", lambda w: w.get(Perspective).apply(), tool="perspective"),
    Binding("Escape", "cancel", lambda w: w.get(Perspective).cancel(), tool="perspective"),
]
CROP = [
    Binding("c", "crop tool", lambda w: w.get(Crop).toggle()),
    arrows("", "move the box", lambda w, *way: w.get(Crop).move(*way), "crop"),
    arrows("shift+", "move its lower right corner", lambda w, *way: w.get(Crop).stretch(*way), "crop"),
    arrows("ctrl+", "move the box one pixel", lambda w, *way: w.get(Crop).move(*way, by_pixel=True), "crop"),
    arrows(
        "ctrl+shift+",
        "move the corner one pixel",
        lambda w, *way: w.get(Crop).stretch(*way, by_pixel=True),
        "crop",
    ),
    Binding("o", "next aspect ratio", lambda w: w.get(Crop).next_aspect(1), tool="crop"),
    Binding("O", "previous aspect ratio", lambda w: w.get(Crop).next_aspect(-1), tool="crop"),
    Binding("Delete", "take the whole canvas", lambda w: w.get(Crop).take_all(), tool="crop"),
    Binding("Enter", "apply the crop", lambda w: w.get(Crop).apply(), tool="crop"),
    Binding("Escape", "cancel the crop", lambda w: w.get(Crop).cancel(), tool="crop"),
]

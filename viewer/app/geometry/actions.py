"""Changes of geometry that both a key and a widget can ask for."""

from __future__ import annotations

import math
from typing import Literal

from viewer.app.input.binding import following
from viewer.app.pane.pane import Pane
from viewer.editing import screen_edits
from viewer.editing.edit import CANVASES, EDGES, INTERPS, Canvas
from viewer.editing.layout import Layout

# A canvas whose sides differ in parity moves a crop by half a pixel each way.
_ROUNDING_PX = 1.5


def turn(pane: Pane, by_deg: float) -> None:
    edit = pane.levelled_edit
    pane.apply(screen_edits.turned_to(edit, edit.rotate + by_deg, pane.source_size))


def quarter_turn(pane: Pane, turns: Literal[-1, 1]) -> None:
    """Only the expanded canvas turns with the picture. Any other becomes expanded rather than cut a crop."""
    edit, size = pane.levelled_edit, pane.source_size
    turned = screen_edits.quarter_turned(edit, turns, size)
    before, after = Layout.of(edit, size), Layout.of(turned, size)
    if edit.crop:
        centres = (each.flat_from_canvas(each.crop.centre) for each in (before, after))
        is_cut = after.crop.area < before.crop.area or math.dist(*centres) > _ROUNDING_PX
    else:
        is_cut = edit.canvas == "inscribed" and before.crop.area > after.crop.area
    if is_cut and edit.canvas != "expand":
        expanded = screen_edits.recanvassed(
            edit.replace(crop=before.crop), edit.replace(canvas="expand"), size
        )
        turned = screen_edits.quarter_turned(expanded, turns, size)
        pane.messages.say("Canvas: expand, with a crop that keeps what was shown")
    pane.apply(turned)


def flip(pane: Pane, axis: Literal["h", "v"]) -> None:
    pane.apply(screen_edits.flipped(pane.levelled_edit, axis, pane.source_size))


def set_canvas(pane: Pane, canvas: Canvas) -> None:
    edit = pane.edit
    pane.apply(screen_edits.recanvassed(edit, edit.replace(canvas=canvas), pane.source_size))


def next_canvas(pane: Pane) -> None:
    set_canvas(pane, following(CANVASES, pane.edit.canvas))
    pane.messages.say(f"Canvas: {pane.edit.canvas}")


def toggle_linear(pane: Pane) -> None:
    pane.apply(pane.edit.replace(linear=not pane.edit.linear))
    pane.messages.say(f"Linear light: {'on' if pane.edit.linear else 'off'}")


def next_interpolation(pane: Pane) -> None:
    pane.apply(pane.edit.replace(interp=following(INTERPS, pane.edit.interp)))
    pane.messages.say(f"Interpolation: {pane.edit.interp}")


def next_edge(pane: Pane) -> None:
    pane.apply(pane.edit.replace(edge=following(EDGES, pane.edit.edge)))
    pane.messages.say(f"Edge: {pane.edit.edge}")

"""Changes to the workspace that both a key and a widget can ask for."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, TypeVar

from viewer.app.workspace import Workspace
from viewer.base.errors import ViewerError
from viewer.editing import screen_edits
from viewer.editing.edit import CANVASES, EDGES, INTERPS, Canvas, Edit
from viewer.editing.layout import Layout
from viewer.editing.view import Channel, Comparison, Look, View, panned, zoomed
from viewer.filters import catalog
from viewer.filters.step import FilterStep
from viewer.picture.yuv import PLANES, Plane

MOST_STOPS = 16.0

# A canvas whose sides differ in parity moves a crop by half a pixel each way.
_ROUNDING_PX = 1.5

_T = TypeVar("_T")


def turn(workspace: Workspace, by_deg: float) -> None:
    workspace.apply(
        screen_edits.turned_to(workspace.edit, workspace.edit.rotate + by_deg, workspace.source_size)
    )


def quarter_turn(workspace: Workspace, turns: Literal[-1, 1]) -> None:
    """Only the expanded canvas turns with the picture. Another gives way to it rather than cut the crop."""
    edit, size = workspace.edit, workspace.source_size
    turned = screen_edits.quarter_turned(edit, turns, size)
    before, after = Layout.of(edit, size), Layout.of(turned, size)
    if edit.crop:
        centres = (each.source_from_canvas(each.crop.centre) for each in (before, after))
        is_cut = after.crop.area < before.crop.area or math.dist(*centres) > _ROUNDING_PX
    else:
        is_cut = edit.canvas == "inscribed" and before.crop.area > after.crop.area
    if is_cut and edit.canvas != "expand":
        expanded = screen_edits.recanvassed(
            edit.replace(crop=before.crop), edit.replace(canvas="expand"), size
        )
        turned = screen_edits.quarter_turned(expanded, turns, size)
        workspace.messages.say("Canvas: expand, with a crop that keeps what was shown")
    workspace.apply(turned)


def flip(workspace: Workspace, axis: Literal["h", "v"]) -> None:
    workspace.apply(screen_edits.flipped(workspace.edit, axis, workspace.source_size))


def set_canvas(workspace: Workspace, canvas: Canvas) -> None:
    edit = workspace.edit
    workspace.apply(screen_edits.recanvassed(edit, edit.replace(canvas=canvas), workspace.source_size))


def next_canvas(workspace: Workspace) -> None:
    set_canvas(workspace, following(CANVASES, workspace.edit.canvas))
    workspace.messages.say(f"Canvas: {workspace.edit.canvas}")


def toggle_linear(workspace: Workspace) -> None:
    workspace.apply(workspace.edit.replace(linear=not workspace.edit.linear))
    workspace.messages.say(f"Linear light: {'on' if workspace.edit.linear else 'off'}")


def next_interpolation(workspace: Workspace) -> None:
    workspace.apply(workspace.edit.replace(interp=following(INTERPS, workspace.edit.interp)))
    workspace.messages.say(f"Interpolation: {workspace.edit.interp}")


def next_edge(workspace: Workspace) -> None:
    workspace.apply(workspace.edit.replace(edge=following(EDGES, workspace.edit.edge)))
    workspace.messages.say(f"Edge: {workspace.edit.edge}")


def ready_filters() -> dict[str, FilterStep]:
    """Each known filter that needs no value from the user, at its defaults."""
    steps = {}
    for name in catalog.filter_files():
        with contextlib.suppress(ViewerError):
            steps[name] = FilterStep.of({"name": name})
    return steps


def next_filter(workspace: Workspace, direction: int) -> None:
    steps, slot, ready = list(workspace.edit.filters), workspace.slot, ready_filters()
    # Leaving a gap in the middle of the stack would put another filter under the keys.
    names: list[str | None] = [*ready] if slot < len(steps) - 1 else [None, *ready]
    current = steps[slot].name if slot < len(steps) else None
    if direction < 0 and not (current and catalog.is_later_built_in(current)):
        # Going back past the start lands where it did in the first release, for the sake of key scripts.
        names = [name for name in names if not (name and catalog.is_later_built_in(name))]
    name = following(names, current if current in names else names[0], direction)
    steps[slot : slot + 1] = [ready[name]] if name else []
    workspace.apply(workspace.edit.replace(filters=steps))


def step_main_parameter(workspace: Workspace, direction: int) -> None:
    steps, slot = list(workspace.edit.filters), workspace.slot
    if slot < len(steps) and (parameter := steps[slot].declaration().main_parameter):
        value = steps[slot].params.get(parameter.name)
        if isinstance(value, int | float):
            steps[slot] = steps[slot].with_value(parameter.name, parameter.stepped(value, direction))
            workspace.apply(workspace.edit.replace(filters=steps))


def keep_filter(workspace: Workspace) -> None:
    workspace.slot = len(workspace.edit.filters)


def remove_last_filter(workspace: Workspace) -> None:
    workspace.apply(workspace.edit.replace(filters=workspace.edit.filters[:-1]))
    workspace.select_last_filter()


def zoom_by(workspace: Workspace, factor: float) -> None:
    placement = workspace.placement
    zoom = placement.zoom * factor
    # Steps that add up to a whole zoom must land on it, for even pixels.
    zoom = round(zoom) if abs(zoom - round(zoom)) < 1e-9 * zoom else zoom
    # Actual size is worth stopping at on the way past.
    workspace.view = zoomed(placement, 1.0 if (placement.zoom - 1) * (zoom - 1) < 0 else zoom)


def zoom_to_fit(workspace: Workspace) -> None:
    workspace.view = View()


def zoom_to_actual_size(workspace: Workspace) -> None:
    workspace.view = View(1.0, workspace.view.pan if workspace.view.zoom else (0.0, 0.0))


def pan(workspace: Workspace, dx: int, dy: int, *, by_pixel: bool = False) -> None:
    """Look further that way, by a tenth of the viewport or by one of the picture's pixels."""
    placement = workspace.placement
    step_px = placement.zoom if by_pixel else min(placement.viewport) / 10
    workspace.view = panned(workspace.view, placement, (-dx * step_px, -dy * step_px))


def expose(workspace: Workspace, by_stops: float) -> None:
    stops = min(max(workspace.look.exposure_stops + by_stops, -MOST_STOPS), MOST_STOPS)
    workspace.look = replace(workspace.look, exposure_stops=stops)


def move_split(workspace: Workspace, to_share: float) -> None:
    workspace.look = replace(workspace.look, comparison="split", split=min(max(to_share, 0.0), 1.0))


def show_plane(workspace: Workspace, plane: Plane | None) -> None:
    if (document := workspace.document) and document.frame and document.frame.yuv:
        document.plane = plane
        document.show_frame(document.frame)


def next_plane(workspace: Workspace) -> None:
    if workspace.document:
        show_plane(workspace, following([None, *PLANES], workspace.document.plane))


def override_colour(workspace: Workspace, tag: Literal["matrix", "range"], value: str) -> None:
    if (document := workspace.document) and document.frame:
        document.colour_tags[tag] = value
        document.show_frame(document.frame)


def toggle_comparison(workspace: Workspace, comparison: Comparison) -> None:
    workspace.look = replace(
        workspace.look, comparison="off" if workspace.look.comparison == comparison else comparison
    )


def toggle_channel(workspace: Workspace, channel: Channel) -> None:
    workspace.look = replace(workspace.look, channel=None if workspace.look.channel == channel else channel)


def toggle_shown(workspace: Workspace, name: Literal["panel", "information", "help", "faults"]) -> None:
    setattr(workspace.shown, name, not getattr(workspace.shown, name))


def focus_panel(workspace: Workspace) -> None:
    workspace.shown.panel, workspace.shown.has_keys = True, not workspace.shown.has_keys


def ask_for_file(workspace: Workspace, dialog: Literal["open", "kernel"]) -> None:
    workspace.shown.dialog = dialog


def dismiss(workspace: Workspace) -> None:
    """Whichever is on top: the help, an offer, or the messages."""
    if workspace.shown.help:
        workspace.shown.help = False
    elif workspace.offer:
        answer_offer(workspace, accept=False)
    else:
        workspace.messages.recent.clear()


def reset(workspace: Workspace) -> None:
    workspace.apply(Edit())
    workspace.view, workspace.look, workspace.tool = View(), Look(), None


def undo(workspace: Workspace) -> None:
    if workspace.document:
        workspace.document.history.undo()
        workspace.select_last_filter()


def redo(workspace: Workspace) -> None:
    if workspace.document:
        workspace.document.history.redo()
        workspace.select_last_filter()


def answer_offer(workspace: Workspace, *, accept: bool) -> None:
    if offer := workspace.offer:
        workspace.offer = None
        (offer.accept if accept else offer.decline)()


def close(workspace: Workspace) -> None:
    workspace.is_closing = True


def following(options: Sequence[_T], current: _T, direction: int = 1) -> _T:
    return options[(options.index(current) + direction) % len(options)]

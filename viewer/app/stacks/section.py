"""The panel's section for a stack's axes, projection and channels, and for a file's layers."""

from __future__ import annotations

from collections.abc import Iterator

from slimgui import imgui

from viewer.app.playback.playback import Playback
from viewer.app.stacks.stacks import Stacks, choose_layer, layers_of
from viewer.app.stacks.view import MergedFrame, Rgb, Tint
from viewer.app.ui.widgets import Ui
from viewer.app.workspace import Workspace
from viewer.media.stacks.stack import Stack, spelled
from viewer.pipeline.stack import Projection

_USUAL_LAYER = "(the usual)"
_PROJECTIONS: dict[str, Projection | None] = {"none": None, "maximum": "maximum", "mean": "mean"}
_COLOURS: dict[str, Rgb] = {
    "red": (1, 0, 0),
    "green": (0, 1, 0),
    "blue": (0, 0, 1),
    "cyan": (0, 1, 1),
    "magenta": (1, 0, 1),
    "yellow": (1, 1, 0),
    "white": (1, 1, 1),
    "hidden": (0, 0, 0),
}


def has_stack(workspace: Workspace) -> bool:
    return bool(workspace.get(Stacks).axes)


def layer(ui: Ui) -> None:
    if not (ui.pane.document and (opened := ui.pane.document.opened)):
        return
    names = [*[_USUAL_LAYER] * (opened.layer is None), *layers_of(ui.workspace)]
    ui.label("Show", "A layer of an EXR file, an array of an .npz, or a series of a TIFF   (ctrl+j)")
    if (name := ui.combo("layer", names, opened.layer or _USUAL_LAYER)) and name != _USUAL_LAYER:
        ui.later(choose_layer, ui.workspace, name)


def section(ui: Ui) -> None:
    stacks = ui.workspace.get(Stacks)
    if not (stack := stacks.stack):
        return
    for axis in stacks.free_axes:
        _axis(ui, stacks, stack, axis)
    if len(free := stacks.free_axes) > 1:
        played = stacks.played_axes
        ui.label("Play along", "The axis that the frames run along, for Space and the bar's controls   (j)")
        options = {**{axis.lower(): axis for axis in free}, "all": None}
        current = None if played == free else "".join(played)
        ui.segments("played axis", options, current, stacks.play_along)
    if stacks.played_axes and (player := ui.workspace.get(Playback).player):
        ui.label("")
        ui.key_button("Pause###stack" if player.is_playing else "Play###stack", "Space", ui.share(1))

    view = stacks.view
    ui.label("Projection", "Of all the planes along an axis, leaving out NaN   (J)")
    ui.segments("projection", _PROJECTIONS, view.projection, stacks.project)
    if view.projection and len(stacks.axes) > 1:
        ui.label("Along")
        axes = {axis.lower(): axis for axis in stacks.axes}
        ui.segments(
            "projected axis", axes, view.projected_axis, lambda axis: stacks.project(view.projection, axis)
        )
    if stacks.can_composite:
        ui.label("Channels")
        ui.key_button("Composite", "U", ui.share(1), is_on=bool(view.tints))
    for index, tint in enumerate(view.tints):
        _channel(ui, stacks, stack, index, tint)


def signs(ui: Ui) -> Iterator[str]:
    stacks = ui.workspace.get(Stacks)
    words = [stacks.view.description]
    if stacks.stack and (len(stacks.axes) > 1 or words[0]):
        words.append(spelled({axis: stacks.place[axis] for axis in stacks.free_axes}))
        if "C" in stacks.free_axes:
            words.append(stacks.stack.channel(stacks.place["C"]).name)
        yield "  ·  ".join(filter(None, words)) + "  ·  working..." * stacks.is_pending


def _axis(ui: Ui, stacks: Stacks, stack: Stack, axis: str) -> None:
    last = stack.lengths[axis] - 1
    ui.label(axis.lower(), "Counted from 0, as by --at")
    flags = imgui.SliderFlags.ALWAYS_CLAMP
    if (
        index := ui.slider(f"##axis {axis}", stacks.place[axis], (0, last), f"%d of 0-{last}", flags)
    ) is not None:
        ui.later(stacks.move, axis, int(index))


def _channel(ui: Ui, stacks: Stacks, stack: Stack, index: int, tint: Tint) -> None:
    tagged = stack.channel(index)
    colours = _COLOURS if tagged.colour in _COLOURS.values() else {"the file's": tagged.colour, **_COLOURS}
    current = next(name for name, colour in colours.items() if colour == tint.colour)
    ui.label(tagged.name, tagged.name)
    if name := ui.combo(f"colour {index}", list(colours), current):
        ui.later(stacks.set_tint, index, tint._replace(colour=colours[name]))

    ui.label("", "The values that add nothing, and the full colour. Drag, or double-click to type")
    frame, ends = ui.pane.document and ui.pane.document.frame, tint.value_range
    if tint.is_automatic and isinstance(frame, MergedFrame) and frame.channels:
        ends = frame.channels[index][0].value_range
    (low, high), reset_width = ends or (0.0, 1.0), ui.px(40)
    imgui.set_next_item_width(-reset_width - ui.gap)
    is_changed, ends = imgui.drag_float2(
        f"##range {index}", (low, high), (high - low) / ui.px(300), format="%.5g"
    )
    if is_changed and -1e38 < ends[0] < ends[1] < 1e38:
        ui.later(stacks.set_tint, index, Tint(tint.colour, ends))
    imgui.same_line()
    if ui.button(f"auto##range {index}", reset_width, is_on=tint.is_automatic):
        ui.later(stacks.set_tint, index, Tint(tint.colour, None))
    ui.tip("The lowest and highest values of the plane on show, widened for any plane that goes beyond them")

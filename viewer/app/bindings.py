"""The one table of keys. The bindings, the help overlay and docs/keys.md all come from it."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from viewer.app import actions as do
from viewer.app.controls import Controls

_ARROWS = {"Left": (-1, 0), "Right": (1, 0), "Up": (0, -1), "Down": (0, 1)}


@dataclass(frozen=True)
class Binding:
    keys: str
    """With spaces between."""
    help: str
    press: Callable[[Controls], object]
    repeats: bool = False
    """Holding the key presses it again and again."""
    hold: Callable[[Controls, float], object] | None = None
    """Called for each frame, with the seconds since the last, once the key has been held a moment."""
    tool: str | None = None
    """It holds only while this tool is out, and then comes before any other on the same key."""
    by_key: Mapping[str, Binding] = field(default_factory=dict, compare=False)
    """For keys that share a line of help, and each do their own thing."""


def _turning(key: str, help_text: str, by_deg: float) -> Binding:
    def hold(c: Controls, elapsed_s: float) -> None:
        do.turn(c.workspace, round(by_deg * 30 * elapsed_s, 3))

    return Binding(key, help_text, lambda c: do.turn(c.workspace, by_deg), hold=hold)


def _arrows(
    modifiers: str, help_text: str, act: Callable[[Controls, int, int], object], tool: str | None = None
) -> Binding:
    """One line of help for the four arrows."""

    def single(name: str) -> Binding:
        return Binding(modifiers + name, help_text, lambda c: act(c, *_ARROWS[name]), repeats=True, tool=tool)

    by_key = {modifiers + name: single(name) for name in _ARROWS}
    return replace(single("Left"), keys=" ".join(by_key), by_key=by_key)


def _seek(c: Controls, to_share: float | None = None, by_share: float = 0.0) -> None:
    if (player := c.playback.player) and (count := player.frame_count):
        by_frames = int(math.copysign(math.ceil(abs(by_share) * count), by_share))
        player.seek(player.index + by_frames if to_share is None else round(to_share * count))


def _save_copy(c: Controls) -> None:
    c.saver.save_copy()
    if c.workspace.tool == "crop" and c.crop.box != (c.workspace.edit.crop or c.workspace.layout.canvas.rect):
        c.workspace.messages.say("The copy is without this box: Enter applies it")


def _toggle_loop(c: Controls) -> None:
    if player := c.playback.player:
        player.loop = not player.loop


BINDINGS: dict[str, list[Binding]] = {
    "Turn": [
        _turning("a", "turn 1° left; hold to keep turning", 1),
        _turning("d", "turn 1° right; hold to keep turning", -1),
        _turning("A", "turn 0.1° left", 0.1),
        _turning("D", "turn 0.1° right", -0.1),
        Binding("[", "turn 90° left", lambda c: do.quarter_turn(c.workspace, 1)),
        Binding("]", "turn 90° right", lambda c: do.quarter_turn(c.workspace, -1)),
        Binding("h", "flip left and right", lambda c: do.flip(c.workspace, "h")),
        Binding("v", "flip top and bottom", lambda c: do.flip(c.workspace, "v")),
        Binding("n", "next interpolation", lambda c: do.next_interpolation(c.workspace)),
        Binding("e", "next edge mode", lambda c: do.next_edge(c.workspace)),
        Binding("x", "next canvas: expand, same, inscribed", lambda c: do.next_canvas(c.workspace)),
        Binding("l", "work in linear light", lambda c: do.toggle_linear(c.workspace)),
    ],
    "Straighten": [
        Binding("s", "straighten tool: draw along a horizon", lambda c: c.straighten.toggle()),
        Binding("t", "trim the empty corners", lambda c: c.straighten.toggle_trim(), tool="straighten"),
        Binding("Enter", "keep the angle", lambda c: c.straighten.finish(), tool="straighten"),
        Binding("Escape", "go back to the old angle", lambda c: c.straighten.cancel(), tool="straighten"),
    ],
    "Crop": [
        Binding("c", "crop tool", lambda c: c.crop.toggle()),
        _arrows("", "move the box", lambda c, *way: c.crop.move(*way), "crop"),
        _arrows("shift+", "move its lower right corner", lambda c, *way: c.crop.stretch(*way), "crop"),
        _arrows("ctrl+", "move the box one pixel", lambda c, *way: c.crop.move(*way, by_pixel=True), "crop"),
        _arrows(
            "ctrl+shift+",
            "move the corner one pixel",
            lambda c, *way: c.crop.stretch(*way, by_pixel=True),
            "crop",
        ),
        Binding("o", "next aspect ratio", lambda c: c.crop.next_aspect(1), tool="crop"),
        Binding("O", "previous aspect ratio", lambda c: c.crop.next_aspect(-1), tool="crop"),
        Binding("Delete", "take the whole canvas", lambda c: c.crop.take_all(), tool="crop"),
        Binding("Enter", "apply the crop", lambda c: c.crop.apply(), tool="crop"),
        Binding("Escape", "cancel it", lambda c: c.crop.cancel(), tool="crop"),
    ],
    "Filter": [
        Binding("Tab", "next filter", lambda c: do.next_filter(c.workspace, 1), repeats=True),
        Binding("shift+Tab", "previous filter", lambda c: do.next_filter(c.workspace, -1), repeats=True),
        Binding(
            "Up", "raise its main parameter", lambda c: do.step_main_parameter(c.workspace, 1), repeats=True
        ),
        Binding(
            "Down",
            "lower its main parameter",
            lambda c: do.step_main_parameter(c.workspace, -1),
            repeats=True,
        ),
        Binding("Enter", "keep it and start another on top", lambda c: do.keep_filter(c.workspace)),
        Binding("Backspace", "remove the last filter", lambda c: do.remove_last_filter(c.workspace)),
        Binding("K", "add a kernel file", lambda c: do.ask_for_file(c.workspace, "kernel")),
        Binding("k", "mark your kernel's faults", lambda c: do.toggle_shown(c.workspace, "faults")),
    ],
    "Look": [
        Binding("+ =", "zoom in", lambda c: do.zoom_by(c.workspace, 2**0.5), repeats=True),
        Binding("-", "zoom out", lambda c: do.zoom_by(c.workspace, 2**-0.5), repeats=True),
        Binding("0", "fit the window", lambda c: do.zoom_to_fit(c.workspace)),
        Binding("1", "actual pixels", lambda c: do.zoom_to_actual_size(c.workspace)),
        _arrows("shift+", "pan", lambda c, *way: do.pan(c.workspace, *way)),
        _arrows("ctrl+", "pan one pixel", lambda c, *way: do.pan(c.workspace, *way, by_pixel=True)),
        Binding(")", "show brighter", lambda c: do.expose(c.workspace, 0.5), repeats=True),
        Binding("(", "show darker", lambda c: do.expose(c.workspace, -0.5), repeats=True),
        Binding("R", "red alone", lambda c: do.toggle_channel(c.workspace, "R")),
        Binding("G", "green alone", lambda c: do.toggle_channel(c.workspace, "G")),
        Binding("B", "blue alone", lambda c: do.toggle_channel(c.workspace, "B")),
        Binding("T", "alpha alone", lambda c: do.toggle_channel(c.workspace, "A")),
    ],
    "Compare": [
        Binding("b", "before and after", lambda c: do.toggle_comparison(c.workspace, "before")),
        Binding("S", "split view", lambda c: do.toggle_comparison(c.workspace, "split")),
        Binding(
            "<",
            "move the split left",
            lambda c: do.move_split(c.workspace, c.workspace.look.split - 0.05),
            repeats=True,
        ),
        Binding(
            ">",
            "move the split right",
            lambda c: do.move_split(c.workspace, c.workspace.look.split + 0.05),
            repeats=True,
        ),
        Binding("X", "amplified difference", lambda c: do.toggle_comparison(c.workspace, "difference")),
    ],
    "Video": [
        Binding("Space", "play or pause", lambda c: c.playback.toggle()),
        Binding(",", "previous frame", lambda c: c.playback.step(-1), repeats=True),
        Binding(".", "next frame", lambda c: c.playback.step(1), repeats=True),
        Binding("PageUp", "back a tenth of the clip", lambda c: _seek(c, by_share=-0.1), repeats=True),
        Binding("PageDown", "on a tenth of the clip", lambda c: _seek(c, by_share=0.1), repeats=True),
        Binding("Home", "first frame", lambda c: _seek(c, to_share=0)),
        Binding("End", "last frame", lambda c: _seek(c, to_share=1)),
        Binding("L", "loop", _toggle_loop),
        Binding("Y", "next plane alone: Y, U, V", lambda c: do.next_plane(c.workspace)),
    ],
    "Files": [
        Binding("Left", "previous file", lambda c: c.files.step(-1), repeats=True),
        Binding("Right", "next file", lambda c: c.files.step(1), repeats=True),
        Binding("ctrl+o", "open", lambda c: do.ask_for_file(c.workspace, "open")),
        Binding("ctrl+s", "save a copy", _save_copy),
        Binding("ctrl+shift+s", "save the edit as a recipe", lambda c: c.saver.save_recipe()),
        Binding("ctrl+c", "copy the edit as a command", lambda c: c.saver.copy_command()),
    ],
    "Window": [
        Binding("ctrl+z", "undo", lambda c: do.undo(c.workspace), repeats=True),
        Binding("ctrl+y ctrl+shift+z", "redo", lambda c: do.redo(c.workspace), repeats=True),
        Binding("r", "reset", lambda c: do.reset(c.workspace)),
        Binding("y", "accept what is offered", lambda c: do.answer_offer(c.workspace, accept=True)),
        Binding("Escape", "decline it; close the help", lambda c: do.dismiss(c.workspace)),
        Binding("p", "panel", lambda c: do.toggle_shown(c.workspace, "panel")),
        Binding("P", "work the panel by keys, until Escape", lambda c: do.focus_panel(c.workspace)),
        Binding("i", "information: values, histogram", lambda c: do.toggle_shown(c.workspace, "information")),
        Binding("f", "full screen", lambda c: c.workspace.screen.toggle_full_screen()),
        Binding("?", "help", lambda c: do.toggle_shown(c.workspace, "help")),
        Binding("q", "quit", lambda c: do.close(c.workspace)),
    ],
}

_BY_KEY = {
    (key, each.tool): each for group in BINDINGS.values() for each in group for key in each.keys.split()
}


def binding_for(key: str, tool: str | None = None) -> Binding | None:
    binding = _BY_KEY.get((key, tool)) or _BY_KEY.get((key, None))
    return binding and binding.by_key.get(key, binding)

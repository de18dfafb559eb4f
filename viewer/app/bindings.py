"""The one table of keys. The bindings, the help overlay and docs/keys.md all come from it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from viewer.app import actions as do
from viewer.app.controls import Controls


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


def _turning(key: str, help_text: str, by_deg: float) -> Binding:
    def hold(c: Controls, elapsed_s: float) -> None:
        do.turn(c.workspace, round(by_deg * 30 * elapsed_s, 3))

    return Binding(key, help_text, lambda c: do.turn(c.workspace, by_deg), hold=hold)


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
        Binding("k", "mark your kernel's faults", lambda c: do.toggle_shown(c.workspace, "faults")),
    ],
    "Look": [
        Binding("+ =", "zoom in", lambda c: do.zoom_by(c.workspace, 2**0.5), repeats=True),
        Binding("-", "zoom out", lambda c: do.zoom_by(c.workspace, 2**-0.5), repeats=True),
        Binding("0", "fit the window", lambda c: do.zoom_to_fit(c.workspace)),
        Binding("1", "actual pixels", lambda c: do.zoom_to_actual_size(c.workspace)),
        Binding("b", "before and after", lambda c: do.toggle_comparison(c.workspace, "before")),
        Binding("R", "red alone", lambda c: do.toggle_channel(c.workspace, "R")),
        Binding("G", "green alone", lambda c: do.toggle_channel(c.workspace, "G")),
        Binding("B", "blue alone", lambda c: do.toggle_channel(c.workspace, "B")),
    ],
    "Files": [
        Binding("Left", "previous file", lambda c: c.files.step(-1), repeats=True),
        Binding("Right", "next file", lambda c: c.files.step(1), repeats=True),
        Binding("Space", "play or pause", lambda c: c.playback.toggle()),
        Binding(",", "previous frame", lambda c: c.playback.step(-1), repeats=True),
        Binding(".", "next frame", lambda c: c.playback.step(1), repeats=True),
        Binding("ctrl+s", "save a copy", lambda c: c.saver.save_copy()),
        Binding("ctrl+shift+s", "save the edit as a recipe", lambda c: c.saver.save_recipe()),
        Binding("ctrl+c", "copy the edit as a command", lambda c: c.saver.copy_command()),
    ],
    "Window": [
        Binding("ctrl+z", "undo", lambda c: do.undo(c.workspace), repeats=True),
        Binding("ctrl+y ctrl+shift+z", "redo", lambda c: do.redo(c.workspace), repeats=True),
        Binding("r", "reset", lambda c: do.reset(c.workspace)),
        Binding("y", "accept what is offered", lambda c: do.answer_offer(c.workspace, accept=True)),
        Binding("p", "panel", lambda c: do.toggle_shown(c.workspace, "panel")),
        Binding("i", "information", lambda c: do.toggle_shown(c.workspace, "information")),
        Binding("f", "full screen", lambda c: c.workspace.screen.toggle_full_screen()),
        Binding("?", "help", lambda c: do.toggle_shown(c.workspace, "help")),
        Binding("q", "quit", lambda c: do.close(c.workspace)),
    ],
}

BY_KEY = {key: binding for group in BINDINGS.values() for binding in group for key in binding.keys.split()}

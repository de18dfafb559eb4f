"""The keys that compare."""

from __future__ import annotations

from viewer.app.compare.metrics import Metrics
from viewer.app.compare.pair import Comparison, Mode
from viewer.app.files.choosing import ask_for_file
from viewer.app.input.binding import Binding, useful_if
from viewer.app.playback.playback import Playback
from viewer.app.workspace import Workspace


def _showing(key: str, help_text: str, mode: Mode) -> Binding:
    return Binding(key, help_text, lambda w: w.get(Comparison).toggle(mode))


def _choose_file(w: Workspace) -> None:
    ask_for_file(w, "Compare with", w.get(Comparison).open)


def seek(w: Workspace, index: int) -> None:
    if player := w.get(Playback).player:
        w.get(Playback).pause()
        player.seek(index)


def _go_to_worst(w: Workspace) -> None:
    waits = w.settings.is_scripted or w.settings.bare
    w.get(Metrics).go_to_worst(lambda index: seek(w, index), waits=waits)


BINDINGS = [
    _showing("b", "before and after", "before"),
    _showing("S", "split view", "split"),
    Binding("<", "move the split left", lambda w: w.get(Comparison).move_split(by_share=-0.05), repeats=True),
    Binding(">", "move the split right", lambda w: w.get(Comparison).move_split(by_share=0.05), repeats=True),
    _showing("V", "side by side", "side"),
    _showing("F", "flicker between the two", "flicker"),
    _showing("X", "amplified difference", "difference"),
    Binding("C", "choose a file to compare with", _choose_file),
    Binding(
        "Q", "hold this edit to compare with, or drop it", lambda w: w.get(Comparison).toggle_kept_edit()
    ),
    *useful_if(
        lambda w: w.get(Comparison).second,
        [
            Binding("{", "second clip one frame back", lambda w: w.get(Comparison).nudge(-1), repeats=True),
            Binding("}", "second clip one frame on", lambda w: w.get(Comparison).nudge(1), repeats=True),
            Binding("W", "worst frame, then the next worst", _go_to_worst),
        ],
    ),
]

"""The one table of keys. The keyboard, the help overlay, the palette and docs/keys.md all come from it."""

from __future__ import annotations

from viewer.app import clipboard
from viewer.app.browsing import actions as browsing
from viewer.app.browsing.organiser import Organiser
from viewer.app.compare import bindings as compare
from viewer.app.compare.pair import Comparison
from viewer.app.files import bindings as files
from viewer.app.filtering import actions as filtering
from viewer.app.geometry import bindings as geometry
from viewer.app.input.binding import Binding, useful_if
from viewer.app.live_kernels import live_kernels
from viewer.app.measure import bindings as measure
from viewer.app.measure import inspector
from viewer.app.playback import actions as playback
from viewer.app.playback.playback import Playback
from viewer.app.stacks import stacks
from viewer.app.tone import picker as tone
from viewer.app.viewing import actions as viewing
from viewer.app.workspace import Workspace


def _dismiss(w: Workspace) -> None:
    """Put away whichever is on top: the help, an offer, or the messages."""
    if w.shown.help:
        w.shown.help = False
    elif w.messages.offer:
        w.messages.answer_offer(accept=False)
    else:
        w.messages.recent.clear()


def _reset(w: Workspace) -> None:
    w.get(Comparison).choose_mode("off")
    w.pane.reset()


def _focus_panel(w: Workspace) -> None:
    w.shown.panel, w.shown.panel_has_keys = True, not w.shown.panel_has_keys


def _open_palette(w: Workspace) -> None:
    if not w.settings.bare:
        from viewer.app.ui.palette import Palette

        w.shown.dialog = Palette(w)


BINDINGS: dict[str, list[Binding]] = {
    "Turn": geometry.TURN,
    "Straighten": geometry.STRAIGHTEN,
    "Perspective": geometry.PERSPECTIVE,
    "Crop": geometry.CROP,
    "Adjust": tone.BINDINGS,
    "Filter": [
        *filtering.BINDINGS,
        *useful_if(lambda w: filtering.has_users_kernel(w.pane), live_kernels.BINDINGS),
    ],
    "Look": [*viewing.BINDINGS, *inspector.BINDINGS],
    "Compare": compare.BINDINGS,
    "Measure": measure.BINDINGS,
    "Video": useful_if(lambda w: w.get(Playback).player, playback.BINDINGS),
    "Stack": stacks.BINDINGS,
    "Files": [*files.BINDINGS, *clipboard.BINDINGS],
    "Browse": browsing.BINDINGS,
    "Window": [
        Binding("ctrl+z", "undo", lambda w: w.get(Organiser).undo(), repeats=True),
        Binding("ctrl+y ctrl+shift+z", "redo", lambda w: w.pane.redo(), repeats=True),
        Binding("r", "reset the edit and the view", _reset),
        Binding(
            "y",
            "accept what is offered",
            lambda w: w.messages.answer_offer(accept=True),
            is_useful=lambda w: w.messages.offer,
        ),
        Binding("Escape", "decline an offer; close the help", _dismiss, is_useful=lambda w: w.messages.offer),
        Binding("ctrl+p /", "find a command by its name", _open_palette, is_useful=lambda _: False),
        Binding("p", "show or hide the panel", lambda w: setattr(w.shown, "panel", not w.shown.panel)),
        Binding("P", "work the panel by keys, until Escape", _focus_panel),
        Binding("I", "device and timings", lambda w: setattr(w.shown, "timings", not w.shown.timings)),
        Binding("f", "full screen", lambda w: w.screen.toggle_full_screen()),
        Binding("?", "help: all the keys", lambda w: setattr(w.shown, "help", not w.shown.help)),
        Binding("q", "quit", lambda w: setattr(w.screen, "is_closing", True)),
    ],
}

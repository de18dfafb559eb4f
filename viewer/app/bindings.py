"""The one table of keys. The keyboard, the help overlay and docs/keys.md all come from it."""

from __future__ import annotations

from viewer.app.compare import comparison
from viewer.app.files import bindings as files
from viewer.app.filtering import actions as filtering
from viewer.app.geometry import bindings as geometry
from viewer.app.input.binding import Binding
from viewer.app.live_kernels import live_kernels
from viewer.app.measure import inspector
from viewer.app.playback import actions as playback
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


def _focus_panel(w: Workspace) -> None:
    w.shown.panel, w.shown.panel_has_keys = True, not w.shown.panel_has_keys


BINDINGS: dict[str, list[Binding]] = {
    "Turn": geometry.TURN,
    "Straighten": geometry.STRAIGHTEN,
    "Crop": geometry.CROP,
    "Filter": [*filtering.BINDINGS, *live_kernels.BINDINGS],
    "Look": [*viewing.BINDINGS, *inspector.BINDINGS],
    "Compare": comparison.BINDINGS,
    "Video": playback.BINDINGS,
    "Files": files.BINDINGS,
    "Window": [
        Binding("ctrl+z", "undo", lambda w: w.pane.undo(), repeats=True),
        Binding("ctrl+y ctrl+shift+z", "redo", lambda w: w.pane.redo(), repeats=True),
        Binding("r", "reset", lambda w: w.pane.reset()),
        Binding("y", "accept what is offered", lambda w: w.messages.answer_offer(accept=True)),
        Binding("Escape", "decline an offer; close the help", _dismiss),
        Binding("p", "panel", lambda w: setattr(w.shown, "panel", not w.shown.panel)),
        Binding("P", "work the panel by keys, until Escape", _focus_panel),
        Binding("f", "full screen", lambda w: w.screen.toggle_full_screen()),
        Binding("?", "help", lambda w: setattr(w.shown, "help", not w.shown.help)),
        Binding("q", "quit", lambda w: setattr(w.screen, "is_closing", True)),
    ],
}

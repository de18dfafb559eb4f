"""Changes to how a clip is read, and the keys for clips."""

from __future__ import annotations

from typing import Literal

from viewer.app.input.binding import Binding, following
from viewer.app.pane.pane import Pane
from viewer.app.playback.playback import Playback
from viewer.picture.yuv import PLANES, Plane


def show_plane(pane: Pane, plane: Plane | None) -> None:
    if (document := pane.document) and document.frame and document.frame.yuv:
        document.plane = plane
        document.show_frame(document.frame)


def next_plane(pane: Pane) -> None:
    if pane.document:
        show_plane(pane, following([None, *PLANES], pane.document.plane))


def override_colour(pane: Pane, tag: Literal["matrix", "range"], value: str) -> None:
    if (document := pane.document) and document.frame:
        document.colour_tags[tag] = value
        document.show_frame(document.frame)


BINDINGS = [
    Binding("Space", "play or pause", lambda w: w.get(Playback).toggle()),
    Binding(",", "previous frame", lambda w: w.get(Playback).step(-1), repeats=True),
    Binding(".", "next frame", lambda w: w.get(Playback).step(1), repeats=True),
    Binding(
        "PageUp", "back a tenth of the clip", lambda w: w.get(Playback).seek(by_share=-0.1), repeats=True
    ),
    Binding("PageDown", "on a tenth of the clip", lambda w: w.get(Playback).seek(by_share=0.1), repeats=True),
    Binding("Home", "first frame", lambda w: w.get(Playback).seek(to_share=0)),
    Binding("End", "last frame", lambda w: w.get(Playback).seek(to_share=1)),
    Binding("L", "loop", lambda w: w.get(Playback).toggle_loop()),
    Binding("Y", "next plane alone: Y, U, V", lambda w: next_plane(w.pane)),
]

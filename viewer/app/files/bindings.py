"""The keys for opening and saving."""

from __future__ import annotations

from pathlib import Path

from viewer.app.files.choosing import ask_for_file
from viewer.app.files.navigation import Files
from viewer.app.files.saving import Saver
from viewer.app.filtering.actions import add_filter
from viewer.app.geometry.crop import Crop
from viewer.app.input.binding import Binding
from viewer.app.workspace import Workspace
from viewer.filters import catalog


def _open(w: Workspace) -> None:
    def choose(path: Path) -> None:
        if catalog.is_path(path.name):
            add_filter(w, path)
        else:
            w.get(Files).open([path])

    ask_for_file(w, "Open a picture or a clip", choose)


def _save_copy(w: Workspace) -> None:
    w.get(Saver).save_copy()
    if isinstance(crop := w.pane.tool, Crop) and crop.box != (w.pane.edit.crop or w.pane.layout.canvas.rect):
        w.messages.say("The copy is without this box: Enter applies it")


BINDINGS = [
    Binding("Left", "previous file", lambda w: w.get(Files).step(-1), repeats=True),
    Binding("Right", "next file", lambda w: w.get(Files).step(1), repeats=True),
    Binding("ctrl+o", "open", _open),
    Binding("ctrl+s", "save a copy", _save_copy),
    Binding("ctrl+shift+s", "save the edit as a recipe", lambda w: w.get(Saver).save_recipe()),
    Binding("ctrl+c", "copy the edit as a command", lambda w: w.get(Saver).copy_command()),
]

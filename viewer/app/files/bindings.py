"""The keys for opening and saving."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from viewer.app.files import recipes
from viewer.app.files.choosing import ask_for_file
from viewer.app.files.navigation import Files
from viewer.app.files.saving import Saver
from viewer.app.filtering.actions import add_filter
from viewer.app.geometry.crop import Crop
from viewer.app.geometry.perspective import Perspective
from viewer.app.input.binding import Binding
from viewer.app.playback.playback import Playback
from viewer.app.workspace import Workspace
from viewer.filters import catalog
from viewer.media.opening import READABLE_SUFFIXES


def _open(w: Workspace) -> None:
    def choose(path: Path) -> None:
        if catalog.is_path(path.name):
            add_filter(w, path)
        elif recipes.is_recipe(path):
            recipes.apply_recipe(w.pane, path)
        else:
            w.get(Files).open([path])

    ask_for_file(w, "Open a picture, a clip or a recipe", choose, READABLE_SUFFIXES | {".json"})


def _open_folder(w: Workspace) -> None:
    if not w.settings.bare:
        from viewer.app.files.dialog import FolderDialog

        files = w.get(Files)
        start = (files.path.parent if files.path else Path()).absolute()
        w.shown.dialog = FolderDialog(w.shown, "Open a folder", start, lambda path: files.open([path]))


def _open_recent(w: Workspace) -> None:
    files = w.get(Files)
    if not (paths := files.catalogue.store.recent() if files.catalogue.store else []):
        w.messages.say("There are no recent files")
    elif not w.settings.bare:
        from viewer.app.files.picker import Picker

        paths.sort(key=lambda path: path == (files.path and files.path.absolute()))
        w.shown.dialog = Picker(
            w.shown, "Recent files", list(map(str, paths)), lambda at: files.open([paths[at]])
        )


def _forget_recent(w: Workspace) -> None:
    if store := w.get(Files).catalogue.store:
        store.forget_recent()
        w.messages.say("Cleared the list of recent files")


def _with_picture(action: Callable[[Workspace], object]) -> Callable[[Workspace], None]:
    """While a raw file's preview stands in, `action` waits for the picture itself."""

    def press(w: Workspace) -> None:
        if w.pane.placeholder:
            w.get(Files).after_steps(lambda: action(w), needs_picture=True)
        else:
            action(w)

    return press


def _save_copy(w: Workspace) -> None:
    w.get(Saver).save_copy()
    if isinstance(crop := w.pane.tool, Crop) and crop.box != (w.pane.edit.crop or w.pane.layout.canvas.rect):
        w.messages.say("The copy is without this box: Enter applies it")
    elif isinstance(tool := w.pane.tool, Perspective) and tool.corners != w.pane.edit.perspective:
        w.messages.say("The copy is without these corners: Enter applies them")


def _save_as(w: Workspace) -> None:
    if w.pane.document and not w.settings.bare:
        from viewer.app.files.save_forms import SaveAs

        w.get(Playback).pause()
        w.shown.dialog = SaveAs(w, w.pane.document)


def _export(w: Workspace) -> None:
    if not w.settings.bare:
        from viewer.app.files.save_forms import Export

        w.get(Files).after_listing(lambda: setattr(w.shown, "dialog", Export(w)))


BINDINGS = [
    Binding("Left", "previous file", lambda w: w.get(Files).step(-1), repeats=True),
    Binding("Right", "next file", lambda w: w.get(Files).step(1), repeats=True),
    Binding("ctrl+o", "open a file, or apply a recipe", _open),
    Binding("", "open a folder", _open_folder),
    Binding("ctrl+r", "open a recent file", _open_recent),
    Binding("", "clear the recent files", _forget_recent, is_useful=lambda w: w.settings.keeps_work),
    Binding("ctrl+s", "save a copy", _with_picture(_save_copy)),
    Binding("ctrl+e", "save as, or export a clip", _with_picture(_save_as)),
    Binding("ctrl+shift+e", "export all the files, or the flagged", _export),
    Binding("", "cancel the export", lambda w: w.get(Saver).cancel(), is_useful=lambda w: w.get(Saver).jobs),
    Binding("ctrl+shift+s", "save the edit as a recipe", _with_picture(lambda w: w.get(Saver).save_recipe())),
    Binding("ctrl+c", "copy the edit as a command", _with_picture(lambda w: w.get(Saver).copy_command())),
]

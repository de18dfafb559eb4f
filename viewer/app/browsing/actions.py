"""The keys for going through many files."""

from __future__ import annotations

from viewer.app.browsing.organiser import Organiser
from viewer.app.files.navigation import Files
from viewer.app.input.binding import Binding
from viewer.app.workspace import Workspace


def toggle_filmstrip(w: Workspace) -> None:
    files = w.get(Files)
    files.shows_filmstrip = not files.shows_filmstrip


def toggle_keeping_view(w: Workspace) -> None:
    files = w.get(Files)
    files.keeps_view = not files.keeps_view
    w.messages.say(
        "The zoom and the position now stay from file to file"
        if files.keeps_view
        else "Each file now fits the window"
    )


def ask_where_to_go(w: Workspace) -> None:
    def ask() -> None:
        from viewer.app.files.picker import Picker

        paths = list(filter(None, files.round.paths))
        names = [f"{number}    {path.name}" for number, path in enumerate(paths, 1)]
        start = min(files.round.place(files.path) or 0, max(len(paths) - 1, 0))
        w.shown.dialog = picker = Picker(
            w.shown, "Go to a file", names, lambda at: files.go_to(paths[at]), start
        )
        picker.hint, picker.verb = "Type its number, or part of its name", "Go"

    files = w.get(Files)
    if not w.settings.bare:
        files.after_listing(ask)


def ask_how_to_paste(w: Workspace) -> None:
    if w.get(Organiser).copied is None:
        w.get(Organiser).paste("own")  # Says what is missing.
    elif not w.settings.bare:
        from viewer.app.browsing.paste_form import PasteForm

        w.get(Files).after_listing(lambda: setattr(w.shown, "dialog", PasteForm(w)))


def _go_to_end(w: Workspace, place: int) -> None:
    def go() -> None:
        if paths := list(filter(None, files.round.paths)):
            files.go_to(paths[place])

    files = w.get(Files)
    files.after_listing(go)


BINDINGS = [
    Binding("ctrl+f", "show or hide the filmstrip", toggle_filmstrip),
    Binding("g", "go to a file by its name or number", ask_where_to_go),
    Binding("ctrl+Home", "first file", lambda w: _go_to_end(w, 0)),
    Binding("ctrl+End", "last file", lambda w: _go_to_end(w, -1)),
    Binding("z", "keep the zoom and position from file to file", toggle_keeping_view),
    Binding("*", "flag or unflag the file", lambda w: w.get(Organiser).toggle_flag()),
    Binding(
        "ctrl+shift+f", "only the flagged files, or all", lambda w: w.get(Organiser).toggle_flagged_only()
    ),
    Binding("", "unflag all the files", lambda w: w.get(Organiser).clear_flags()),
    Binding(
        "ctrl+Delete ctrl+Backspace", "move the file to the trash", lambda w: w.get(Organiser).move_to_trash()
    ),
    Binding("E", "copy the edit", lambda w: w.get(Organiser).copy_edit()),
    Binding(
        "ctrl+shift+v",
        "paste the edit, without its geometry",
        lambda w: w.get(Organiser).paste("own"),
    ),
    Binding("", "paste the edit with its geometry", lambda w: w.get(Organiser).paste("copied")),
    Binding("ctrl+shift+a", "paste the edit onto the flagged files, or all", ask_how_to_paste),
]

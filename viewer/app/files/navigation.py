"""Chooses the file to open: next and previous, jumps, dropped files, and reloading."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from viewer.app.component import Component
from viewer.app.files import recipes
from viewer.app.files.ahead import Ahead, Neighbour
from viewer.app.files.catalogue import Catalogue
from viewer.app.files.listing import Listing
from viewer.app.files.open_file import OpenFile
from viewer.app.files.raw_guess import guessed
from viewer.app.files.requests import Requests
from viewer.app.files.store import Store
from viewer.app.pane.pane import Pane
from viewer.base import notices, resources
from viewer.base.errors import ViewerError
from viewer.display.events import Drop, Event
from viewer.editing.edit import Edit
from viewer.engine import inputs
from viewer.engine.inputs import FileList
from viewer.engine.loading import Load, Stamp
from viewer.media.read_options import ReadOptions
from viewer.picture.frame import Frame

# Decoding the neighbours at once would slow the first frames of the picture itself.
_AHEAD_AFTER_OPENING_S = 0.3
_AHEAD_AFTER_STEP_S = 0.05


class Files(Component):
    def __init__(self, pane: Pane, edit: Edit, options: ReadOptions, *, keeps_work: bool = False) -> None:
        self.catalogue = Catalogue(edit, Store(resources.state_folder() / "work.db") if keeps_work else None)
        self.histories = self.catalogue.histories
        self.listing = Listing(self.catalogue)
        self.ahead = Ahead(pane, self.catalogue.edit_of)
        self.keeps_view = False
        """The zoom and the position stay from file to file."""
        self.shows_filmstrip = False
        self._pane = pane
        self._options = options
        self._open = OpenFile(pane, self.catalogue, self.ahead)
        self._wanted: Neighbour | None = None
        self._ahead_at_s: float | None = None
        self._ahead_after_s = _AHEAD_AFTER_OPENING_S
        self._direction = 0
        self._passed: set[Path | None] | None = None
        """While a file that will not open is to be passed over: the files not to come round to again."""
        self._requests = Requests(pane.screen.wake)

    @property
    def is_pending(self) -> bool:
        return self._wanted is not None or self._requests.is_pending

    @property
    def is_listed(self) -> bool:
        return self._ahead_at_s is None and not self._requests.is_searching

    @property
    def awaited(self) -> Load | None:
        """The file that the user is waiting for."""
        return self._wanted.load if self._wanted else None

    @property
    def path(self) -> Path | None:
        """The file that is open, or is about to be."""
        return load.path if (load := self.awaited or self._open.load) else None

    @property
    def chosen(self) -> Path | None:
        """The file to flag or to trash: `path`, unless a pasted picture is on screen in its place."""
        return self.path if self._wanted or (self._pane.document and self._pane.document.path) else None

    @property
    def round(self) -> FileList:
        return self.listing.round(self.path)

    @property
    def position(self) -> tuple[int, int] | None:
        """The open file's place in the round, from 1, and the round's length."""
        place = self.round.place(self._open.load.path) if self._open.load else None
        return None if place is None else (place + 1, len(self.round))

    def start(self, paths: Sequence[Path | None], load: Load, *, is_folder: bool = False) -> None:
        """Show a file that is already decoded. With `is_folder`, the user named the file's whole folder."""
        self._begin(FileList(paths), is_folder)
        with self._pane.messages.audience.listening():
            self._show(Neighbour(load))

    def open(self, paths: Sequence[Path]) -> None:
        """Files or folders, as from a dialog. The first that opens is shown."""

        def find() -> FileList:
            return FileList(
                [first] if (first := inputs.first_of_large_folder(paths)) else inputs.expand(paths)
            )

        def show_first(files: FileList) -> None:
            is_folder = files.paths != list(paths)
            self._options = ReadOptions(matrix=self._options.matrix, range=self._options.range)
            self._begin(files, is_folder)
            self._want(files.paths[0], 1, set() if is_folder or len(files) > 1 else None)

        self._requests.clear()
        self._requests.search(find, show_first, is_awaited=True)

    def reload(self) -> None:
        """Read the open file again, with the options in its history."""
        if self._open.load:
            self._want(self._open.load.path, 0)

    def step(self, direction: int) -> None:
        """To the next (1) or previous (-1) file that opens."""
        self.after_steps(lambda: self._leave(self.path, direction, set()))

    def go_to(self, path: Path) -> None:
        """To a file of the listing."""

        def go() -> None:
            if path != self.chosen or (self._open.is_removed and not self._wanted):
                self._want(path, 1)

        self.after_steps(go)

    def remove(self, path: Path) -> None:
        """Take the present file out of the listing, and go to the next; from the last, to the one before."""
        direction = -1 if self.round.place(path) == len(self.round) - 1 else 1
        if not (neighbour := self.round.beside(path, direction)) and self.listing.is_flagged_only:
            # The next file must not pass for one more of the flagged, which the user may be deleting.
            self.listing.is_flagged_only, neighbour = False, self.listing.files.beside(path, 1)
            self._pane.messages.say("That was the last flagged file; all the files show now", is_warning=True)
        self.listing.set_removed(path, True)
        self._open.is_removed |= self._open.load is not None and self._open.load.path == path
        if neighbour:
            self._want(neighbour, direction, set())
        else:
            self._give_up_wanted()

    def after_steps(self, action: Callable[[], object], *, needs_picture: bool = False) -> None:
        """Do `action` once earlier keys have chosen their file, however quick the typing."""
        self._requests.add(action, needs_picture=needs_picture)

    def after_listing(self, action: Callable[[], object]) -> None:
        self.after_steps(lambda: self._list_then(self.path, 0, action, is_awaited=True))

    def options_for(self, path: Path | None) -> ReadOptions:
        history = self.histories.get(path and path.absolute())
        return history.options if history else replace(self._options, frame=None)

    def decoded(self, path: Path) -> tuple[Stamp, Frame] | None:
        """A still that is in memory already, and its file's stamp when it was read."""
        is_open = self._open.load and self._open.load.path == path
        held = Neighbour(self._open.load) if self._open.load and is_open else self.ahead.neighbours.get(path)
        return (held.load.stamp, held.still) if held and held.still else None

    def handle(self, event: Event) -> bool:
        if not isinstance(event, Drop):
            return False
        if others := [path for path in event.paths if not recipes.is_recipe(path)]:
            self.open(others)
        if recipe := next(filter(recipes.is_recipe, event.paths), None):
            self.after_steps(lambda: recipes.apply_recipe(self._pane, recipe), needs_picture=True)
        return True

    def update(self, now_s: float) -> float | None:
        if not self.is_pending and self._open.has_changed():
            self.reload()
        while True:
            try:
                if self._requests.advance(has_picture=self._wanted is None):
                    continue
                if not (self._wanted and self._wanted.load.is_done):
                    break
                self._arrive(self._wanted)
            except ViewerError as error:
                notices.error(error)
        if self._open.is_removed and not self.is_pending:
            self._open.put_away()
            self._pane.clear()
        self._open.update()
        self.ahead.update(may_use_device=not (self.is_pending or self._pane.is_busy or self._ahead_at_s == 0))
        return self._look_ahead(now_s)

    def close(self) -> None:
        self.ahead.close()
        self._open.close()
        self._give_up_wanted()
        if store := self.catalogue.store:
            self.catalogue.store = None
            store.close()

    def _begin(self, files: FileList, is_folder: bool) -> None:
        self.listing.begin(files)
        self.shows_filmstrip |= is_folder or len(files) > 1
        self._ahead_after_s = _AHEAD_AFTER_OPENING_S
        self.catalogue.add_recent(files.paths[0])

    def _list_then(
        self, start: Path | None, direction: int, then: Callable[[], object], *, is_awaited: bool
    ) -> None:
        """Bring the listing up to date for a step from `start`, or for none (0)."""

        def take(files: FileList) -> None:
            self._pane.screen.needs_redraw |= len(files) > 1 and files is not self.listing.files
            self.listing.files = files
            then()

        if find := self.listing.lister(start, direction):
            self._requests.search(find, take, is_awaited=is_awaited)
        else:
            then()

    def _leave(self, start: Path | None, direction: int, passed: set[Path | None]) -> None:
        def go_on() -> None:
            if (path := self.listing.round(start).beside(start, direction)) and path not in passed:
                self._ahead_after_s = _AHEAD_AFTER_STEP_S
                self._want(path, direction, passed | {start})
            elif not passed:
                self._pane.messages.say(
                    f"There is no other {'flagged ' * self.listing.is_flagged_only}file here"
                )

        self._list_then(start, direction, go_on, is_awaited=True)

    def _want(self, path: Path | None, direction: int, passed: set[Path | None] | None = None) -> None:
        self._give_up_wanted()
        self._wanted = self.ahead.take(path) or Neighbour(self._load(path))
        self._direction, self._passed = direction, passed
        self._pane.screen.redraw()

    def _give_up_wanted(self) -> None:
        if self._wanted:
            self._wanted.load.discard()
        self._wanted = None

    def _load(self, path: Path | None) -> Load:
        return Load(path, self.options_for(path), self._pane.screen.wake)

    def _arrive(self, wanted: Neighbour) -> None:
        self._wanted = None
        try:
            self._show(wanted)
        except ViewerError as error:
            wanted.load.discard()
            path, is_named = wanted.load.path, self._direction != 0 and self._passed is None
            if is_named and (options := guessed(error, self.options_for(path))):
                self._wanted, self._direction = Neighbour(Load(path, options, self._pane.screen.wake)), 0
                return
            # A file that is being rewritten will change again, and is then read again.
            notices.error(f"{error}{'; the last good picture stays' * (self._direction == 0)}")
            if self._passed is not None and not self._requests.is_held_up:
                self._leave(path, self._direction, self._passed | {path})

    def _show(self, arrived: Neighbour) -> None:
        self._open.show(arrived, keeps_view=self.keeps_view)
        self._ahead_at_s = 0.0
        self.ahead.keep_only(self._neighbours())

    def _neighbours(self) -> list[Path]:
        """The way that the user is going comes first."""
        way = self._direction or 1
        return list(dict.fromkeys(filter(None, (self.round.beside(self.path, each) for each in (way, -way)))))

    def _look_ahead(self, now_s: float) -> float | None:
        if self._ahead_at_s is None:
            return None
        self._ahead_at_s = self._ahead_at_s or now_s + self._ahead_after_s
        if now_s < self._ahead_at_s:
            return self._ahead_at_s - now_s
        self._ahead_at_s = None
        if (load := self._open.load) and not self.is_pending:
            self._list_then(load.path, 0, self._decode_ahead, is_awaited=False)
        return None

    def _decode_ahead(self) -> None:
        if self._open.load and not self._wanted:
            self.ahead.decode(self._neighbours(), self._load, self._open.load.decoded_bytes)

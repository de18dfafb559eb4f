"""Which file is open: next and previous, decoding ahead, dropped files, and reloading."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from viewer.app.component import Component
from viewer.app.pane.document import Document, FileHistory
from viewer.app.pane.pane import Pane
from viewer.app.watching import Watcher
from viewer.base import limits, notices
from viewer.base.errors import ViewerError
from viewer.display.events import Drop, Event
from viewer.editing.edit import Edit
from viewer.engine import inputs
from viewer.engine.background import in_background
from viewer.engine.loading import Load, stamp_of
from viewer.media.folders import is_placeholder
from viewer.media.read_options import ReadOptions
from viewer.runtime.drivers.opencl import driver_errors

# Decoding the neighbours at once would slow the first frames of the picture itself.
_DECODE_AHEAD_AFTER_S = 0.3


_Paths = list[Path | None]


class _Search(NamedTuple):
    """Files are listed off the window's thread, since a network drive may be slow to answer, or never do."""

    found: Future[Sequence[Path | None]]
    then: Callable[[_Paths], None]
    is_awaited: bool


class Files(Component):
    def __init__(self, pane: Pane, edit: Edit, options: ReadOptions) -> None:
        self.paths: _Paths = []
        """Empty until a single file's folder has been listed."""
        self.histories: dict[Path | None, FileHistory] = {}
        """Each file keeps its own edit, and starts with the command line's."""
        self._pane = pane
        self._first_edit = edit
        self._options = options
        self._watcher = Watcher(pane.screen.wake)
        self._current: Load | None = None
        self._wanted: Load | None = None
        self._ahead: dict[Path | None, Load] = {}
        self._ahead_bytes = limits.DECODED_AHEAD_BYTES.value
        self._ahead_at_s: float | None = None
        self._direction = 0
        self._passed: set[Path | None] | None = None
        """While a file that will not open is to be passed over: the files not to come round to again."""
        self._folder: inputs.Folder | None = None
        """Where `paths` come from, unless the user named them."""
        self._search: _Search | None = None
        self._steps: deque[int] = deque()
        """The directions of steps that wait for a search."""

    @property
    def is_pending(self) -> bool:
        return self._wanted is not None or self._is_searching or bool(self._steps)

    @property
    def awaited(self) -> Load | None:
        """The file that the user is waiting for."""
        return self._wanted

    @property
    def position(self) -> tuple[int, int] | None:
        """The open file's place in the list, from 1, and the list's length."""
        path = self._current.path if self._current else None
        return (self.paths.index(path) + 1, len(self.paths)) if path in self.paths else None

    def start(self, paths: Sequence[Path | None], load: Load) -> None:
        """Show a file that is already decoded."""
        self._go_through(paths)
        with self._pane.messages.audience.listening():
            self._show(load)

    def open(self, paths: Sequence[Path]) -> None:
        """Files or folders, as from a dialog. The first that opens is shown."""

        def show_first(files: _Paths) -> None:
            self._options = ReadOptions(matrix=self._options.matrix, range=self._options.range)
            self._go_through(files)
            self._passed = set() if len(files) > 1 else None
            self._want(files[0], direction=1)

        self._steps.clear()
        wake = self._pane.screen.wake
        self._search = _Search(in_background("lister", lambda: inputs.expand(paths), wake), show_first, True)

    def reload(self) -> None:
        """Read the open file again, with the options in its history."""
        if self._current:
            self._passed = None
            self._want(self._current.path, direction=0)

    def step(self, direction: int) -> None:
        """To the next (1) or previous (-1) file that opens."""
        self._steps.append(direction)

    def handle(self, event: Event) -> bool:
        if isinstance(event, Drop) and event.paths:
            self.open(event.paths)
        return isinstance(event, Drop)

    def update(self, now_s: float) -> float | None:
        if self._search and self._search.found.done():
            self._end_search(self._search)
        while self._steps and not self._is_searching:
            start = self._wanted or self._current
            self._passed = set()
            self._leave(start.path if start else None, self._steps.popleft())
        if not self.is_pending and self._watcher.changed():
            self.reload()
        if self._wanted and self._wanted.is_done:
            self._arrive(self._wanted)
        if self._ahead_at_s is None:
            self._keep_to_budget()
            return None
        self._ahead_at_s = self._ahead_at_s or now_s + _DECODE_AHEAD_AFTER_S
        if now_s < self._ahead_at_s:
            return self._ahead_at_s - now_s
        self._ahead_at_s = None
        if self._current and not self.is_pending:
            self._list_then(self._current.path, 0, self._decode_ahead)
        return None

    def close(self) -> None:
        self._watcher.close()
        for load in filter(None, (self._current, self._wanted, *self._ahead.values())):
            load.discard()
        self._current, self._wanted, self._ahead = None, None, {}

    @property
    def _is_searching(self) -> bool:
        return self._search is not None and self._search.is_awaited

    def _go_through(self, paths: Sequence[Path | None]) -> None:
        """Several files are the whole round. A single file brings in its folder."""
        self.paths = list(paths) if len(paths) > 1 else []
        self._folder = inputs.Folder(paths[0].parent) if paths[0] and not self.paths else None

    def _list_then(self, start: Path | None, direction: int, then: Callable[[], None]) -> None:
        """Bring `paths` up to date for a step from `start`, or for none (0)."""
        if not (start and self._folder):
            then()
            return
        if self._folder.path != start.parent:  # A file from elsewhere did not open.
            self._folder = inputs.Folder(start.parent)

        def take(paths: _Paths) -> None:
            self.paths = paths
            then()

        copies = {copy for history in self.histories.values() for copy in history.copies}
        find, wake = partial(self._folder.pictures, start, direction, copies), self._pane.screen.wake
        self._search = _Search(in_background("lister", find, wake), take, direction != 0)

    def _end_search(self, search: _Search) -> None:
        self._search = None
        try:
            search.then(list(search.found.result()))
        except ViewerError as error:
            notices.error(error)

    def _leave(self, start: Path | None, direction: int) -> None:
        def go_on() -> None:
            passed = self._passed or set()
            if (path := self._neighbour(start, direction)) and path not in passed:
                self._passed = passed | {start}
                self._want(path, direction)
            elif not passed:
                self._pane.messages.say("There is no other file here")

        self._list_then(start, direction, go_on)

    def _want(self, path: Path | None, direction: int) -> None:
        if self._wanted:
            self._wanted.discard()
        load = self._ahead.pop(path, None)
        if load and path and load.stamp != stamp_of(path):
            load.discard()
            load = None
        self._wanted = load or self._load(path)
        self._direction = direction
        self._pane.screen.redraw()

    def _load(self, path: Path | None) -> Load:
        history = self.histories.get(path and path.absolute())
        options = history.options if history else replace(self._options, frame=None)
        return Load(path, options, self._pane.screen.wake)

    def _arrive(self, load: Load) -> None:
        self._wanted = None
        try:
            self._show(load)
        except ViewerError as error:
            load.discard()
            # A file that is being rewritten will change again, and is then read again.
            notices.error(f"{error}{'; the last good picture stays' * (self._direction == 0)}")
            if self._passed is not None and not self._is_searching:
                self._passed.add(load.path)
                self._leave(load.path, self._direction)

    def _show(self, load: Load) -> None:
        opened, previous, leaving = load.result(), self._current, self._pane.document
        key = load.path and load.path.absolute()
        history = self.histories.get(key) or FileHistory(self._first_edit, opened)
        is_reload = leaving is not None and leaving.history is history
        plane = leaving.plane if leaving and is_reload else None
        with driver_errors():
            document = Document.of(self._pane.device, opened, history, plane)
        self.histories[key] = history
        if leaving and isinstance(leaving.history, FileHistory):
            leaving.history.reading = leaving.reading
        self._pane.show(document, keep_view=is_reload)
        self._current, self._ahead_at_s = load, 0.0
        self._watcher.watch({load.path: load.stamp} if load.path and load.path.is_file() else {})
        if previous and not is_reload and not previous.result().clip:
            self._ahead[previous.path] = previous
        elif previous:
            previous.discard()
        self._pane.messages.withdraw_errors(document.name)
        said = _notes(leaving) if leaving and is_reload else []
        for note in _notes(document):
            if note not in said:
                notices.inform(note)
        self._drop_all_but_neighbours()

    def _neighbour(self, path: Path | None, direction: int) -> Path | None:
        files = [each for each in self.paths if each or each == path]
        if path not in files:
            return None
        neighbour = files[(files.index(path) + direction) % len(files)]
        return None if neighbour == path else neighbour

    def _neighbours(self) -> list[Path]:
        path = self._current.path if self._current else None
        return [found for direction in (1, -1) if (found := self._neighbour(path, direction))]

    def _drop_all_but_neighbours(self) -> None:
        for path in set(self._ahead).difference(self._neighbours() if self._ahead else ()):
            self._ahead.pop(path).discard()

    def _decode_ahead(self) -> None:
        # A neighbour's size is not known until it is decoded, so the open picture's stands in for it.
        likely_bytes = max(self._current.decoded_bytes if self._current else 0, 1)
        for path in self._neighbours()[: self._ahead_bytes // likely_bytes]:
            if path in self._ahead or is_placeholder(path):
                continue
            if (stamp := stamp_of(path)) and stamp[1] < self._ahead_bytes:
                self._ahead[path] = self._load(path)
        self._pane.screen.needs_redraw |= len(self.paths) > 1

    def _keep_to_budget(self) -> None:
        while sum(load.decoded_bytes for load in self._ahead.values()) > self._ahead_bytes:
            self._ahead.pop(max(self._ahead, key=lambda path: self._ahead[path].decoded_bytes)).discard()


def _notes(document: Document) -> list[str]:
    """What was guessed on opening the document."""
    notes = list(document.opened.notes) if document.opened else []
    if document.value_range != (0, 1):
        low, high = (end * document.source.format.full_scale for end in document.value_range)
        notes.append(
            f"{document.name}: showing {low:g} to {high:g} as black to white; saved values stay as they are"
        )
    return notes

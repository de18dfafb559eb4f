"""The file that is on screen: puts it there, notices when it changes on disk, and puts it away."""

from __future__ import annotations

import sys

from viewer.app.files.ahead import Ahead, Neighbour
from viewer.app.files.catalogue import Catalogue
from viewer.app.files.copies import reading_of
from viewer.app.pane.document import Document, FileHistory
from viewer.app.pane.pane import Pane
from viewer.app.watching import Watcher
from viewer.base import notices
from viewer.base.errors import Terminated
from viewer.engine.loading import Load
from viewer.runtime.drivers.opencl import driver_errors

_KEPT_EDIT = "Shown with the edit kept from last time. r, or Reset, drops it"


class OpenFile:
    def __init__(self, pane: Pane, catalogue: Catalogue, ahead: Ahead) -> None:
        self.load: Load | None = None
        self.is_removed = False
        """The file has left the listing, and shows only until another file does."""
        self._pane, self._catalogue, self._ahead = pane, catalogue, ahead
        self._watcher = Watcher(pane.screen.wake)

    def has_changed(self) -> bool:
        """Whether the file has changed on disk since this was last asked."""
        return not self.is_removed and bool(self._watcher.changed())

    def show(self, arrived: Neighbour, *, keeps_view: bool) -> None:
        """If this raises, the file that was open stays open."""
        pane, load, leaving = self._pane, arrived.load, self._pane.document
        history = self._catalogue.history_of(opened := load.result())
        reloaded = leaving if leaving and leaving.history is history else None
        with driver_errors():
            document = Document.of(pane.device, opened, history, reloaded.plane if reloaded else None)
        self.put_away(may_return=not reloaded)
        if arrived.pyramid:
            document.source = arrived.pyramid.chain.source
            pane.renderer.preview.adopt(arrived.pyramid)
        view, had_tool = pane.view, pane.tool
        pane.show(document, keep_view=bool(reloaded))
        if keeps_view and not had_tool:
            pane.view = view
        self.load = load
        self._watcher.watch({load.path: load.stamp} if load.path and load.path.is_file() else {})
        pane.messages.withdraw_errors(document.name)
        for note in opened.notes:
            if not (reloaded and reloaded.opened and note in reloaded.opened.notes):
                notices.inform(note)

    def put_away(self, *, may_return: bool = False) -> None:
        """If the user `may_return`, the file's pixels stay for as long as the file is a neighbour."""
        load, self.load, self.is_removed, document = self.load, None, False, self._pane.document
        if load is None:
            return
        self._catalogue.keep(load.path)
        left = Neighbour(load)
        if document and isinstance(document.history, FileHistory):
            document.history.reading, pyramid = reading_of(document), self._pane.renderer.pyramid
            is_whole = pyramid and pyramid.is_complete and pyramid.chain.source is document.source
            if is_whole and not document.plane:
                left = Neighbour(load, pyramid, document.history.edit)
        if may_return:
            self._ahead.put(left)
        else:
            load.discard()

    def update(self) -> None:
        document = self._pane.document
        is_kept = document and self._catalogue.shows_kept_edit(document.history)
        self._pane.messages.set_note("kept edit", _KEPT_EDIT if is_kept else None)

    def close(self) -> None:
        self._watcher.close()
        load, self.load = self.load, None
        if load is None:
            return
        # After a crash, the journal offers the open file's edit, with its kernels off.
        if not isinstance(sys.exception(), Exception | Terminated):
            self._catalogue.keep(load.path)
            self._catalogue.add_recent(load.path)
        load.discard()

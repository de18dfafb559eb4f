"""Saves copies and recipes without holding up the window, and sees that no edit is lost at the end."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from viewer.app.component import Component
from viewer.app.pane.document import Document, FileHistory, Reading
from viewer.app.pane.pane import Pane
from viewer.base import notices, resources
from viewer.base.errors import ViewerError, printable
from viewer.base.geometry import Size
from viewer.editing import screen_edits
from viewer.editing.command import render_command
from viewer.editing.edit import Edit
from viewer.editing.layout import Layout, filtered_size
from viewer.editing.sampling import Sampling
from viewer.engine.frames import frame_source
from viewer.engine.recipes import write_recipe
from viewer.media.files import free_name, takes_files
from viewer.media.writing import copy_suffix, write_picture
from viewer.picture.colour import SRGB
from viewer.picture.frame import Frame
from viewer.picture.pixels import PixelFormat
from viewer.pipeline.download import to_array
from viewer.pipeline.export import edited
from viewer.runtime.priority import Cancelled


class Saver(Component):
    def __init__(self, pane: Pane) -> None:
        self.has_failed = False
        self._pane = pane
        # One at a time, so that two saves cannot choose the same name.
        self._thread = ThreadPoolExecutor(1, **notices.pool_options("saver"))
        self._saves: list[Future[None]] = []
        self._is_abandoned = threading.Event()
        self._is_closed = False

    @property
    def is_pending(self) -> bool:
        return bool(self._saves)

    def save_copy(self) -> None:
        self._try(self._save_copy)

    def save_recipe(self) -> None:
        self._try(self._save_recipe)

    def copy_command(self) -> None:
        if document := self._pane.document:
            command = _command(document.path, self._pane.edit, document.reading)
            self._pane.screen.set_clipboard(command)
            self._pane.messages.say("Copied the edit as a clview render command")

    def abandon(self) -> None:
        """Stop at the next tile. A file that is being written is finished first."""
        self._is_abandoned.set()
        if any(not save.done() for save in self._saves):
            notices.inform("waiting for a save to end; press Ctrl+C to give it up")

    def update(self, now_s: float) -> float | None:
        while self._saves and self._saves[0].done():
            try:
                self._saves.pop(0).result()
            except Cancelled:
                pass
            except (ViewerError, MemoryError) as error:
                self._fail(error)
        return None

    def close(self) -> None:
        """Waits for the saves, but not a second time: the first wait may have been interrupted."""
        should_wait, self._is_closed = not self._is_closed, True
        self._thread.shutdown(wait=should_wait)
        self.update(0)

    def _try(self, save: Callable[[Document], None]) -> None:
        try:
            if document := self._pane.document:
                save(document)
        except ViewerError as error:
            self._fail(error)

    def _fail(self, error: Exception) -> None:
        self.has_failed = True
        notices.error(f"not saved: {str(error) or 'out of memory'}")

    def _save_copy(self, document: Document) -> None:
        pane, edit = self._pane, self._pane.edit
        if (stages := pane.find_stages(edit)) is None:
            raise ViewerError("a filter is still being loaded; save when its picture shows")
        source = (
            frame_source(pane.device, document.frame)
            if document.plane and document.frame
            else document.source
        )
        result, metadata = edited(source, stages, edit), document.metadata
        path = _copy_path(document.path, result.format, result.size)

        def save() -> None:
            with pane.device.priority.background(self._is_abandoned.is_set):
                pixels = to_array(result)
            target = free_name(path)
            if isinstance(document.history, FileHistory):
                document.history.copies |= {target.absolute()}
            write_picture(target, Frame(pixels, colour_space=result.colour_space, metadata=metadata))
            document.history.saved = edit
            notices.inform(f"saved {printable(target)}")

        self._saves.append(self._thread.submit(save))
        self._saves[-1].add_done_callback(lambda _: pane.screen.redraw())

    def _save_recipe(self, document: Document) -> None:
        write_recipe(target := free_name(_beside(document.path, ".json")), self._pane.edit, force=False)
        document.history.saved = self._pane.edit
        notices.inform(f"saved {printable(target)}")


def unsaved_commands(document: Document | None, histories: Mapping[Path | None, FileHistory]) -> list[str]:
    """A command for the open file's edit, and for each other that was changed, unless it has been saved."""
    commands = [
        _command(path, history.edit, history.reading)
        for path, history in histories.items()
        if history.is_unsaved
        and history.edit != history.first
        and not (document and history is document.history)
    ]
    if document and document.opened and document.history.is_unsaved:
        commands.append(_command(document.path, document.history.edit, document.reading))
    return commands


def _command(original: Path | None, edit: Edit, reading: Reading) -> str:
    # The crop may have been made for a larger picture.
    edit = screen_edits.made_valid(edit, size := filtered_size(edit, reading.size))
    result = Sampling.for_export(edit, Layout.of(edit, size), reading.format, SRGB)
    output = free_name(_copy_path(original, result.format, result.grid))
    return render_command(original, output, edit, reading.options.arguments())


def _copy_path(original: Path | None, format: PixelFormat, size: Size) -> Path:
    return _beside(original, copy_suffix(original or Path("picture.png"), format, size))


def _beside(original: Path | None, suffix: str) -> Path:
    """Where a copy goes: by the original if that folder takes files, else in the current one."""
    name = (
        f"{os.fsencode(original.stem)[:200].decode(errors='ignore') if original else 'picture'}-edit{suffix}"
    )
    if original and original != resources.SAMPLE and original.is_file() and takes_files(original.parent):
        return original.with_name(name)
    return Path(name).absolute()

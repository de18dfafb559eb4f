"""Saves and exports without holding up the window, and sees that no edit is lost at the end."""

from __future__ import annotations

import contextlib
import os
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from pathlib import Path

from viewer.app.component import Component
from viewer.app.files.copies import beside, command_for, copy_path, reading_of
from viewer.app.files.jobs import Batch, Job, can_read_again, clip_opener, frame_opener, whole_opener
from viewer.app.files.losses import left_out_of_save, tell
from viewer.app.pane.document import Document, FileHistory
from viewer.app.pane.pane import Pane
from viewer.app.stacks.view import MergedFrame
from viewer.base import notices
from viewer.base.errors import FileError, ViewerError, printable
from viewer.editing.edit import Edit
from viewer.engine.recipes import write_recipe
from viewer.media.files import free_name
from viewer.media.opening import Opened
from viewer.media.video.clip import Clip
from viewer.media.write_options import WriteOptions
from viewer.media.writing import writer_of
from viewer.runtime.priority import Cancelled

_PROGRESS_INTERVAL_S = 0.1


class Saver(Component):
    def __init__(self, pane: Pane) -> None:
        self.has_failed = False
        self.jobs: dict[Job, Future[None]] = {}
        self.choices: dict[str, dict[str, str]] = {}
        """What each form was last left with."""
        self.choices_are_for: object = None
        """The file whose name and frames Save As holds."""
        self._pane = pane
        # One save at a time, so that two cannot choose the same name; but none waits behind an export.
        self._threads = {
            is_export: ThreadPoolExecutor(1, **notices.pool_options("saver")) for is_export in (False, True)
        }
        self._progress_s = 0.0
        self._is_closed = False
        self._closes_when_done = False

    @property
    def is_pending(self) -> bool:
        return bool(self.jobs)

    def save_copy(self) -> None:
        """Beside the original: every page of a document or frame of an animation, or one frame of a video."""
        if not (document := self._pane.document):
            return
        with self._failure_told():
            clip, path = _sequence(document), copy_path(document.path, self._pane.edit, document.reading)
            opener = frame_opener(document)
            if clip:
                opener = whole_opener(document)
                if not (writer := writer_of(path)).sequence or (
                    clip.has_pages and writer.sequence != "pages"
                ):
                    path = path.with_suffix(".tif" if clip.has_pages else ".png")
            self._save(document, self._pane.edit, opener, path, WriteOptions(), is_copy=True)

    def save_as(self, path: Path, edit: Edit, writing: WriteOptions, frames: str | None) -> None:
        """`frames` is as for `--frames`. None saves the picture or frame on screen."""
        if document := self._pane.document:
            opener = clip_opener(document, frames) if frames else frame_opener(document)
            self._save(document, edit, opener, path, writing, is_export=bool(frames))

    def export(self, batch: Batch, histories: Mapping[Path | None, FileHistory]) -> None:
        pane, count, folder = self._pane, len(batch.edits), printable(batch.folder)
        opened = (histories.get(path.absolute()) for path in batch.edits)
        edits = {history: history.edit for history in opened if history}
        left_out = left_out_of_save(pane, batch.writing, are_several=True)

        def run(job: Job) -> str:
            try:
                failures = batch.run(pane.device, job)
            except Cancelled:
                return f"cancelled the export; the files that were finished are in {folder}"
            for history, edit in () if failures else edits.items():
                history.saved = edit
            if left_out:
                notices.warn(left_out)
            if failures:
                self.has_failed = True
                notices.error("\n  ".join([f"{len(failures):,} not exported:", *sorted(failures)]))
            return f"exported {count - len(failures):,} of {count:,} files to {folder}"

        self._start(Job("Exporting", self._show_progress, True, "files"), run)

    def save_recipe(self) -> None:
        if document := self._pane.document:
            with self._failure_told():
                write_recipe(
                    target := free_name(beside(document.path, ".json")), self._pane.edit, force=False
                )
                document.history.saved = self._pane.edit
                notices.inform(f"saved {printable(target)}")

    def copy_command(self) -> None:
        if (document := self._pane.document) and isinstance(document.frame, MergedFrame):
            self._pane.messages.say("No command makes a projection or a composite; ctrl+s saves this picture")
        elif document:
            command = command_for(document.path, self._pane.edit, document.reading)
            self._pane.screen.set_clipboard(command)
            self._pane.messages.say("Copied the edit as a clview render command")

    def cancel(self) -> None:
        for job in self.jobs:
            job.is_cancelled.set()

    def abandon(self) -> None:
        """The program is ending on a signal or a fault: exports stop, and saves are finished."""
        for job in self.jobs:
            if job.is_export:
                job.is_cancelled.set()
        if not all(future.done() for future in self.jobs.values()):
            notices.inform("waiting for a save to end; press Ctrl+C to give it up")

    def update(self, now_s: float) -> float | None:
        for job in [job for job, future in self.jobs.items() if future.done()]:
            with self._failure_told():
                self.jobs.pop(job).result()
        self._hold_window_open()
        return None

    def close(self) -> None:
        """Waits for the jobs, but not a second time: the first wait may have been interrupted."""
        should_wait, self._is_closed = not self._is_closed, True
        try:
            while (
                should_wait and wait(self.jobs.values(), 0.2).not_done
            ):  # Windows' Ctrl+C cannot end a wait.
                pass
        finally:
            self.cancel()
            for thread in self._threads.values():
                thread.shutdown(wait=should_wait and all(future.done() for future in self.jobs.values()))
        self.update(0)

    def _hold_window_open(self) -> None:
        """Quitting during an export waits with a live window. Quitting again cancels the export."""
        screen, exports = self._pane.screen, [job for job in self.jobs if job.is_export]
        if self._is_closed or not (screen.is_closing or self._closes_when_done):
            return
        if not exports:
            screen.is_closing = True
        elif screen.is_closing and self._closes_when_done:
            for job in exports:
                job.is_cancelled.set()
        elif screen.is_closing:
            screen.is_closing, self._closes_when_done = False, True
            self._pane.messages.set_note("closing", "Closing when the export ends. Quit again to cancel it")

    def _save(
        self,
        document: Document,
        edit: Edit,
        opener: Callable[[], Opened],
        path: Path,
        writing: WriteOptions,
        *,
        is_copy: bool = False,
        is_export: bool = False,
    ) -> None:
        pane, history, shown_edit = self._pane, document.history, self._pane.edit
        if (stages := pane.find_stages(edit)) is None:
            raise ViewerError("a filter is still being loaded; save when its picture shows")
        left_out = left_out_of_save(pane, writing)
        frame = _frame_alone(document) if is_copy else ""

        def run(job: Job) -> str:
            from viewer.engine.conversion import save

            target, priority = free_name(path) if is_copy else path, pane.device.priority
            if _is_original(target, document):
                raise FileError(
                    f"{printable(target)}: is the original, which is never changed; choose another name"
                )
            if isinstance(history, FileHistory) and not os.path.lexists(target):
                history.copies |= {target.absolute()}
            try:
                with priority.background(job.is_cancelled.is_set), opener() as opened:
                    job.progress(0, None)
                    save(
                        pane.device,
                        opened,
                        stages,
                        edit,
                        target,
                        writing,
                        job.progress,
                        may_number=not is_copy,
                    )
            except Cancelled:
                return f"cancelled saving {printable(target)}"
            history.saved = shown_edit
            if left_out:
                notices.warn(left_out)
            return f"saved {printable(target)}{frame}"

        self._start(Job(f"Saving {printable(path.name)}", self._show_progress, is_export), run)

    def _start(self, job: Job, run: Callable[[Job], str]) -> None:
        """`run` returns its outcome, in words."""

        def listen() -> None:
            heard: list[notices.Notice] = []
            try:
                with notices.Audience(heard.append).listening():
                    outcome = run(job)
                notices.inform(outcome)
            finally:
                tell(self._pane.messages, heard)

        self.jobs[job] = self._threads[job.is_export].submit(listen)
        self.jobs[job].add_done_callback(lambda _: self._pane.screen.redraw())

    def _show_progress(self) -> None:
        if (now_s := time.perf_counter()) > self._progress_s + _PROGRESS_INTERVAL_S:
            self._progress_s = now_s
            self._pane.screen.redraw()

    @contextlib.contextmanager
    def _failure_told(self) -> Iterator[None]:
        try:
            yield
        except (ViewerError, MemoryError) as error:
            self.has_failed = True
            notices.error(f"not saved: {str(error) or 'out of memory'}")


def unsaved_commands(document: Document | None, histories: Mapping[Path | None, FileHistory]) -> list[str]:
    """A command for the open file's edit, and for each other that was changed, unless it has been saved."""
    commands = [
        command_for(path, history.edit, history.reading)
        for path, history in histories.items()
        if history.is_unsaved
        and history.edit != history.first
        and not (document and history is document.history)
    ]
    if document and document.opened and document.history.is_unsaved:
        commands.append(command_for(document.path, document.history.edit, reading_of(document)))
    return commands


def _frame_alone(document: Document) -> str:
    """Words for a copy that has just the frame on screen, of several."""
    opened, frame = document.opened, document.frame
    if not (opened and frame and opened.is_whole_clip and opened.frame_count != 1) or _sequence(document):
        return ""
    return f" (frame {frame.index} alone{'; ctrl+e saves a clip' * can_read_again(document)})"


def _sequence(document: Document) -> Clip | None:
    """The pages or the animation of a picture file, which a copy keeps whole unless one frame was named."""
    opened, path = document.opened, document.path
    is_whole = opened and opened.is_whole_clip and can_read_again(document)
    return (
        opened.clip
        if opened and is_whole and opened.frame.metadata.file_format and path and path.is_file()
        else None
    )


def _is_original(path: Path, document: Document) -> bool:
    with contextlib.suppress(OSError, ValueError):
        return document.path is not None and path.samefile(document.path)
    return False

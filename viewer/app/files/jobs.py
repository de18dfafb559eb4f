"""What a save or an export does on its own thread."""

from __future__ import annotations

import contextlib
import os
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from viewer.app.files.rescaling import rescaled
from viewer.app.pane.document import Document, FileHistory
from viewer.app.stacks.view import MergedFrame
from viewer.base.errors import FileError, printable
from viewer.base.geometry import Size
from viewer.editing import screen_edits
from viewer.editing.edit import Edit
from viewer.editing.layout import filtered_size
from viewer.media.files import free_name, reason
from viewer.media.losses import about_one_frame
from viewer.media.opening import Opened, open_input
from viewer.media.read_options import ReadOptions
from viewer.media.write_options import WriteOptions
from viewer.picture.frame import Frame
from viewer.pipeline.download import to_array
from viewer.runtime.device import Device
from viewer.runtime.priority import Cancelled, stoppable


@dataclass(eq=False)
class Job:
    title: str
    on_progress: Callable[[], None]
    is_export: bool = False
    """A clip or a batch, which may take minutes. A signal cancels an export, and lets any other job end."""
    unit: str = "frames"
    done: int = 0
    total: int | None = None
    is_cancelled: threading.Event = field(default_factory=threading.Event)

    def progress(self, done: int, total: int | None) -> None:
        if self.is_cancelled.is_set():
            raise Cancelled
        self.done, self.total = done, total
        self.on_progress()


def can_read_again(document: Document) -> bool:
    """Whether a clip's other frames can be had. A pipe's have gone by, and a projection's are in no file."""
    clip = document.opened and document.opened.clip
    return bool(clip and clip.can_seek and document.path and not isinstance(document.frame, MergedFrame))


def frame_opener(document: Document) -> Callable[[], Opened]:
    """A job that gives the picture or frame that is on screen now, with all its planes."""
    opened, frame, source = document.opened, document.frame, document.source
    if not (opened and frame):
        return lambda: Opened(
            document.name, None, frame or Frame(to_array(source), colour_space=source.colour_space)
        )
    if opened.clip:
        holdings = opened.holdings if frame.metadata.file_format else about_one_frame(opened.holdings)
        opened = replace(opened, clip=None, options=document.reading.options, holdings=holdings)
    return lambda: replace(opened, frame=frame)


def clip_opener(document: Document, frames: str) -> Callable[[], Opened]:
    """A job that opens the clip again, since its player goes on reading. `frames` is as for `--frames`."""
    assert document.opened
    path, given = document.path, document.opened.options
    options = replace(document.reading.options, frame=None, frames=frames, deinterlace=given.deinterlace)
    return lambda: open_input(path, options)


def whole_opener(document: Document) -> Callable[[], Opened]:
    """As `clip_opener`, for all that was opened, though the frames now run along one axis of a stack."""
    assert document.opened
    assert isinstance(document.history, FileHistory)
    given = document.history.options
    as_opened = replace(document.opened, options=replace(document.opened.options, at=given.at))
    return clip_opener(replace(document, opened=as_opened), given.frames or "all")


@dataclass(frozen=True)
class Batch:
    """Files to export, each with its own edit, or the reason that its kept edit cannot be used."""

    edits: Mapping[Path, Edit | FileError]
    drawn_on: Mapping[Path, Size | None]
    """As `Catalogue.drawn_on` gives it."""
    readings: Mapping[Path, ReadOptions]
    folder: Path
    suffix: str | None
    writing: WriteOptions

    def run(self, device: Device, job: Job) -> list[str]:
        """Returns why each file failed that did."""
        from viewer.engine import batch
        from viewer.engine.conversion import Converter, Progress

        edits, drawn_on, readings = self.edits, self.drawn_on, self.readings

        class EachItsOwn(Converter):
            def convert(
                self, source: Path | None, output: Path, progress: Progress, *, may_number: bool = True
            ) -> None:
                with (
                    device.priority.background(job.is_cancelled.is_set),
                    stoppable(job.is_cancelled.is_set),
                ):
                    super().convert(source, output, progress, may_number=may_number)

            def reading_for(self, source: Path | None) -> ReadOptions:
                assert source
                return readings[source]

            def edit_for(self, opened: Opened) -> Edit:
                assert opened.path
                if isinstance(edit := edits[opened.path], FileError):
                    raise edit
                edit = rescaled(edit, drawn_on[opened.path], opened.frame.size)
                return (
                    edit
                    if edit.auto_rotate
                    else screen_edits.made_valid(edit, filtered_size(edit, opened.frame.size))
                )

        try:
            self.folder.mkdir(parents=True, exist_ok=True)
        except (OSError, ValueError) as error:
            raise FileError(f"{printable(self.folder)}: cannot make the folder: {reason(error)}") from error
        plan, failures = self._with_free_names(batch.plan(list(edits), self.folder, self.suffix)), []
        job.progress(0, len(plan))
        converter = EachItsOwn(lambda: device, Edit(), writing=self.writing)
        with contextlib.closing(batch.convert_all(converter, plan)) as outcomes:
            for done, failure in enumerate(outcomes, 1):
                failures += [failure] if failure else []
                job.done = done
                if done < len(plan):
                    job.progress(done, len(plan))
        return failures

    def _with_free_names(self, plan: list[tuple[Path | None, Path]]) -> list[tuple[Path | None, Path]]:
        """Nothing in the originals' own folders is ever replaced."""
        own_folders = {os.path.realpath(folder) for folder in {source.parent for source in self.edits}}
        originals = set(map(os.path.realpath, self.edits))
        may_replace = self.writing.force and not any(_is_same(self.folder, each) for each in own_folders)
        taken, renamed = {output for _, output in plan}, []
        for source, output in plan:
            if os.path.lexists(output) and not (may_replace and os.path.realpath(output) not in originals):
                output = _free_name_among(output, taken)
                taken.add(output)
            renamed.append((source, output))
        return renamed


def _free_name_among(path: Path, taken: set[Path]) -> Path:
    while (free := free_name(path)) in taken:
        path = free.with_stem(f"{free.stem}-2")
    return free


def _is_same(folder: Path, other: str) -> bool:
    with contextlib.suppress(OSError):
        return folder.samefile(other)
    return False

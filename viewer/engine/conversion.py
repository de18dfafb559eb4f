"""Saves an input with an edit. The command line, a batch and the window all come here."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from viewer.base import notices
from viewer.base.errors import KernelError, ViewerError
from viewer.editing.edit import Edit
from viewer.engine.clip_export import Progress as Progress
from viewer.engine.clip_export import export_clip
from viewer.engine.frames import frame_source
from viewer.engine.picture_export import PictureExport
from viewer.engine.stages import FilterLibrary
from viewer.media.opening import Opened, open_input
from viewer.media.read_options import ReadOptions
from viewer.media.video.numbered import Numbering
from viewer.media.video.writing import holds_yuv
from viewer.media.write_options import WriteOptions
from viewer.media.writing import WRITABLE_SUFFIXES, check_destination
from viewer.pipeline.chain import Stage
from viewer.pipeline.source import Source
from viewer.runtime.device import Device
from viewer.runtime.priority import stop_if_asked


def save(
    device: Device,
    opened: Opened,
    stages: tuple[Stage, ...],
    edit: Edit,
    output: Path,
    writing: WriteOptions,
    progress: Progress = lambda done, total: None,
    *,
    may_number: bool = True,
) -> None:
    """Write any input to any output, whole or not at all, and name in one warning all that is left out.

    With `may_number`, `%d` in the output's name numbers a clip's frames. To cancel, raise from `progress`,
    which comes between frames, or stop the device's work. An input that is replaced is closed.
    """
    export = PictureExport(device, opened, stages, edit, output, writing, progress, contextlib.nullcontext())
    _begin(export, _numbering(output) if may_number else None)()


@dataclass
class Converter:
    """Several threads may convert at once: they decode and encode together, and take turns on the device."""

    find_device: Callable[[], Device]
    edit: Edit
    reading: ReadOptions = field(default_factory=ReadOptions)
    writing: WriteOptions = field(default_factory=WriteOptions)

    def __post_init__(self) -> None:
        self.refusal: KernelError | None = None
        """Why a kernel failed its trial. No more files are converted after that."""
        self._started: tuple[Device, FilterLibrary] | ViewerError | None = None
        self._device_turn, self._starting = threading.Lock(), threading.Lock()

    def start(self) -> tuple[Device, FilterLibrary]:
        """Open the device and the edit's files, unless that has been done. Inputs can decode meanwhile."""
        with self._starting:
            if self._started is None:
                try:
                    loader = FilterLibrary(device := self.find_device())
                    # A trial waits for a picture, since its size matters.
                    loader.stages(self.edit, vet=False)
                    self._started = device, loader
                except ViewerError as error:
                    self._started = error
            if isinstance(self._started, ViewerError):
                raise self._started
            return self._started

    def convert(
        self, source: Path | None, output: Path, progress: Progress, *, may_number: bool = True
    ) -> None:
        """Open `source`, and `save` it. Unless it `may_number`, `%d` in the output's name is plain text."""
        numbering = _numbering(output) if may_number else None
        if not (numbering or holds_yuv(output)):
            check_destination(output, force=self.writing.force)
        with open_input(source, self.reading_for(source)) as opened:
            for note in opened.notes:
                notices.inform(note)
            edit, (device, loader) = self.edit_for(opened), self.start()
            with self._device_turn:
                stop_if_asked()
                stages = self._stages(loader, edit, frame_source(device, opened.frame))
            finish = _begin(
                PictureExport(
                    device, opened, stages, edit, output, self.writing, progress, self._device_turn
                ),
                numbering,
            )
        del opened  # The encoder may need the room.
        finish()

    def reading_for(self, source: Path | None) -> ReadOptions:
        return self.reading

    def edit_for(self, opened: Opened) -> Edit:
        """The window overrides this and `reading_for`, since each of its files has its own edit."""
        return self.edit

    def _stages(self, loader: FilterLibrary, edit: Edit, picture: Source) -> tuple[Stage, ...]:
        if self.refusal is None:
            try:
                return loader.stages(edit, picture)
            except KernelError as error:
                self.refusal = error
        raise self.refusal


def _numbering(output: Path) -> Numbering | None:
    return Numbering.of(output) if output.suffix.lower() in WRITABLE_SUFFIXES else None


def _begin(job: PictureExport, numbering: Numbering | None) -> Callable[[], None]:
    """Do all of a save that needs the input, and return what is left to do."""
    if holds_yuv(job.output):
        with job.device_turn:
            export_clip(job.device, job.opened, job.stages, job.edit, job.output, job.writing, job.progress)
    elif numbering and job.opened.clip:
        job.to_numbered(numbering)
    else:
        return job.to_file()
    return lambda: None

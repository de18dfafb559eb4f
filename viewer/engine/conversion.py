"""One file in, one file out."""

from __future__ import annotations

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from viewer.base import notices
from viewer.base.errors import KernelError
from viewer.editing.edit import Edit
from viewer.engine.clip_export import export_clip, holds_clip
from viewer.engine.fitting import fitted
from viewer.engine.frames import frame_source
from viewer.engine.stages import StageLoader
from viewer.media.opening import open_input
from viewer.media.read_options import ReadOptions
from viewer.media.video.writing import holds_yuv
from viewer.media.write_options import WriteOptions
from viewer.media.writing import check_destination, write_picture
from viewer.pipeline.chain import Stage
from viewer.pipeline.export import edited
from viewer.pipeline.source import Source
from viewer.runtime.device import Device

Progress = Callable[[int, int | None], None]
"""Given the frames done, and how many there are if that is known."""


@dataclass
class Converter:
    """Several threads may convert at once: they decode and encode together, and take turns on the device."""

    device: Device
    edit: Edit
    reading: ReadOptions = field(default_factory=ReadOptions)
    writing: WriteOptions = field(default_factory=WriteOptions)

    def __post_init__(self) -> None:
        self.refusal: KernelError | None = None
        """Why a kernel failed its trial. No more files are converted after that."""
        self._loader = StageLoader(self.device)
        # A missing file is told at once. A trial waits for a picture, since its size matters.
        self._loader.stages(self.edit, vet=False)
        self._device_turn = threading.Lock()

    def convert(
        self, source: Path | None, output: Path, progress: Progress, *, may_number: bool = True
    ) -> None:
        """A clip is rendered whole only to an output that holds a clip.

        `%d` in the output's name numbers a clip's frames, if it `may_number`. For a still it is plain text.
        """
        may_hold_clip = holds_clip(output) if may_number else holds_yuv(output)
        if not may_hold_clip:
            check_destination(output, force=self.writing.force)
        with open_input(source, self.reading) as opened:
            for note in opened.notes:
                notices.inform(note)
            with self._device_turn:
                self.device.priority.stop_if_asked()
                picture = frame_source(self.device, opened.frame)
                stages = self._stages(picture)
                if holds_yuv(output) or (may_hold_clip and opened.clip):
                    export_clip(self.device, opened, stages, self.edit, output, self.writing, progress)
                    return
                result = fitted(edited(picture, stages, self.edit), opened.frame, output)
        del opened, picture  # The encoder may need the room.
        write_picture(output, result, quality=self.writing.quality, force=self.writing.force)

    def _stages(self, picture: Source) -> tuple[Stage, ...]:
        if self.refusal is None:
            try:
                return self._loader.stages(self.edit, picture)
            except KernelError as error:
                self.refusal = error
        raise self.refusal

"""Renders a whole clip: to a video file, Y4M, raw YUV or numbered pictures."""

from __future__ import annotations

import contextlib
import functools
import os
from collections.abc import Callable, Iterator
from pathlib import Path

from viewer.base import notices
from viewer.base.errors import FileError, printable
from viewer.base.geometry import Size
from viewer.editing.edit import Edit
from viewer.editing.plane_move import PlaneMove
from viewer.engine.fitting import fitted
from viewer.engine.frames import frame_source, read_for
from viewer.engine.overlap import read_ahead, write_behind
from viewer.media.files import atomic_write, check_writable
from viewer.media.opening import Opened
from viewer.media.video.numbered import Numbering
from viewer.media.video.writing import holds_yuv, writer_for
from viewer.media.write_options import WriteOptions
from viewer.media.writing import (
    WRITABLE_SUFFIXES,
    check_destination,
    check_fits,
    write_picture,
)
from viewer.picture.colour import SRGB
from viewer.picture.frame import Frame
from viewer.picture.yuv import I420, YuvColour, YuvFrame, planar_layout
from viewer.pipeline import yuv_export
from viewer.pipeline.chain import Stage
from viewer.pipeline.export import edited
from viewer.pipeline.source import Converted, Source
from viewer.runtime.device import Device
from viewer.runtime.drivers.opencl import driver_errors

_MOST_PICTURE_WRITERS = 8


def holds_clip(output: Path) -> bool:
    return holds_yuv(output) or (
        output.suffix.lower() in WRITABLE_SUFFIXES and Numbering.of(output) is not None
    )


def export_clip(
    device: Device,
    opened: Opened,
    stages: tuple[Stage, ...],
    edit: Edit,
    output: Path,
    writing: WriteOptions,
    progress: Callable[[int, int | None], None] = lambda done, total: None,
) -> None:
    """Render `opened.frames()`. `progress` is told the frames done, and their total if that is known.

    A file appears whole or not at all. What a cut-off clip has is written, and then a FileError says so.
    A clip that replaces its own file is closed.
    """
    force, quality = writing.force, writing.quality
    export = _Export(device, opened, stages, edit, progress)
    with driver_errors():
        if opened.clip:
            read_for(device, opened.clip)
        if holds_yuv(output):
            export.to_yuv(output, force, quality)
        else:
            numbering = Numbering.of(output)
            assert numbering, "the output must hold a clip"
            export.to_pictures(numbering, force, quality)
    if export.fault:
        count = f"{export.done} frames before that are" if export.done > 1 else "frame before that is"
        raise FileError(f"{export.fault}\nThe {count} in {printable(output)}") from export.fault


class _Export:
    def __init__(
        self,
        device: Device,
        opened: Opened,
        stages: tuple[Stage, ...],
        edit: Edit,
        progress: Callable[[int, int | None], None],
    ) -> None:
        self.done = 0
        self.fault: FileError | None = None
        """Why the clip ended early."""
        self._device = device
        self._opened = opened
        self._edit = edit
        self._progress = progress
        self._stages = stages

    def to_pictures(self, numbering: Numbering, force: bool, quality: int | None) -> None:
        first, total = self._opened.frame.index, self._opened.frame_count
        check_destination(numbering.path(first), force=force)
        check_fits(numbering.path(first), self._edited(self._opened.frame).size)
        for index in numbering.taken():
            if first <= index and (total is None or index < first + total):
                check_writable(numbering.path(index), force=force)
        write = functools.partial(write_picture, quality=quality, force=force, topic="frames")
        threads = min(os.cpu_count() or 1, _MOST_PICTURE_WRITERS)
        with (
            notices.anew(),
            self._frames() as frames,
            write_behind(threads) as submit,
        ):
            for frame in frames:
                result = fitted(self._edited(frame), frame, numbering.path(frame.index), "fitted frames")
                submit(functools.partial(write, numbering.path(frame.index), result))

    def to_yuv(self, output: Path, force: bool, quality: int | None) -> None:
        opened = self._opened
        check_writable(output, force=force)
        first = self._edited(opened.frame)
        writer = writer_for(
            output, opened, wanted := self._moved_blank() or self._converted_blank(first), quality
        )
        if (move := self._move(opened.frame)) and not self._fits(move, opened.frame, writer.blank):
            writer = writer_for(output, opened, wanted := self._converted_blank(first), quality)
        with atomic_write(output, force=force) as file:
            with writer.writing(file) as write, self._frames() as frames, write_behind() as submit:
                for frame in frames:
                    content = self._as_yuv(frame, wanted.stored_size, writer.blank)
                    submit(functools.partial(write, frame, content))
            if opened.path and os.path.realpath(opened.path) == os.path.realpath(output):
                opened.close()  # Windows replaces no file that is open.
        if first.format.has_alpha:
            notices.warn(f"{printable(output)}: YUV has no alpha, so anything transparent became black")

    @contextlib.contextmanager
    def _frames(self) -> Iterator[Iterator[Frame]]:
        def counted(frames: Iterator[Frame]) -> Iterator[Frame]:
            self._progress(0, self._opened.frame_count)
            for frame in frames:
                yield frame
                self.done += 1
                self._progress(self.done, self._opened.frame_count)

        with read_ahead(self._decoded()) as frames:
            yield counted(frames)

    def _decoded(self) -> Iterator[Frame]:
        try:
            yield from self._opened.frames()
        except FileError as error:
            self.fault = error

    def _edited(self, frame: Frame) -> Source:
        return edited(frame_source(self._device, frame), self._stages, self._edit)

    def _move(self, frame: Frame) -> PlaneMove | None:
        return PlaneMove.of(self._edit, frame.yuv) if frame.yuv else None

    def _moved_blank(self) -> YuvFrame | None:
        content, move = self._opened.frame.yuv, self._move(self._opened.frame)
        return move.blank_after(content) if move and content else None

    def _converted_blank(self, first: Source) -> YuvFrame:
        """YUV keeps its layout and colour; other pictures become 4:2:0, as any player expects."""
        if content := self._opened.frame.yuv:
            return YuvFrame((), content.layout, first.size, content.colour)
        layout = planar_layout(I420.block, 8 if first.format.sample == "uint8" else 10)
        return YuvFrame((), layout, first.size, YuvColour.usual(layout, first.size))

    @staticmethod
    def _fits(move: PlaneMove, frame: Frame, blank: YuvFrame) -> bool:
        content = frame.yuv
        if not content or not move.fits(content.layout, blank.layout):
            return False
        after = move.blank_after(content)
        return (after.colour, after.pixel_aspect) == (blank.colour, blank.pixel_aspect)

    def _as_yuv(self, frame: Frame, size: Size, blank: YuvFrame) -> YuvFrame:
        """`size` is the first frame's, which `blank` may pad."""
        content, move = frame.yuv, self._move(frame)
        if content and move and move.size == size and self._fits(move, frame, blank):
            return yuv_export.moved(self._device, content, move, blank)
        source = self._edited(frame)
        if source.size != size:
            raise FileError(
                f"{self._opened.name}: frame {frame.index} comes out {source.size}, "
                f"unlike the first, {size}; use --resize {size}, or export numbered pictures"
            )
        if source.colour_space.is_linear:
            source = Converted(source, source.format.with_sample("float32"), SRGB)
        return yuv_export.from_picture(source, blank)

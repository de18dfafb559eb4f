"""Renders frames to a video file, Y4M or raw YUV."""

from __future__ import annotations

import contextlib
import functools
import os
from collections.abc import Callable, Iterator
from pathlib import Path

from viewer.base import notices
from viewer.base.errors import FileError, printable
from viewer.editing.edit import Edit
from viewer.engine.fitting import fitted
from viewer.engine.frames import frame_source, read_for
from viewer.engine.overlap import frames_in_flight, read_ahead, write_behind
from viewer.engine.yuv_rendering import YuvRenderer
from viewer.media.files import atomic_write, check_writable
from viewer.media.losses import Holding, Losses
from viewer.media.opening import Opened
from viewer.media.video.numbered import Numbering
from viewer.media.video.writer import Destination
from viewer.media.video.writing import holds_yuv
from viewer.media.write_options import WriteOptions
from viewer.media.writing import WRITABLE_SUFFIXES, check_destination, check_fits, write_picture
from viewer.picture.frame import Frame
from viewer.pipeline.chain import Stage
from viewer.pipeline.export import edited
from viewer.runtime.device import Device
from viewer.runtime.drivers.opencl import driver_errors

Progress = Callable[[int, int | None], None]
"""Told the frames done, and their total if that is known. It cancels the export by raising."""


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
    progress: Progress = lambda done, total: None,
) -> None:
    """Render `opened.frames()`, decoding, running kernels and encoding at the same time.

    A file appears whole or not at all. What a cut-off clip has is written, and then a FileError says so.
    A clip that replaces its own file is closed.
    """
    frames = _Frames(device, opened, progress)
    with driver_errors():
        if opened.clip:
            read_for(device, opened.clip)
        if holds_yuv(output):
            check_writable(output, force=writing.force)
            losses = Losses(output, opened.path, (*opened.holdings, *_metadata_of(opened, writing)))
            destination = Destination(output, opened, writing, losses)
            _write(frames, YuvRenderer(device, stages, edit, destination), destination)
        else:
            _to_pictures(device, opened, stages, edit, output, writing, frames)
    if frames.fault:
        count = f"{frames.done} frames before that are" if frames.done > 1 else "frame before that is"
        raise FileError(f"{frames.fault}\nThe {count} in {printable(output)}") from frames.fault


class _Frames:
    """An input's frames, decoded ahead and counted. A fault ends them early, and is kept for later."""

    def __init__(self, device: Device, opened: Opened, progress: Progress) -> None:
        self.done = 0
        self.fault: FileError | None = None
        self._device, self._opened, self._progress = device, opened, progress

    @contextlib.contextmanager
    def reading(self) -> Iterator[Iterator[Frame]]:
        first = self._opened.frame
        with read_ahead(
            self._decoded(), frames_in_flight(first.size.area * first.format.device_bytes)
        ) as frames:
            yield self._counted(frames)

    def _decoded(self) -> Iterator[Frame]:
        try:
            yield from self._opened.frames()
        except FileError as error:
            self.fault = error

    def _counted(self, frames: Iterator[Frame]) -> Iterator[Frame]:
        self._progress(0, self._opened.frame_count)
        for frame in frames:
            self._device.priority.stop_if_asked()
            yield frame
            self.done += 1
            self._progress(self.done, self._opened.frame_count)


def _write(frames: _Frames, renderer: YuvRenderer, destination: Destination) -> None:
    opened, output, losses, blank = (
        destination.source,
        destination.path,
        destination.losses,
        renderer.writer.blank,
    )
    depth = frames_in_flight(blank.layout.frame_bytes(blank.stored_size))
    losses.settle("frames")
    with atomic_write(output, force=destination.options.force) as file:
        with renderer.writer.writing(file) as write:
            losses.guard_source()  # Most losses are known by now, so a refusal need not wait for the work.
            with frames.reading() as decoded, write_behind(depth=depth) as submit:
                for frame in decoded:
                    submit(functools.partial(write, frame, renderer.render(frame)))
        if frames.fault:
            losses.add(Holding("frames", "whatever follows the damage", is_content=True))
        losses.guard_source()
        losses.settle("frames")
        if opened.path and os.path.realpath(opened.path) == os.path.realpath(output):
            opened.close()  # Windows replaces no file that is open.
    losses.warn()


def _metadata_of(opened: Opened, writing: WriteOptions) -> list[Holding]:
    """What a picture's file says about the picture, for which video has no place."""
    metadata = opened.frame.metadata
    held = {
        "EXIF data": metadata.exif,
        "XMP data": metadata.xmp,
        "IPTC data": metadata.iptc,
        "text": metadata.texts,
    }
    return [Holding(label, f"the {label}") for label, data in held.items() if data and writing.strip != "all"]


def _to_pictures(
    device: Device,
    opened: Opened,
    stages: tuple[Stage, ...],
    edit: Edit,
    output: Path,
    writing: WriteOptions,
    frames: _Frames,
) -> None:
    numbering, force = Numbering.of(output), writing.force
    assert numbering, "the output must hold a clip"
    first, total = opened.frame.index, opened.frame_count
    check_destination(numbering.path(first), force=force)
    check_fits(numbering.path(first), edited(frame_source(device, opened.frame), stages, edit).size)
    for index in numbering.taken():
        if first <= index and (total is None or index < first + total):
            check_writable(numbering.path(index), force=force)
    write = functools.partial(write_picture, quality=writing.quality, force=force, topic="frames")
    with notices.anew(), frames.reading() as decoded, write_behind(os.cpu_count() or 1) as submit:
        for frame in decoded:
            picture, path = edited(frame_source(device, frame), stages, edit), numbering.path(frame.index)
            submit(functools.partial(write, path, fitted(picture, frame, path, "fitted frames")))

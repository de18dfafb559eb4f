"""Renders frames to a video file, Y4M or raw YUV."""

from __future__ import annotations

import contextlib
import functools
import os
from collections.abc import Callable, Iterator
from pathlib import Path

from viewer.base.errors import FileError, printable
from viewer.editing.edit import Edit
from viewer.engine.frames import read_for
from viewer.engine.overlap import frames_in_flight, read_ahead, write_behind
from viewer.engine.yuv_rendering import YuvRenderer
from viewer.media.files import atomic_write, check_writable
from viewer.media.losses import Holding, Losses
from viewer.media.metadata.carrying import holdings_of, settled_keys, stripped
from viewer.media.opening import Opened
from viewer.media.video.writer import Destination
from viewer.media.write_options import WriteOptions
from viewer.picture.frame import Frame
from viewer.pipeline.chain import Stage
from viewer.runtime.device import Device
from viewer.runtime.drivers.opencl import driver_errors
from viewer.runtime.priority import stop_if_asked

Progress = Callable[[int, int | None], None]
"""Told the frames done, and their total if that is known. It cancels the export by raising."""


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
        check_writable(output, force=writing.force)
        held = holdings_of(stripped(opened.frame.metadata, writing.strip, Losses(output)))
        settled = settled_keys(writing.strip)
        others = (holding for holding in opened.holdings if holding.key not in settled)
        destination = Destination(output, opened, writing, Losses(output, opened.path, (*others, *held)))
        _write(frames, YuvRenderer(device, stages, edit, destination), destination)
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
            stop_if_asked()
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
    losses.settle("frames", *["gain map"] * bool(opened.frame.gain_map))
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

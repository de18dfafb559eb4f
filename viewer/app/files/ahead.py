"""The files on either side of the open file: decoded, and then uploaded, filtered and reduced."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass
from pathlib import Path

from viewer.app.pane.pane import Pane
from viewer.base import limits, notices
from viewer.base.errors import ViewerError
from viewer.editing.edit import Edit
from viewer.engine.background import in_background
from viewer.engine.frames import frame_source
from viewer.engine.loading import Load, stamp_of
from viewer.engine.stages import FilterLibrary
from viewer.filters import catalog
from viewer.media.folders import is_placeholder
from viewer.picture.frame import Frame
from viewer.preview.pyramid import Chain, Pyramid
from viewer.preview.tiles import TileBudget
from viewer.runtime.device import Device
from viewer.runtime.drivers.opencl import driver_errors
from viewer.runtime.priority import Cancelled


@dataclass(eq=False)
class Neighbour:
    load: Load
    pyramid: Pyramid | None = None
    edit: Edit | None = None
    """The edit for which a pyramid was last made."""

    @property
    def still(self) -> Frame | None:
        """None while the file is being decoded, and for a clip or a bad file."""
        opened = self.load.opened
        return opened.frame if opened and not opened.clip else None


class Ahead:
    """The pixels on the host, and those on the device, each stay within the limit for decoding ahead."""

    def __init__(self, pane: Pane, edit_of: Callable[[Path], Edit]) -> None:
        self.neighbours: dict[Path, Neighbour] = {}
        self._pane, self._edit_of = pane, edit_of
        self._most_bytes = limits.DECODED_AHEAD_BYTES.value
        self._making: tuple[Neighbour, threading.Event, Future[Pyramid | None]] | None = None

    def take(self, path: Path | None) -> Neighbour | None:
        """What is ready of a file, unless the file has changed since. Any other work on the device stops."""
        self._collect()
        self._stop()
        neighbour = self.neighbours.pop(path, None) if path else None
        if path and neighbour and neighbour.load.stamp != stamp_of(path):
            neighbour.load.discard()
            return None
        return neighbour

    def put(self, neighbour: Neighbour) -> None:
        """The file that has just been left."""
        if (path := neighbour.load.path) and neighbour.still:
            self.neighbours[path] = neighbour
        else:
            neighbour.load.discard()

    def keep_only(self, paths: list[Path]) -> None:
        """The first of `paths` has the first claim on memory."""
        for path in set(self.neighbours).difference(paths):
            self.neighbours.pop(path).load.discard()
        self.neighbours = {path: self.neighbours[path] for path in paths if path in self.neighbours}

    def decode(self, paths: list[Path], load: Callable[[Path], Load], likely_bytes: int) -> None:
        """A neighbour's size is not known until it is decoded, so `likely_bytes` stands in for it."""
        paths = paths[: self._most_bytes // max(likely_bytes, 1)]
        for path in paths:
            if path in self.neighbours or is_placeholder(path):
                continue
            if (stamp := stamp_of(path)) and stamp[1] < self._most_bytes:
                self.neighbours[path] = Neighbour(load(path))
        self.keep_only(paths)

    def update(self, *, may_use_device: bool) -> None:
        sizes = {path: each.load.decoded_bytes for path, each in self.neighbours.items()}
        while sum(sizes.values()) > self._most_bytes:
            del sizes[max(sizes, key=sizes.__getitem__)]
            self.keep_only(list(sizes))
        self._collect()
        room_bytes = min(self._most_bytes, self._pane.device.capacity.resident_bytes)
        for path, neighbour in self.neighbours.items():
            if not (still := neighbour.still):
                continue
            room_bytes -= still.size.area * still.format.device_bytes * 4 // 3  # With the smaller levels.
            if room_bytes < 0:
                neighbour.pyramid = neighbour.edit = None
            elif may_use_device and not self._making:
                with contextlib.suppress(ViewerError):
                    self._make(neighbour, still, self._edit_of(path))

    def close(self) -> None:
        self._stop()
        wait([self._making[2]] if self._making else [])
        self._making = None
        self.keep_only([])

    def _make(self, neighbour: Neighbour, still: Frame, edit: Edit) -> None:
        if edit is not neighbour.edit:
            neighbour.edit, neighbour.pyramid = edit, None
            device, is_stopped = self._pane.device, threading.Event()
            made = in_background(
                "uploader", lambda: _pyramid(device, still, edit, is_stopped.is_set), self._pane.screen.wake
            )
            self._making = neighbour, is_stopped, made

    def _collect(self) -> None:
        if self._making and self._making[2].done():
            (neighbour, is_stopped, made), self._making = self._making, None
            neighbour.pyramid = made.result()
            if is_stopped.is_set() and not neighbour.pyramid:
                neighbour.edit = None

    def _stop(self) -> None:
        if self._making:
            self._making[1].set()


def _pyramid(device: Device, still: Frame, edit: Edit, is_stopped: Callable[[], bool]) -> Pyramid | None:
    """A user's kernel runs only once its picture is open, so such an edit is left for then."""
    is_built_in = all(catalog.is_built_in(step.name) for step in edit.active_filters)
    # Whatever fails here fails again, and is reported, when the file is shown.
    with contextlib.suppress(Cancelled, Exception), notices.log_only():
        with driver_errors(), device.priority.background(is_stopped):
            stages = FilterLibrary(device).stages(edit) if is_built_in else ()
            # A second picture is opened anew by the pane, which would take its stage for another.
            stages = () if any(stage.pictures for stage in stages) else stages
            pyramid = Pyramid(Chain(frame_source(device, still), stages, edit.linear))
            pyramid.build_on(None)
            pyramid.complete(TileBudget(device))
        return pyramid
    return None

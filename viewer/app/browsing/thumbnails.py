"""The filmstrip's thumbnails: which are wanted, the threads that make them, and their textures."""

from __future__ import annotations

import os
import threading
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

from viewer.app.component import Component
from viewer.app.files.navigation import Files
from viewer.app.files.rescaling import rescaled
from viewer.app.pane.pane import Pane
from viewer.base import notices
from viewer.base.errors import ViewerError
from viewer.base.geometry import Size
from viewer.display.texture import Texture
from viewer.editing.edit import Edit
from viewer.engine.background import in_background
from viewer.engine.loading import Stamp, stamp_of
from viewer.media.folders import is_placeholder
from viewer.media.read_options import ReadOptions
from viewer.picture.frame import Frame
from viewer.picture.pixels import Pixels
from viewer.runtime.drivers.opencl import driver_errors
from viewer.runtime.priority import Cancelled

MOST_THUMBNAILS = 400
_MOST_THREADS = 4
# A slider that is being dragged gives the open file a new edit at every frame.
_QUIET_S = 0.25


class _Request(NamedTuple):
    edit: Edit
    drawn_on: Size | None
    box: Size
    options: ReadOptions


class _Made(NamedTuple):
    stamp: Stamp
    pixels: Pixels | None = None
    problem: str = ""


@dataclass
class Thumbnail:
    request: _Request
    stamp: Stamp
    texture: Texture | None
    problem: str
    """Why there is no texture."""
    checked_for: int
    """The count of files shown when the stamp was last compared with the file's."""


class Thumbnails(Component):
    def __init__(self, pane: Pane, files: Files) -> None:
        self.made: dict[Path, Thumbnail] = {}
        """The most recently made or checked comes last."""
        self._pane, self._files = pane, files
        self._wanted: list[Path] = []
        self._box = Size(1, 1)
        self._jobs: dict[Path, tuple[_Request, Future[_Made | None]]] = {}
        self._threads = min(max((os.cpu_count() or 1) // 2, 1), _MOST_THREADS)
        self._device_turn = threading.Lock()
        self._is_closed = False
        self._shown_count = 0
        self._seen: tuple[int, Edit | None] = 0, None
        self._quiet_at_s = 0.0
        self._is_behind = False

    @property
    def is_settled(self) -> bool:
        return not (self._files.shows_filmstrip and (self._is_behind or not self._files.is_listed))

    def want(self, paths: list[Path], box: Size) -> None:
        """The files in view, the most urgent first. No other file is read."""
        if (paths, box) != (self._wanted, self._box):
            self._wanted, self._box, self._is_behind = paths[:MOST_THUMBNAILS], box, True
            self._pane.screen.wake()

    def update(self, now_s: float) -> float | None:
        pane, document = self._pane, self._pane.document
        self._collect()
        if not self._files.shows_filmstrip:
            self._wanted = []
            return None
        if document and (seen := (id(document), document.history.edit)) != self._seen:
            self._shown_count += seen[0] != self._seen[0]
            self._seen, self._quiet_at_s, self._is_behind = seen, now_s + _QUIET_S, True
        # The picture itself comes first.
        if self._files.is_pending or pane.is_busy:
            return None
        behind = [(path, request) for path in self._wanted if (request := self._request_for(path))]
        self._is_behind = bool(behind)
        for path, request in behind:
            is_changing = (
                document and path == document.path and path in self.made and now_s < self._quiet_at_s
            )
            if path not in self._jobs and len(self._jobs) < self._threads and not is_changing:
                self._start(path, request)
        return self._quiet_at_s - now_s if behind and now_s < self._quiet_at_s else None

    def close(self) -> None:
        self._is_closed = True
        with self._device_turn:  # A thread that is still decoding will not come to the device.
            for each in self.made.values():
                if each.texture:
                    each.texture.close()
        self.made, self._jobs = {}, {}

    def _request_for(self, path: Path) -> _Request | None:
        """None if the thumbnail is up to date."""
        try:
            edit = self._files.catalogue.edit_of(path)
        except ViewerError:
            edit = Edit()
        request = _Request(
            edit, self._files.catalogue.drawn_on(path), self._box, self._files.options_for(path)
        )
        old = self.made.get(path)
        return None if old and (old.request, old.checked_for) == (request, self._shown_count) else request

    def _start(self, path: Path, request: _Request) -> None:
        old = self.made.get(path)
        known = old.stamp if old and old.request == request else None
        job = partial(self._make, path, request, known, self._files.decoded(path))
        self._jobs[path] = request, in_background("thumbnail", job, self._pane.screen.wake)

    def _collect(self) -> None:
        for path in [path for path, (_, job) in self._jobs.items() if job.done()]:
            request, job = self._jobs.pop(path)
            if (made := job.result()) is None:
                continue
            old = self.made.pop(path, None)
            if old and not (made.problem or made.pixels is not None):
                old.checked_for, self.made[path] = self._shown_count, old
                continue
            if old and old.texture:
                old.texture.close()
            texture = None
            if made.pixels is not None:
                (texture := Texture(Size(made.pixels.shape[1], made.pixels.shape[0]))).write(made.pixels)
            self.made[path] = Thumbnail(request, made.stamp, texture, made.problem, self._shown_count)
            self._pane.screen.needs_redraw = True
        while len(self.made) > MOST_THUMBNAILS:
            if texture := self.made.pop(next(path for path in self.made if path not in self._wanted)).texture:
                texture.close()

    def _make(
        self, path: Path, request: _Request, known: Stamp, ready: tuple[Stamp, Frame] | None
    ) -> _Made | None:
        """On any thread. Gives just the stamp if that is `known`, and None if the file has left the view."""
        from viewer.app.browsing import thumbnail

        def is_unwanted() -> bool:
            return self._is_closed or path not in self._wanted

        if (stamp := stamp_of(path)) and stamp == known:
            return _Made(stamp)
        if not os.path.isfile(path) or is_placeholder(path):  # noqa: PTH113 (never raises)
            return _Made(stamp, problem="It is read only when you go to it" if stamp else "The file has gone")
        device = self._pane.device
        try:
            with notices.log_only():
                is_ready = ready and ready[0] == stamp
                frame = (
                    ready[1] if ready and is_ready else thumbnail.decoded(path, request.options, request.edit)
                )
                with self._device_turn, driver_errors(), device.priority.background(is_unwanted):
                    if is_unwanted():
                        return None
                    edit, monitor = (
                        rescaled(request.edit, request.drawn_on, frame.size),
                        self._pane.look.monitor,
                    )
                    return _Made(stamp, thumbnail.thumbnail(device, frame, edit, request.box, monitor))
        except Cancelled:
            return None
        except MemoryError:
            return _Made(stamp, problem="It is too large for a thumbnail")
        except ViewerError as error:
            return _Made(stamp, problem=str(error))
        except Exception as error:  # A file that is merely in view must not end the program.
            return _Made(stamp, problem=f"internal error: {error!r}")

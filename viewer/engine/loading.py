"""Decodes a file for the window, on a thread of its own."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from pathlib import Path
from typing import TypeVar

from viewer.base import notices
from viewer.base.errors import FileError, ViewerError, printable
from viewer.base.geometry import Size
from viewer.editing.edit import Edit
from viewer.editing.layout import Layout, filtered_size
from viewer.editing.result_colour import result_colour
from viewer.engine.background import in_background
from viewer.media.formats import FORMATS
from viewer.media.opening import Opened, open_input
from viewer.media.picture_file import PictureFile
from viewer.media.read_options import ReadOptions
from viewer.picture.colour import SRGB
from viewer.picture.frame import Frame
from viewer.picture.pixels import PixelFormat

_RAW_SUFFIXES = next(each.suffixes for each in FORMATS if each.name == "camera raw")
_DECODERS, _PREVIEWERS = threading.Semaphore(3), threading.Semaphore(2)
# A drive that has stopped answering holds up other files no longer than this.
_PATIENCE_S = 10
_T = TypeVar("_T")
Stamp = tuple[int, int, int] | None


def stamp_of(path: Path) -> Stamp:
    """A value that differs after any change to the file. None if there is no such file."""
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino


class Load:
    """A file that is being opened. A `path` of None is standard input."""

    def __init__(
        self, path: Path | None, options: ReadOptions, on_done: Callable[[], None] = lambda: None
    ) -> None:
        self.path = path
        self.stamp = stamp_of(path) if path else None
        self._is_discarded = False
        self._opened: Opened | None = None
        self._opening = in_background(
            "decoder", lambda: self._in_turn(_DECODERS, lambda: _open(path, options)), on_done
        )

    @property
    def is_done(self) -> bool:
        return self._opening.done()

    @property
    def opened(self) -> Opened | None:
        """None while the file is being decoded, and for a bad file. Quick enough to ask at every frame."""
        if self._opened is None and self.is_done and not self._opening.exception():
            self._opened = self._opening.result()
        return self._opened

    @property
    def decoded_bytes(self) -> int:
        if not (frame := self.opened and self.opened.frame):
            return 0
        return frame.size.area * frame.format.channels * frame.format.sample_bytes

    def result(self) -> Opened:
        """Wait until the file is open, or raise why it could not be opened."""
        while not self.is_done:
            wait([self._opening], 0.2)  # On Windows, Ctrl+C cannot break into a wait.
        return self._opening.result()

    def preview(self, on_done: Callable[[], None]) -> Future[Frame | None]:
        """A stand-in that is quick to decode. Only camera raw files have one."""
        return in_background(
            "decoder", lambda: self._in_turn(_PREVIEWERS, lambda: _preview(self.path)), on_done
        )

    def discard(self) -> None:
        """Close the file, now or as soon as it is open, and let go of its pixels."""
        self._is_discarded, self._opened = True, None
        opening, self._opening = self._opening, Future()
        self._opening.set_exception(FileError("the file was closed"))
        opening.add_done_callback(lambda done: None if done.exception() else done.result().close())

    def _in_turn(self, turns: threading.Semaphore, job: Callable[[], _T]) -> _T:
        """Nothing stops a decoder, so running through a folder would otherwise start one for every file."""
        is_on_disk = self.stamp and self.stamp[1]  # A pipe has no size, and may be silent for ever.
        has_turn = is_on_disk and turns.acquire(timeout=_PATIENCE_S)
        try:
            if self._is_discarded:
                raise FileError("the file was closed")
            return job()
        finally:
            if has_turn:
                turns.release()


def check_edit(edit: Edit, size: Size, pixel: PixelFormat) -> None:
    """Refuse, before a window shows it, an edit whose crop or colour profile an export would refuse."""
    Layout.of(edit.replace(crop=None) if edit.auto_rotate else edit, filtered_size(edit, size))
    result_colour(edit, pixel, SRGB)


def _preview(path: Path | None) -> Frame | None:
    with contextlib.suppress(ViewerError, MemoryError):  # Opening the file itself will say what is wrong.
        if path and path.suffix.lower() in _RAW_SUFFIXES and path.is_file():
            with notices.log_only(), PictureFile(path) as file:
                return file.preview()
    return None


def _open(path: Path | None, options: ReadOptions) -> Opened:
    try:
        return open_input(path, options, for_window=True)
    except MemoryError:
        name = printable(path or "standard input")
        raise FileError(f"{name}: there is not enough memory to open it") from None

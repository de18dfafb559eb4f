"""Decodes a file on a thread of its own."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Future, wait
from pathlib import Path

from viewer.base.errors import FileError, printable
from viewer.engine.background import in_background
from viewer.media.opening import Opened, open_input
from viewer.media.read_options import ReadOptions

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
        self._opening = in_background("decoder", lambda: _open(path, options), on_done)

    @property
    def is_done(self) -> bool:
        return self._opening.done()

    @property
    def decoded_bytes(self) -> int:
        if not self.is_done or self._opening.exception():
            return 0
        frame = self._opening.result().frame
        return frame.size.area * frame.format.channels * frame.format.sample_bytes

    def result(self) -> Opened:
        """Wait until the file is open, or raise why it could not be opened."""
        while wait([self._opening], 0.2).not_done:  # On Windows, Ctrl+C cannot break into a wait.
            pass
        return self._opening.result()

    def discard(self) -> None:
        """Close the file, now or as soon as it is open, and let go of its pixels."""
        opening, self._opening = self._opening, Future()
        self._opening.set_exception(FileError("the file was closed"))
        opening.add_done_callback(lambda done: None if done.exception() else done.result().close())


def _open(path: Path | None, options: ReadOptions) -> Opened:
    try:
        return open_input(path, options)
    except MemoryError:
        name = printable(path or "standard input")
        raise FileError(f"{name}: there is not enough memory to open it") from None

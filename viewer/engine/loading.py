"""Decodes a file on a thread of its own."""

from __future__ import annotations

import threading
from collections.abc import Callable
from pathlib import Path

from viewer.base import notices
from viewer.base.errors import FileError, ViewerError, printable
from viewer.media.opening import Opened, open_input
from viewer.media.read_options import ReadOptions

Stamp = tuple[int, int, int] | None


def stamp_of(path: Path) -> Stamp:
    """Differs after any change. None if there is no such file."""
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino


class Load:
    """The thread is a daemon, so a pipe that never delivers cannot keep the program from ending."""

    def __init__(
        self, path: Path | None, options: ReadOptions, on_done: Callable[[], None] = lambda: None
    ) -> None:
        self.path = path
        self.stamp = stamp_of(path) if path else None
        self._lock = threading.Lock()
        self._done = threading.Event()
        self._outcome: Opened | Exception | None = None
        self._is_discarded = False
        notices.start_thread("decoder", self._run, options, on_done)

    @property
    def is_done(self) -> bool:
        return self._done.is_set()

    @property
    def decoded_bytes(self) -> int:
        if not isinstance(self._outcome, Opened):
            return 0
        frame = self._outcome.frame
        return frame.size.area * frame.format.channels * frame.format.sample_bytes

    def result(self) -> Opened:
        """Wait for it. Raises what opening it raised."""
        while not self._done.wait(0.2):  # On Windows, Ctrl+C cannot break into a wait.
            pass
        if isinstance(self._outcome, Opened):
            return self._outcome
        raise self._outcome or ViewerError("the file was closed")

    def discard(self) -> None:
        """Close the file, now or as soon as it is open."""
        with self._lock:
            self._is_discarded = True
            outcome, self._outcome = self._outcome, None
        if isinstance(outcome, Opened):
            outcome.close()

    def _run(self, options: ReadOptions, on_done: Callable[[], None]) -> None:
        outcome: Opened | Exception
        try:
            outcome = open_input(self.path, options)
        except MemoryError:
            outcome = FileError(
                f"{printable(self.path or 'standard input')}: there is not enough memory to open it"
            )
        except Exception as error:
            outcome = error
        with self._lock:
            self._outcome, is_discarded = outcome, self._is_discarded
        if is_discarded:
            self.discard()
        self._done.set()
        on_done()

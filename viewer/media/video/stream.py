"""The bytes of a file or a pipe."""

from __future__ import annotations

import contextlib
import ctypes
import functools
import io
import os
import select
import stat
import sys
import weakref
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import numpy as np
import numpy.typing as npt

from viewer.base.errors import FileError, printable
from viewer.media.files import reason

Bytes = npt.NDArray[np.uint8]

_CHECK_FOR_CLOSE_S = 0.25
_PIPE_BYTES = 1 << 20
_ALIGNMENT = 64
_STD_INPUT_HANDLE = -10
_READ_IN_PARTS_BYTES = 2 << 20
# More readers would only compete with the window's thread for the GIL.
_READERS = min((os.cpu_count() or 1) // 2, 3) if hasattr(os, "preadv") else 1


class FrameMemory:
    """Lends arrays, and reuses each after its last view is dropped: fresh pages cost more than a read."""

    def __init__(self, allocate: Callable[[int], Bytes] = lambda count: np.empty(count, np.uint8)) -> None:
        self._allocate = allocate
        self._spare: deque[Bytes] = deque(maxlen=16)

    def lend(self, count: int) -> Bytes:
        memory = self._spare.pop() if self._spare else None
        if memory is None or memory.size != count + _ALIGNMENT:
            memory = self._allocate(count + _ALIGNMENT)
        # Through a memoryview, so that every view of the result keeps `lease` alive.
        lease = np.frombuffer(memory.data, np.uint8, count, -memory.ctypes.data % _ALIGNMENT)
        weakref.finalize(lease, self._spare.append, memory).atexit = False
        return lease


class ByteStream:
    """Reads are plain copies: a mapped file that someone shortens would kill the process.

    There is no buffering either, whose lock would make `close` wait for a read that is blocked.
    """

    def __init__(self, path: Path | None) -> None:
        self.name = "standard input" if path is None else printable(path)
        self._peeked = b""
        self.memory = FrameMemory()
        if path is None and (sys.stdin is None or sys.stdin.isatty()):
            raise FileError(f"{self.name}: nothing is piped in; give a file's name")
        with self._explained("open"):
            self._file = io.FileIO(sys.stdin.fileno(), closefd=False) if path is None else io.FileIO(path)
            self.can_seek = stat.S_ISREG(os.fstat(self._file.fileno()).st_mode) and self._file.tell() == 0
        if sys.platform == "win32" and path is None:
            # A DLL examines the standard handle as it loads, and would wait for a read that is blocked on it.
            ctypes.windll.kernel32.SetStdHandle(_STD_INPUT_HANDLE, None)
        if sys.platform == "linux" and not self.can_seek:
            import fcntl

            # The usual 64 KiB means two hundred turns with the writer for each 4K frame.
            with contextlib.suppress(OSError):
                fcntl.fcntl(self._file, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)

    @property
    def length(self) -> int:
        """The file's length in bytes, at this moment."""
        with self._explained():
            return os.fstat(self._file.fileno()).st_size

    def seek(self, position: int) -> None:
        self._peeked = b""
        with self._explained():
            self._file.seek(position)

    def peek(self, count: int) -> bytes:
        """The next bytes, which are left to be read."""
        head = self.read(count)
        self._peeked = head + self._peeked
        return head

    def read(self, count: int) -> bytes:
        """The next `count` bytes, or fewer at the end."""
        data = bytearray(count)
        return bytes(data[: self._fill(memoryview(data))])

    def read_line(self, longest: int) -> bytes:
        """A line with its newline, unless it is too long or the stream ends. No later byte is waited for."""
        line = b""
        while len(line) < longest and not line.endswith(b"\n") and (byte := self.read(1)):
            line += byte
        return line

    def read_all(self) -> bytes:
        return b"".join(iter(lambda: self.read(_PIPE_BYTES), b""))

    def read_array(self, count: int) -> Bytes:
        """The next `count` bytes in lent memory, or fewer at the end."""
        with self._explained():
            array = self.memory.lend(count)
            is_large = self.can_seek and _READERS > 1 and count >= _READ_IN_PARTS_BYTES
            return array[: self._fill_in_parts(array.data) if is_large else self._fill(array.data)]

    def close(self) -> None:
        self._file.close()
        self.memory = FrameMemory()

    def _fill_in_parts(self, view: memoryview) -> int:
        """One core copies a 4K frame out of the disk cache too slowly for 240 a second."""
        start, part_bytes = self._file.tell() - len(self._peeked), -(-len(view) // _READERS)

        def fill_part(first: int) -> int:
            at, end = first, min(first + part_bytes, len(view))
            while at < end and (count := os.preadv(self._file.fileno(), [view[at:end]], start + at)):
                at += count
            return at - first

        parts = [_readers().submit(fill_part, first) for first in range(part_bytes, len(view), part_bytes)]
        try:
            filled = fill_part(0)
        finally:
            wait(parts)
        filled += sum(part.result() for part in parts)
        self.seek(start + filled)
        return filled

    def _fill(self, view: memoryview) -> int:
        filled = min(len(self._peeked), len(view))
        view[:filled], self._peeked = self._peeked[:filled], self._peeked[filled:]
        with self._explained():
            while filled < len(view):
                if (
                    self.can_seek
                    or os.name == "nt"
                    or select.select([self._file], [], [], _CHECK_FOR_CLOSE_S)[0]
                ):
                    if (count := self._file.readinto(view[filled:])) == 0:
                        break
                    filled += count or 0
        return filled

    @contextlib.contextmanager
    def _explained(self, verb: str = "read") -> Iterator[None]:
        try:
            yield
        except MemoryError as error:
            raise FileError(f"{self.name}: there is not enough memory for a frame") from error
        except (OSError, ValueError, RuntimeError) as error:  # RuntimeError: Python is exiting.
            raise FileError(f"{self.name}: cannot {verb} it: {reason(error)}") from error


@functools.cache
def _readers() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(_READERS, "clview-file")

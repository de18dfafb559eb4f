"""The bytes of a file or a pipe."""

from __future__ import annotations

import contextlib
import io
import os
import select
import stat
import sys
import weakref
from collections import deque
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import numpy.typing as npt

from viewer.media.files import reason
from viewer.model.errors import FileError, printable

Bytes = npt.NDArray[np.uint8]

_CHECK_FOR_CLOSE_S = 0.25
_PIPE_BYTES = 1 << 20
_ALIGNMENT = 64


class ByteStream:
    """Reads are plain copies: a mapped file that someone shortens would kill the process.

    There is no buffering either, whose lock would make `close` wait for a read that is blocked.
    """

    def __init__(self, path: Path | None) -> None:
        self.name = "standard input" if path is None else printable(path)
        self._peeked = b""
        self._spare: deque[Bytes] = deque(maxlen=4)
        if path is None and (sys.stdin is None or sys.stdin.isatty()):
            raise FileError(f"{self.name}: nothing is piped in; give a file's name")
        with self._explained("open"):
            self._file = io.FileIO(sys.stdin.fileno(), closefd=False) if path is None else io.FileIO(path)
            self.can_seek = stat.S_ISREG(os.fstat(self._file.fileno()).st_mode) and self._file.tell() == 0
        if sys.platform == "linux" and not self.can_seek:
            import fcntl

            # The usual 64 KiB means two hundred turns with the writer for each 4K frame.
            with contextlib.suppress(OSError):
                fcntl.fcntl(self._file, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)

    @property
    def length(self) -> int:
        """Of a file, at this moment."""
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
        """Fewer only at the end."""
        data = bytearray(count)
        return bytes(data[: self._fill(memoryview(data))])

    def read_line(self, longest: int) -> bytes:
        """With its newline, unless it is too long or the stream ends. Nothing more is waited for."""
        line = b""
        while len(line) < longest and not line.endswith(b"\n") and (byte := self.read(1)):
            line += byte
        return line

    def read_all(self) -> bytes:
        return b"".join(iter(lambda: self.read(_PIPE_BYTES), b""))

    def read_array(self, count: int) -> Bytes:
        """Fewer only at the end. Its memory is used again, since fresh pages cost more than the read."""
        with self._explained():
            memory = self._spare.pop() if self._spare else None
            if memory is None or memory.size != count + _ALIGNMENT:
                memory = np.empty(count + _ALIGNMENT, np.uint8)
        # Through a memoryview, so that every view of the result keeps `lease` alive.
        lease = np.frombuffer(memory.data, np.uint8, count, -memory.ctypes.data % _ALIGNMENT)
        weakref.finalize(lease, self._spare.append, memory).atexit = False
        return lease[: self._fill(lease.data)]

    def close(self) -> None:
        self._file.close()
        self._spare.clear()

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
        except (OSError, ValueError) as error:
            raise FileError(f"{self.name}: cannot {verb} it: {reason(error)}") from error

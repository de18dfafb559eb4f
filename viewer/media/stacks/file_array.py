"""An uncompressed array in a file, read a slice at a time.

A memory map would do the same, but crashes the process when another program shortens the file.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import IO, Any

import numpy as np

from viewer.picture.pixels import Pixels

_BATCH_BYTES = 4 << 20


@dataclass(frozen=True)
class FileArray:
    file: IO[bytes]
    offset: int
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    is_fortran: bool = False

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize

    def __getitem__(self, key: tuple[int | slice, ...]) -> Pixels:
        """`key` has an index or a whole slice for every axis."""
        if self.is_fortran:
            return self._gather(self.offset, self.shape[::-1], key[::-1]).T
        return self._gather(self.offset, self.shape, key)

    def _gather(self, offset: int, shape: tuple[int, ...], key: tuple[int | slice, ...]) -> Pixels:
        if all(isinstance(each, slice) for each in key):
            return self._read(offset, shape)
        step_bytes = math.prod(shape[1:]) * self.dtype.itemsize
        if not isinstance(key[0], slice):
            return self._gather(offset + key[0] * step_bytes, shape[1:], key[1:])
        # The wanted samples are interleaved with others, which pass through memory in batches.
        kept = [length for length, each in zip(shape, key, strict=True) if isinstance(each, slice)]
        result, batch = np.empty(kept, self.dtype), _BATCH_BYTES // step_bytes
        for start in range(0, shape[0], batch or 1):
            at = offset + start * step_bytes
            if batch:
                part = result[start : start + batch]
                part[...] = self._read(at, (len(part), *shape[1:]))[key]
            else:
                result[start] = self._gather(at, shape[1:], key[1:])
        return result

    def _read(self, offset: int, shape: tuple[int, ...]) -> Pixels:
        result = np.empty(shape, self.dtype)
        file: Any = self.file
        file.seek(offset)
        if file.readinto(result.reshape(-1).view(np.uint8)) < result.nbytes:
            raise EOFError("the file is cut off")
        return result

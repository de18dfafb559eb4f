"""Moves large arrays to and from a card through pinned memory, the only kind that it reads fast."""

from __future__ import annotations

import contextlib
import os
import threading
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple, cast

import numpy as np

from viewer.picture.pixels import Pixels
from viewer.runtime.drivers.opencl import cl, enqueue_copy, enqueue_map_buffer
from viewer.runtime.memory import Bytes

_SLOTS, _SLOT_BYTES = 8, 4 << 20
_LEAST_BAND_BYTES = 1 << 20
_THREADS = min(os.cpu_count() or 1, 8)

# One core copies more slowly than the bus does. Threads start only when they are first needed.
_copiers = ThreadPoolExecutor(_THREADS, "clview copy")


def pinned_bytes(queue: cl.CommandQueue, count: int) -> Bytes:
    flags = cast(cl.map_flags, cl.map_flags.READ | cl.map_flags.WRITE)
    buffer = cl.Buffer(queue.context, cl.mem_flags.READ_WRITE | cl.mem_flags.ALLOC_HOST_PTR, count)
    return cast(Bytes, enqueue_map_buffer(queue, buffer, flags, 0, (count,), np.uint8)[0])


def is_worth_staging(pixels: Pixels) -> bool:
    """Once the main thread has ended, Python gives a pool no more work."""
    is_large = pixels.nbytes >= _LEAST_BAND_BYTES and pixels[0].nbytes <= _SLOT_BYTES
    return is_large and threading.main_thread().is_alive()


class Staging:
    """Pinned slots. Threads copy bands of rows to or from them while the bus moves other bands.

    Only the calling thread talks to the driver: the copiers would otherwise queue for Python's lock.
    A program is never given pinned memory as a result, because a forked process could not read it.
    """

    def __init__(self, queue: cl.CommandQueue) -> None:
        self._queue = queue
        self._lock = threading.Lock()
        self._slots = pinned_bytes(queue, _SLOTS * _SLOT_BYTES).reshape(_SLOTS, -1)
        self._transfers: list[cl.Event] = []
        """The transfers that may still be using the slots: uploads, or a download that was interrupted."""

    def upload(self, pixels: Pixels, memory: cl.Buffer) -> cl.Event:
        """Pack `pixels`, of any strides, into `memory`. They may change as soon as this returns."""
        with self._lock:
            for bands in self._rounds(pixels):
                with _waited_for([_copiers.submit(np.copyto, b.staged, b.rows) for b in bands]) as copies:
                    for (_, staged, offset), copy in zip(bands, copies, strict=True):
                        copy.result()
                        self._transfers.append(
                            enqueue_copy(self._queue, memory, staged, dst_offset=offset, is_blocking=False)
                        )
                        self._queue.flush()
            return self._transfers[-1]

    def download(self, memory: cl.Buffer, pixels: Pixels) -> cl.Event:
        """Fill `pixels`, of any strides, from `memory`, and wait for that."""
        with self._lock:
            for bands in self._rounds(pixels):
                arrivals = self._transfers = [
                    enqueue_copy(self._queue, staged, memory, src_offset=offset, is_blocking=False)
                    for _, staged, offset in bands
                ]
                with _waited_for([]) as copies:
                    for band, arrival in zip(bands, arrivals, strict=True):
                        arrival.wait()
                        copies.append(_copiers.submit(np.copyto, band.rows, band.staged))
            return arrivals[-1]

    def _rounds(self, pixels: Pixels) -> Iterator[list[_Band]]:
        """As many bands at a time as there are slots, once the slots are free."""
        row_bytes = pixels[0].nbytes
        band_bytes = min(max(pixels.nbytes // _SLOTS + row_bytes, _LEAST_BAND_BYTES), _SLOT_BYTES)
        tops = range(0, len(pixels), height := band_bytes // row_bytes)
        for first in range(0, len(tops), _SLOTS):
            if self._transfers:
                self._transfers[-1].wait()
                self._transfers = []
            bands = []
            for slot, top in zip(self._slots, tops[first:], strict=False):
                rows = pixels[top : top + height]
                bands.append(_Band(rows, np.ndarray(rows.shape, rows.dtype, slot), top * row_bytes))
            yield bands


class _Band(NamedTuple):
    rows: Pixels
    staged: Pixels
    offset_bytes: int


@contextlib.contextmanager
def _waited_for(copies: list[Future[None]]) -> Iterator[list[Future[None]]]:
    """Even after an error, no copy may be left running on a slot or on the program's array."""
    try:
        yield copies
    finally:
        for copy in copies:
            copy.result()

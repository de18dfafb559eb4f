"""Moves large arrays to and from a card through pinned memory, the only kind that it reads fast."""

from __future__ import annotations

import contextlib
import os
import threading
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple, cast

import numpy as np

from viewer.picture.pixels import Pixels
from viewer.runtime.drivers.opencl import cl, enqueue_copy, enqueue_map_buffer
from viewer.runtime.memory import Bytes

_SLOTS, _SLOT_BYTES = 6, 4 << 20
_LEAST_STAGED_BYTES, _LEAST_BAND_BYTES = 1 << 20, 2 << 20
_THREADS = min(os.cpu_count() or 1, _SLOTS - 1)

# One core copies more slowly than the bus does. Threads start only when they are first needed.
_copiers = ThreadPoolExecutor(_THREADS, "clview copy")


def pinned_bytes(queue: cl.CommandQueue, count: int) -> Bytes:
    flags = cast(cl.map_flags, cl.map_flags.READ | cl.map_flags.WRITE)
    buffer = cl.Buffer(queue.context, cl.mem_flags.READ_WRITE | cl.mem_flags.ALLOC_HOST_PTR, count)
    return cast(Bytes, enqueue_map_buffer(queue, buffer, flags, 0, (count,), np.uint8)[0])


def is_worth_staging(pixels: Pixels) -> bool:
    """Once the main thread has ended, Python gives a pool no more work."""
    is_large = pixels.nbytes >= _LEAST_STAGED_BYTES and pixels[0].nbytes <= _SLOT_BYTES
    return is_large and threading.main_thread().is_alive()


class Staging:
    """A ring of pinned slots. Threads copy bands of rows to or from them while the bus moves other bands.

    Only the calling thread talks to the driver: the copiers would otherwise queue for Python's lock.
    It copies one band itself, since waking a thread takes as long as copying a megabyte.
    """

    def __init__(self, queue: cl.CommandQueue) -> None:
        self._queue = queue
        self._lock = threading.Lock()
        self._slots: deque[_Slot] = deque()

    def upload(self, pixels: Pixels, memory: cl.Buffer) -> cl.Event:
        """Pack `pixels`, of any strides, into `memory`. They may change as soon as this returns."""

        def send(band: _Band) -> cl.Event:
            band.slot.transfer = enqueue_copy(
                self._queue, memory, band.staged, dst_offset=band.offset_bytes, is_blocking=False
            )
            return band.slot.transfer

        with self._lock:
            for own, *others in self._rounds(pixels):
                with _waited_for([_copiers.submit(np.copyto, b.staged, b.rows) for b in others]) as copies:
                    np.copyto(own.staged, own.rows)
                    sent = send(own)
                    for band, copy in zip(others, copies, strict=True):
                        copy.result()
                        sent = send(band)
                self._queue.flush()
            return sent

    def download(self, memory: cl.Buffer, pixels: Pixels) -> cl.Event:
        """Fill `pixels`, of any strides, from `memory`, and wait for that."""
        with self._lock:
            for *others, own in self._rounds(pixels):
                for _, staged, offset_bytes, slot in (*others, own):
                    slot.transfer = last = enqueue_copy(
                        self._queue, staged, memory, src_offset=offset_bytes, is_blocking=False
                    )
                with _waited_for([]) as copies:
                    for band in others:
                        band.slot.wait()
                        copies.append(_copiers.submit(np.copyto, band.rows, band.staged))
                    own.slot.wait()
                    np.copyto(own.rows, own.staged)
            return last

    def _rounds(self, pixels: Pixels) -> Iterator[list[_Band]]:
        """As many bands at a time as there are slots."""
        row_bytes = pixels[0].nbytes
        band_bytes = min(max(pixels.nbytes // _SLOTS + row_bytes, _LEAST_BAND_BYTES), _SLOT_BYTES)
        tops = range(0, len(pixels), height := band_bytes // row_bytes)
        for first in range(0, len(tops), _SLOTS):
            bands = []
            for top in tops[first : first + _SLOTS]:
                rows, slot = pixels[top : top + height], self._free_slot()
                bands.append(
                    _Band(rows, np.ndarray(rows.shape, rows.dtype, slot.memory), top * row_bytes, slot)
                )
            yield bands

    def _free_slot(self) -> _Slot:
        """Slots are made as they are first needed, since pinning all would delay the first picture."""
        if len(self._slots) < _SLOTS:
            self._slots.append(_Slot(pinned_bytes(self._queue, _SLOT_BYTES)))
        else:
            self._slots.rotate(-1)
        self._slots[-1].wait()
        return self._slots[-1]


@dataclass
class _Slot:
    memory: Bytes
    transfer: cl.Event | None = None
    """The last to use the memory, which may still be doing so."""

    def wait(self) -> None:
        if self.transfer:
            self.transfer.wait()
            self.transfer = None


class _Band(NamedTuple):
    rows: Pixels
    staged: Pixels
    offset_bytes: int
    slot: _Slot


@contextlib.contextmanager
def _waited_for(copies: list[Future[None]]) -> Iterator[list[Future[None]]]:
    """Even after an error, no copy may be left running on a slot or on the program's array."""
    try:
        yield copies
    finally:
        for copy in copies:
            copy.result()

"""Moves large arrays to and from a card through pinned memory, the only kind that it reads fast."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, cast

import numpy as np

from viewer.picture.pixels import Pixels
from viewer.runtime.drivers.opencl import cl, enqueue_copy, enqueue_map_buffer
from viewer.runtime.memory import Bytes

_SLOT_BYTES = 4 << 20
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
    """Each thread has a slot of pinned memory, and copies its bands of rows while the bus moves the others'.

    A program is never given pinned memory as a result, because a forked process could not read it.
    """

    def __init__(self, queue: cl.CommandQueue) -> None:
        self._queue = queue
        self._lock = threading.Lock()
        self._slots = pinned_bytes(queue, _THREADS * _SLOT_BYTES).reshape(_THREADS, -1)
        self._last_use: dict[int, cl.Event] = {}

    def upload(self, pixels: Pixels, memory: cl.Buffer) -> cl.Event:
        """Pack `pixels`, of any strides, into `memory`. They may change as soon as this returns."""

        def move(band: Pixels, staged: Pixels, offset: int) -> cl.Event:
            np.copyto(staged, band)
            event = enqueue_copy(self._queue, memory, staged, dst_offset=offset, is_blocking=False)
            self._queue.flush()
            return event

        return self._in_bands(pixels, move)

    def download(self, memory: cl.Buffer, pixels: Pixels) -> cl.Event:
        """Fill `pixels`, of any strides, from `memory`, and wait for that."""

        def move(band: Pixels, staged: Pixels, offset: int) -> cl.Event:
            event = enqueue_copy(self._queue, staged, memory, src_offset=offset, is_blocking=False)
            event.wait()
            np.copyto(band, staged)
            return event

        return self._in_bands(pixels, move)

    def _in_bands(self, pixels: Pixels, move: Callable[[Pixels, Pixels, int], cl.Event]) -> cl.Event:
        row_bytes = pixels[0].nbytes
        band_bytes = min(max(pixels.nbytes // _THREADS + row_bytes, _LEAST_BAND_BYTES), _SLOT_BYTES)
        rows = band_bytes // row_bytes
        tops = range(0, len(pixels), rows)

        def work(slot: int) -> None:
            for top in tops[slot::_THREADS]:
                if slot in self._last_use:
                    self._last_use[slot].wait()
                band = pixels[top : top + rows]
                staged: Any = self._slots[slot, : band.nbytes].view(band.dtype).reshape(band.shape)
                self._last_use[slot] = move(band, staged, top * row_bytes)

        with self._lock:
            others = [_copiers.submit(work, slot) for slot in range(1, min(len(tops), _THREADS))]
            try:
                work(0)
            finally:
                wait(others)
            for future in others:
                future.result()
            return cl.enqueue_marker(self._queue)

"""Threads before and after a loop, so that decoding, kernels and encoding all work at once."""

from __future__ import annotations

import contextlib
import os
import queue
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from viewer.base import notices
from viewer.base.limits import DECODED_AHEAD_BYTES

_Item = TypeVar("_Item")

_DEPTH = 2
# A codec's threads take and give frames in bursts, which a queue as long as this evens out.
_MOST_DEPTH = 2 * (os.cpu_count() or 1)


def frames_in_flight(frame_bytes: int) -> int:
    """How many frames of this size one queue of an export holds: the two queues share the budget."""
    return max(min(DECODED_AHEAD_BYTES.value // (2 * frame_bytes), _MOST_DEPTH), 1)


@contextlib.contextmanager
def read_ahead(items: Iterator[_Item], depth: int = _DEPTH) -> Iterator[Iterator[_Item]]:
    """Yields `items` and their error, made ahead on another thread. Leaving never waits for the thread."""
    made: queue.SimpleQueue[tuple[_Item] | BaseException | None] = queue.SimpleQueue()
    room, has_left = threading.Semaphore(depth), threading.Event()

    def make() -> None:
        try:
            for item in items:
                made.put((item,))
                room.acquire()
                if has_left.is_set():
                    break
            made.put(None)
        except BaseException as error:
            made.put(error)

    def take() -> Iterator[_Item]:
        while (got := made.get()) is not None:
            if isinstance(got, BaseException):
                raise got
            room.release()
            yield got[0]

    # A daemon, since it may be blocked on a pipe when the program ends.
    notices.start_thread("reader", make)
    try:
        yield take()
    finally:
        has_left.set()
        room.release()


@contextlib.contextmanager
def write_behind(threads: int = 1, depth: int = _DEPTH) -> Iterator[Callable[[Callable[[], None]], None]]:
    """Yields a function that queues a job, or raises an earlier job's error. One thread keeps the order."""
    pending: deque[Future[None]] = deque()
    pool = ThreadPoolExecutor(threads, **notices.pool_options("writer"))

    def submit(job: Callable[[], None]) -> None:
        while len(pending) >= depth + threads:
            pending.popleft().result()
        pending.append(pool.submit(job))

    try:
        yield submit
        for future in pending:
            future.result()
    finally:
        pool.shutdown(cancel_futures=True)

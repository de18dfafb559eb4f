"""Threads before and after a loop, so that decoding, kernels and encoding all work at once."""

from __future__ import annotations

import contextlib
import queue
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from viewer.base import notices

_Item = TypeVar("_Item")

_DEPTH = 2


@contextlib.contextmanager
def read_ahead(items: Iterator[_Item]) -> Iterator[Iterator[_Item]]:
    """Yields `items` and their error, made ahead on another thread. Leaving never waits for the thread."""
    made: queue.SimpleQueue[tuple[_Item] | Exception | None] = queue.SimpleQueue()
    room, has_left = threading.Semaphore(_DEPTH), threading.Event()

    def make() -> None:
        try:
            for item in items:
                made.put((item,))
                room.acquire()
                if has_left.is_set():
                    break
            made.put(None)
        except Exception as error:
            made.put(error)

    def take() -> Iterator[_Item]:
        while (got := made.get()) is not None:
            if isinstance(got, Exception):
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
def write_behind(threads: int = 1) -> Iterator[Callable[[Callable[[], None]], None]]:
    """Yields a function that queues a job, or raises an earlier job's error. One thread keeps the order."""
    pending: deque[Future[None]] = deque()
    pool = ThreadPoolExecutor(threads, **notices.pool_options("writer"))

    def submit(job: Callable[[], None]) -> None:
        while len(pending) >= _DEPTH + threads:
            pending.popleft().result()
        pending.append(pool.submit(job))

    try:
        yield submit
        for future in pending:
            future.result()
    finally:
        pool.shutdown(cancel_futures=True)

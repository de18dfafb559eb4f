"""One job on a thread of its own."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

from viewer.base import notices

_T = TypeVar("_T")


def in_background(name: str, job: Callable[[], _T], on_done: Callable[[], object]) -> Future[_T]:
    """Unlike an executor's, the thread is a daemon: a silent pipe or drive cannot keep the program alive."""
    future: Future[_T] = Future()

    def run() -> None:
        try:
            future.set_result(job())
        except BaseException as error:
            future.set_exception(error)
        on_done()

    notices.start_thread(name, run)
    return future

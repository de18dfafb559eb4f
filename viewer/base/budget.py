"""Shares a budget of memory among jobs that learn what they need only once they have begun."""

from __future__ import annotations

import contextlib
import contextvars
import threading
from collections.abc import Callable, Iterator

from viewer.base.context_variables import set_within

_claim: contextvars.ContextVar[Callable[[int], None] | None] = contextvars.ContextVar("claim", default=None)


def claim(nbytes: int) -> None:
    """This thread's job is about to need so many bytes in all. Outside a job, nothing happens."""
    if claim_share := _claim.get():
        claim_share(nbytes)


def ceiling(most_bytes: int) -> contextlib.AbstractContextManager[None]:
    """For work that can be done without: a `claim` of more than `most_bytes` raises `MemoryError`."""

    def refuse_more(nbytes: int) -> None:
        if nbytes > most_bytes:
            raise MemoryError

    return set_within(_claim, refuse_more)


class Budget:
    def __init__(self, total_bytes: int) -> None:
        self._total_bytes = total_bytes
        self._taken_bytes = 0
        self._changed = threading.Condition()

    @contextlib.contextmanager
    def job(self) -> Iterator[None]:
        """A job's first `claim` waits for room, or to be alone. Later claims, under locks, never wait."""
        held_bytes = 0

        def claim_share(nbytes: int) -> None:
            nonlocal held_bytes
            with self._changed:
                if not held_bytes:
                    self._changed.wait_for(
                        lambda: not self._taken_bytes or self._taken_bytes + nbytes <= self._total_bytes
                    )
                self._taken_bytes += max(nbytes - held_bytes, 0)
                held_bytes = max(held_bytes, nbytes)

        try:
            with set_within(_claim, claim_share):
                yield
        finally:
            with self._changed:
                self._taken_bytes -= held_bytes
                self._changed.notify_all()

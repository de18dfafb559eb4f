"""Arrays for a loop's results, which a card fills with no copy in between.

They are the host's own memory, pinned where it lies: a forked process could not read the driver's.
"""

from __future__ import annotations

import contextlib
import os
import threading
import weakref
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from viewer.runtime.drivers.opencl import cl
from viewer.runtime.memory import LARGEST_SPARE_BYTES, Bytes, aligned_bytes, lent

_ARRAYS_KEPT = 3
_SIZES_COUNTED = 64

_all: weakref.WeakSet[PinnedResults] = weakref.WeakSet()


@dataclass(eq=False)
class _Pinned:
    host: Bytes
    pin: cl.Buffer
    """No command uses it. A driver keeps the pages of such a buffer pinned for as long as it exists."""
    loan: Callable[[], object] = lambda: None
    """Gives None once the program has dropped its last view."""


class PinnedResults:
    """A device owns the pins, and a program only the memory, so a result may outlive its window."""

    def __init__(self, context: cl.Context) -> None:
        self._context = context
        self._lock = threading.Lock()
        self._kept: list[_Pinned] = []
        """The most recently lent is last."""
        self._misses: Counter[int] = Counter()
        _all.add(self)

    def lend(self, count: int) -> Bytes | None:
        """`count` pinned bytes, or None where pinning them would not pay."""
        with self._lock:
            free = (each for each in self._kept if each.host.size == count and each.loan() is None)
            if not (pinned := next(free, None) or self._pin_if_due(count)):
                return None
            self._kept = [*(each for each in self._kept if each is not pinned), pinned][-_ARRAYS_KEPT:]
            result = lent(pinned.host, pinned.host)
            pinned.loan = weakref.ref(result.base)
            return result

    def holds(self, array: np.ndarray) -> bool:
        """Whether `array` is a view of memory that is still pinned."""
        return any(np.may_share_memory(array, each.host) for each in self._kept)

    def unpin(self) -> None:
        self._kept, self._misses = [], Counter()

    def _pin_if_due(self, count: int) -> _Pinned | None:
        """Pinning takes as long as several copies, so it waits for a size's 2nd, 4th, 8th... miss."""
        if len(self._misses) > _SIZES_COUNTED:
            self._misses.clear()
        self._misses[count] += 1
        if count <= LARGEST_SPARE_BYTES and self._misses[count] > 1 and self._misses[count].bit_count() == 1:
            host, flags = aligned_bytes(count), cl.mem_flags.READ_WRITE | cl.mem_flags.USE_HOST_PTR
            with contextlib.suppress(cl.Error):  # Pinned memory is scarce.
                return _Pinned(host, cl.Buffer(self._context, flags, hostbuf=host))
        return None


def unpin_all() -> None:
    for results in list(_all):
        results.unpin()


# After a fork, an older Linux may give the parent new pages, while the card goes on writing the old.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=unpin_all)

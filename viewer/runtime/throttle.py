"""Keeps each filter's launch, and all the work that is queued, to a fraction of a second.

Nothing can interrupt a kernel. A long one would make Ctrl+C wait, and Windows resets a GPU after 2 s.
"""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Hashable
from typing import TypeVar

from viewer.runtime.drivers.opencl import cl
from viewer.runtime.priority import stop_if_asked

T = TypeVar("T")

LONGEST_LAUNCH_S = 0.25
# Shorter launches are queued untimed, since waiting for each would leave the device idle in between.
_TIMED_FROM_S = 0.02
_LONGEST_BACKLOG_S = 0.1
_SPIN_S, _POLL_S = 0.002, 0.0005
_COSTS_KEPT = 1024


class Throttle:
    """Learns what each kind of work costs on one queue. A `kind` is any key that decides a pixel's cost."""

    def __init__(self, queue: cl.CommandQueue) -> None:
        self._queue = queue
        self._seconds_per_pixel: dict[Hashable, float] = {}
        self._backlog_s = 0.0

    def estimate_s(self, kind: Hashable, pixels: int) -> float:
        """Infinite for a kind that has not been run yet."""
        return self._seconds_per_pixel.get(kind, math.inf) * pixels

    def run(self, kind: Hashable, pixels: int, enqueue: Callable[[], T]) -> T:
        """Call `enqueue`, and wait for the device if that work, or all that is queued, may take long."""
        if (estimate_s := self.estimate_s(kind, pixels)) >= _TIMED_FROM_S:
            return self.measure(kind, pixels, enqueue)
        result = enqueue()
        self._backlog_s += estimate_s
        if self._backlog_s > _LONGEST_BACKLOG_S:
            self._drain()
        return result

    def measure(self, kind: Hashable, pixels: int, enqueue: Callable[[], T]) -> T:
        """Call `enqueue`, wait for the device, and learn from the time that it took."""
        self._drain()
        started_s = time.perf_counter()
        result = enqueue()
        self._drain()
        if len(self._seconds_per_pixel) >= _COSTS_KEPT:
            self._seconds_per_pixel.clear()
        self._seconds_per_pixel[kind] = (time.perf_counter() - started_s) / pixels
        return result

    def note_idle(self) -> None:
        """The queue has just been finished."""
        self._backlog_s = 0.0

    def _drain(self) -> None:
        """It polls, because Python handles no signal while it waits inside the driver."""
        marker = cl.enqueue_marker(self._queue)
        self._queue.flush()
        sleep_from_s = time.perf_counter() + _SPIN_S
        while marker.command_execution_status > cl.command_execution_status.COMPLETE:
            stop_if_asked()
            time.sleep(_POLL_S if time.perf_counter() > sleep_from_s else 0)
        marker.wait()  # Raises what went wrong on the device.
        self.note_idle()

"""Times commands by the device's own clock."""

from __future__ import annotations

import threading

from viewer.runtime.drivers.opencl import cl


class Stopwatch:
    """Adds up the time that commands take on the device."""

    def __init__(self) -> None:
        self.is_used = False
        self._lock = threading.Lock()
        self._events: list[cl.Event] = []
        self._total_ticks = 0
        self._tick_ns = 1.0

    def add(self, event: cl.Event, tick_ns: float) -> None:
        with self._lock:
            self.is_used, self._tick_ns = True, tick_ns
            self._events.append(event)
            if len(self._events) > 64:
                self._count_finished()

    @property
    def elapsed_ms(self) -> float:
        """Of the commands that have finished."""
        with self._lock:
            self._count_finished()
            return self._total_ticks * self._tick_ns / 1e6

    def _count_finished(self) -> None:
        while (
            self._events and self._events[0].command_execution_status == cl.command_execution_status.COMPLETE
        ):
            profile = self._events.pop(0).profile
            self._total_ticks += profile.end - profile.start

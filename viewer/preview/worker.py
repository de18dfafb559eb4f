"""The preview's background thread, which does all the work that is too slow for a frame."""

from __future__ import annotations

import contextlib
import threading
import time
from collections.abc import Callable
from typing import NamedTuple

from viewer.base import notices
from viewer.base.errors import DeviceError, ViewerError, without_traceback
from viewer.preview.cache import PyramidCache
from viewer.preview.pyramid import Pyramid
from viewer.preview.shots import Shot
from viewer.runtime.device import Device
from viewer.runtime.drivers.opencl import OutOfMemoryError, driver_errors
from viewer.runtime.priority import Cancelled

# Were every glimpse dropped for the next, a dragged slider would show none.
_GLIMPSE_GRACE_S = 0.2


class Task(NamedTuple):
    pyramid: Pyramid
    """A failure of the task becomes this pyramid's error."""
    run: Callable[[], None]


class Worker:
    """Runs whatever `next_task` gives, which it asks under `changed`. `wake` is told of each new result."""

    def __init__(
        self,
        device: Device,
        cache: PyramidCache,
        next_task: Callable[[], Task | None],
        wake: Callable[[], None],
    ) -> None:
        self.changed = threading.Condition()
        self.version = 0
        self._device = device
        self._cache = cache
        self._next_task = next_task
        self._wake = wake
        self._is_closed = False

    def start(self) -> None:
        self._thread = notices.start_thread("preview", self._work)

    def close(self) -> None:
        with self.changed:
            self._is_closed = True
            self.changed.notify_all()
        self._thread.join()

    def build(self, pyramid: Pyramid, shot: Shot) -> None:
        """The task that completes a pyramid. Where the filters are slow, a glimpse of `shot` comes first."""
        cache, chain, priority = self._cache, pyramid.chain, self._device.priority
        is_slow = bool(chain.stages) and chain.size.area > 8 * cache.chain_budget(chain).pixels

        def is_stale() -> bool:
            return self._is_closed or cache.get(chain) is not pyramid

        with priority.background(is_stale):
            if is_slow:
                self._complete(cache.get_or_add(chain.prefix(0)))
            if is_slow and not pyramid.glimpse:
                deadline_s = time.perf_counter() + _GLIMPSE_GRACE_S
                with priority.background(lambda: is_stale() and time.perf_counter() > deadline_s):
                    pyramid.glimpse = shot.glimpse(cache)
                if pyramid.glimpse:
                    cache.stand_in = pyramid
                self._publish()
            if (prefix := cache.unchanged_prefix(chain)).stages:
                self._complete(cache.get_or_add(prefix))
            self._complete(pyramid)
        cache.note_complete(pyramid)

    def _complete(self, pyramid: Pyramid) -> None:
        if not pyramid.is_complete:
            pyramid.build_on(self._cache.base(pyramid.chain))
            pyramid.complete(self._cache.chain_budget(pyramid.chain))
            self._publish()

    def _work(self) -> None:
        while True:
            with self.changed:
                self.changed.wait_for(lambda: self._is_closed or self._next_task())
                task = None if self._is_closed else self._next_task()
            if task is None:
                return
            self._attempt(task)
            del task  # It holds device memory.
            self._publish()

    def _attempt(self, task: Task) -> None:
        try:
            try:
                with driver_errors(), contextlib.suppress(Cancelled):
                    task.run()
            except OutOfMemoryError:
                with driver_errors():
                    if not self._device.economise():
                        raise
                self._cache.empty()  # What was kept under the old limits is what fills the memory.
        except ViewerError as error:
            task.pyramid.error = without_traceback(error)
        except Exception as error:  # A dead worker would leave the window waiting for ever.
            task.pyramid.error = DeviceError(f"internal error: {error!r}")
            task.pyramid.error.__cause__ = error

    def _publish(self) -> None:
        with self.changed:
            self.version += 1
            self.changed.notify_all()
        self._wake()

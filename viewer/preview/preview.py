"""Decides what is made for the window, and in what order: pyramids first, then the exact pixels.

The window's thread resamples kept pixels with four taps, so a frame costs one window of pixels whatever
the picture and its filters. All else happens on the worker, unless it is known to be quick.
"""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from viewer.base.errors import ViewerError
from viewer.pipeline.resample import from_level
from viewer.preview.cache import PyramidCache
from viewer.preview.pyramid import Chain, Pyramid
from viewer.preview.shots import Shot
from viewer.preview.tiles import TiledRead
from viewer.preview.worker import Task, Worker
from viewer.runtime.device import Device
from viewer.runtime.drivers.opencl import driver_errors
from viewer.runtime.priority import Busy
from viewer.runtime.stopwatch import Stopwatch
from viewer.runtime.surface import Surface

_QUICK_MS = 8


class Taken(NamedTuple):
    surface: Surface
    is_exact: bool
    is_current: bool
    """False while an earlier picture stands in for the one wanted."""


class Preview:
    """Call it from one thread. `wake` is called from the worker when there is something new to take."""

    def __init__(self, device: Device, wake: Callable[[], None]) -> None:
        self.device = device
        self._shots: tuple[Shot, ...] = ()
        self._is_settling = False
        self._exact: dict[Shot, Surface] = {}
        self._cache = PyramidCache(device)
        self._worker = Worker(device, self._cache, self._next_task, wake)
        self._changed = self._worker.changed
        self._worker.start()

    def close(self) -> None:
        self.want(())
        self._worker.close()
        self._cache.empty()

    def want(self, shots: tuple[Shot, ...]) -> None:
        """Work on these shots, and drop all other work. The first is the main one."""
        with self._changed:
            before, chains = [shot.chain for shot in self._shots], [shot.chain for shot in shots]
            self._shots, self._is_settling, self._exact = shots, False, {}
            if chains != before:
                last = self._cache.stand_in
                self._cache.want(chains)
                if last and chains:
                    self._build_here_if_quick(self._cache.get_or_add(chains[0]), last)
                if self._next_task():
                    self._changed.notify_all()

    def adopt(self, pyramid: Pyramid) -> None:
        """Take a complete pyramid that was made ahead. It is dropped unless the next `want` can use it."""
        self._cache.adopt(pyramid)

    def settle(self) -> None:
        """Motion has stopped: make the exact pixels."""
        with self._changed:
            self._is_settling = True
            self._changed.notify_all()

    def wait(self, timeout_s: float | None) -> bool:
        """Wait until the worker has nothing left to do. False if the time ran out first."""
        with self._changed:
            return self._changed.wait_for(lambda: self._next_task() is None, timeout_s)

    @property
    def version(self) -> int:
        """Rises whenever `take` has something better to give."""
        return self._worker.version

    @property
    def error(self) -> ViewerError | None:
        """Why a wanted shot cannot be made."""
        pyramids = (self.pyramid(shot.chain) for shot in self._shots)
        return next((pyramid.error for pyramid in pyramids if pyramid and pyramid.error), None)

    def pyramid(self, chain: Chain) -> Pyramid | None:
        return self._cache.get(chain)

    def take(self, shot: Shot, watch: Stopwatch | None = None) -> Taken | None:
        """The best that can be had of a wanted shot now, or None if there is nothing to make it from."""
        if exact := self._exact.get(shot):
            return Taken(exact, is_exact=True, is_current=True)
        wanted = self._cache.get_or_add(shot.chain)
        others = [] if wanted.is_complete else [self._cache.stand_in, self.pyramid(shot.chain.prefix(0))]
        for pyramid in (wanted, *others):
            if pyramid and _can_stand_for(pyramid.chain, shot.chain):
                with self.device.timing(watch):
                    draft = shot.draft(pyramid)
                if draft:
                    taken = Taken(draft[0], draft[1] and pyramid is wanted, pyramid is wanted)
                    if taken.is_exact:
                        self._keep_exact(shot, taken.surface)
                    return taken
        return None

    def _build_here_if_quick(self, pyramid: Pyramid, last: Pyramid) -> None:
        """A stream's frame skips the worker if the `last` was quick: changing threads costs more."""
        (source, *steps), (last_source, *last_steps) = pyramid.chain, last.chain
        budget = self._cache.chain_budget(pyramid.chain)
        if (
            last.is_complete
            and pyramid.is_untouched
            and (source.size, source.format, steps) == (last_source.size, last_source.format, last_steps)
            and source.size.area <= budget.pixels
            and sum(watch.elapsed_ms for watch in last.watches.values()) < _QUICK_MS
        ):
            # The worker takes over whatever fails here.
            with contextlib.suppress(Busy, ViewerError), driver_errors(), self.device.priority.foreground():
                pyramid.build_on(None)
                pyramid.complete(budget)
                self._cache.stand_in = pyramid

    def _next_task(self) -> Task | None:
        pyramids = [(shot, self._cache.get_or_add(shot.chain)) for shot in self._shots]
        for shot, pyramid in pyramids:
            if not pyramid.is_complete and not pyramid.error:
                return Task(pyramid, partial(self._worker.build, pyramid, shot))
        for shot, pyramid in pyramids:
            if self._is_settling and shot not in self._exact and not pyramid.error:
                return Task(pyramid, partial(self._make_exact, pyramid, shot))
        return None

    def _make_exact(self, pyramid: Pyramid, shot: Shot) -> None:
        sampling = shot.sampling
        with self.device.priority.background(lambda: shot not in self._shots):
            source = from_level(pyramid.level(sampling.level), sampling)
            budget = self._cache.budget((sampling.interp, sampling.is_widened))
            self._keep_exact(shot, TiledRead(source, shot.rect, budget, shot.reserve_pixels).run())

    def _keep_exact(self, shot: Shot, surface: Surface) -> None:
        with self._changed:
            if shot in self._shots:
                self._exact[shot] = surface


def _can_stand_for(chain: Chain, wanted: Chain) -> bool:
    return chain.source is wanted.source and chain.linear == wanted.linear and chain.size == wanted.size

"""What the window shows: a draft at once, from whatever is ready, and the exact pixels soon after.

The window's thread resamples kept pixels with four taps, so a frame costs one window of pixels whatever
the picture and its filters. All else happens on one worker thread, unless it is known to be quick.
"""

from __future__ import annotations

import contextlib
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from viewer.compute.chain import filtered
from viewer.compute.development import Chain, Development, Filling, Glimpse, Pace
from viewer.compute.device import Device, Stopwatch
from viewer.compute.driver import OutOfMemoryError, driver_errors
from viewer.compute.resample import Resampled, Taps, from_level
from viewer.compute.source import Resident
from viewer.compute.surface import Surface
from viewer.compute.turns import Busy, Cancelled
from viewer.model import notices
from viewer.model.errors import DeviceError, ViewerError, plain
from viewer.model.geometry import Rect
from viewer.model.sampling import Sampling

# Were every glimpse dropped for the next, a dragged slider would show none.
_GLIMPSE_GRACE_S = 0.2
_GLIMPSE_MARGIN_PX = 32
_QUICK_MS = 8


@dataclass(frozen=True, eq=False)
class Shot:
    """The visible part of one picture."""

    chain: Chain
    sampling: Sampling
    rect: Rect
    """In the sampling's grid."""
    reserve_pixels: int
    """The viewport's area. Reserving it keeps a turning picture from ever needing new memory."""


class Taken(NamedTuple):
    surface: Surface
    is_exact: bool
    is_current: bool
    """False while an earlier picture stands in for the one wanted."""


class Preview:
    """Call it from one thread. `wake` is called from the worker when there is something new to take."""

    def __init__(self, device: Device, wake: Callable[[], None]) -> None:
        self.device = device
        self.version = 0
        """Rises whenever `take` has something better to give."""
        self._wake = wake
        self._changed = threading.Condition()
        self._shots: tuple[Shot, ...] = ()
        self._settle = False
        self._developments: dict[Chain, Development] = {}
        self._previous: Chain | None = None
        self._stand_in: Development | None = None
        self._exact: dict[Shot, Surface] = {}
        self._paces: dict[object, Pace] = {}
        self._is_closed = False
        self._worker = notices.start_thread("preview", self._work)

    def close(self) -> None:
        with self._changed:
            self._is_closed, self._shots = True, ()
            self._changed.notify_all()
        self._worker.join()
        self._developments, self._exact, self._stand_in = {}, {}, None

    def want(self, shots: tuple[Shot, ...]) -> None:
        """Work on these, and drop all other work. The first is the main one."""
        with self._changed:
            before, chains = [shot.chain for shot in self._shots], [shot.chain for shot in shots]
            self._shots, self._settle, self._exact = shots, False, {}
            if chains != before:
                if before and chains and before[0] != chains[0]:
                    self._previous = before[0]
                last = self._stand_in
                self._forget_unwanted()
                developments = [self._development(chain) for chain in chains]
                if last and developments and self._follows_quickly(developments[0], last):
                    self._develop_at_once(developments[0])
                if self._next_task():
                    self._changed.notify_all()

    def settle(self) -> None:
        """Motion has stopped: make the exact pixels."""
        with self._changed:
            self._settle = True
            self._changed.notify_all()

    def wait(self, timeout_s: float | None) -> bool:
        """Until the worker has nothing left to do. False if the time ran out first."""
        with self._changed:
            return self._changed.wait_for(lambda: self._next_task() is None, timeout_s)

    @property
    def error(self) -> ViewerError | None:
        """Why a wanted shot cannot be made."""
        for shot in self._shots:
            if (development := self._developments.get(shot.chain)) and development.error:
                return development.error
        return None

    def development(self, chain: Chain) -> Development | None:
        return self._developments.get(chain)

    def take(self, shot: Shot, watch: Stopwatch | None = None) -> Taken | None:
        """The best that can be had of a wanted shot now, or None if there is nothing to make it from."""
        with self._changed:
            if exact := self._exact.get(shot):
                return Taken(exact, is_exact=True, is_current=True)
            wanted = self._developments[shot.chain]
            candidates: list[Development | None] = [wanted]
            if not wanted.is_complete:
                candidates += [self._stand_in, self._developments.get(shot.chain.prefix(0))]
        for development in candidates:
            if development and _can_stand_for(development.chain, shot.chain):
                with self.device.timing(watch):
                    if draft := self._draft(development, shot):
                        surface, is_exact = draft
                        is_current = development is wanted
                        if is_exact and is_current:
                            with self._changed:
                                self._exact[shot] = surface
                        return Taken(surface, is_exact and is_current, is_current)
        return None

    def _follows_quickly(self, development: Development, last: Development) -> bool:
        """Whether it is a stream's next frame, and the last was over before anyone could miss the window."""
        (source, *steps), (last_source, *last_steps) = development.chain, last.chain
        return (
            last.is_complete
            and development.is_untouched
            and (source.size, source.format, steps) == (last_source.size, last_source.format, last_steps)
            and source.size.area <= self._pace(development.chain).pixels
            and sum(watch.elapsed_ms for watch in last.watches.values()) < _QUICK_MS
        )

    def _develop_at_once(self, development: Development) -> None:
        """Going by way of the worker takes longer than a card's kernels. It is left whatever fails here."""
        with contextlib.suppress(Busy, ViewerError), driver_errors(), self.device.turns.foreground():
            development.build_on(None)
            development.complete(self._pace(development.chain))
            self._stand_in = development

    def _draft(self, development: Development, shot: Shot) -> tuple[Surface, bool] | None:
        exact, glimpse = shot.sampling, development.glimpse
        is_quick = not exact.is_widened and (self.device.like_gpu or shot.rect.area < shot.reserve_pixels / 4)
        sampling = exact if is_quick else exact.cheaper()
        if development.is_complete:
            level, source = development.kept_level(sampling.level)
        elif glimpse and glimpse.rect.contains(_footprint(shot, sampling, glimpse.level)):
            level, source = glimpse.level, glimpse.source
        else:
            return None
        surface = self.device.surface(shot.rect, sampling.format, shot.reserve_pixels)
        draft = Resampled(source, sampling.at_level(level), is_draft=True)
        draft.read_into(shot.rect, surface)
        return surface, draft.is_exact and sampling == exact and level == exact.level

    def _development(self, chain: Chain) -> Development:
        if chain not in self._developments:
            self._developments[chain] = Development(chain)
        return self._developments[chain]

    def _forget_unwanted(self) -> None:
        """Keep the wanted chains, their unfiltered pictures, and the longest start of each that is ready."""
        keep: set[Chain] = set()
        for shot in self._shots:
            starts = [shot.chain.prefix(n) for n in range(len(shot.chain.stages))]
            ready = [start for start in starts if (d := self._developments.get(start)) and d.is_complete]
            keep |= {shot.chain, shot.chain.prefix(0), self._unchanged_start(shot.chain), *ready[-1:]}
        self._developments = {chain: d for chain, d in self._developments.items() if chain in keep}
        if self._stand_in and not any(
            shot.chain.source is self._stand_in.chain.source for shot in self._shots
        ):
            self._stand_in = None
        if self._previous and not any(shot.chain.source is self._previous.source for shot in self._shots):
            self._previous = None

    def _unchanged_start(self, chain: Chain) -> Chain:
        """The stages before the one that was last changed, which is likely to change again."""
        length, previous = 0, self._previous
        if previous and previous.prefix(0) == chain.prefix(0):
            while length < len(chain.stages) - 1 and previous.stages[length : length + 1] == (
                chain.stages[length],
            ):
                length += 1
        return chain.prefix(length)

    # The rest runs on the worker.

    def _work(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._is_closed or self._next_task())
                task = self._next_task()
            if task is None:
                return
            self._attempt(*task)
            del task
            self._publish()

    def _next_task(self) -> tuple[Development, Callable[[], None]] | None:
        developments = [(shot, self._developments[shot.chain]) for shot in self._shots]
        for shot, development in developments:
            if not development.is_complete and not development.error:
                return development, partial(self._develop, development, shot)
        for shot, development in developments:
            if self._settle and shot not in self._exact and not development.error:
                return development, partial(self._make_exact, development, shot)
        return None

    def _attempt(self, development: Development, task: Callable[[], None]) -> None:
        try:
            try:
                with driver_errors(), contextlib.suppress(Cancelled):
                    task()
            except OutOfMemoryError:
                with driver_errors():
                    if not self.device.economise():
                        raise
                # What was kept under the old limits is what fills the memory.
                with self._changed:
                    self._stand_in = None
                    self._developments = {shot.chain: Development(shot.chain) for shot in self._shots}
        except ViewerError as error:
            development.error = plain(error)
        except Exception as error:  # A dead worker would leave the window waiting for ever.
            development.error = DeviceError(f"internal error: {error!r}")
            development.error.__cause__ = error

    def _publish(self) -> None:
        with self._changed:
            self.version += 1
            self._changed.notify_all()
        self._wake()

    def _develop(self, development: Development, shot: Shot) -> None:
        chain = development.chain
        is_slow = bool(chain.stages) and chain.size.area > 8 * self._pace(chain).pixels

        def is_stale() -> bool:
            return self._is_closed or self._developments.get(chain) is not development

        with self.device.turns.background(is_stale):
            if is_slow:
                self._complete(chain.prefix(0))
            if is_slow and not development.glimpse:
                deadline_s = time.perf_counter() + _GLIMPSE_GRACE_S
                with self.device.turns.background(lambda: is_stale() and time.perf_counter() > deadline_s):
                    development.glimpse = self._glimpse(shot)
                if development.glimpse:
                    self._stand_in = development
                self._publish()
            if (start := self._unchanged_start(chain)).stages:
                self._complete(start)
            self._complete(chain, development)
        with self._changed:
            if self._shots and self._shots[0].chain == chain:
                self._stand_in = development
            self._forget_unwanted()

    def _complete(self, chain: Chain, development: Development | None = None) -> None:
        with self._changed:
            development = development or self._development(chain)
        if not development.is_complete:
            development.build_on(self._base(chain))
            development.complete(self._pace(chain))
            self._publish()

    def _base(self, chain: Chain) -> Development | None:
        starts = (self._developments.get(chain.prefix(n)) for n in reversed(range(len(chain.stages))))
        return next((start for start in starts if start and start.is_complete), None)

    def _glimpse(self, shot: Shot) -> Glimpse | None:
        """The visible part first: at full size when zoomed in, else filtered at the size it is seen."""
        chain, level = shot.chain, shot.sampling.cheaper().level
        base = self._base(chain)
        if base is None or any(
            stage.reach_px is None or (level and stage.pictures) for stage in chain.stages
        ):
            return None
        stages = [stage.shrunk(1 << level) for stage in chain.stages[len(base.chain.stages) :]]
        source = filtered(base.level(level), stages, linear=chain.linear)
        rect = _footprint(shot, shot.sampling, level).grown(_GLIMPSE_MARGIN_PX).clipped(source.size.rect)
        if rect.area * 2 > chain.size.area:
            return None
        if level and source.size.area < 4 * rect.area:
            rect = source.size.rect
        # Shrunk filters are quicker, so what they teach would make the full size's tiles too large.
        pace = self._pace(chain._replace(stages=tuple(stages)))
        return Glimpse(level, Resident.of(source, Filling(source, rect, pace).run()), rect)

    def _make_exact(self, development: Development, shot: Shot) -> None:
        sampling = shot.sampling
        with self.device.turns.background(lambda: shot not in self._shots):
            source = from_level(development.level(sampling.level), sampling)
            pace = self._paces.setdefault((sampling.interp, sampling.is_widened), Pace(self.device))
            surface = Filling(source, shot.rect, pace, shot.reserve_pixels).run()
        with self._changed:
            if shot in self._shots:
                self._exact[shot] = surface

    def _pace(self, chain: Chain) -> Pace:
        """Filters of the same names and about the same reach cost about the same."""
        if len(self._paces) > 256:
            self._paces.clear()
        key = chain.linear, *((stage.step.name, (stage.reach_px or 0).bit_length()) for stage in chain.stages)
        return self._paces.setdefault(key, Pace(self.device))


def _can_stand_for(chain: Chain, wanted: Chain) -> bool:
    return chain.source is wanted.source and chain.linear == wanted.linear and chain.size == wanted.size


def _footprint(shot: Shot, sampling: Sampling, level: int) -> Rect:
    return Taps(sampling.at_level(level)).footprint(shot.rect, shot.chain.size.halved(level))

"""A filtered picture and its reduced copies, made in the background and kept on the device."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from viewer.base.errors import ViewerError
from viewer.base.geometry import Rect, Size
from viewer.pipeline.chain import Stage, filtered
from viewer.pipeline.no_data import filtered_with_gaps
from viewer.pipeline.resample import halved, samples_images
from viewer.pipeline.source import Resident, Source
from viewer.preview.tiles import TileBudget, TiledRead
from viewer.runtime import transfer
from viewer.runtime.stopwatch import Stopwatch
from viewer.runtime.surface import Surface

# Below this, a further halving is quick enough to be made when a frame asks for it.
_SMALL_PIXELS = 1 << 20
_SMALL_PIXELS_ON_GPU = 1 << 24


class Chain(NamedTuple):
    """All that decides a filtered picture."""

    source: Source
    stages: tuple[Stage, ...] = ()
    linear: bool = False
    no_data: float | None = None
    """The stored value that marks a missing pixel. The filtered picture marks it by alpha instead."""

    def __hash__(self) -> int:
        return id(self.source) + len(self.stages)  # Asked for many times a frame; there are few chains.

    @property
    def size(self) -> Size:
        size = self.source.size
        for stage in self.stages:
            size = stage.output or size
        return size

    def prefix(self, length: int) -> Chain:
        return self._replace(stages=self.stages[:length])


@dataclass(frozen=True)
class Glimpse:
    """A part of one level, to be shown until the whole is ready."""

    level: int
    source: Source
    rect: Rect


class Pyramid:
    """A chain's result at every scale: level `n` is the picture halved `n` times.

    A level that is too large to keep is computed where it is looked at.
    """

    def __init__(self, chain: Chain) -> None:
        self.chain = chain
        self.watches = {stage: Stopwatch() for stage in chain.stages}
        self.glimpse: Glimpse | None = None
        self.is_complete = False
        self.error: ViewerError | None = None
        self._levels: dict[int, Resident] = {}
        self._top: Source | None = None
        self._filling: TiledRead | None = None

    @property
    def is_untouched(self) -> bool:
        return not (self._top or self.is_complete or self.error)

    def build_on(self, base: Pyramid | None) -> None:
        """Start from `base`, a complete pyramid of this chain's first stages, or else from the source."""
        if self._top:
            return
        if (chain := self.chain).no_data is not None:
            with_gaps = filtered_with_gaps(chain.source, chain.stages, chain.no_data, linear=chain.linear)
            self._top = filtered(with_gaps, (), linear=chain.linear)
            return
        source, done = (base.level(0), len(base.chain.stages)) if base else (self.chain.source, 0)
        self._top = filtered(source, self.chain.stages[done:], linear=self.chain.linear, watches=self.watches)
        if base:
            self.watches |= base.watches

    def level(self, level: int) -> Source:
        """The picture halved `level` times: resident if that level is kept, else computed on demand."""
        if level in self._levels:
            return self._levels[level]
        if level == 0:
            assert self._top
            return self._top
        finer = self.level(level - 1)
        reduced = halved(finer)
        if self.is_complete and finer.is_resident:
            return self._keep(level, reduced, reduced.read(reduced.size.rect))
        return reduced

    def kept_level(self, level: int) -> tuple[int, Source]:
        """`level`, or the nearest coarser level that is resident. The pyramid must be complete."""
        level = max(level, min(self._levels))
        return level, self.level(level)

    def complete(self, budget: TileBudget) -> None:
        """Make and keep the levels that are too slow to make in a frame. Call again after `Cancelled`."""
        level = max(self._levels, default=-1)
        small_pixels = _SMALL_PIXELS if self.chain.source.device.on_host else _SMALL_PIXELS_ON_GPU
        while not self._levels or self._levels[level].size.area > small_pixels:
            level += 1
            source = self.level(level)
            if source.size.area * source.format.device_bytes <= source.device.capacity.resident_bytes:
                own_budget = TileBudget(source.device) if self._levels else budget
                if self._levels:
                    own_budget.pixels *= 8
                self._filling = self._filling or TiledRead(source, source.size.rect, own_budget)
                self._keep(level, source, self._filling.run())
                self._filling = None
        if 0 in self._levels:
            self._top = None  # It holds on to the pyramid that this one was built on.
        self.is_complete, self.glimpse = True, None

    def _keep(self, level: int, source: Source, surface: Surface) -> Resident:
        device = source.device
        if samples_images(device, surface):
            transfer.as_image(device, surface)
        self._levels[level] = Resident.of(source, surface)
        return self._levels[level]

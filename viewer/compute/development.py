"""A filtered picture and its reduced copies, made in the background and kept on the device."""

from __future__ import annotations

import time
from dataclasses import dataclass
from typing import NamedTuple

from viewer.compute import transfer
from viewer.compute.chain import Stage, filtered
from viewer.compute.device import Device, Stopwatch
from viewer.compute.resample import halved, samples_images
from viewer.compute.source import Resident, Source
from viewer.compute.surface import Surface
from viewer.model.errors import ViewerError
from viewer.model.geometry import Rect, Size

# Below this, a further halving is quick enough to be made when a frame asks for it.
_SMALL_PIXELS = 1 << 20
_SMALL_PIXELS_ON_GPU = 1 << 24


class Chain(NamedTuple):
    """All that decides a filtered picture."""

    source: Source
    stages: tuple[Stage, ...] = ()
    linear: bool = False

    def __hash__(self) -> int:
        return id(self.source) + len(self.stages)  # Asked for many times a frame; there are few chains.

    @property
    def size(self) -> Size:
        size = self.source.size
        for stage in self.stages:
            size = stage.output or size
        return size

    def prefix(self, length: int) -> Chain:
        return Chain(self.source, self.stages[:length], self.linear)


class Pace:
    """Learns how many pixels make a tile that is over before the window misses it."""

    _TARGET_S = 0.02
    _FEWEST_PIXELS = 1 << 13

    def __init__(self, device: Device) -> None:
        self._most_pixels = 1 << 22 if device.on_host else 1 << 25
        self.pixels = 1 << 17 if device.on_host else device.capacity.tile_pixels // 2

    def learn(self, pixels: int, elapsed_s: float) -> None:
        ideal = pixels * self._TARGET_S / max(elapsed_s, 1e-6)
        # A small tile that was quick says little; one slow tile may have been a compile.
        if pixels * 4 > self.pixels or elapsed_s > self._TARGET_S:
            bounded = min(
                max(ideal, self.pixels / 4, self._FEWEST_PIXELS), self.pixels * 4, self._most_pixels
            )
            self.pixels = int(bounded)


class Filling:
    """A region of a source, gathered tile by tile. When it is cancelled, it can go on from where it was."""

    def __init__(self, source: Source, rect: Rect, pace: Pace, reserve_pixels: int = 0) -> None:
        self._source = source
        self._rect = rect
        self._pace = pace
        self._reserve_pixels = reserve_pixels
        self._pending = [rect]
        self._surface: Surface | None = None

    def run(self) -> Surface:
        source, device = self._source, self._source.device
        while self._pending:
            tile = self._pending[-1]
            if self._is_too_large(tile):
                self._pending[-1:] = reversed(tile.halves())
                continue
            started_s = time.perf_counter()
            if tile == self._rect and not self._reserve_pixels:
                self._surface = source.read_exactly(tile)
            else:
                self._surface = self._surface or device.surface(
                    self._rect, source.format, self._reserve_pixels
                )
                source.read_into(tile, self._surface)
            if not device.turns.in_foreground:
                device.finish()
                self._pace.learn(tile.area, time.perf_counter() - started_s)
            self._pending.pop()
        assert self._surface
        return self._surface

    def _is_too_large(self, tile: Rect) -> bool:
        reach_px = self._source.reach_px
        # Under a few times the reach, a tile's margin would be most of the work.
        if self._source.is_resident or reach_px is None or max(tile.size) <= max(6 * reach_px, 1):
            return False
        return tile.area > self._pace.pixels or not self._source.can_give(tile)


@dataclass(frozen=True)
class Glimpse:
    """A part of one level, to be shown until the whole is ready."""

    level: int
    source: Source
    rect: Rect


class Development:
    """Level `n` is the picture halved `n` times. One too large to keep is computed where it is looked at."""

    def __init__(self, chain: Chain) -> None:
        self.chain = chain
        self.watches = {stage: Stopwatch() for stage in chain.stages}
        self.glimpse: Glimpse | None = None
        self.is_complete = False
        self.error: ViewerError | None = None
        self._levels: dict[int, Resident] = {}
        self._top: Source | None = None
        self._filling: Filling | None = None

    @property
    def is_untouched(self) -> bool:
        return not (self._top or self.is_complete or self.error)

    def build_on(self, base: Development | None) -> None:
        """Start from `base`, whose stages are the first of ours, or else from the source."""
        if self._top:
            return
        source, done = (base.level(0), len(base.chain.stages)) if base else (self.chain.source, 0)
        self._top = filtered(source, self.chain.stages[done:], linear=self.chain.linear, watches=self.watches)
        if base:
            self.watches |= base.watches

    def level(self, level: int) -> Source:
        """That level, kept or not."""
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
        """Of a complete development: that level, or the nearest coarser one that costs nothing to read."""
        level = max(level, min(self._levels))
        return level, self.level(level)

    def complete(self, pace: Pace) -> None:
        """Make the levels that take time. It may be cancelled, and called again."""
        level = max(self._levels, default=-1)
        small_pixels = _SMALL_PIXELS if self.chain.source.device.on_host else _SMALL_PIXELS_ON_GPU
        while not self._levels or self._levels[level].size.area > small_pixels:
            level += 1
            source = self.level(level)
            if source.size.area * source.format.device_bytes <= source.device.capacity.resident_bytes:
                own_pace = Pace(source.device) if self._levels else pace
                if self._levels:
                    own_pace.pixels *= 8
                self._filling = self._filling or Filling(source, source.size.rect, own_pace)
                self._keep(level, source, self._filling.run())
                self._filling = None
        if 0 in self._levels:
            self._top = None  # It holds on to the development that this one was built on.
        self.is_complete, self.glimpse = True, None

    def _keep(self, level: int, source: Source, surface: Surface) -> Resident:
        device = source.device
        if samples_images(device, surface):
            transfer.as_image(device, surface)
        self._levels[level] = Resident.of(source, surface)
        return self._levels[level]

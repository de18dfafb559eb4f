"""Reads a source in tiles that are short enough for the window's frames to fit in between."""

from __future__ import annotations

import time

from viewer.base.geometry import Rect
from viewer.pipeline.source import Source
from viewer.runtime.device import Device
from viewer.runtime.surface import Surface


class TileBudget:
    """Learns how many pixels of one kind of work the device does in 20 ms."""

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


class TiledRead:
    """Reads a region of a source tile by tile. After `Cancelled`, `run` goes on from the same tile."""

    def __init__(self, source: Source, rect: Rect, budget: TileBudget, reserve_pixels: int = 0) -> None:
        self._source = source
        self._rect = rect
        self._budget = budget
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
            if not device.priority.in_foreground:
                device.finish()
                self._budget.learn(tile.area, time.perf_counter() - started_s)
            self._pending.pop()
        assert self._surface
        return self._surface

    def _is_too_large(self, tile: Rect) -> bool:
        halo_px = self._source.halo_px
        # Under a few times the halo, a tile's margin would be most of the work.
        if self._source.is_resident or halo_px is None or max(tile.size) <= max(6 * halo_px, 1):
            return False
        return tile.area > self._budget.pixels or not self._source.fits_one_tile(tile)

"""The extremes and percentiles of a picture's colour samples, found exactly on the device."""

from __future__ import annotations

import math
import struct
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from viewer.base.geometry import Rect, Size
from viewer.pipeline.measuring.measure import fetch
from viewer.pipeline.source import Source
from viewer.runtime import transfer
from viewer.runtime.device import Argument
from viewer.runtime.drivers.opencl import cl
from viewer.runtime.surface import Surface

_DIGITS = 2048
_NAN_BITS = struct.pack("=f", math.nan)
# A picture up to this size is read once for all the rounds of a selection.
_KEPT_PIXELS = 1 << 24


class Extremes(NamedTuple):
    """`low` and `high` are in stored units, and leave out the samples that are counted here."""

    low: float = math.inf
    high: float = -math.inf
    nan_count: int = 0
    infinite_count: int = 0
    no_data_count: int = 0


class ValueSpread:
    """Measures `source`. Alpha, NaN, infinity and samples that equal `no_data` have no say in any figure."""

    def __init__(self, source: Source, no_data: float | None = None) -> None:
        self._source, self._device = source, source.device
        self.format = source.format
        self._extremes: Extremes | None = None
        self._kept: dict[Rect, Surface] = {}
        with np.errstate(over="ignore"):
            self._no_data = _NAN_BITS if no_data is None else np.float32(no_data).tobytes()

    def extremes(self, enough: float = math.inf) -> Extremes:
        """Stops at the first tile in which a sample reaches `enough`."""
        if self._extremes:
            return self._extremes
        kernel = self._kernel("extremes")
        found = np.empty((self._launch_shape(kernel)[0], 5), np.uint32)
        block, total = self._device.buffer(found.nbytes), Extremes()
        for tile in self._tiles():
            self._launch(kernel, tile, block)
            fetch(self._device, block, found)
            counts = map(int, found[:, 2:].sum(axis=0) + total[2:])
            least, greatest = int(found[:, 0].min()), int(found[:, 1].max())
            low, high = (_value_of(least), _value_of(greatest)) if least <= greatest else total[:2]
            total = Extremes(min(total.low, low), max(total.high, high), *counts)
            if total.high >= enough:
                return total
        self._extremes = total
        return total

    def percentiles(self, low: float, high: float) -> tuple[float, float] | None:
        """The samples of nearest rank, in stored units. None if no sample counts."""
        kernel, prefixes, ranks, mask = self._kernel("count_digits"), [0, 0], [0, 0], 0
        # As floats, 8-bit samples have only zeros in the last round's bits.
        for shift in (21, 10, 0)[: 2 if self._source.format.sample == "uint8" else 3]:
            counts = np.zeros((2, _DIGITS), np.uint32)
            block = transfer.upload_bytes(self._device, counts)
            for tile in self._tiles():
                self._launch(
                    kernel, tile, struct.pack("=2I", *prefixes), struct.pack("=I", mask), shift, block
                )
            fetch(self._device, block, counts)
            if not mask:
                if not (total := int(counts.sum())):
                    return None
                ranks = [round(percent / 100 * (total - 1)) for percent in (low, high)]
            for end, row in enumerate(counts[[0, int(prefixes[0] != prefixes[1])]]):
                digit = int(np.searchsorted(np.cumsum(row), ranks[end], "right"))
                ranks[end] -= int(row[:digit].sum())
                prefixes[end] |= digit << shift
            mask = (1 << 32) - (1 << shift)
        return _value_of(prefixes[0]), _value_of(prefixes[1])

    def _tiles(self) -> Iterator[Surface]:
        side = min(4096 if self._device.like_gpu else 1024, math.isqrt(self._device.capacity.tile_pixels))
        for rect in self._source.size.rect.tiles(Size(side, side)):
            if not (surface := self._kept.get(rect)):
                surface = self._source.read_exactly(rect)
            if self._source.size.area <= _KEPT_PIXELS:
                self._kept[rect] = surface
            yield surface

    def _kernel(self, name: str) -> cl.Kernel:
        return self._device.kernel(
            "measuring/values.cl", name, self._source.format, ALONE=not self._device.like_gpu
        )

    def _launch_shape(self, kernel: cl.Kernel) -> tuple[int, int, int]:
        """Work-items in all, work-items in a group, and the pixels in a run."""
        if not self._device.like_gpu:
            return 16, 1, 4096
        group = self._device.fit_group(kernel, 256)[0]
        return 128 * group, group, 1

    def _launch(self, kernel: cl.Kernel, tile: Surface, *arguments: Argument) -> None:
        items, group, run = self._launch_shape(kernel)
        self._device.launch(kernel, (items,), (group,), tile, tile.rect.area, run, self._no_data, *arguments)


def _value_of(key: int) -> float:
    bits = key ^ 0x80000000 if key >> 31 else ~key & 0xFFFFFFFF
    return float(np.uint32(bits).view(np.float32))

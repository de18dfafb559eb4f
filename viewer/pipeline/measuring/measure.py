"""Exact figures from a picture on the device: a pixel's values, and how two pictures differ."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from viewer.base.geometry import Rect, Size
from viewer.picture.pixels import PixelFormat, Pixels
from viewer.pipeline.source import HostSource, Source
from viewer.runtime.convert import convert
from viewer.runtime.device import Device
from viewer.runtime.drivers.opencl import cl
from viewer.runtime.memory import Block
from viewer.runtime.surface import Surface

_RGBA = PixelFormat(4, "float32")


@dataclass(frozen=True)
class Difference:
    """The error between two pictures, with full scale at 1, over the channels that either has."""

    mean_square: float
    largest: float

    @property
    def psnr_db(self) -> float:
        return -10 * math.log10(self.mean_square) if self.mean_square else math.inf


def values_at(source: Source, x: int, y: int) -> Pixels:
    """The pixel at `(x, y)`: a value for each channel, in the picture's own sample type."""
    if isinstance(source, HostSource):
        return np.array(source.pixels[y, x], ndmin=1)
    values = np.empty(source.format.lanes, source.format.sample)
    fetch(source.device, source.read_exactly(Rect(x, y, 1, 1)).block, values)
    source.device.host_bytes += values.nbytes
    return values[: source.format.channels]


def difference(a: Source, b: Source) -> Difference:
    """The error over every pixel of two pictures, which must have the same size."""
    device, kernel = a.device, a.device.kernel("measuring/inspect.cl", "difference")
    items, group, run = launch_shape(device, kernel)
    partial = np.empty((items, 2, 4), np.float32)
    totals, squares, largest = device.buffer(partial.nbytes), np.zeros(4), 0.0
    for tile in tiles(a):
        device.launch(kernel, (items,), (group,), as_rgba(a, tile), as_rgba(b, tile), tile.area, run, totals)
        fetch(device, totals, partial)
        squares += partial[:, 0].sum(axis=0, dtype=np.float64)
        largest = max(largest, float(partial[:, 1].max()))
    channels = [0] if a.format.is_grey and b.format.is_grey else [0, 1, 2]
    channels += [3] * (a.format.has_alpha or b.format.has_alpha)
    return Difference(float(squares[channels].mean()) / a.size.area, largest)


def tiles(source: Source, rect: Rect | None = None) -> Iterator[Rect]:
    """Tiles of `rect` or of all `source`, so small that a window on the same device misses no frame."""
    device = source.device
    side = min(2048 if device.like_gpu else 384, math.isqrt(device.capacity.tile_pixels // 2))
    return (rect or source.size.rect).tiles(Size(side, side))


def as_rgba(source: Source, tile: Rect) -> Surface:
    return convert(source.device, source.read_exactly(tile), _RGBA)


def launch_shape(device: Device, kernel: cl.Kernel) -> tuple[int, int, int]:
    """The launch of an inspect.cl kernel: global size, local size, and the pixels in a run."""
    group = device.fit_group(kernel, 256)[0]
    return (128 * group, group, 1) if device.like_gpu else (64, 1, 256)


def fetch(device: Device, block: Block, into: Pixels) -> None:
    """Copy the start of `block` to the host, and wait for the copy."""
    device.submit(lambda: cl.enqueue_copy(device.queue, into, block.memory))

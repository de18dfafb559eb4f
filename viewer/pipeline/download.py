"""The end of an export: a source's pixels, brought to the host."""

from __future__ import annotations

from collections.abc import Callable, Iterable

import numpy as np

from viewer.base.geometry import Rect, Size
from viewer.picture.pixels import Pixels
from viewer.pipeline.source import Source
from viewer.runtime import transfer
from viewer.runtime.drivers.opencl import OutOfMemoryError, driver_errors
from viewer.runtime.surface import Surface

# A window that shares the device gets its turn between tiles.
_BACKGROUND_TILE_SIDE = 1024


def to_array(source: Source, out: Pixels | None = None) -> Pixels:
    """All of `source`, in a new array or in `out`, which has its shape and type."""
    result = out

    def fill(tile: Surface) -> None:
        nonlocal result
        if result is None and tile.size != source.size:
            result = np.empty(source.format.shape(*source.size), source.format.sample)
        part = None if result is None else result[tile.rect.slices]
        pixels = transfer.download(source.device, tile, consume=True, out=part)
        result = pixels if result is None else result

    for_each_tile(source, fill)
    assert result is not None
    return result


def for_each_tile(source: Source, deliver: Callable[[Surface], None]) -> None:
    """Deliver all of `source`: whole if it can be, and again in smaller tiles if memory runs out."""
    while True:
        try:
            with driver_errors():
                for rect in _tiles(source):
                    deliver(source.read_exactly(rect))
            return
        except OutOfMemoryError:
            if not source.device.economise():
                raise


def _tiles(source: Source) -> Iterable[Rect]:
    device, capacity = source.device, source.device.capacity
    side = min(int((capacity.tile_pixels / 2) ** 0.5), capacity.image_side)
    if device.priority.in_background and not device.like_gpu:
        side = min(side, max(_BACKGROUND_TILE_SIDE, 4 * (source.halo_px or 0)))
    elif capacity.fits_tile(source.size):
        return [source.size.rect]
    return source.size.rect.tiles(Size(side, side))

"""The end of an export: a source's pixels, brought to the host."""

from __future__ import annotations

import numpy as np

from viewer.base.geometry import Size
from viewer.picture.pixels import Pixels
from viewer.pipeline.source import Source
from viewer.runtime import transfer
from viewer.runtime.drivers.opencl import OutOfMemoryError, driver_errors

# A window that shares the device gets its turn between tiles.
_BACKGROUND_TILE_SIDE = 1024


def to_array(source: Source) -> Pixels:
    """All of `source`, in tiles if it is large, and in smaller ones if memory runs out."""
    while True:
        try:
            with driver_errors():
                return _download_tiles(source)
        except OutOfMemoryError:
            if not source.device.economise():
                raise


def _download_tiles(source: Source) -> Pixels:
    device, capacity = source.device, source.device.capacity
    side = min(int((capacity.tile_pixels / 2) ** 0.5), capacity.image_side)
    if device.priority.in_background and not device.like_gpu:
        side = min(side, max(_BACKGROUND_TILE_SIDE, 4 * (source.halo_px or 0)))
    elif capacity.fits_tile(source.size):
        return transfer.download(device, source.read_exactly(source.size.rect), consume=True)
    pixels = np.empty(source.format.shape(*source.size), source.format.sample)
    for tile in source.size.rect.tiles(Size(side, side)):
        pixels[tile.slices] = transfer.download(device, source.read_exactly(tile), consume=True)
    return pixels

"""An edit at full resolution: the same stages as the window's, ending in an array."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from viewer.compute import transfer
from viewer.compute.chain import Stage, filtered
from viewer.compute.driver import OutOfMemoryError, driver_errors
from viewer.compute.resample import from_level, halved
from viewer.compute.source import Derived, Source
from viewer.compute.surface import Surface
from viewer.model import limits
from viewer.model.edit import Edit
from viewer.model.geometry import Rect, Size
from viewer.model.layout import Layout
from viewer.model.pixels import Pixels
from viewer.model.sampling import Sampling

# A window that shares the device gets its turn between tiles.
_BACKGROUND_TILE_SIDE = 1024


def edited(source: Source, stages: Sequence[Stage], edit: Edit) -> Source:
    """The result, as a source. `stages` are the edit's active filters."""
    picture = filtered(source, stages, linear=edit.linear)
    limits.OUTPUT_PIXELS.check(picture.size.area, f"the filtered picture, {picture.size}")
    layout = Layout.of(edit, picture.size)
    limits.OUTPUT_PIXELS.check(layout.output.area, f"the result, {layout.output}")
    return sampled(picture, Sampling.for_export(edit, layout, source.format, source.colour_space))


def sampled(picture: Source, sampling: Sampling) -> Source:
    mapping = sampling.source_from_grid
    if sampling.is_copy and mapping.xx == mapping.yy == 1 and sampling.format == picture.format:
        rect = mapping.bounds(sampling.grid.rect)
        if picture.size.rect.contains(rect):
            return _Cropped(picture, rect)
    return from_level(halved(picture, sampling.level), sampling)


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
    if device.turns.in_background and not device.like_gpu:
        side = min(side, max(_BACKGROUND_TILE_SIDE, 4 * (source.reach_px or 0)))
    elif capacity.fits_tile(source.size):
        return transfer.download(device, source.read_exactly(source.size.rect), consume=True)
    pixels = np.empty(source.format.shape(*source.size), source.format.sample)
    for tile in source.size.rect.tiles(Size(side, side)):
        pixels[tile.slices] = transfer.download(device, source.read_exactly(tile), consume=True)
    return pixels


class _Cropped(Derived):
    def __init__(self, upstream: Source, rect: Rect) -> None:
        super().__init__(upstream, rect.size)
        self._rect = rect

    def read(self, rect: Rect) -> Surface:
        return self._upstream.read_exactly(rect.moved(self._rect.x, self._rect.y)).placed(rect.x, rect.y)

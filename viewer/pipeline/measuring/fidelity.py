"""PSNR and SSIM for each plane of two pictures, on the device."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from viewer.base.geometry import Rect, Size
from viewer.picture.pixels import PixelFormat
from viewer.picture.yuv import YuvFrame
from viewer.pipeline.measuring.measure import fetch
from viewer.pipeline.source import Source
from viewer.pipeline.yuv.planes import DevicePlanes
from viewer.runtime.convert import convert
from viewer.runtime.device import Device, floats, ints
from viewer.runtime.memory import Block
from viewer.runtime.surface import Surface

CHANNEL_NAMES = {1: "y", 2: "ya", 3: "rgb", 4: "rgba"}
_BLOCK_SIDE = 4
# A multiple of the widest run of blocks, so that no run straddles a tile and its halo.
_TILE_STEP_PX = 64


@dataclass(frozen=True)
class PlaneError:
    """Totals over one plane. Those of several tiles, or of several frames, add up."""

    samples: int = 0
    squares: float = 0.0
    """The sum of the squared errors, with the peak value at 1."""
    largest: float = 0.0
    """The largest error, in the samples' own units."""
    windows: int = 0
    loss: float = 0.0
    """The sum of 1 - SSIM over the windows."""

    def __add__(self, other: PlaneError) -> PlaneError:
        return PlaneError(
            self.samples + other.samples,
            self.squares + other.squares,
            max(self.largest, other.largest),
            self.windows + other.windows,
            self.loss + other.loss,
        )

    @property
    def psnr_db(self) -> float:
        return -10 * math.log10(self.squares / self.samples) if self.squares else math.inf

    @property
    def ssim(self) -> float | None:
        """None for a plane too small to hold a window of 8×8."""
        return 1 - self.loss / self.windows if self.windows else None


Score = dict[str, PlaneError]
"""By the plane's letter: `y`, `u` and `v`, or `r`, `g` and `b`, and `a` for alpha."""


def total(scores: Iterable[Score]) -> Score:
    """Several scores as one. Its PSNR is that of the mean squared error, as FFmpeg's average is."""
    result: Score = {}
    for score in scores:
        for name, error in score.items():
            result[name] = result.get(name, PlaneError()) + error
    return result


def lowest_psnr_db(score: Score) -> float:
    return min(error.psnr_db for error in score.values())


def score_planes(device: Device, a: YuvFrame, b: YuvFrame) -> Score:
    """The stored samples of two frames of one stored size, in any layouts, over the planes that both have.

    Shallower samples are scaled to the deeper, and coarser chroma is repeated to fit the finer.
    """
    deep, shallow = (a, b) if a.layout.bits >= b.layout.bits else (b, a)
    peak = (1 << deep.layout.bits) - 1
    gain = (
        peak / ((1 << shallow.layout.bits) - 1)
        if shallow.colour.range == "full"
        else 2.0 ** (deep.layout.bits - shallow.layout.bits)
    )
    uploads, pairs = (DevicePlanes(device, deep), DevicePlanes(device, shallow)), {}
    for index, name in enumerate("yuva"[: min(len(a.layout.components), len(b.layout.components))]):
        finest = Size(*map(min, a.layout.block_of(index), b.layout.block_of(index)))
        size = a.stored_size.divided(*finest)
        first, second = (_component(each, index, finest) for each in uploads)
        pairs[name] = _PlanePair(first, second, size, size)
    return _score(device, pairs, peak, gain)


def score_pictures(a: Source, b: Source) -> Score:
    """Two pictures of one size, in the deeper of their sample types, over the channels that either has."""
    device, pixel = a.device, common_format(a.format, b.format)
    side = min(4096 if device.like_gpu else 1024, math.isqrt(device.capacity.tile_pixels // 4))
    side = max(side - side % _TILE_STEP_PX, _TILE_STEP_PX)

    def score_tile(tile: Rect) -> Score:
        rect = Rect(tile.x, tile.y, tile.width + _BLOCK_SIDE, tile.height + _BLOCK_SIDE).clipped(a.size.rect)
        first, second = (convert(device, each.read_exactly(rect), pixel) for each in (a, b))
        pairs = {
            name: _PlanePair(_channel(first, index), _channel(second, index), rect.size, tile.size)
            for index, name in enumerate(CHANNEL_NAMES[pixel.channels])
        }
        return _score(device, pairs, pixel.full_scale, is_float=pixel.is_float)

    return total(map(score_tile, a.size.rect.tiles(Size(side, side))))


def common_format(a: PixelFormat, b: PixelFormat) -> PixelFormat:
    """The smallest format that holds all of both."""
    channels = (1 if a.is_grey and b.is_grey else 3) + (a.has_alpha or b.has_alpha)
    return PixelFormat(channels, max(a, b, key=lambda each: each.sample_bytes).sample)


class _Plane(NamedTuple):
    """A plane on the device, as yuv.h reads it."""

    block: Block
    form: bytes
    element_bytes: int
    halvings: tuple[int, ...] = (0, 0)


class _PlanePair(NamedTuple):
    a: _Plane
    b: _Plane
    size: Size
    owned: Size
    """The part of `size` that counts. The rest is a halo, for SSIM's windows."""


def _component(planes: DevicePlanes, index: int, finest: Size) -> _Plane:
    block = planes.frame.layout.block_of(index)
    halvings = tuple((own // other).bit_length() - 1 for own, other in zip(block, finest, strict=True))
    return _Plane(*planes.arguments(index), planes.element_bytes(index), halvings)


def _channel(surface: Surface, index: int) -> _Plane:
    bits = 8 * surface.format.sample_bytes
    form = ints(surface.size.width, index * bits, -1 if bits == 32 else (1 << bits) - 1, 0)
    return _Plane(surface.block, form, surface.format.device_bytes)


def _score(
    device: Device, pairs: dict[str, _PlanePair], peak: float, b_gain: float = 1.0, *, is_float: bool = False
) -> Score:
    tile = Size(4, 8) if device.like_gpu else Size(512, 32)
    blocks = {name: pair.owned.divided(_BLOCK_SIDE, _BLOCK_SIDE) for name, pair in pairs.items()}
    grids = {name: count.divided(*tile) for name, count in blocks.items()}
    partial = np.empty((sum(grid.area for grid in grids.values()), 4), np.float32)
    totals, spans, first = device.buffer(partial.nbytes), {}, 0
    # C1 and C2 as x264 and FFmpeg scale them, for 64 samples and 63 degrees of freedom.
    stabilisers = floats(64 * (0.01 * peak) ** 2, 63 * (0.03 * peak) ** 2)
    for name, (a, b, size, _) in pairs.items():
        kernel = device.kernel(
            "measuring/fidelity.cl",
            "fidelity",
            A_BYTES=a.element_bytes,
            B_BYTES=b.element_bytes,
            IS_FLOAT=int(is_float),
            TILE_WIDTH=tile.width,
            TILE_HEIGHT=tile.height,
        )
        group = device.fit_group(kernel, 32, 2) if device.like_gpu else (1, 1)
        planes = a.block, a.form, b.block, b.form, ints(*a.halvings, *b.halvings), b_gain
        extent = ints(*size), ints(*blocks[name])
        device.launch(kernel, grids[name], group, *planes, *extent, stabilisers, totals, first)
        spans[name] = slice(first, first := first + grids[name].area)
    fetch(device, totals, partial)
    device.finish()

    score = {}
    for name, (_, _, size, owned) in pairs.items():
        squares, largest, losses, _ = partial[spans[name]].T.astype(np.float64)
        across, down = (
            max(min(side // _BLOCK_SIDE - 1, count), 0)
            for side, count in zip(size, blocks[name], strict=True)
        )
        score[name] = PlaneError(
            owned.area,
            float(squares.sum()) / peak**2,
            float(largest.max()) if is_float else round(largest.max()),
            across * down,
            float(losses.sum()),
        )
    return score

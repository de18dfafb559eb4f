"""The one resample, as a stage; and the halving that pyramids are made of."""

from __future__ import annotations

import itertools
import math
import struct

from viewer.base.geometry import Affine, Rect, Size
from viewer.editing.edit import EDGES, Edge
from viewer.editing.layout import FIXED_ONE
from viewer.editing.sampling import Sampling
from viewer.pipeline.source import Derived, Resident, Source
from viewer.runtime import transfer
from viewer.runtime.convert import curve_between
from viewer.runtime.device import Device
from viewer.runtime.drivers.opencl import cl
from viewer.runtime.surface import Surface

_TAPS = {"nearest": 1, "linear": 2, "cubic": 4, "lanczos": 6}
# resample.cl's `job`: the head is the same for every region, and the tail is packed for each launch.
_JOB_HEAD, _JOB_TAIL = struct.Struct("=4q8f2i2f3i4x"), struct.Struct("=2q8i16x")


class Taps:
    """Which source pixels a sampling reads, in the kernel's own fixed-point arithmetic."""

    def __init__(self, sampling: Sampling) -> None:
        mapping = sampling.source_from_grid
        self.width = 1 if sampling.is_copy else _TAPS[sampling.interp]
        self.is_widened = sampling.is_widened
        self._edge = sampling.edge

        # The filter lies along the grid's axes, and never gets narrower than the source's pixels.
        axes = self.filter_from_source = Affine()
        if self.is_widened:
            axes = mapping._replace(tx=0, ty=0) @ Affine.scale(*(1 / min(s, 1) for s in mapping.stretch))
            self.filter_from_source = axes.inverse()
        radius_x = self.width / 2 * (abs(axes.xx) + abs(axes.xy))
        radius_y = self.width / 2 * (abs(axes.yx) + abs(axes.yy))
        self.counts = math.ceil(2 * radius_x - 1e-9), math.ceil(2 * radius_y - 1e-9)
        self.first_offset = 1 - radius_x, 1 - radius_y

        x, y = mapping((0.5, 0.5))
        # A centre exactly between two pixels belongs to the second, however the steps were rounded.
        tie = sum(sampling.grid) if self.width == 1 else 0
        self._origin = _fixed(x + 0.5 - radius_x) + tie, _fixed(y + 0.5 - radius_y) + tie
        self.steps = [_fixed(term) for term in (mapping.xx, mapping.yx, mapping.xy, mapping.yy)]

    def first(self, x: int, y: int) -> tuple[int, int]:
        """The top left tap of a pixel of the grid."""
        (origin_x, origin_y), steps = self._origin, self.steps
        return origin_x + x * steps[0] + y * steps[2], origin_y + x * steps[1] + y * steps[3]

    def footprint(self, rect: Rect, source: Size) -> Rect:
        """The part of the source that `rect` is made from. In repeat mode, it may wrap past the far edges."""
        corners = itertools.product((rect.x, rect.right - 1), (rect.y, rect.bottom - 1))
        xs, ys = zip(*itertools.starmap(self.first, corners), strict=True)
        left, right = _folded(min(xs) >> 32, (max(xs) >> 32) + self.counts[0], source.width, self._edge)
        top, bottom = _folded(min(ys) >> 32, (max(ys) >> 32) + self.counts[1], source.height, self._edge)
        return Rect.between(left, top, right, bottom)


class Resampled(Derived):
    def __init__(self, upstream: Source, sampling: Sampling, *, is_draft: bool = False) -> None:
        super().__init__(upstream, sampling.grid, sampling.format, sampling.colour_space)
        is_past_images = self.device.like_gpu and max(upstream.size) > self.device.capacity.image_side
        self.is_exact = not (is_past_images and is_draft)
        """False for a draft of a picture too large for an image object: buffer reads round differently."""
        self._upstream = _InTiles(upstream) if is_past_images and not is_draft else upstream
        self._sampling = sampling
        self._taps = taps = Taps(sampling)
        m = taps.filter_from_source
        self._job_head = _JOB_HEAD.pack(
            *taps.steps,
            *sampling.background,
            *(m.xx, m.xy, m.yx, m.yy, *taps.counts, *taps.first_offset),
            *(*upstream.size, EDGES.index(sampling.edge)),
        )
        self._kernels: dict[bool, cl.Kernel] = {}

    def read(self, rect: Rect) -> Surface:
        result = self.device.surface(rect, self.format)
        self.read_into(rect, result)
        return result

    def read_into(self, rect: Rect, whole: Surface) -> None:
        if isinstance(self._upstream, Resident):
            self._launch(self._upstream.surface, rect, whole)
            return
        needed = self._taps.footprint(rect, self._upstream.size)
        if rect.area > 1 and not self._upstream.fits_one_tile(needed):
            for half in rect.halves():
                self.read_into(half, whole)
        else:
            self._launch(self._read_upstream(needed), rect, whole)

    @property
    def halo_px(self) -> int | None:
        halo_px = self._upstream.halo_px
        return halo_px and math.ceil(halo_px / max(self._sampling.source_from_grid.stretch))

    def _read_upstream(self, needed: Rect) -> Surface:
        upstream, (width, height) = self._upstream, self._upstream.size
        if upstream.size.rect.contains(needed):
            return upstream.read(needed)
        if upstream.fits_one_tile(upstream.size.rect) and needed.area * 4 > width * height:
            return upstream.read(upstream.size.rect)
        wrapped = self.device.surface(needed, upstream.format)
        for dx, dy in itertools.product((0, width), (0, height)):
            if (part := needed.moved(-dx, -dy).clipped(upstream.size.rect)).area:
                piece = upstream.read(part)
                transfer.paste(self.device, piece.placed(piece.rect.x + dx, piece.rect.y + dy), wrapped)
        return wrapped

    def _launch(self, held: Surface, rect: Rect, whole: Surface) -> None:
        device, (x, y, width, height), (left, top, pitch, _) = self.device, rect, whole.rect
        as_image = samples_images(device, held)
        region = width, height, (y - top) * pitch + x - left, pitch
        device.launch_runs(
            self._kernels.get(as_image) or self._load_kernel(as_image),
            rect.size,
            transfer.as_image(device, held) if as_image else held,
            whole,
            self._job_head + _JOB_TAIL.pack(*self._taps.first(x, y), *held.rect, *region),
        )

    def _load_kernel(self, as_image: bool) -> cl.Kernel:
        self._kernels[as_image] = self.device.kernel(
            "resample.cl",
            "resample",
            SRC_CHANNELS=self._upstream.format.channels,
            SRC_BITS=8 * self._upstream.format.sample_bytes,
            DST_CHANNELS=self.format.channels,
            DST_BITS=8 * self.format.sample_bytes,
            TAPS=self._taps.width,
            WIDENED=self._taps.is_widened,
            IMAGE=as_image,
            TO_SRGB=curve_between(self._upstream.colour_space, self.colour_space) == "to_srgb",
        )
        return self._kernels[as_image]


class _InTiles(Derived):
    """Gives regions no larger than an image object can hold, even from a resident picture."""

    def read(self, rect: Rect) -> Surface:
        return self._upstream.read_exactly(rect)

    def fits_one_tile(self, rect: Rect) -> bool:
        return super().fits_one_tile(rect) and self._upstream.fits_one_tile(rect)


def samples_images(device: Device, surface: Surface) -> bool:
    """A GPU's texture cache suits any angle. On a CPU, images are many times slower than buffers."""
    return device.like_gpu and (surface.twin is not None or transfer.can_be_image(device, surface))


def halved(source: Source, times: int = 1) -> Source:
    for _ in range(times):
        source = _divided(source, 2, 2)
    return source


def from_level(reduced: Source, sampling: Sampling) -> Source:
    """The sampling's grid, from a picture that has been halved as often as its level says."""
    sampling = sampling.at_level(sampling.level)
    while divisors := sampling.uneven_halving:
        reduced = _divided(reduced, *divisors)
        mapping = Affine.scale(*divisors).inverse() @ sampling.source_from_grid
        sampling = sampling._replace(source_from_grid=mapping)
    return Resampled(reduced, sampling)


def _divided(source: Source, across: int, down: int) -> Source:
    """A halving weights four pixels 1, 3, 3, 1, which aliases far less than a box."""
    size = source.size.divided(across, down)
    return Resampled(source, Sampling(Affine.scale(across, down), size, source.format, "linear"))


def _fixed(position: float) -> int:
    """`position` in fixed point. Ties round up: rounding to even would make a crop differ from the whole."""
    return math.floor(position * FIXED_ONE + 0.5)


def _folded(start: int, end: int, length: int, edge: Edge) -> tuple[int, int]:
    """The span of a picture's axis that the span from `start` to `end` reads."""
    if edge in ("border", "edge"):
        return min(max(start, 0), length - 1), min(max(end, 1), length)
    if end - start >= length:
        return 0, length
    first, last = start % length, (end - 1) % length
    if edge == "repeat":
        return first, first + end - start
    starts_backwards, ends_backwards = start // length % 2, (end - 1) // length % 2
    if starts_backwards == ends_backwards:
        return (length - 1 - last, length - first) if starts_backwards else (first, last + 1)
    return (0, max(length - first, last + 1)) if starts_backwards else (min(first, length - 1 - last), length)

"""Which source pixels a resample reads, worked out as its kernel does, and the kernel's arguments."""

from __future__ import annotations

import itertools
import math
import struct

from viewer.base.geometry import Affine, Rect, Size
from viewer.editing.edit import EDGES, Edge
from viewer.editing.homography import HORIZON_W, Homography, outline, principal_stretches
from viewer.editing.layout import FIXED_ONE
from viewer.editing.sampling import Sampling

_TAPS = {"nearest": 1, "linear": 2, "cubic": 4, "lanczos": 6}
# As in perspective.cl.
_WIDEST_FILTER = 64


def taps_for(sampling: Sampling) -> AffineTaps | PerspectiveTaps:
    mapping = sampling.source_from_grid
    return (
        AffineTaps(sampling, mapping) if isinstance(mapping, Affine) else PerspectiveTaps(sampling, mapping)
    )


class AffineTaps:
    """For resample.cl, whose positions are in 32.32 fixed point."""

    kernel = "resample/resample.cl", "resample"
    # The kernel's `job`: the head is the same for every region, and the tail is packed for each launch.
    _JOB_HEAD, _JOB_TAIL = struct.Struct("=4q8f2i2f"), struct.Struct("=3i4x2q8i16x")

    def __init__(self, sampling: Sampling, mapping: Affine) -> None:
        self.width = 1 if sampling.is_copy else _TAPS[sampling.interp]
        self.is_widened = sampling.is_widened
        self._edge = sampling.edge

        # The filter lies along the grid's axes, and never gets narrower than the source's pixels.
        axes = m = Affine()
        if self.is_widened:
            axes = mapping._replace(tx=0, ty=0) @ Affine.scale(*(1 / min(s, 1) for s in mapping.stretch))
            m = axes.inverse()
        radius_x = self.width / 2 * (abs(axes.xx) + abs(axes.xy))
        radius_y = self.width / 2 * (abs(axes.yx) + abs(axes.yy))
        self.counts = math.ceil(2 * radius_x - 1e-9), math.ceil(2 * radius_y - 1e-9)

        x, y = mapping((0.5, 0.5))
        # A centre exactly between two pixels belongs to the second, however the steps were rounded.
        tie = sum(sampling.grid) if self.width == 1 else 0
        self._origin = _fixed(x + 0.5 - radius_x) + tie, _fixed(y + 0.5 - radius_y) + tie
        self.steps = [_fixed(term) for term in (mapping.xx, mapping.yx, mapping.xy, mapping.yy)]
        widened = m.xx, m.xy, m.yx, m.yy, *self.counts, 1 - radius_x, 1 - radius_y
        self._job_head = self._JOB_HEAD.pack(*self.steps, *sampling.background, *widened)

    def job(self, source: Size, held: Rect, rect: Rect, region: tuple[int, ...]) -> bytes:
        first = self.first(rect.x, rect.y) if rect.x or rect.y else self._origin
        return self._job_head + self._JOB_TAIL.pack(*source, EDGES.index(self._edge), *first, *held, *region)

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


class PerspectiveTaps:
    """For perspective.cl, whose positions are quotients of 64-bit integers."""

    kernel = "resample/perspective.cl", "perspective"
    _JOB = struct.Struct("=12q4f5i12x8i16x")

    def __init__(self, sampling: Sampling, mapping: Homography) -> None:
        self.width = _TAPS[sampling.interp]
        self.is_widened = sampling.is_widened
        self._sampling = sampling
        # From a grid pixel's index to a source position with centres at whole numbers, or edges for nearest.
        offset = 0.0 if self.width == 1 else -0.5
        self._mapping = Affine.shift(offset, offset) @ mapping @ Affine.shift(0.5, 0.5)
        (width, height), rows = sampling.grid, self._mapping.rows
        # A run of a CPU's kernel may overhang the grid.
        largest = max(abs(a) * (width + 16) + abs(b) * height + abs(c) for a, b, c in rows)
        one = 2.0 ** (61 - math.frexp(largest)[1])
        self._terms = [round(term * one) for row in rows for term in (*row, HORIZON_W)]

    def job(self, source: Size, held: Rect, rect: Rect, region: tuple[int, ...]) -> bytes:
        background, edge = self._sampling.background, EDGES.index(self._sampling.edge)
        return self._JOB.pack(*self._terms, *background, *source, rect.x, rect.y, edge, *held, *region)

    def footprint(self, rect: Rect, source: Size) -> Rect:
        """The part of the source that `rect` is made from. In repeat mode, it may wrap past the far edges."""
        mapping, edge, widening = self._mapping, self._sampling.edge, 1.0
        if not (polygon := mapping.before_horizon(outline(rect))):
            return Rect(0, 0, 1, 1)
        if self.is_widened:
            # The Jacobian times w is linear in the source position, so its norm is largest at a corner.
            most = max(principal_stretches(mapping.near(at))[1] * mapping.w(at) for at in polygon)
            widening = math.sqrt(2) * min(max(most / min(map(mapping.w, polygon)), 1), _WIDEST_FILTER)
        box = mapping.bounds(rect).grown(math.ceil(self.width / 2 * widening) + 2)
        left, right = _folded(box.x, box.right, source.width, edge)
        top, bottom = _folded(box.y, box.bottom, source.height, edge)
        return Rect.between(left, top, right, bottom)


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

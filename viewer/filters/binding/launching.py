"""Launches a kernel that may have no test of its own for the edge of the picture."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from viewer.base.geometry import Size
from viewer.filters.inference.launch_shape import Launch
from viewer.runtime.device import Device
from viewer.runtime.drivers.opencl import cl

_SAMPLES = 32


class Span(NamedTuple):
    """One dimension of a launch."""

    offset: int
    items: int
    group: int


Piece = tuple[Span, ...]


def plan(
    device: Device, kernel: cl.Kernel, launch: Launch, size: Size, *, shuffled: bool = False
) -> list[Piece]:
    """The work-items for a result of `size`, and more only if the kernel needs whole work-groups.

    `shuffled` runs them in another order, as far as the kernel cannot tell.
    """
    grid = launch.items(size)
    required = kernel.get_work_group_info(cl.kernel_work_group_info.COMPILE_WORK_GROUP_SIZE, device.info)
    if any(required):
        return [_rounded_up((*grid, 1, 1)[:3], required)]
    allowed, longest = device.group_limits.items_for(kernel), device.group_limits.sides
    most = min(allowed, 256)
    if launch.group:
        usual = [most] if len(grid) == 1 else [math.isqrt(most)] * 2
        sides = list(map(min, launch.group if math.prod(launch.group) <= allowed else usual, longest))
        if launch.is_exact:
            sides = [_divisors(count, side)[-1] for count, side in zip(grid, sides, strict=True)]
        return [_rounded_up(grid, sides)]
    if launch.depends_on_launch_shape:
        return [_in_one_piece(grid, most, longest, shuffled)]
    # A group must divide its grid, so a prime width would mean groups of one, which a GPU runs at a thirtieth
    # of its speed. The rims are launched apart instead.
    width = min(32 if device.like_gpu else 64, most)
    group = map(min, [most] if len(grid) == 1 else [width, most // width], longest)
    spans = [_cut(count, side, shuffled) for count, side in zip(grid, group, strict=True)]
    return list(itertools.product(*spans))[:: -1 if shuffled else 1]


def sampled(pieces: Iterable[Piece], launch: Launch) -> Iterator[Piece]:
    """A few work-groups from the first row to the last, at both sides. The kernel must not see its launch."""
    for piece in pieces:
        if launch.grid in ("rows", "columns"):  # One of these work-items does as much as a group of others.
            piece = tuple(span._replace(group=1) for span in piece)
        rows_axis = 0 if launch.grid == "transposed" else len(launch.items(Size(1, 1))) - 1
        yield from itertools.product(
            *(_spread(span, _SAMPLES if axis == rows_axis else 1) for axis, span in enumerate(piece))
        )


def _spread(span: Span, gaps: int) -> list[Span]:
    last = span.items // span.group - 1
    indices = sorted({last * step // gaps for step in range(gaps + 1)})
    return [Span(span.offset + index * span.group, span.group, span.group) for index in indices]


def _divisors(count: int, most: int) -> list[int]:
    return [side for side in range(1, most + 1) if count % side == 0]


def _rounded_up(grid: Sequence[int], group: Sequence[int]) -> Piece:
    return tuple(Span(0, -(-count // side) * side, side) for count, side in zip(grid, group, strict=True))


def _in_one_piece(grid: Sequence[int], most: int, longest: Sequence[int], shuffled: bool) -> Piece:
    """The largest group that divides `grid`; it is a column if the width is prime."""
    divisors = [_divisors(count, min(most, side)) for count, side in zip(grid, longest, strict=False)]
    groups = (group for group in itertools.product(*divisors) if math.prod(group) <= most)
    if shuffled:
        return _rounded_up(grid, max(groups, key=lambda group: (-group[0], math.prod(group))))
    return _rounded_up(grid, max(groups, key=lambda group: (min(math.prod(group), 64), group[0], group[-1])))


def _cut(count: int, side: int, shuffled: bool) -> list[Span]:
    # Cuts at odd places part the neighbours that are likeliest to race.
    edges = sorted({0, count} | ({1, min(count // 2 | 1, count)} if shuffled else set()))
    spans = []
    for start, end in itertools.pairwise(edges):
        rim = (end - start) % side
        spans += [Span(start, end - start - rim, side), Span(end - rim, rim, rim)]
    return [span for span in spans if span.items]

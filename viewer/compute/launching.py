"""Launches a kernel that may have no test of its own for the edge of the picture."""

from __future__ import annotations

import itertools
import math
import threading
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

from viewer.compute.device import Argument, Device
from viewer.compute.driver import cl
from viewer.compute.memory import Block
from viewer.model.habits import Habits

_arguments_lock = threading.Lock()


class Span(NamedTuple):
    """One dimension of a launch."""

    offset: int
    items: int
    group: int


def launch_exactly(
    device: Device,
    kernel: cl.Kernel,
    grid: Sequence[int],
    habits: Habits,
    arguments: Sequence[Argument],
    *,
    shuffled: bool = False,
) -> None:
    """One work-item to each place in `grid`, and more only if the kernel needs whole work-groups.

    `shuffled` runs them in another order, as far as the kernel cannot tell.
    """

    def enqueue(piece: Sequence[Span]) -> cl.Event:
        offset, items, group = zip(*piece, strict=True)
        with _arguments_lock:
            for index, argument in enumerate(arguments):
                kernel.set_arg(index, _raw(argument))
            return cl.enqueue_nd_range_kernel(device.queue, kernel, items, group, offset)

    for piece in _pieces(device, kernel, grid, habits, shuffled):
        device.submit(partial(enqueue, piece))


def _raw(argument: Argument) -> Any:
    return argument.memory if isinstance(argument, Block) else argument


def _pieces(
    device: Device, kernel: cl.Kernel, grid: Sequence[int], habits: Habits, shuffled: bool
) -> list[tuple[Span, ...]]:
    required = kernel.get_work_group_info(cl.kernel_work_group_info.COMPILE_WORK_GROUP_SIZE, device.info)
    if any(required):
        return [_rounded_up((*grid, 1, 1)[:3], required)]
    allowed = kernel.get_work_group_info(cl.kernel_work_group_info.WORK_GROUP_SIZE, device.info)
    most = min(allowed, 256)
    if habits.needs_groups:
        named = (habits.group or ())[: len(grid)]
        usual = [most] if len(grid) == 1 else [math.isqrt(most)] * 2
        return [_rounded_up(grid, named if named and math.prod(named) <= allowed else usual)]
    if habits.sees_launch:
        return [_in_one_piece(grid, most, shuffled)]
    # A group must divide its grid, so a prime width would mean groups of one, which a GPU runs at a thirtieth
    # of its speed. The rims are launched apart instead.
    width = min(32 if device.like_gpu else 64, most)
    group = [most] if len(grid) == 1 else [width, most // width]
    spans = [_cut(count, side, shuffled) for count, side in zip(grid, group, strict=True)]
    return list(itertools.product(*spans))[:: -1 if shuffled else 1]


def _rounded_up(grid: Sequence[int], group: Sequence[int]) -> tuple[Span, ...]:
    return tuple(Span(0, -(-count // side) * side, side) for count, side in zip(grid, group, strict=True))


def _in_one_piece(grid: Sequence[int], most: int, shuffled: bool) -> tuple[Span, ...]:
    """The largest group that divides `grid`; it is a column if the width is prime."""
    divisors = [[side for side in range(1, most + 1) if count % side == 0] for count in grid]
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

"""Chooses the work-items and work-groups of a kernel, which may not test for the picture's edge."""

from __future__ import annotations

import itertools
import math
import operator
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from viewer.base.errors import LimitError, UsageError
from viewer.filters.binding.call import FilterCall
from viewer.filters.binding.forms import Forms
from viewer.filters.expression import whole
from viewer.filters.passes import Pass
from viewer.runtime.device import Device
from viewer.runtime.drivers.opencl import cl

_MOST_ITEMS = 2**32 - 1
_MOST_GROUP_SIDE = 1 << 16


class Span(NamedTuple):
    """One dimension of a launch."""

    offset: int
    items: int
    group: int


Piece = tuple[Span, ...]


def plan_pass(
    device: Device,
    kernel: cl.Kernel,
    call: FilterCall,
    each: Pass,
    forms: Forms,
    names: Mapping[str, Any],
    *,
    shuffled: bool = False,
) -> list[Piece]:
    """The work-items of the pass `each`, and more only if its kernel needs whole work-groups.

    `shuffled` runs them in another order, as far as the kernel cannot tell.
    """
    group = [whole(side, names, "@group", 1, _MOST_GROUP_SIDE) for side in each.setting.group]
    required = list(
        kernel.get_work_group_info(cl.kernel_work_group_info.COMPILE_WORK_GROUP_SIZE, device.info)
    )
    if any(required) and group and [*group, 1, 1][:3] != required:
        raise UsageError(
            f"kernel {each.kernel} requires groups of {_times(required)}, so it takes no other @group"
        )
    if group := required if any(required) else group:
        names = {**names, "group_width": group[0], "group_height": (*group, 1)[1]}
    grid = grid_of(call, each, forms, names)
    if group:
        limits, count = device.group_limits, max(len(grid), len(group))
        if math.prod(group) > limits.items_for(kernel) or any(map(operator.gt, group, limits.sides)):
            raise LimitError(
                f"{call.declaration.path}: a work-group of {_times(group)} is over this device's limit of "
                f"{limits.items_for(kernel)} work-items for kernel {each.kernel}; use a smaller @group"
            )
        if not any(required) and math.prod(group[len(grid) :]) > 1:
            raise UsageError(
                f"kernel {each.kernel} is launched over {_times(grid)}, which has fewer sides than @group"
            )
        if not (any(required) or each.launch.depends_on_launch_shape or each.setting.launch):
            return _in_pieces(grid, (*group, 1, 1)[: len(grid)], shuffled)
        return [_rounded_up((*grid, 1, 1)[:count], (*group, 1, 1)[:count])]
    if (
        call.declaration.is_built_in
        and each.shape == "native"
        and not (each.setting.launch or each.usage.needs_groups)
    ):
        # Built-in filters guard their own edges.
        return [_rounded_up(grid, device.fit_group(kernel, *((32, 8) if device.like_gpu else (64, 4))))]
    pieces = _fitted(device, kernel, each, grid[:2], shuffled)
    return [(*piece, *(Span(0, depth, 1) for depth in grid[2:])) for piece in pieces]


def grid_of(call: FilterCall, each: Pass, forms: Forms, names: Mapping[str, Any]) -> tuple[int, ...]:
    """The work-items that the pass `each` wants, before any rounding up."""
    if each.setting.launch:
        grid = tuple(whole(side, names, "@launch", 1, _MOST_ITEMS) for side in each.setting.launch)
        if math.prod(grid) > _MOST_ITEMS:
            raise UsageError(f"@launch comes to {_times(grid)}, over the limit of {_MOST_ITEMS:,} work-items")
        return grid
    size = call.result_rect.size
    if call.declaration.is_built_in and each.shape == "native":
        return tuple(size)
    if each.launch.grid == "elements" and not (each.binding("width") or each.binding("output_width")):
        return (forms.elements(size),)
    planar = [form.lanes for form in (forms.result, forms.source) if form.layout == "planar"]
    grid = each.launch.items(size)
    return (*grid, planar[0]) if planar and len(grid) == 2 and each.usage.uses_third_id else grid


def _fitted(
    device: Device, kernel: cl.Kernel, each: Pass, grid: Sequence[int], shuffled: bool
) -> list[Piece]:
    """`grid` in work-groups that suit the kernel's code and the device."""
    launch, longest = each.launch, device.group_limits.sides
    allowed = device.group_limits.items_for(kernel)
    most = min(allowed, 256)
    if launch.group:
        usual = [most] if len(grid) == 1 else [math.isqrt(most)] * 2
        sides = list(map(min, launch.group if math.prod(launch.group) <= allowed else usual, longest))
        if launch.is_exact:
            sides = [_divisors(count, side)[-1] for count, side in zip(grid, sides, strict=True)]
        elif each.setting.launch:
            sides = list(map(min, sides, grid))
        return [_rounded_up(grid, sides)]
    if launch.depends_on_launch_shape:
        return [_in_one_piece(grid, most, longest, shuffled)]
    # A group must divide its grid, so a prime width would mean groups of one, which a GPU runs at a thirtieth
    # of its speed. The rims are launched apart instead.
    width = min(32 if device.like_gpu else 64, most)
    group = map(min, [most] if len(grid) == 1 else [width, most // width], longest)
    return _in_pieces(grid, list(group), shuffled)


def _in_pieces(grid: Sequence[int], group: Sequence[int], shuffled: bool) -> list[Piece]:
    """Exactly `grid`: the part that whole groups fill, then each rim in smaller groups."""
    spans = [_cut(count, side, shuffled) for count, side in zip(grid, group, strict=True)]
    return list(itertools.product(*spans))[:: -1 if shuffled else 1]


def _times(sides: Sequence[int]) -> str:
    return "x".join(map(str, sides))


def _divisors(count: int, most: int) -> list[int]:
    return [side for side in range(1, most + 1) if count % side == 0]


def _rounded_up(grid: Sequence[int], group: Sequence[int]) -> Piece:
    return tuple(Span(0, -(-count // side) * side, side) for count, side in zip(grid, group, strict=True))


def _in_one_piece(grid: Sequence[int], most: int, longest: Sequence[int], shuffled: bool) -> Piece:
    """The largest group that divides `grid`: a column, if the width is prime."""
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

"""The work-items that a kernel expects: one to a pixel, unless its code clearly shows otherwise."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from viewer.base.geometry import Size
from viewer.filters.inference.indexing import Indexing
from viewer.filters.inference.roles import Role, Roles, Shape
from viewer.filters.inference.usage import Usage

Grid = Literal["pixels", "transposed", "elements", "rows", "columns"]

_WORDING: dict[Grid, str] = {
    "pixels": "one to a pixel",
    "transposed": "one to a pixel, with the row as id 0",
    "elements": "one to an element",
    "rows": "one to a row",
    "columns": "one to a column",
}


@dataclass(frozen=True)
class Launch:
    grid: Grid = "pixels"
    depends_on_launch_shape: bool = False
    """It could tell if its grid were launched in pieces."""
    group: tuple[int, ...] | None = None
    """For a kernel that needs whole work-groups."""
    is_exact: bool = False
    """It takes the launch for the picture's size, so its groups must shrink until they divide that."""

    def items(self, size: Size) -> tuple[int, ...]:
        """For a result of this size, before any rounding up."""
        grids: dict[Grid, tuple[int, ...]] = {
            "pixels": tuple(size),
            "transposed": (size.height, size.width),
            "elements": (size.area,),
            "rows": (size.height,),
            "columns": (size.width,),
        }
        return grids[self.grid]

    @property
    def wording(self) -> str:
        return _WORDING[self.grid]


def infer_launch(shape: Shape, roles: Roles, usage: Usage) -> Launch:
    indexing, names = Indexing(usage.code), {role: argument.name for argument, role in roles}
    grid: Grid = "elements" if shape == "flat" else "pixels"
    if shape != "image" and "width" in names:
        grid = _grid_shown(indexing, names, usage) or grid
    if not usage.needs_groups:
        return Launch(grid, usage.depends_on_launch_shape)

    usual = (16, 16) if grid in ("pixels", "transposed") else (256,)
    steps = [indexing.group_step(axis) for axis in range(len(usual))]
    # An array may be larger than it need be, so it only tells that the usual side would overrun it.
    shown = tuple(
        steps[axis] or min(indexing.tile_side(axis) or side, side) for axis, side in enumerate(usual)
    )
    named = usage.group(only_if_used=shown != usual or any(steps))
    is_stride = any(stride.name == "get_global_size" for stride in indexing.strides(names["destination"]))
    has_no_size = shape != "image" and usage.asks_size and names.keys().isdisjoint(["width", "elements"])
    is_exact = (is_stride or has_no_size) and not any(steps)
    return Launch(grid, True, named[: len(usual)] if named else shown, is_exact)


def _grid_shown(indexing: Indexing, names: dict[Role, str], usage: Usage) -> Grid | None:
    """By the way that the destination is indexed."""
    width = names.get("output_width", names["width"])
    strides = {stride[1:] for stride in indexing.strides(names["destination"]) if stride.name == width}
    if len(strides) != 1 or indexing.splits_by(width):
        return None
    row_axes, column_axes = strides.pop()
    if row_axes == {0} and width not in indexing.limits(0):
        return "transposed" if column_axes == {1} else None if column_axes or usage.uses_rows else "rows"
    return "columns" if not row_axes and column_axes == {0} and not usage.uses_rows else None

"""The work-items that a kernel expects: one to a pixel, unless its code clearly shows otherwise."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from viewer.base.geometry import Size
from viewer.filters.inference.indexing import Indexing
from viewer.filters.inference.roles import Binding, Role, Shape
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
    """The kernel could tell if its grid were launched in pieces."""
    group: tuple[int, ...] | None = None
    """For a kernel that needs whole work-groups."""
    is_exact: bool = False
    """The kernel takes the launch for the picture's size, so its groups shrink until they divide that."""

    def items(self, size: Size) -> tuple[int, ...]:
        """The work-items for a result of `size`, before any rounding up."""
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


def infer_launch(shape: Shape, bindings: Sequence[Binding], usage: Usage, dimensions: int) -> Launch:
    """`dimensions` are those of the `@launch`, or 0 if there is none."""
    indexing, names = Indexing(usage.code), {binding.role: binding.argument.name for binding in bindings}
    written = [binding.argument.name for binding in bindings if binding.argument.is_writable]
    names.setdefault("destination", written[-1] if written else "")
    grid: Grid = "elements" if shape == "flat" else "pixels"
    if shape != "image" and "width" in names:
        grid = _grid_shown(indexing, names, usage) or grid
    if not (usage.needs_groups or "local" in names):
        return Launch(grid, usage.depends_on_launch_shape)

    usual = (16, 16) if dimensions > 1 or (not dimensions and grid in ("pixels", "transposed")) else (256,)
    steps = [indexing.group_step(axis) for axis in range(len(usual))]
    # An array may be larger than it need be, so it only tells that the usual side would overrun it.
    shown = tuple(
        steps[axis] or min(indexing.tile_side(axis) or side, side) for axis, side in enumerate(usual)
    )
    named = usage.group(only_if_used=shown != usual or any(steps))
    is_stride = any(stride.name == "get_global_size" for stride in indexing.strides(names["destination"]))
    has_no_size = shape != "image" and usage.asks_size and names.keys().isdisjoint(["width", "elements"])
    is_unguarded = "local" in names and not indexing.limits(0)
    is_exact = (is_stride or has_no_size or is_unguarded) and not any(steps)
    return Launch(grid, True, named[: len(usual)] if named else shown, is_exact)


def _grid_shown(indexing: Indexing, names: dict[Role, str], usage: Usage) -> Grid | None:
    """The grid that the destination's index shows, if any."""
    width = names.get("output_width", names["width"])
    strides = {stride[1:] for stride in indexing.strides(names["destination"]) if stride.name == width}
    if len(strides) != 1 or indexing.splits_by(width):
        return None
    row_axes, column_axes = strides.pop()
    if row_axes == {0} and width not in indexing.limits(0):
        return "transposed" if column_axes == {1} else None if column_axes or usage.uses_rows else "rows"
    return "columns" if not row_axes and column_axes == {0} and not usage.uses_rows else None

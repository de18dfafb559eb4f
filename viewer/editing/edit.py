"""The edit: an immutable value that undo, recipes, the window and the export all share."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypedDict, Unpack, get_args

from viewer.base import limits
from viewer.base.errors import UsageError
from viewer.base.geometry import Rect, Size
from viewer.base.values import (
    as_choice,
    as_colour,
    as_flag,
    as_number,
    as_rect,
    as_size,
    check_keys,
    number_text,
    shown,
)
from viewer.filters.step import FilterStep

Flip = Literal["h", "v", "hv"]
Canvas = Literal["expand", "same", "inscribed"]
Interp = Literal["nearest", "linear", "cubic", "lanczos"]
Edge = Literal["border", "edge", "repeat", "mirror"]

FLIPS: tuple[Flip, ...] = get_args(Flip)
CANVASES: tuple[Canvas, ...] = get_args(Canvas)
INTERPS: tuple[Interp, ...] = get_args(Interp)
EDGES: tuple[Edge, ...] = get_args(Edge)


class EditOptions(TypedDict, total=False):
    """The keywords of an edit, in every form that they may take."""

    filters: Sequence[str | Path | Mapping[str, Any] | FilterStep]
    flip: str | None
    rotate: float
    canvas: str
    crop: Sequence[int] | Mapping[str, int] | str | None
    resize: Sequence[int] | str | None
    interp: str
    edge: str
    background: Sequence[float] | str | None
    linear: bool


@dataclass(frozen=True, init=False)
class Edit:
    """What is done to a picture: the filters as listed, then flip, rotate, canvas, crop and resize.

    The keywords are the command line's edit options; `crop` is `(x, y, width, height)`.
    """

    filters: tuple[FilterStep, ...] = ()
    flip: Flip | None = None
    rotate: float = 0.0
    """Degrees, counter-clockwise."""
    canvas: Canvas = "expand"
    crop: Rect | None = None
    """In canvas pixels."""
    resize: str | None = None
    """`WxH` or `N%`."""
    interp: Interp = "cubic"
    edge: Edge = "border"
    background: str | None = None
    linear: bool = False

    def __init__(self, **options: Unpack[EditOptions]) -> None:
        check_keys(options, EDIT_KEYS, "an edit")
        for key, value in options.items():
            object.__setattr__(self, key, _checked(key, value))

    def replace(self, **options: Unpack[EditOptions]) -> Edit:
        """A copy with these options changed."""
        # Only the new options are checked: checking a filter reads its file.
        changed = Edit(**options)
        vars(changed).update(vars(self) | vars(changed))
        return changed

    @property
    def active_filters(self) -> tuple[FilterStep, ...]:
        return tuple(step for step in self.filters if step.enabled)


EDIT_KEYS = tuple(field.name for field in dataclasses.fields(Edit))


def resized(size: Size, resize: str | None) -> Size:
    """`size` after an edit's `resize`."""
    if resize is None:
        return size
    if not resize.endswith("%"):
        return as_size(resize, "resize")
    return Size(*(max(int(side * float(resize[:-1]) / 100 + 0.5), 1) for side in size))


def _checked(key: str, value: object) -> object:
    if value is None and getattr(Edit, key) is None:
        return None
    match key:
        case "filters":
            steps = [value] if isinstance(value, str | Path) else value
            if not isinstance(steps, list | tuple):
                raise UsageError(f"filters must be a list, not {shown(value)}")
            limits.FILTERS.check(len(steps), "the filter chain")
            return tuple(map(FilterStep.of, steps))
        case "flip":
            return as_choice("hv" if isinstance(value, str) and value == "vh" else value, FLIPS, key)
        case "rotate":
            return as_number(value, key) + 0.0
        case "crop":
            return as_rect(value, key)
        case "resize":
            return _checked_resize(value)
        case "background":
            colour = as_colour(value, key)
            return value.strip() if isinstance(value, str) else " ".join(f"{c * 255:g}" for c in colour)
        case "linear":
            return as_flag(value, key)
    choices: dict[str, tuple[str, ...]] = {"canvas": CANVASES, "interp": INTERPS, "edge": EDGES}
    return as_choice(value, choices[key], key)


def _checked_resize(value: object) -> str:
    if isinstance(value, str) and value.strip().endswith("%"):
        percent = as_number(value.strip()[:-1], "resize")
        if not 0 < percent <= 1e9:
            raise UsageError(f"resize must be above 0% and at most 1e9%, not {shown(value)}")
        return f"{number_text(percent)}%"
    return str(as_size(value, "resize (or give N%)"))

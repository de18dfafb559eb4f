"""The edit: an immutable value that undo, recipes, the window and the export all share."""

from __future__ import annotations

import dataclasses
import numbers
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypedDict, Unpack, get_args

import numpy.typing as npt

from viewer.base import limits
from viewer.base.errors import UsageError, suggest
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
from viewer.editing.corners import Corners, as_corners
from viewer.filters.step import FilterStep
from viewer.picture.pixels import Sample

Flip = Literal["h", "v", "hv"]
Canvas = Literal["expand", "same", "inscribed"]
Interp = Literal["nearest", "linear", "cubic", "lanczos"]
Edge = Literal["border", "edge", "repeat", "mirror"]
Depth = Literal[8, 16, "float"]

FLIPS: tuple[Flip, ...] = get_args(Flip)
CANVASES: tuple[Canvas, ...] = get_args(Canvas)
INTERPS: tuple[Interp, ...] = get_args(Interp)
EDGES: tuple[Edge, ...] = get_args(Edge)
SAMPLE_OF_DEPTH: dict[Depth, Sample] = {8: "uint8", 16: "uint16", "float": "float32"}
COLOUR_SPACES = ("srgb", "display-p3", "adobe-rgb", "rec2020", "linear")

# Keys are in lower case, with only their letters and digits.
_COLOUR_SPACE_SPELLINGS = {name.replace("-", ""): name for name in COLOUR_SPACES} | {
    "p3": "display-p3",
    "adobergb1998": "adobe-rgb",
    "bt2020": "rec2020",
}


class EditOptions(TypedDict, total=False):
    """The keywords of an edit, in every form that they may take."""

    filters: Sequence[str | Path | Mapping[str, Any] | FilterStep]
    perspective: npt.ArrayLike | None
    flip: str | None
    rotate: float | str
    canvas: str
    crop: Sequence[int] | Mapping[str, int] | str | None
    resize: Sequence[int] | str | None
    fit: int | Sequence[int] | str | None
    interp: str
    edge: str
    background: Sequence[float] | str | None
    linear: bool
    depth: int | str | None
    colour_space: str | os.PathLike[str] | None


@dataclass(frozen=True, init=False)
class Edit:
    """What is done to a picture: the filters, then perspective, flip, rotate, canvas, crop, resize and fit.

    The keywords are the command line's edit options; `crop` is `(x, y, width, height)`.
    """

    filters: tuple[FilterStep, ...] = ()
    perspective: Corners | None = None
    flip: Flip | None = None
    rotate: float = 0.0
    """Degrees, counter-clockwise."""
    auto_rotate: bool = False
    """Set by `rotate="auto"`, and cleared by an angle. `rotate` is 0 until the picture has been measured."""
    canvas: Canvas = "expand"
    crop: Rect | None = None
    """In canvas pixels."""
    resize: str | None = None
    """`WxH` or `N%`."""
    fit: str | None = None
    """`WxH`: the result is shrunk to fit in this size."""
    interp: Interp = "cubic"
    edge: Edge = "border"
    background: str | None = None
    linear: bool = False
    depth: Depth | None = None
    colour_space: str | None = None
    """One of `COLOUR_SPACES`, or an ICC profile's absolute path."""

    def __init__(self, **options: Unpack[EditOptions]) -> None:
        check_keys(options, EDIT_KEYS, "an edit")
        for key, value in options.items():
            if key == "rotate":
                vars(self)["auto_rotate"] = isinstance(value, str) and value.strip().lower() == "auto"
                value = 0 if self.auto_rotate else value
            vars(self)[key] = _checked(key, value)

    def replace(self, **options: Unpack[EditOptions]) -> Edit:
        """A copy with these options changed."""
        # Only the new options are checked: checking a filter reads its file.
        changed = Edit(**options)
        vars(changed).update(vars(self) | vars(changed))
        return changed

    def option(self, key: str) -> Any:
        """The value that gives this edit when it is passed as the keyword `key`."""
        return "auto" if key == "rotate" and self.auto_rotate else getattr(self, key)

    @property
    def active_filters(self) -> tuple[FilterStep, ...]:
        return tuple(step for step in self.filters if step.enabled)


EDIT_KEYS = tuple(field.name for field in dataclasses.fields(Edit) if field.name != "auto_rotate")
GEOMETRY_KEYS = ("perspective", "flip", "rotate", "canvas", "crop", "resize")
"""The options that suit one picture only. `fit` suits any."""


def resized(size: Size, resize: str | None) -> Size:
    """`size` after an edit's `resize`."""
    if resize is None:
        return size
    if not resize.endswith("%"):
        return as_size(resize, "resize")
    return Size(*(max(int(side * float(resize[:-1]) / 100 + 0.5), 1) for side in size))


def fitted(size: Size, fit: str | None) -> Size:
    """`size` after an edit's `fit`."""
    if fit is None:
        return size
    most = as_size(fit, "fit")
    scale = min(most.width / size.width, most.height / size.height, 1)
    return Size(*(max(int(side * scale + 0.5), 1) for side in size))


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
        case "perspective":
            return as_corners(value)
        case "flip":
            return as_choice("hv" if isinstance(value, str) and value == "vh" else value, FLIPS, key)
        case "rotate":
            degrees = re.sub(r"(?i)(°|º|deg(rees?)?)\s*$", "", value) if isinstance(value, str) else value
            return as_number(degrees, key) + 0.0
        case "crop":
            return as_rect(value, key)
        case "resize":
            return _checked_resize(value)
        case "fit":
            is_one_side = isinstance(value, numbers.Real) or (
                isinstance(value, str) and value.strip().isdigit()
            )
            return str(as_size((value, value) if is_one_side else value, "fit (or give N)"))
        case "depth":
            return _checked_depth(value)
        case "colour_space":
            return _checked_colour_space(value)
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
    if isinstance(value, str) and re.fullmatch(r"[0-9]{1,10}", side := value.strip()):
        raise UsageError(f"resize must be WxH or N%; for a longer side of {side} pixels, use --fit {side}")
    return str(as_size(value, "resize (or give N%)"))


def _checked_depth(value: object) -> Depth:
    word = value.strip().lower() if isinstance(value, str) else None
    for depth, sample in SAMPLE_OF_DEPTH.items():
        if word in (str(depth), sample) or (isinstance(value, numbers.Real) and value == depth):
            return depth
    raise UsageError(f"depth must be 8, 16 or float, not {shown(value)}")


def _checked_colour_space(value: object) -> str:
    text = os.fsdecode(value) if isinstance(value, str | os.PathLike) else ""
    if is_profile_path(text) and "\0" not in text:
        return os.path.normpath(Path.cwd() / os.path.expanduser(text))  # noqa: PTH111 (Path's can raise)
    if name := _COLOUR_SPACE_SPELLINGS.get(re.sub(r"[-_ .()]", "", text.lower())):
        return name
    raise UsageError(
        f"colour space cannot be {shown(value)}; {suggest(text, (*COLOUR_SPACES, 'a file ending in .icc'))}"
    )


def is_profile_path(colour_space: str) -> bool:
    return colour_space.lower().endswith((".icc", ".icm"))

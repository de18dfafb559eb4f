"""How to read an input: the options that are never part of a recipe.

Each field is a command-line option and a Python keyword of the same name.
"""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from viewer.base.errors import UsageError
from viewer.base.values import as_choice, as_flag, as_integer, as_number, as_size, shown
from viewer.media.video.raw_format import RawFormat
from viewer.picture.yuv import MATRICES, RANGES


class FrameRange(NamedTuple):
    """From `start` up to but not including `stop`. An int is a frame's number, and a float is seconds."""

    start: int | float = 0
    stop: int | float | None = None

    @classmethod
    def parse(cls, text: str) -> FrameRange:
        """From `all` or `A:B`, where either end may be left out, and `2.5s` is a time."""
        if text.strip().lower() == "all":
            return cls()
        if text.count(":") != 1:
            raise UsageError(f"--frames is all or A:B, such as 10:20 or 2s:4.5s, not {shown(text)}")
        start, stop = (_position(end.strip().lower()) for end in text.split(":"))
        if stop is not None and (stop == 0 or (type(start) is type(stop) and stop <= (start or 0))):
            raise UsageError(f"--frames {text} holds no frame; A:B goes up to B, and leaves B out")
        return cls(start or 0, stop)


@dataclass(frozen=True)
class ReadOptions:
    """None leaves a choice to the file. Values are checked, and kept as the command line spells them."""

    frame: int | None = None
    """One frame or page, from 0."""
    raw: str | None = None
    """`WxH:LAYOUT[:STRIDES]`, for a file with no header."""
    matrix: str | None = None
    range: str | None = None
    frames: str | None = None
    """`all` or `A:B`; see `frame_range`."""
    deinterlace: bool | None = None
    gain_map: bool | None = None
    axes: str | None = None
    """A letter for each of an array's axes, in upper case, with `H` and `W` spelt `Y` and `X`."""
    at: str | None = None
    """`z=2,c=1`; see `plane_at`."""
    layer: str | None = None
    """An EXR file's layer, or an array of an `.npz`."""
    new: str | None = None
    """`WxH`: a black picture in place of an input."""
    fps: float | None = None
    """Frames a second, for an input with no clock of its own."""

    def __post_init__(self) -> None:
        for key, value in self.given.items():
            object.__setattr__(self, key, _checked(key, value))
        if self.frame is not None and self.frames is not None:
            raise UsageError("give --frame or --frames, not both")

    @property
    def given(self) -> dict[str, object]:
        return {key: value for key, value in vars(self).items() if value is not None}

    @property
    def frame_range(self) -> FrameRange | None:
        return None if self.frames is None else FrameRange.parse(self.frames)

    @property
    def plane_at(self) -> dict[str, int]:
        """The index that `at` gives each axis, by the axis's letter in upper case."""
        return _indices(self.at) if self.at else {}

    def arguments(self) -> list[str]:
        """These options as words of a command line."""
        words = []
        for key, value in self.given.items():
            name = key.replace("_", "-")
            words += (
                [f"--{'' if value else 'no-'}{name}"]
                if isinstance(value, bool)
                else [f"--{name}", str(value)]
            )
        return words


READ_KEYS = tuple(field.name for field in dataclasses.fields(ReadOptions))


def _checked(key: str, value: object) -> object:
    option = "--" + key.replace("_", "-")
    match key:
        case "frame":
            if isinstance(value, bool) or not hasattr(value, "__index__") or value.__index__() < 0:
                raise UsageError(f"--frame is a whole number from 0, not {shown(value)}")
            return value.__index__()
        case "raw":
            RawFormat.parse(str(value))
        case "frames":
            FrameRange.parse(str(value))
        case "matrix":
            return as_choice(str(value).lower().removeprefix("bt").removeprefix("."), MATRICES, option)
        case "range":
            return as_choice(value, RANGES, option)
        case "deinterlace" | "gain_map":
            return as_flag(value, option)
        case "axes":
            return _axes(value)
        case "at":
            text = (
                ",".join(f"{k}={v}" for k, v in value.items()) if isinstance(value, Mapping) else str(value)
            )
            return ",".join(f"{letter.lower()}={index}" for letter, index in _indices(text).items())
        case "new":
            return str(as_size(value, option))
        case "fps":
            if not 0.001 <= (fps := as_number(value, option)) <= 1000:
                raise UsageError(f"--fps is from 0.001 to 1000, not {shown(value)}")
            return fps
    return str(value)


def _position(text: str) -> int | float | None:
    if not text:
        return None
    position = (
        as_number(text[:-1], "a time in --frames") if text.endswith("s") else as_integer(text, "--frames")
    )
    if position < 0:
        raise UsageError(f"--frames counts from 0, so it cannot take {shown(text)}")
    return position


def _axes(value: object) -> str:
    axes = re.sub(r"[\s,]", "", str(value)).upper().translate(str.maketrans("HW", "YX"))
    if not (re.fullmatch("[A-Z]+", axes) and len(set(axes)) == len(axes) and {"Y", "X"} <= set(axes)):
        raise UsageError(
            f"--axes is a letter of its own for each axis, with YX or HW among them, not {shown(value)}"
        )
    return axes


def _indices(text: str) -> dict[str, int]:
    indices: dict[str, int] = {}
    for item in filter(str.strip, re.split("[,;]", text)):
        if not (match := re.fullmatch(r"\s*([A-Za-z])\s*=\s*([0-9]{1,10})\s*", item)):
            raise UsageError(f"--at gives axes their indices from 0, such as z=2,c=1, not {shown(text)}")
        if match[1].upper() in indices:
            raise UsageError(f"--at gives {match[1]} twice")
        indices[match[1].upper()] = int(match[2])
    return indices

"""Numbers, sizes, boxes and colours, as people write them in options, recipes and keywords."""

from __future__ import annotations

import math
import numbers
import re
import sys
from collections.abc import Mapping, Sequence
from typing import TypeVar

import numpy as np

from viewer.base.errors import UsageError, suggest
from viewer.base.geometry import Rect, Size

Colour = tuple[float, float, float, float]
"""sRGB and straight alpha, each from 0 to 1."""

_Word = TypeVar("_Word", bound=str)
_SIZE = r"([0-9]{1,10})\s*[xX×]\s*([0-9]{1,10})"
_OFFSET = r"\s*([+-][0-9]{1,10})"
_CSS_ALPHA = re.compile(r"rgba?\(\s*((?:\d+%?[\s,]+){2}\d+%?)\s*[,/]\s*([\d.]+)(%?)\s*\)")


def shown(value: object) -> str:
    """`value` quoted for a message, and cut short."""
    too_long_to_print = isinstance(value, int) and value.bit_length() > 256
    text = "a huge number" if too_long_to_print else repr(value)
    return text if len(text) <= 60 else f"{text[:57]}..."


def is_instance(value: object, module: str, name: str) -> bool:
    """`isinstance` without importing `module`: if nobody has imported it, `value` cannot be from it."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def as_number(value: object, subject: str) -> float:
    """A finite number, or text that spells one."""
    if isinstance(value, str | numbers.Real) and not isinstance(value, bool):
        try:
            if math.isfinite(number := float(value.replace("−", "-") if isinstance(value, str) else value)):
                return number
        except (ValueError, OverflowError):
            pass
    has_comma = isinstance(value, str) and re.fullmatch(r"\s*[-+−]?\d+,\d+\s*", value)
    hint = "; write a decimal point, not a comma" if has_comma else ""
    raise UsageError(f"{subject} must be a finite number, not {shown(value)}{hint}")


def as_integer(value: object, subject: str) -> int:
    number = as_number(value, subject)
    if not number.is_integer():
        raise UsageError(f"{subject} must be a whole number, not {shown(value)}")
    return int(number)


def as_numbers(value: object, subject: str) -> tuple[float, ...]:
    """A list of numbers: text with spaces between them, or a sequence, perhaps of rows."""
    if isinstance(value, np.ndarray):
        value = value.ravel().tolist()
    elif isinstance(value, str):
        value = value.replace(",", " ").split()
    items = value if isinstance(value, list | tuple) else [value]
    rows = (item if isinstance(item, list | tuple) else [item] for item in items)
    return tuple(as_number(item, f"each item of {subject}") for row in rows for item in row)


def as_flag(value: object, subject: str) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise UsageError(f"{subject} must be true or false, not {shown(value)}")
    return bool(value)


def as_choice(value: object, choices: Sequence[_Word], subject: str) -> _Word:
    word = value.strip().lower() if isinstance(value, str) else ""
    for choice in choices:
        if word == choice.lower():
            return choice
    raise UsageError(f"{subject} cannot be {shown(value)}; {suggest(word, choices)}")


def as_size(value: object, subject: str) -> Size:
    """`WxH`, or a pair."""
    if isinstance(value, str) and (match := re.fullmatch(_SIZE, value.strip())):
        value = match.groups()
    if not isinstance(value, list | tuple) or len(value) != 2:
        raise UsageError(f"{subject} must be WxH, such as 640x480, not {shown(value)}")
    size = Size(*(as_integer(side, subject) for side in value))
    if not 1 <= min(size) <= max(size) < 2**31:
        raise UsageError(f"{subject} must have sides from 1 to {2**31 - 1}, not {shown(str(size))}")
    return size


def as_rect(value: object, subject: str) -> Rect:
    """`WxH+X+Y`, `(x, y, width, height)`, or a mapping with those keys."""
    if isinstance(value, str) and (match := re.fullmatch(f"{_SIZE}(?:{_OFFSET}{_OFFSET})?", value.strip())):
        width, height, x, y = match.groups("0")
        value = (x, y, width, height)
    elif isinstance(value, Mapping):
        check_keys(value, Rect._fields, subject)
        if missing := [key for key in Rect._fields if key not in value]:
            raise UsageError(f"{subject} lacks the key {missing[0]!r}")
        value = [value[key] for key in Rect._fields]
    elif isinstance(value, np.ndarray):
        value = value.tolist()
    if not isinstance(value, list | tuple) or len(value) != 4:
        raise UsageError(f"{subject} must be WxH+X+Y, such as 640x480+10+20, not {shown(value)}")
    return Rect(as_integer(value[0], subject), as_integer(value[1], subject), *as_size(value[2:], subject))


def as_colour(value: object, subject: str) -> Colour:
    """`transparent`, a CSS colour, or 3 or 4 numbers from 0 to 255."""
    from PIL import ImageColor

    text = value.strip().lower() if isinstance(value, str) else None
    if text == "transparent":
        return 0.0, 0.0, 0.0, 0.0
    if text and (match := _CSS_ALPHA.fullmatch(text)):
        # CSS counts alpha up to 1, and Pillow up to 255, as the larger values here have always been taken.
        alpha = as_number(match[2], subject) / (100 if match[3] else 1)
        alpha = alpha if alpha <= 1 or match[3] else alpha / 255
        if alpha <= 1:
            return *as_colour(f"rgb({','.join(match[1].replace(',', ' ').split())})", subject)[:3], alpha
    try:
        is_css = text is not None and text.startswith(("#", *"abcdefghijklmnopqrstuvwxyz"))
        levels = ImageColor.getrgb(text) if text and is_css else as_numbers(value, subject)
    except ValueError:
        levels = ()
    if len(levels) not in (3, 4) or not all(0 <= level <= 255 for level in levels):
        raise UsageError(f"{subject} must be a colour name, #rrggbb[aa] or transparent, not {shown(value)}")
    red, green, blue, alpha = (*levels, 255)[:4]
    return red / 255, green / 255, blue / 255, alpha / 255


def check_keys(mapping: Mapping[str, object], known: Sequence[str], subject: str) -> None:
    for key in mapping:
        if key not in known:
            raise UsageError(f"{subject} has an unknown key {shown(key)}; {suggest(str(key), known)}")


def number_text(number: float) -> str:
    """The shortest text that reads back as `number`."""
    return repr(number + 0.0).removesuffix(".0")

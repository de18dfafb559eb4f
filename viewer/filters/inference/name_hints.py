"""What an argument's name suggests that it is for."""

from __future__ import annotations

import re
from typing import Literal

Side = Literal["width", "height", "output_width", "output_height"]

_SIDES: dict[Side, set[str]] = {
    "width": {"width", "w", "cols", "ncols", "columns", "nx", "sizex", "xsize", "dimx", "xdim"},
    "height": {"height", "h", "rows", "nrows", "ny", "sizey", "ysize", "dimy", "ydim"},
}
_OUTPUT_SIDES: dict[Side, Side] = {"width": "output_width", "height": "output_height"}
_INPUT_WORDS = {"src", "source", "in", "input", "old", "orig", "original"}
_OUTPUT_WORDS = {"dst", "dest", "destination", "out", "output", "result", "target", "new"}
_PICTURE_WORDS = {"image", "img", "im", "picture", "pic", "frame", "i", "ui", "u", "n", "num", "dev"}
_TABLE_WORDS = {"filter", "mask", "weights", "coeffs", "lut", "table", "taps"}
_LENGTH = re.compile(
    r"(?:n|num|number|total|array|data|buf|buffer|vec|vector)?(?:of)?"
    r"(?:len|length|size|pixels|elements?|elems?|items|entries|values|samples)?|\w*count"
)


def is_table(name: str) -> bool:
    return not _TABLE_WORDS.isdisjoint(_words(name))


def is_length(name: str) -> bool:
    """Whether `name` is that of a length, such as `n`, `iNumElements` or `pixel_count`."""
    return bool(_LENGTH.fullmatch(_gist(_words(name))))


def is_picture_size(name: str) -> bool:
    """Whether `name` means a side of the picture, or both. A bare `size` is more often a filter's."""
    gist = _gist(_words(name))
    return bool(side(name)) or gist in ("dim", "dims", "resolution") or (gist == "size" != name.lower())


def leaning(name: str) -> int:
    """1 for an output's name, -1 for an input's."""
    words = set(_words(name))
    return bool(words & _OUTPUT_WORDS) - bool(words & (_INPUT_WORDS | _TABLE_WORDS))


def side(name: str) -> Side | None:
    """The side of the picture that `name` means. A `filterWidth` means none."""
    spelt = re.sub(r"^(image|img|src|dst|in|out|num)(?=width|height|cols|rows|[wh]$)", r"\1 ", name.lower())
    words = spelt.split() if " " in spelt else _words(name)
    for found, names in _SIDES.items():
        if _gist(words) in names or "".join(words) in names:
            return found if _OUTPUT_WORDS.isdisjoint(words) else _OUTPUT_SIDES[found]
    return None


def _words(name: str) -> list[str]:
    """`imageWidth` and `image_width` alike are `image` and `width`."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]


def _gist(words: list[str]) -> str:
    """The `words` joined, without those that only say which picture is meant."""
    rest = "".join(word for word in words if word not in _INPUT_WORDS | _OUTPUT_WORDS | _PICTURE_WORDS)
    return rest or "".join(words[-1:])

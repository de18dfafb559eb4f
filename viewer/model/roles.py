"""Works out what each argument of a kernel is for."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from typing import Literal

from viewer.model.errors import UsageError
from viewer.model.habits import Habits
from viewer.model.signature import Argument

Shape = Literal["image", "buffer", "flat", "native"]
"""Images; packed buffers, launched in two dimensions; the same in one; buffers of pixel.h's `pixel`."""

Role = Literal[
    "source",
    "destination",
    "width",
    "height",
    "output_width",
    "output_height",
    "sampler",
    "count",
    "elements",
    "parameter",
]
"""What an argument is given. `NAME_count` takes the length of the list `NAME`. `elements` is a parameter
that, left at 0, takes the length of a flat kernel's buffers."""

Roles = tuple[tuple[Argument, Role], ...]

SUPPORTED_SIGNATURES = (
    "  kernel void f(read_only image2d_t src, write_only image2d_t dst, ...)\n"
    "  kernel void f(global const T *src, global T *dst, int width, int height, ...)"
    "  where T is uchar, ushort, float or a 4-vector of one"
)

_SIDES: dict[Role, set[str]] = {
    "width": {"width", "w", "cols", "ncols", "columns", "nx", "sizex", "xsize", "dimx", "xdim"},
    "height": {"height", "h", "rows", "nrows", "ny", "sizey", "ysize", "dimy", "ydim"},
}
_OUTPUT_SIDES: dict[Role, Role] = {"width": "output_width", "height": "output_height"}
_INPUT_WORDS = {"src", "source", "in", "input", "old", "orig", "original"}
_OUTPUT_WORDS = {"dst", "dest", "destination", "out", "output", "result", "target", "new"}
_PICTURE_WORDS = {"image", "img", "im", "picture", "pic", "frame", "i", "ui", "u", "n", "num", "dev"}
_TABLE_WORDS = {"filter", "mask", "weights", "coeffs", "lut", "table"}


def assign_roles(
    name: str, arguments: Sequence[Argument], habits: Habits, settable: Collection[str]
) -> tuple[Shape, Roles]:
    """`settable` are the arguments that annotations make parameters, whatever they are called."""

    def unsupported(why: str) -> UsageError:
        return UsageError(f"kernel {name} {why}; the supported signatures are\n{SUPPORTED_SIGNATURES}")

    pictures = [a for a in arguments if a.is_picture]
    writable = [a for a in pictures if a.is_writable]
    if len(pictures) < 2 or not writable:
        raise unsupported("needs a source and a destination")
    # Textbooks often leave const off their inputs. Unless the names say otherwise, the output comes last.
    destination = max(reversed(writable), key=lambda a: (a.is_image, _leaning(a)))
    source = min(
        (a for a in pictures if a is not destination),
        key=lambda a: (a.is_image != destination.is_image, "constant" in a.qualifiers, _is_table(a)),
    )
    if source.is_image != destination.is_image or (source.type == "pixel") != (destination.type == "pixel"):
        raise unsupported(f"reads {source.type} but writes {destination.type}")
    if any(a.is_image and a.is_writable for a in pictures if a is not destination):
        raise unsupported("writes more than one image")
    if any(a.is_image and habits.image_access(a.name) == "i" for a in pictures):
        raise unsupported("uses images of signed integers, not read_imagef or read_imageui")

    lists = {f"{a.name}_count" for a in arguments if a.is_buffer}
    integers = [a for a in arguments if a.is_integer and a.name not in lists and a.name not in settable]
    roles = _find_sides(integers, habits, source)
    shape = _shape(source, {role: a.name for a, role in roles.items()}, habits)
    if shape == "native" and not roles:
        raise unsupported("works on pixel.h's pixels, so it needs a width and a height")
    roles |= {source: "source", destination: "destination"}
    for argument in arguments:
        if argument in roles:
            continue
        if argument.type == "sampler_t":
            roles[argument] = "sampler"
        elif argument.name in lists and argument.is_integer:
            roles[argument] = "count"
        elif shape == "flat" and argument in integers and habits.stops_at(argument.name):
            roles[argument] = "elements"
        elif argument in pictures or (
            argument.number_type and (argument.is_buffer or not argument.is_pointer)
        ):
            if argument.is_writable and argument not in pictures:
                raise unsupported(f"may write to {argument.name!r} as well as to its destination")
            roles[argument] = "parameter"
        else:
            kind = f"{'local ' * ('local' in argument.qualifiers)}{argument.type}{'*' * argument.is_pointer}"
            raise unsupported(f"takes {argument.name!r}, a {kind}")
    return shape, tuple((argument, roles[argument]) for argument in arguments)


def _words(argument: Argument) -> list[str]:
    """`imageWidth` and `image_width` alike are `image` and `width`."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", argument.name)]


def _is_table(argument: Argument) -> bool:
    return not _TABLE_WORDS.isdisjoint(_words(argument))


def _leaning(argument: Argument) -> int:
    """1 for an output's name, -1 for an input's."""
    words = set(_words(argument))
    return bool(words & _OUTPUT_WORDS) - bool(words & (_INPUT_WORDS | _TABLE_WORDS))


def _named_side(argument: Argument) -> Role | None:
    """A `filterWidth` is no side of the picture."""
    spelt = re.sub(
        r"^(image|img|src|dst|in|out|num)(?=width|height|cols|rows|[wh]$)", r"\1 ", argument.name.lower()
    )
    words = spelt.split() if " " in spelt else _words(argument)
    rest = "".join(word for word in words if word not in _INPUT_WORDS | _OUTPUT_WORDS | _PICTURE_WORDS)
    for side, names in _SIDES.items():
        if rest in names or "".join(words) in names:
            return side if _OUTPUT_WORDS.isdisjoint(words) else _OUTPUT_SIDES[side]
    return None


def _find_sides(integers: Sequence[Argument], habits: Habits, source: Argument) -> dict[Argument, Role]:
    """By their names wherever they stand; else, for buffers, they are the first two integers."""
    found: dict[Role, Argument] = {}
    for argument in integers:
        if side := _named_side(argument):
            found.setdefault(side, argument)
    needs_width = not source.is_image and habits.uses_rows and not habits.asks_size
    if not found and needs_width:
        return dict(zip(integers, _SIDES, strict=False))
    # Alone, a `width` is as likely to be that of a line.
    return {argument: side for side, argument in found.items()} if len(found) > 1 or needs_width else {}


def _shape(source: Argument, sides: dict[Role, str], habits: Habits) -> Shape:
    if source.is_image or source.type == "pixel":
        return "image" if source.is_image else "native"
    if habits.uses_rows:
        return "buffer"
    counts_pixels = (
        "width" in sides and "height" in sides and habits.multiplies(sides["width"], sides["height"])
    )
    return "buffer" if sides and not counts_pixels else "flat"

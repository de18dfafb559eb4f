"""Works out what each argument of a filter's kernels is for."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import Literal, NamedTuple

from viewer.base.errors import UsageError
from viewer.filters.expression import LAUNCH_NAMES
from viewer.filters.inference import name_hints
from viewer.filters.inference.indexing import Indexing
from viewer.filters.inference.usage import Usage
from viewer.filters.source.argument import Argument

Shape = Literal["image", "buffer", "flat", "native"]
"""Images; packed buffers, launched in two dimensions; the same in one; buffers of pixel.h's `pixel`."""

Role = Literal[
    "source",
    "destination",
    "previous",
    "scratch",
    "local",
    "width",
    "height",
    "output_width",
    "output_height",
    "sampler",
    "count",
    "elements",
    "context",
    "constant",
    "parameter",
]
"""What an argument is given. `NAME_count` takes the length of the list `NAME`. `elements` is a parameter
that, left at 0, takes the length of a flat kernel's buffers. `context` is one of `CONTEXT`. A `constant` is
an expression that a pass gives. A kernel that works in place has a destination and no source."""

CONTEXT = {"time": "float", "frame": "int", "mouse": "float2", "is_linear": "int"}
"""The arguments that clview fills in if they are left with no value, and their types."""

SUPPORTED_SIGNATURES = (
    "  kernel void f(read_only image2d_t src, write_only image2d_t dst, ...)\n"
    "  kernel void f(global const T *src, global T *dst, int width, int height, ...)"
    "  where T is uchar, ushort, float or a 4-vector of one"
)

_SIDES: tuple[Role, Role] = ("width", "height")
_LIKE_TYPES = {"uint": "int", "double": "float"}


class Binding(NamedTuple):
    argument: Argument
    role: Role
    name: str
    """The buffer or parameter that it is given, by the name that all passes share; or a constant's text."""


class Candidate(NamedTuple):
    """One kernel of a filter, before its arguments have roles."""

    kernel: str
    arguments: tuple[Argument, ...]
    usage: Usage
    bound: Mapping[str, str]

    def name_of(self, argument: Argument) -> str:
        return self.bound.get(argument.name, argument.name)

    def refusal(self, why: str) -> UsageError:
        return UsageError(f"kernel {self.kernel} {why}")


def assign_roles(
    candidate: Candidate, memory: Mapping[str, Role], settable: Collection[str], given: Collection[str]
) -> tuple[Shape, tuple[Binding, ...]]:
    """`memory` has the roles of the filter's pictures and scratch buffers.

    `settable` are the names that annotations make parameters; `given` are those with values.
    """
    arguments, usage, name_of = candidate.arguments, candidate.usage, candidate.name_of
    roles: dict[Argument, Role] = {}
    for argument in arguments:
        name = name_of(argument)
        is_free = name not in settable and name not in given
        if argument.is_local:
            roles[argument] = "local"
        elif argument.is_image or argument.is_buffer:
            roles |= {argument: memory[name]} if name in memory else {}
        elif argument.name in candidate.bound and (name in LAUNCH_NAMES or not name.isidentifier()):
            roles[argument] = "constant"
        elif is_free and CONTEXT.get(name) == _LIKE_TYPES.get(argument.type, argument.type):
            roles[argument] = "context"
    pictures = [
        a for role in ("source", "destination", "previous", "scratch") for a in roles if roles[a] == role
    ]
    if not pictures:
        raise candidate.refusal("uses no picture and no @buffer")
    lists = {f"{a.name}_count" for a in arguments if a.is_buffer}
    integers = [
        a
        for a in arguments
        if a.is_integer
        and a not in roles
        and not (a.name in lists or a.name in settable or a.name in candidate.bound)
    ]
    leading = next((a for a in pictures if not a.is_image and roles[a] != "scratch"), pictures[0])
    sides = _find_sides(integers, usage, leading)
    shape = _shape(leading, {role: a.name for a, role in sides.items()}, usage)
    if shape == "native" and not (sides or usage.asks_size or "constant" in roles.values()):
        raise candidate.refusal("works on pixel.h's pixels, so it needs a width and a height")
    roles |= sides
    for argument in arguments:
        if argument in roles:
            continue
        if argument.type == "sampler_t":
            roles[argument] = "sampler"
        elif argument.name in lists and argument.is_integer:
            roles[argument] = "count"
        elif shape == "flat" and argument in integers and _is_element_count(argument.name, usage):
            roles[argument] = "elements"
        elif argument.is_plain_picture or (
            argument.fields and (argument.is_buffer or not argument.is_pointer)
        ):
            roles[argument] = "parameter"
        else:
            raise candidate.refusal(unusable(argument))
    return shape, tuple(Binding(argument, roles[argument], name_of(argument)) for argument in arguments)


def unusable(argument: Argument) -> str:
    """Why clview cannot give `argument` a value, as the end of a sentence about its kernel."""
    what = f"takes {argument.name!r} as {argument}"
    if argument.type.startswith("image") or argument.fields or argument.type in ("pointer", "void"):
        return f"{what}; the supported signatures are\n{SUPPORTED_SIGNATURES}"
    if argument.type.startswith(("struct", "union", "array")):
        return f"{what}, whose layout is not known: it must hold numbers alone, laid out as usual"
    return f"{what}, which the file does not define; give @define={argument.type}=TYPE or @include=FILE"


def _is_element_count(name: str, usage: Usage) -> bool:
    return name_hints.is_length(name) and name in Indexing(usage.code).limits(0)


def _find_sides(integers: Sequence[Argument], usage: Usage, source: Argument) -> dict[Argument, Role]:
    """The picture's sides: by their names; else, for buffers, by their use or their order."""
    found: dict[Role, Argument] = {}
    for argument in integers:
        if side := name_hints.side(argument.name):
            found.setdefault(side, argument)
    sides = {argument: side for side, argument in found.items()}
    if len(found) > 1:
        return sides
    if source.is_image:
        return {}
    indexing = Indexing(usage.code)
    if usage.uses_rows and not usage.asks_size:
        return sides or dict(zip(_unnamed_sides(integers, indexing, source), _SIDES, strict=False))
    # Alone, a `width` is as likely to be that of a line.
    strides = {stride.name for stride in indexing.strides(source.name) if stride.row_axes}
    return sides if "width" in found and found["width"].name in strides else {}


def _unnamed_sides(integers: Sequence[Argument], indexing: Indexing, source: Argument) -> list[Argument]:
    """The width, then the height: the first two integers, unless the index or the guards differ."""
    limits = [[a for a in integers if a.name in names] for names in map(indexing.limits, (0, 1))]
    widths = {
        (argument, int(stride.row_axes == {1}))
        for stride in indexing.strides(source.name)
        for argument in integers
        if argument.name == stride.name and stride.row_axes
    }
    if len(widths) == 1:
        width, row_axis = widths.pop()
        # A factor that is neither first nor guarded may be a pitch.
        if width in (*integers[:2], *limits[1 - row_axis]):
            others = [a for a in (*limits[row_axis], *integers) if a != width]
            return [width, *others[:1]]
    is_swapped = len(integers) > 1 and limits == [[integers[1]], [integers[0]]]
    return list(integers[1::-1] if is_swapped else integers[:2])


def _shape(source: Argument, sides: dict[Role, str], usage: Usage) -> Shape:
    if source.is_image or source.type == "pixel":
        return "image" if source.is_image else "native"
    if usage.uses_rows:
        return "buffer"
    counts_pixels = "width" in sides and (
        ("height" in sides and usage.multiplies(sides["width"], sides["height"]))
        or Indexing(usage.code).splits_by(sides.get("output_width", sides["width"]))
    )
    return "buffer" if sides and not counts_pixels else "flat"

"""Works out what each argument of a kernel is for."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Literal

from viewer.base.errors import UsageError
from viewer.filters.inference import name_hints
from viewer.filters.inference.indexing import Indexing
from viewer.filters.inference.usage import Usage
from viewer.filters.source.signature import Argument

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

_SIDES: tuple[Role, Role] = ("width", "height")


def assign_roles(
    name: str, arguments: Sequence[Argument], usage: Usage, settable: Collection[str]
) -> tuple[Shape, Roles]:
    """`settable` are the arguments that annotations make parameters, whatever they are called."""

    def unsupported(why: str) -> UsageError:
        return UsageError(f"kernel {name} {why}; the supported signatures are\n{SUPPORTED_SIGNATURES}")

    pictures = [a for a in arguments if a.is_picture]
    writable = [a for a in pictures if a.is_writable]
    if len(pictures) < 2 or not writable:
        raise unsupported("needs a source and a destination")
    destination = _find_destination(writable, usage)
    source = min(
        (a for a in pictures if a is not destination),
        key=lambda a: (
            a.is_image != destination.is_image,
            "constant" in a.qualifiers,
            name_hints.is_table(a.name),
        ),
    )
    if source.is_image != destination.is_image or (source.type == "pixel") != (destination.type == "pixel"):
        raise unsupported(f"reads {source.type} but writes {destination.type}")
    if any(a.is_image and a.is_writable for a in pictures if a is not destination):
        raise unsupported("writes more than one image")
    if any(a.is_image and usage.image_access(a.name) == "i" for a in pictures):
        raise unsupported("uses images of signed integers, not read_imagef or read_imageui")

    lists = {f"{a.name}_count" for a in arguments if a.is_buffer}
    integers = [a for a in arguments if a.is_integer and a.name not in lists and a.name not in settable]
    roles = _find_sides(integers, usage, source)
    shape = _shape(source, {role: a.name for a, role in roles.items()}, usage)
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
        elif shape == "flat" and argument in integers and _is_element_count(argument.name, usage):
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


def _find_destination(writable: Sequence[Argument], usage: Usage) -> Argument:
    """Textbooks often leave const off their inputs. If neither code nor names tell, it comes last."""
    if len(writable) == 1:
        return writable[0]
    indexing = Indexing(usage.code)

    def likelihood(argument: Argument) -> tuple[int, ...]:
        name = argument.name
        return (
            argument.is_image,
            -indexing.is_only_read(name),
            name_hints.leaning(name),
            indexing.is_assigned(name),
        )

    return max(reversed(writable), key=likelihood)


def _is_element_count(name: str, usage: Usage) -> bool:
    return name_hints.is_length(name) and name in Indexing(usage.code).limits(0)


def _find_sides(integers: Sequence[Argument], usage: Usage, source: Argument) -> dict[Argument, Role]:
    """By their names wherever they stand; else, for buffers, by their use or their order."""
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
    """The width, then the height: the first two, unless the source's index or the guards say otherwise."""
    limits = [[a for a in integers if a.name in names] for names in map(indexing.limits, (0, 1))]
    widths = {
        (argument, int(stride.row_axes == {1}))
        for stride in indexing.strides(source.name)
        for argument in integers
        if argument.name == stride.name and stride.row_axes
    }
    if len(widths) == 1:
        width, row_axis = widths.pop()
        # One that is neither first nor guarded may be a pitch.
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

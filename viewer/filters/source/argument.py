"""One argument of a kernel."""

from __future__ import annotations

import re
import struct
from dataclasses import dataclass
from typing import NamedTuple

INTEGER_RANGES = {
    f"{prefix}{name}": (0, 2**bits - 1) if prefix else (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)
    for name, bits in (("char", 8), ("short", 16), ("int", 32), ("long", 64))
    for prefix in ("", "u")
}
STRUCT_CODES = dict(zip([*INTEGER_RANGES, "half", "float", "double"], "bBhHiIqQefd", strict=True))
"""For each scalar type, its letter in the `struct` module and in NumPy."""

NATIVE_TYPES = ("pixel", "sample")
"""pixel.h's types, which stand for whichever format a kernel is built for."""

_NUMBER = re.compile(rf"({'|'.join(STRUCT_CODES)})(2|3|4|8|16)?")
_PLAIN_PICTURE_TYPES = ("uchar", "ushort", "float", "uchar4", "ushort4", "float4", *NATIVE_TYPES)


def scalar_bytes(scalar: str) -> int:
    return struct.calcsize("=" + STRUCT_CODES[scalar])


class Field(NamedTuple):
    """Numbers of one type that lie side by side: a scalar, a vector or an array."""

    path: str
    """Such as `.gain` within a structure; otherwise empty."""
    scalar: str
    length: int
    offset: int

    @property
    def nbytes(self) -> int:
        return self.length * scalar_bytes(self.scalar)


def numbers_of(type_name: str) -> tuple[tuple[Field, ...], int]:
    """The fields and the size of a scalar or vector type. Any other type has neither."""
    if not (match := _NUMBER.fullmatch(type_name)):
        return (), 0
    lanes = int(match[2] or 1)
    return (Field("", match[1], lanes, 0),), scalar_bytes(match[1]) * (4 if lanes == 3 else lanes)


def plain_arguments(listed: str) -> tuple[Argument, ...]:
    """A built-in filter's arguments, each its qualifiers, a type of one word and a name.

    Loading the real parser would take longer than most filters do.
    """
    arguments = []
    for text in listed.strip("()").split(","):
        *qualifiers, type_name, name = re.findall(r"\w+", text.replace("restrict ", ""))
        arguments.append(
            Argument(name, type_name, "*" in text, frozenset(qualifiers), *numbers_of(type_name))
        )
    return tuple(arguments)


@dataclass(frozen=True)
class Argument:
    name: str
    type: str
    """Without qualifiers or `*`: `uchar4`, `image2d_t`, `struct options`."""
    is_pointer: bool
    qualifiers: frozenset[str]
    fields: tuple[Field, ...] = ()
    """The numbers in a value of `type`. Empty for an image, a sampler or a type that is not understood."""
    nbytes: int = 0
    """The size of a value of `type`."""

    @property
    def is_image(self) -> bool:
        return self.type == "image2d_t"

    @property
    def is_buffer(self) -> bool:
        return self.is_pointer and bool(self.qualifiers & {"global", "constant"})

    @property
    def is_local(self) -> bool:
        return self.is_pointer and "local" in self.qualifiers

    @property
    def is_structure(self) -> bool:
        return bool(self.fields and self.fields[0].path)

    @property
    def is_plain_picture(self) -> bool:
        """Whether its type is taken for a picture's with no further sign."""
        return self.is_image or (self.is_buffer and self.type in _PLAIN_PICTURE_TYPES)

    @property
    def can_be_picture(self) -> bool:
        return self.is_plain_picture or (self.is_buffer and self.samples is not None)

    @property
    def is_integer(self) -> bool:
        return self.type in INTEGER_RANGES and not self.is_pointer

    @property
    def samples(self) -> tuple[str, int] | None:
        """The scalar type, and how many fill an element: `("float", 4)` for a `float3` or a `float4`."""
        scalars = {field.scalar for field in self.fields}
        return (scalar := scalars.pop(), self.nbytes // scalar_bytes(scalar)) if len(scalars) == 1 else None

    @property
    def is_writable(self) -> bool:
        if self.is_image:
            return "write_only" in self.qualifiers
        return self.is_buffer and not self.qualifiers & {"const", "constant"}

    def __str__(self) -> str:
        return f"{'local ' * self.is_local}{self.type}{'*' * self.is_pointer}"

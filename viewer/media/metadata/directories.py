"""Directories of tags: the structure that TIFF, EXIF and multi-picture JPEG share."""

from __future__ import annotations

import os
import struct
from collections.abc import Container, Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import BinaryIO, NamedTuple, TypeAlias

import numpy as np

from viewer.picture.pixels import Pixels

# Each field type's NumPy type, and how many of those make one value.
_TYPES = {
    **dict.fromkeys((1, 2, 6, 7, 129), ("u1", 1)),
    **dict.fromkeys((3, 8), ("u2", 1)),
    **dict.fromkeys((4, 9, 11, 13), ("u4", 1)),
    **dict.fromkeys((5, 10), ("u4", 2)),
    **dict.fromkeys((12, 16, 17, 18), ("u8", 1)),
}
_TEXT, _SHORT, _LONG, _RATIO, _LONG8 = 2, 3, 4, 5, 16
_SIGNED, _FLOATS = (6, 8, 9, 10, 17), (11, 12)
_MOST_ENTRIES = 1000
_MOST_BYTES = 32 << 20

EXIF, GPS, INTEROPERABILITY = 34665, 34853, 40965
_CHILDREN = {0: (EXIF, GPS), EXIF: (INTEROPERABILITY,)}


class Field(NamedTuple):
    type: int
    words: Pixels
    """The value's bits as unsigned integers, which is enough to change its byte order."""
    position: int = 0
    """Where the value lies in the file that it was read from."""

    @classmethod
    def of_text(cls, text: str) -> Field:
        return cls(_TEXT, np.frombuffer(text.encode() + b"\0", np.uint8))

    @classmethod
    def of_short(cls, number: int) -> Field:
        return cls(_SHORT, np.array([number], np.uint16))

    @classmethod
    def of_ratio(cls, value: float) -> Field:
        ratio = Fraction(min(value, 1e9)).limit_denominator(int(1e9 / min(max(value, 1), 1e9)))
        return cls(_RATIO, np.array(ratio.as_integer_ratio(), np.uint32))

    @property
    def number(self) -> int:
        return int(self.words[0])

    @property
    def values(self) -> list[float]:
        """The field's numbers, with ratios divided out. A ratio over zero, or NaN, is 0."""
        kind = "i" if self.type in _SIGNED else "f" if self.type in _FLOATS else "u"
        numbers: list[float] = np.nan_to_num(
            self.words.view(self.words.dtype.str.replace("u", kind))
        ).tolist()
        if _TYPES[self.type][1] == 1:
            return numbers
        return [
            top / bottom if bottom else 0 for top, bottom in zip(numbers[::2], numbers[1::2], strict=True)
        ]

    @property
    def text(self) -> str:
        return decoded(self.words.tobytes().partition(b"\0")[0]).strip()

    def equals(self, other: object) -> bool:
        return isinstance(other, Field) and other.type == self.type and other.values == self.values


Tree: TypeAlias = "dict[int, Field | Tree]"


def decoded(text: bytes) -> str:
    """Text that may be UTF-8 or Latin-1: formats name the one, and writers use the other."""
    try:
        return text.decode()
    except UnicodeDecodeError:
        return text.decode("latin-1")


@dataclass(frozen=True)
class TagLayout:
    """A file's byte order, and whether it is BigTIFF."""

    order: str = "<"
    is_big: bool = False

    @classmethod
    def of(cls, file: BinaryIO) -> tuple[TagLayout, int]:
        """A file's layout and the offset of its first directory; ValueError if it has none."""
        file.seek(0)
        head = file.read(16).ljust(16, b"\0")
        if head[:2] not in (b"II", b"MM"):
            raise ValueError("not a directory of tags")
        layout = cls("<" if head[:2] == b"II" else ">", 43 in head[2:4])
        return layout, layout.offset.unpack_from(head, layout.offset.size)[0]

    @property
    def offset(self) -> struct.Struct:
        """How an offset is packed. The header has the first directory's offset at byte `offset.size`."""
        return struct.Struct(self.order + ("Q" if self.is_big else "I"))

    @property
    def _count(self) -> struct.Struct:
        return struct.Struct(self.order + ("Q" if self.is_big else "H"))

    @property
    def _entry(self) -> struct.Struct:
        return struct.Struct(self.order + ("HHQ8s" if self.is_big else "HHI4s"))

    def link_position(self, file: BinaryIO, offset: int) -> int:
        """Where the directory at `offset` keeps the offset of the next."""
        return offset + self._count.size + self._entry_count(file, offset) * self._entry.size

    def fields(
        self, file: BinaryIO, offset: int, wanted: Container[int] | None = None
    ) -> Iterator[tuple[int, Field]]:
        """The tags and fields of the directory at `offset`. Broken and empty fields are passed over."""
        file_bytes, budget = file.seek(0, os.SEEK_END), _MOST_BYTES
        table = file.read(self._entry_count(file, offset) * self._entry.size)
        for start in range(0, len(table) - self._entry.size + 1, self._entry.size):
            tag, kind, count, inline = self._entry.unpack_from(table, start)
            if kind not in _TYPES or (wanted is not None and tag not in wanted):
                continue
            dtype = np.dtype(self.order + _TYPES[kind][0])
            size = count * _TYPES[kind][1] * dtype.itemsize
            position = offset + self._count.size + start + self._entry.size - len(inline)
            if size > len(inline):
                (position,) = self.offset.unpack(inline)
            if 0 < size <= min(budget, file_bytes - position):
                budget -= size
                file.seek(position)
                yield tag, Field(kind, np.frombuffer(file.read(size), dtype), position)

    def tree(
        self, file: BinaryIO, offset: int, wanted: Container[int] | None = None, parent: int = 0
    ) -> Tree:
        """The directory at `offset`, with the EXIF and GPS directories that it points to."""
        children = _CHILDREN.get(parent, ())
        return {
            tag: self.tree(file, field.number, None, tag) if tag in children else field
            for tag, field in self.fields(file, offset, wanted)
        }

    def pack(self, tree: Tree, offset: int) -> bytes:
        """The bytes of `tree`, to be placed at the even `offset`."""
        table, values = bytearray(self._count.pack(len(tree))), bytearray()
        values_offset = offset + len(table) + len(tree) * self._entry.size + self.offset.size
        for tag, field in sorted(tree.items()):
            here = values_offset + len(values)
            if isinstance(field, Field):
                kind, count = field.type, len(field.words) // _TYPES[field.type][1]
                data = field.words.astype(self.order + field.words.dtype.str[1:]).tobytes()
            else:
                kind, count, data = _LONG8 if self.is_big else _LONG, 1, self.offset.pack(here)
                values += self.pack(field, here)
            if len(data) > self.offset.size:
                values += data + bytes(len(data) % 2)
                data = self.offset.pack(here)
            table += self._entry.pack(tag, kind, count, data)
        return bytes(table + bytes(self.offset.size) + values)

    def append(self, file: BinaryIO, tree: Tree) -> int:
        """Write `tree` at the end of the file, and return its offset."""
        file.write(bytes(file.seek(0, os.SEEK_END) % 2))
        offset = file.tell()
        file.write(self.pack(tree, offset))
        return offset

    def link(self, file: BinaryIO, position: int, offset: int) -> None:
        """Make the link at `position` point to the directory at `offset`."""
        file.seek(position)
        file.write(self.offset.pack(offset))

    def _entry_count(self, file: BinaryIO, offset: int) -> int:
        file.seek(min(offset, file.seek(0, os.SEEK_END)))
        (count,) = self._count.unpack(file.read(self._count.size).ljust(self._count.size, b"\0"))
        return min(int(count), _MOST_ENTRIES)

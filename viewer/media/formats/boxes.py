"""The boxes that HEIF, JPEG 2000 and JPEG XL files are made of."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from typing import NamedTuple

from viewer.media.formats.decoder import CutOffError


class Box(NamedTuple):
    kind: bytes
    start: int
    """Where the body begins, in the data that the box was found in."""
    body: memoryview


def boxes(data: bytes | memoryview, start: int = 0, end: int | None = None) -> Iterator[Box]:
    """The boxes from `start` to `end`. Bytes after the last box, such as padding, are passed over."""
    end = len(data) if end is None else end
    while start + 8 <= end:
        size, kind = struct.unpack_from(">I4s", data, start)
        head = 16 if size == 1 else 8
        size = {0: end - start, 1: int.from_bytes(data[start + 8 : start + 16])}.get(size, size)
        if not head <= size <= end - start:
            if kind in (b"jp2h", b"jp2c", b"jxlc", b"jxlp"):
                raise CutOffError
            return
        yield Box(kind, start + head, memoryview(data)[start + head : start + size])
        start += size


def box(kind: bytes, *parts: bytes | memoryview) -> bytes:
    return b"".join([(8 + sum(map(len, parts))).to_bytes(4), kind, *parts])

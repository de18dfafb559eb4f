"""The boxes that wrap a JPEG 2000 or JPEG XL codestream."""

from __future__ import annotations

import struct
from collections.abc import Iterator

from viewer.media.formats.decoder import CutOffError


def boxes(data: memoryview) -> Iterator[tuple[bytes, memoryview]]:
    """Each box's type and body. Bytes after the last box, such as padding, are passed over."""
    while len(data) >= 8:
        size, kind = struct.unpack_from(">I4s", data)
        start = 16 if size == 1 else 8
        size = {0: len(data), 1: int.from_bytes(data[8:16])}.get(size, size)
        if not start <= size <= len(data):
            if kind in (b"jp2h", b"jp2c", b"jxlc", b"jxlp"):
                raise CutOffError
            return
        yield kind, data[start:size]
        data = data[size:]

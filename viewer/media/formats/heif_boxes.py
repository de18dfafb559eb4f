"""The items in HEIF, the container of HEIC and AVIF: what the decoders' bindings do not pass on."""

from __future__ import annotations

import io
from collections.abc import Iterator

from viewer.media.formats.boxes import Box, boxes

_IN_FILE, _IN_IDAT = 0, 1


class _Fields(io.BytesIO):
    """A full box's body, read as big-endian numbers."""

    def __init__(self, body: memoryview | bytes) -> None:
        super().__init__(body)
        self.version, self.flags = self.take(1), self.take(3)

    def take(self, size: int) -> int:
        if len(data := self.read(size)) < size:
            raise ValueError("a box is too short for what it lists")
        return int.from_bytes(data)


class Items:
    """The `meta` box of a file. A sequence may have none, and then has no items."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        meta = next((each for each in boxes(data) if each.kind == b"meta"), None)
        self.parts = {each.kind: each for each in self._inside(meta, 4)}
        self.primary = int.from_bytes(self._body(b"pitm")[4:])
        self.entries: dict[int, Box] = {}
        """Each item's `infe` box."""
        for entry in self._inside(self.parts.get(b"iinf"), 8 if any(self._body(b"iinf")[:1]) else 6):
            self.entries[int.from_bytes(entry.body[4 : 8 if entry.body[0] > 2 else 6])] = entry
        self.property_parts = {each.kind: each for each in self._inside(self.parts.get(b"iprp"))}
        self.all_properties = list(self._inside(self.property_parts.get(b"ipco")))

    def kind(self, item: int) -> bytes:
        start = self._kind_position(item)
        return self.data[start : start + 4]

    def associations(self) -> dict[int, list[int]]:
        """Each item's properties, numbered from 1, with 0x8000 set on the essential ones."""
        if b"ipma" not in self.property_parts:
            return {}
        fields, found = _Fields(self.property_parts[b"ipma"].body), {}
        for _ in range(fields.take(4)):
            item = fields.take(4 if fields.version else 2)
            words = [fields.take(1 + fields.flags % 2) for _ in range(fields.take(1))]
            found[item] = words if fields.flags % 2 else [word << 8 & 0x8000 | word & 0x7F for word in words]
        return found

    def properties(self, item: int) -> dict[bytes, bytes]:
        """An item's properties by kind. A `colr` box goes by its own kind: `nclx`, `prof` or `rICC`."""
        numbers = (word & 0x7FFF for word in self.associations().get(item, []))
        found = [self.all_properties[n - 1] for n in numbers if 0 < n <= len(self.all_properties)]
        return dict(
            (bytes(body[:4]), bytes(body[4:])) if kind == b"colr" else (kind, bytes(body))
            for kind, _, body in found
        )

    def sources(self, item: int) -> list[int]:
        """The items that a derived item is made from."""
        size = 4 if any(self._body(b"iref")[:1]) else 2
        for kind, _, body in self._inside(self.parts.get(b"iref"), 4):
            if kind == b"dimg" and int.from_bytes(body[:size]) == item:
                return [int.from_bytes(body[at : at + size]) for at in range(size + 2, len(body), size)]
        return []

    def extents(self) -> dict[int, list[tuple[int, int]]]:
        """Each item's pieces, as positions in the file and lengths."""
        fields, found = _Fields(self._body(b"iloc")), {}
        offset_size, length_size = divmod(fields.take(1), 16)
        base_size, index_size = divmod(fields.take(1), 16)
        id_size = 4 if fields.version > 1 else 2
        for _ in range(fields.take(id_size)):
            item, method = fields.take(id_size), fields.take(2) % 16 if fields.version else _IN_FILE
            fields.take(2)
            base = fields.take(base_size) + (self.parts[b"idat"].start if method == _IN_IDAT else 0)
            sizes = (index_size if fields.version else 0, offset_size, length_size)
            pieces = [
                [fields.take(size) for size in sizes] for _ in range(fields.take(2) if any(sizes) else 0)
            ]
            found[item] = [(base + offset, length) for _, offset, length in pieces]
        return found

    def content(self, item: int) -> bytes:
        return b"".join(self.data[start : start + length] for start, length in self.extents()[item])

    def with_primary(self, item: int) -> bytes:
        """The file with a hidden item as its picture, which is the only way to have a binding decode it."""
        data, primary = bytearray(self.data), self.parts[b"pitm"]
        data[primary.start + 4 : primary.start + len(primary.body)] = item.to_bytes(len(primary.body) - 4)
        data[self.entries[item].start + 3] &= ~1
        for other in self.entries:
            if self.kind(other) == b"tmap":  # A decoder would look for a gain map of the gain map.
                data[self._kind_position(other) : self._kind_position(other) + 4] = b"none"
        brands = slice(8, int.from_bytes(data[:4]))
        data[brands] = data[brands].replace(b"tmap", b"mif1")
        return bytes(data)

    def _kind_position(self, item: int) -> int:
        return self.entries[item].start + (10 if self.entries[item].body[0] > 2 else 8)

    def _body(self, kind: bytes) -> memoryview | bytes:
        return self.parts[kind].body if kind in self.parts else b""

    def _inside(self, outer: Box | None, skip: int = 0) -> Iterator[Box]:
        return boxes(self.data, outer.start + skip, outer.start + len(outer.body)) if outer else iter(())

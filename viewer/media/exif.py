"""Carrying EXIF data from one file to another.

The data is patched where it lies rather than rebuilt, because a maker's notes hold offsets that nobody else
knows how to move.
"""

from __future__ import annotations

import io
import os
from typing import BinaryIO

import numpy as np

from viewer.media.directories import EXIF, GPS, Field, TagLayout, Tree

JPEG_PREFIX = b"Exif\0\0"

_ORIENTATION = 274
_MAKER_NOTE = 37500
_WIDTHS, _HEIGHTS = (256, 40962), (257, 40963)
_THUMBNAIL_OFFSET, _THUMBNAIL_BYTES = 513, 514
_CAMERA_TAGS = frozenset({271, 272, 315, 33432, EXIF, GPS})
# What a TIFF's main directory says of the photograph, as opposed to how its pixels are stored.
_DESCRIPTIVE_TAGS = _CAMERA_TAGS | {270, 282, 283, 296, 305, 306, 18246, *range(40091, 40096)}


def split_orientation(exif: bytes | None) -> tuple[bytes | None, int]:
    """`exif` with no prefix, no thumbnail and its orientation reset; and the orientation that it had."""
    file = io.BytesIO(_bare(exif or b""))
    try:
        layout, offset = TagLayout.of(file)
    except ValueError:
        return None, 1
    orientation = 1
    for _, field in layout.fields(file, offset, {_ORIENTATION}):
        orientation = field.number
        _overwrite(file, field, 1)
    _erase_thumbnail(file, layout, offset)
    return file.getvalue(), orientation


def for_saving(exif: bytes | None, width: int, height: int) -> bytes | None:
    """`exif`, made true of an upright picture of this size."""
    exif, _ = split_orientation(exif)
    if exif is None:
        return None
    file = io.BytesIO(exif)
    layout, offset = TagLayout.of(file)
    main = layout.tree(file, offset)
    for directory in (main, _child(main, EXIF)):
        for tag, field in directory.items():
            if tag in _WIDTHS + _HEIGHTS and isinstance(field, Field):
                _overwrite(file, field, width if tag in _WIDTHS else height)
    return file.getvalue()


def without_maker_note(exif: bytes) -> bytes:
    """`exif` with only its standard tags, which are nearly always small."""
    tree = _descriptive(exif)
    _child(tree, EXIF).pop(_MAKER_NOTE, None)
    return _packed(tree)


def from_tiff(file: BinaryIO, page_offset: int) -> bytes | None:
    """The EXIF data of the page whose directory is at `page_offset`."""
    tree = TagLayout.of(file)[0].tree(file, page_offset, _DESCRIPTIVE_TAGS)
    return _packed(tree) if _CAMERA_TAGS & tree.keys() else None


def add_to_tiff(file: BinaryIO, exif: bytes) -> None:
    """Give a one-page TIFF a new directory at its end: the old directory's tags and those of `exif`."""
    layout, offset = TagLayout.of(file)
    tree = layout.tree(file, offset) | _descriptive(exif)
    file.write(bytes(file.seek(0, os.SEEK_END) % 2))
    offset = file.tell()
    file.write(layout.pack(tree, offset))
    file.seek(layout.offset.size)
    file.write(layout.offset.pack(offset))


def _bare(exif: bytes) -> bytes:
    return exif.removeprefix(JPEG_PREFIX).removeprefix(JPEG_PREFIX)  # Some writers double the prefix.


def _child(tree: Tree, tag: int) -> Tree:
    child = tree.get(tag)
    return child if isinstance(child, dict) else {}


def _descriptive(exif: bytes) -> Tree:
    file = io.BytesIO(exif)
    layout, offset = TagLayout.of(file)
    return layout.tree(file, offset, _DESCRIPTIVE_TAGS)


def _packed(tree: Tree) -> bytes:
    return b"II*\0\x08\0\0\0" + TagLayout().pack(tree, 8)


def _overwrite(file: BinaryIO, field: Field, number: int) -> None:
    dtype = field.words.dtype
    file.seek(field.position)
    file.write(np.array(number if number <= np.iinfo(dtype).max else 0, dtype).tobytes())


def _erase_thumbnail(file: io.BytesIO, layout: TagLayout, offset: int) -> None:
    """A thumbnail would show the picture before its edit, with whatever was cropped away."""
    link_position = layout.link_position(file, offset)
    size = file.seek(0, os.SEEK_END)
    if link_position + layout.offset.size > size:
        return
    (link,) = layout.offset.unpack_from(file.getvalue(), link_position)
    fields = dict(layout.fields(file, link)) if link else {}
    file.seek(link_position)
    file.write(layout.offset.pack(0))
    if _THUMBNAIL_OFFSET in fields and _THUMBNAIL_BYTES in fields:
        start = min(fields[_THUMBNAIL_OFFSET].number, size)
        if file.getvalue().startswith(b"\xff\xd8", start):
            file.seek(start)
            file.write(bytes(min(fields[_THUMBNAIL_BYTES].number, size - start)))

"""EXIF data: reading its fields, and carrying it from one file to another.

The data is patched where it lies rather than rebuilt, because a maker's note holds offsets that nobody else
knows how to move.
"""

from __future__ import annotations

import io
import os
import re
from typing import BinaryIO

import numpy as np

from viewer.base.geometry import Size
from viewer.media.metadata.directories import EXIF, GPS, INTEROPERABILITY, Field, TagLayout, Tree
from viewer.picture.metadata import Resolution

JPEG_PREFIX = b"Exif\0\0"
DESCRIPTION, MAKE, ARTIST, COPYRIGHT, MAKER_NOTE = 270, 271, 315, 33432, 37500
RESOLUTION_TAGS = (282, 283, 296)

_ORIENTATION, _SOFTWARE, _COLOUR_SPACE = 274, 305, 40961
_UNCALIBRATED = 0xFFFF
_INCHES_PER_UNIT = {2: 1.0, 3: 1 / 2.54}
_WIDTHS, _HEIGHTS = (256, 40962), (257, 40963)
# The tags for where a thumbnail's data begins, and for its length: as a JPEG, and as strips.
_THUMBNAIL_EXTENTS = (513, 514), (273, 279)
# A JPEG from the second byte of its start marker, since Minolta overwrites the first.
_EMBEDDED_JPEG = re.compile(rb"\xd8\xff[\xc4\xdb\xe0\xe1\xfe]")
# What a main directory says of the photograph, as opposed to how its pixels are stored: names, dates, the
# camera, Windows' rating and captions.
_DESCRIPTIVE_TAGS = frozenset(
    {269, DESCRIPTION, MAKE, 272, 285, _SOFTWARE, 306, ARTIST, 316, 18246, 18249, COPYRIGHT, EXIF, GPS}
    | set(range(40091, 40096))
)
_EMPTY = b"II*\0\x08\0\0\0" + bytes(6)


def tree_of(exif: bytes | None) -> Tree:
    """The main directory, with the directories that it points to. Empty if `exif` is broken."""
    file = io.BytesIO(_bare(exif or b""))
    try:
        layout, offset = TagLayout.of(file)
    except ValueError:
        return {}
    return layout.tree(file, offset)


def child(tree: Tree, tag: int) -> Tree:
    found = tree.get(tag)
    return found if isinstance(found, dict) else {}


def text(tree: Tree, tag: int) -> str:
    found = tree.get(tag)
    return found.text if isinstance(found, Field) else ""


def number(tree: Tree, tag: int) -> float | None:
    found = tree.get(tag)
    return found.values[0] if isinstance(found, Field) else None


def resolution_in(tree: Tree) -> Resolution | None:
    x, y, unit = (number(tree, tag) for tag in RESOLUTION_TAGS)
    return Resolution.stated(x or 0, y or 0, _INCHES_PER_UNIT.get(2 if unit is None else int(unit)))


def resolution_fields(resolution: Resolution | None) -> Tree:
    x, y, is_absolute = resolution or (1, 1, False)
    fields = Field.of_ratio(x), Field.of_ratio(y), Field.of_short(2 if is_absolute else 1)
    return dict(zip(RESOLUTION_TAGS, fields, strict=True))


def says_adobe_rgb(tree: Tree) -> bool:
    """A camera set to Adobe RGB embeds no profile, and marks the file by DCF's rule `R03`."""
    details = child(tree, EXIF)
    return (
        number(details, _COLOUR_SPACE) == _UNCALIBRATED and text(child(details, INTEROPERABILITY), 1) == "R03"
    )


def has_content(exif: bytes | None) -> bool:
    """Whether `exif` says anything of the photograph, beside its size and orientation."""
    tree = tree_of(exif)
    details = child(tree, EXIF).keys() - {36864, 37121, 40960, _COLOUR_SPACE, *_WIDTHS, *_HEIGHTS}
    return bool(details or tree.keys() & _DESCRIPTIVE_TAGS - {EXIF})


def split_orientation(exif: bytes | None) -> tuple[bytes | None, int | None]:
    """`exif` with no prefix, no thumbnail and its orientation reset; and the orientation that it had."""
    file = io.BytesIO(_bare(exif or b""))
    try:
        layout, offset = TagLayout.of(file)
    except ValueError:
        return None, None
    orientation = None
    for _, field in layout.fields(file, offset, {_ORIENTATION}):
        orientation = field.number
        _overwrite(file, field, 1)
    _erase_thumbnail(file, layout, offset)
    return file.getvalue(), orientation


def for_saving(exif: bytes | None, size: Size, *, is_srgb: bool) -> bytes | None:
    """`exif`, made true of an upright picture of this size and colour space, and with no preview."""
    exif, _ = split_orientation(exif)
    if exif is None:
        return None
    file, main = io.BytesIO(exif), tree_of(exif)
    values = dict.fromkeys(_WIDTHS, size.width) | dict.fromkeys(_HEIGHTS, size.height)
    if not is_srgb or says_adobe_rgb(main):
        values[_COLOUR_SPACE] = 1 if is_srgb else _UNCALIBRATED
    for directory in (main, child(main, EXIF)):
        for tag, field in directory.items():
            if tag in values and isinstance(field, Field):
                _overwrite(file, field, values[tag])
    _erase_previews(file)
    return file.getvalue()


def with_fields(exif: bytes | None, fields: Tree) -> bytes:
    """`exif` with these fields in its main directory. The new directory goes last, so nothing else moves."""
    file = io.BytesIO(exif or _EMPTY)
    layout, offset = TagLayout.of(file)
    old: Tree = dict(layout.fields(file, offset))
    if all(isinstance(new, Field) and new.equals(old.get(tag)) for tag, new in fields.items()):
        return file.getvalue()
    layout.link(file, layout.offset.size, layout.append(file, old | fields))
    return file.getvalue()


def rebuilt(exif: bytes, *, keeps_location: bool = True) -> bytes:
    """New data with only the standard fields of `exif`. No byte of the maker's note is left in it."""
    tree = descriptive(exif)
    child(tree, EXIF).pop(MAKER_NOTE, None)
    if not keeps_location:
        tree.pop(GPS, None)
    return _packed(tree)


def descriptive(exif: bytes | None) -> Tree:
    """The fields of `exif` that can stand in any TIFF's directory."""
    return {tag: field for tag, field in tree_of(exif).items() if tag in _DESCRIPTIVE_TAGS}


def from_tiff(file: BinaryIO, page_offset: int, *, keeps_description: bool = True) -> bytes | None:
    """The EXIF data of the page whose directory is at `page_offset`."""
    wanted = _DESCRIPTIVE_TAGS if keeps_description else _DESCRIPTIVE_TAGS - {DESCRIPTION}
    tree = TagLayout.of(file)[0].tree(file, page_offset, wanted)
    return _packed(tree) if tree.keys() - {_SOFTWARE} else None


def from_parts(main: bytes | None, details: bytes | None, gps: bytes | None) -> bytes | None:
    """The EXIF data of a file that keeps each of the three directories as a TIFF of its own."""
    children = {EXIF: tree_of(details), GPS: tree_of(gps)}
    tree = descriptive(main) | {tag: found for tag, found in children.items() if found}
    return _packed(tree) if tree else None


def _bare(exif: bytes) -> bytes:
    return exif.removeprefix(JPEG_PREFIX).removeprefix(JPEG_PREFIX)  # Some writers double the prefix.


def _packed(tree: Tree) -> bytes:
    return _EMPTY[:8] + TagLayout().pack(tree, 8)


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
    layout.link(file, link_position, 0)
    for starts, lengths in _THUMBNAIL_EXTENTS:
        if starts in fields and lengths in fields:
            for start, length in zip(
                fields[starts].words.tolist(), fields[lengths].words.tolist(), strict=False
            ):
                # Editors leave stale offsets, which may point at other fields.
                is_jpeg = file.getvalue().startswith(b"\xff\xd8", min(start, size))
                if is_jpeg or (starts == 273 and link < start < size):
                    file.seek(start)
                    file.write(bytes(min(length, size - start)))


def _erase_previews(file: io.BytesIO) -> None:
    """Nikon, Olympus, Pentax and others keep a second picture, which only their own note points to."""
    data, position = file.getvalue(), 0
    while found := _EMBEDDED_JPEG.search(data, position):
        position = found.start() + 1
        while data.startswith(b"\xff", position) and not data.startswith(b"\xff\xda", position):
            position += 2 + int.from_bytes(data[position + 2 : position + 4])
        if data.startswith(b"\xff\xda", position):
            end = data.find(b"\xff\xd9", position)
            position = len(data) if end < 0 else end + 2
            file.seek(found.start())
            file.write(bytes(position - found.start()))
        else:
            position = found.end()

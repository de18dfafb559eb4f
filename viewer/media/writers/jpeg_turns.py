"""Flips and turns a JPEG by moving its DCT blocks, so that nothing is encoded again."""

from __future__ import annotations

import tempfile
import threading
from pathlib import Path
from typing import Any

import numpy as np

from viewer.base.geometry import Affine, Size
from viewer.media.formats import jpeg
from viewer.media.libraries import MissingLibraryError, quiet_printing, required
from viewer.media.losses import Losses
from viewer.media.metadata import exif, xmp
from viewer.media.samples import stored_from_upright

_HUFFMAN_CODED = (0xC0, 0xC1, 0xC2)
_TABLES_8_BIT = 255
# jpeglib keeps its state in globals.
_library_turn = threading.Lock()


def turned(data: bytes, upright_from_result: Affine, losses: Losses) -> bytes | None:
    """The file's picture after a flip or a right angle, with no metadata. None if it must be encoded again.

    A partial block can only be last in its row or column, so a side that is reversed must be whole blocks.
    """
    header = jpeg.Header.at(data, 0)
    if header.kind not in _HUFFMAN_CODED or header.bits != 8 or not _is_grey_or_ycbcr(header):
        return None
    metadata = header.metadata
    orientation = exif.split_orientation(metadata.exif)[1] or xmp.split_orientation(metadata.xmp)[1] or 1
    move = stored_from_upright(orientation, Size(header.width, header.height)) @ upright_from_result
    bare = _without_metadata(data, header)
    if move == Affine():
        return bare
    factors = header.bodies(header.kind)[0][7::3] if header.channels > 1 else b"\x11"
    block = Size(8 * max(f >> 4 for f in factors), 8 * max(f % 16 for f in factors))
    reverses_x, reverses_y = move.xx + move.xy < 0, move.yx + move.yy < 0
    if (reverses_x and header.width % block.width) or (reverses_y and header.height % block.height):
        return None
    try:
        return _by_jpeglib(bare, reverses_x, reverses_y, transposes=not move.xx)
    except MissingLibraryError:  # It has no wheel for Linux or Windows on ARM.
        losses.change("it was encoded again, since a turn with no loss needs jpeglib (pip install jpeglib)")
    except OSError:
        losses.change("it was encoded again, since its blocks could not be moved")
    return None


def _by_jpeglib(data: bytes, reverses_x: bool, reverses_y: bool, *, transposes: bool) -> bytes | None:
    with _library_turn, quiet_printing, tempfile.TemporaryDirectory() as folder:
        library, path = required("jpeglib"), Path(folder, "turned.jpg")
        library.version.set("turbo210")
        path.write_bytes(data)
        picture = library.read_dct(str(path))
        picture.load()
        if picture.qt.max() > _TABLES_8_BIT:
            return None
        _move_blocks(picture, reverses_x, reverses_y, transposes=transposes)
        picture.write_dct(str(path), flags=["+OPTIMIZE_CODING"])
        return path.read_bytes()


def _is_grey_or_ycbcr(header: jpeg.Header) -> bool:
    """By libjpeg's rules, since the result gets a JFIF marker, which means YCbCr."""
    if header.channels != 3 or header.bodies(jpeg.APP0, jpeg.JFIF_PREFIX):
        return header.channels in (1, 3)
    adobe = header.first(jpeg.APP14, b"Adobe")
    return adobe[6:7] != b"\0" if adobe else header.bodies(header.kind)[0][6::3] != b"RGB"


def _without_metadata(data: bytes, header: jpeg.Header) -> bytes:
    """The tables and scans alone: no application segment, and nothing after the end marker."""
    tables = [
        bytes([0xFF, marker]) + (len(body) + 2).to_bytes(2) + body
        for marker, _, body in header.segments
        if marker < jpeg.APP0
    ]
    return b"".join([jpeg.START, *tables, *jpeg.scans(data, header), jpeg.END])


def _move_blocks(picture: Any, reverses_x: bool, reverses_y: bool, *, transposes: bool) -> None:
    """Reversing an axis reverses the blocks along it, and negates their odd frequencies."""
    signs = np.array([1, -1] * 4, np.int16)
    for name in ("Y", "Cb", "Cr")[: picture.num_components]:
        blocks = getattr(picture, name)
        if reverses_x:
            blocks = blocks[:, ::-1] * signs
        if reverses_y:
            blocks = blocks[::-1] * signs[:, None]
        setattr(picture, name, np.ascontiguousarray(blocks.transpose(1, 0, 3, 2) if transposes else blocks))
    if transposes:
        picture.qt = np.ascontiguousarray(picture.qt.swapaxes(1, 2))
        picture.width, picture.height = picture.height, picture.width
        picture.block_dims = np.ascontiguousarray(picture.block_dims[:, ::-1])
        picture.samp_factor = np.ascontiguousarray(picture.samp_factor[:, ::-1])
    picture.content, picture.markers = None, []  # Else jpeglib would copy the old layout.

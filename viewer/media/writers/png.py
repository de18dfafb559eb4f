"""PNG and animated PNG. One fixed filter and a low level make it fast, for a slightly larger file."""

from __future__ import annotations

import struct
import zlib
from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from viewer.media.formats.png import AFTER_HEADER, LIBPNG_MOST_PIXELS_A_SIDE, chunks, make_chunk
from viewer.media.formats.png_tags import RAW_PROFILE, XMP_KEYWORD
from viewer.media.libraries import required
from viewer.media.metadata import photoshop
from viewer.media.samples import packed
from viewer.media.writers.job import Job, profile_of
from viewer.picture.colour import SRGB
from viewer.picture.frame import Frame
from viewer.picture.metadata import INCHES_PER_METRE
from viewer.picture.pixels import Pixels

_MOST_TICKS = 65535


def write(job: Job) -> None:
    file, data = job.file, _encoded(job.first.pixels)
    file.write(data[:AFTER_HEADER])
    for kind, body in (*_colour_chunks(job.first), *_metadata_chunks(job.first)):
        file.write(make_chunk(kind, body))
    if job.others is None:
        file.write(data[AFTER_HEADER:])
        return
    count_position, count, number = file.tell(), 0, 0
    file.write(make_chunk(b"acTL", bytes(8)))
    for count, (frame, rect) in enumerate(job.changes(), 1):
        seconds = min(frame.duration_s, _MOST_TICKS)
        delay = Fraction(seconds).limit_denominator(int(_MOST_TICKS / max(seconds, 1))).as_integer_ratio()
        file.write(make_chunk(b"fcTL", struct.pack(">5I2H2x", number, *rect.size, rect.x, rect.y, *delay)))
        number += 1
        patch = data if count == 1 else _encoded(frame.pixels[rect.slices])
        rows = b"".join(chunk[8:-4] for kind, chunk in chunks(bytes(patch)) if kind == b"IDAT")
        file.write(
            make_chunk(b"IDAT", rows) if count == 1 else make_chunk(b"fdAT", number.to_bytes(4) + rows)
        )
        number += count > 1
    file.write(make_chunk(b"IEND", b""))
    file.seek(count_position)
    file.write(make_chunk(b"acTL", struct.pack(">II", count, job.plays)))


def _encoded(pixels: Pixels) -> memoryview:
    codecs = required("imagecodecs")
    # imagecodecs' own guess at the size is too small for noise. Untouched pages cost nothing.
    room = np.empty(pixels.nbytes * 9 // 8 + 2 * len(pixels) + 4096, np.uint8)
    if max(pixels.shape[:2]) > LIBPNG_MOST_PIXELS_A_SIDE:
        return memoryview(codecs.spng_encode(packed(pixels), 2, out=room))
    return memoryview(codecs.png_encode(packed(pixels), 2, filter=codecs.PNG.FILTER.UP, out=room))


def _colour_chunks(frame: Frame) -> Iterator[tuple[bytes, bytes]]:
    """Each way of naming the space that fits: a reader takes the newest that it knows."""
    space = frame.colour_space
    if space == SRGB:
        return
    if space.cicp:
        yield b"cICP", bytes([*space.cicp, 0, 1])
    if space.peak_nits:
        yield b"cLLI", struct.pack(">II", round(space.peak_nits * 10000), 0)
    if icc := profile_of(frame):
        yield b"iCCP", b"ICC profile\0\0" + zlib.compress(icc)
    if space.gamma and (points := space.chromaticities) and min(points) >= 0:
        yield b"gAMA", round(100000 / space.gamma).to_bytes(4)
        yield b"cHRM", struct.pack(">8I", *(round(value * 100000) for value in points[6:] + points[:6]))


def _metadata_chunks(frame: Frame) -> Iterator[tuple[bytes, bytes]]:
    metadata = frame.metadata
    if resolution := metadata.resolution:
        scale = INCHES_PER_METRE if resolution.is_absolute else 100000 / max(resolution[:2])
        x, y = (min(max(round(value * scale), 1), 2**31 - 1) for value in resolution[:2])
        yield b"pHYs", struct.pack(">IIB", x, y, resolution.is_absolute)
    if metadata.exif:
        yield b"eXIf", metadata.exif
    if metadata.xmp:
        yield b"iTXt", XMP_KEYWORD.encode() + bytes(5) + metadata.xmp
    if metadata.iptc:  # In ImageMagick's form, which ExifTool and Exiv2 read too.
        records = photoshop.of_iptc(metadata.iptc)
        profile = f"\niptc\n{len(records):8}\n{records.hex()}\n".encode()
        yield b"zTXt", f"{RAW_PROFILE}iptc\0\0".encode() + zlib.compress(profile)
    for keyword, text in metadata.texts:
        name = keyword.encode("latin-1", "replace")[:79]
        yield (
            (b"tEXt", name + bytes(1) + text.encode())
            if text.isascii()
            else (b"iTXt", name + bytes(5) + text.encode())
        )

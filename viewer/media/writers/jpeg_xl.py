"""JPEG XL, by libjxl: lossless, unless a quality is given.

imagecodecs cannot be told a colour space, and calls 16-bit samples linear. A lossless frame does not depend
on its file's header, so the header (ISO 18181-1) is replaced here with a true one.
"""

from __future__ import annotations

import os
import struct
from functools import partial

import numpy as np

from viewer.base.errors import UsageError
from viewer.media.formats import jpeg_xl_profile
from viewer.media.formats.boxes import box, boxes
from viewer.media.formats.jpeg_xl_header import Header
from viewer.media.libraries import required
from viewer.media.samples import packed
from viewer.media.writers.job import Job, profile_of
from viewer.picture.colour import ColourSpace
from viewer.picture.frame import Frame
from viewer.picture.primaries import REC709
from viewer.picture.transfer_curve import HLG, PQ, WHITE_NITS

_SIGNATURE = b"\xff\x0a"
_RGB, _GREY, _D65, _CUSTOM, _RELATIVE_COLORIMETRIC = 0, 1, 1, 2, 1
_DEPTH_FIELDS = {
    "uint8": (0, 3),
    "uint16": (0b110 | 15 << 3, 9),
    "float16": (0b11 | 4 << 3, 7),
    "float32": (1 | 7 << 3, 7),
}
_LARGEST_HALF = 65504
_PRIMARIES_CODES = {1: 1, 9: 9, 12: 11}
_TRANSFER_CODES = {1: 1, 6: 1, 14: 1, 15: 1, 8: 8, 13: 13, 16: 16, 18: 18}


def write(job: Job) -> None:
    frame, quality = job.first, job.quality or 100
    is_lossy = quality < 100
    # libjxl's own scale, on which 90 is visually lossless.
    options = {"distance": 0.1 + (100 - quality) * 0.09, "effort": 5} if is_lossy else {"effort": 2}
    codecs, pixels = required("imagecodecs"), packed(frame.pixels)
    if frame.format.is_float and not is_lossy:
        options["effort"] = 5  # Lower efforts fail more often on floats of both signs.
    encode = partial(
        codecs.jpegxl_encode, lossless=not is_lossy, planar=False, numthreads=os.cpu_count(), **options
    )
    try:
        data = encode(pixels)
    except codecs.JpegxlError:
        # libjxl 0.13 refuses floats whose bits differ by more than an int holds, as those of both signs may.
        if is_lossy or not frame.format.is_float or np.abs(pixels[np.isfinite(pixels)]).max() > _LARGEST_HALF:
            raise
        data = encode(pixels := pixels.astype(np.float16))
        job.losses.change("floats were rounded to 16-bit floats, since libjxl refused them whole")
    if data[:2] != _SIGNATURE:
        pieces = (each for each in boxes(data) if each.kind in (b"jxlc", b"jxlp"))
        data = b"".join(body[4:] if kind == b"jxlp" else body for kind, _, body in pieces)
    if not is_lossy:
        data = _header(frame, pixels.dtype.name) + data[Header(bytes(data[:256])).end :]
    exif, xmp = frame.metadata.exif, frame.metadata.xmp
    job.file.write(box(b"JXL ", b"\r\n\x87\n") + box(b"ftyp", b"jxl \0\0\0\0jxl "))
    if frame.format.sample != "uint8" or frame.size.area > 1 << 28 or max(frame.size) > 1 << 18:
        job.file.write(box(b"jxll", bytes([10])))  # Past what level 5, the default, allows.
    job.file.write((box(b"Exif", bytes(4), exif) if exif else b"") + (box(b"xml ", xmp) if xmp else b""))
    job.file.writelines([b"\0\0\0\0jxlc", data])  # A size of 0 runs to the end of the file.


class _Bits:
    """Fields, least significant bit first."""

    def __init__(self) -> None:
        self._value = self._count = 0

    def __bytes__(self) -> bytes:
        return self._value.to_bytes(-(-self._count // 8), "little")

    def put(self, value: int, count: int = 1) -> None:
        self._value |= value << self._count
        self._count += count

    def enum(self, value: int) -> None:
        selector, count, least = (value, 0, value) if value < 2 else (2, 4, 2) if value < 18 else (3, 6, 18)
        self.put(selector | value - least << 2, 2 + count)

    def points(self, *coordinates: float) -> None:
        for millionths in (round(value * 1e6) for value in coordinates):
            number = 2 * abs(millionths) - (millionths < 0)
            selector = min(max(number.bit_length() - 19, 0), 3)
            count = (19, 19, 20, 21)[selector]
            self.put(selector | number % (1 << count) << 2, 2 + count)

    def long_number(self, value: int) -> None:
        self.put(3 | value % 4096 << 2, 14)
        for shift in range(12, value.bit_length(), 8):
            self.put(1 | (value >> shift) % 256 << 1, 9)
        self.put(0)

    def plain_bytes(self, data: bytes) -> None:
        """An entropy-coded stream, whose one prefix code gives every byte 8 bits."""
        self.long_number(len(data))
        self.put(0b1_00_1_0, 5)  # No LZ77, one cluster of contexts, and a prefix code.
        self.put(15, 4)  # Each symbol is a whole value.
        self.put(1 | 7 << 1 | 127 << 5, 12)  # There are 256 symbols.
        self.put(0b0111 << 22, 2 + 2 * 17 + 4)  # Of Brotli's 18 code lengths, only the eleventh, 8, is used.
        reversed_bits = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))
        self.put(int.from_bytes(data.translate(reversed_bits), "little"), 8 * len(data))

    def depth(self, sample: str) -> None:
        self.put(*_DEPTH_FIELDS[sample])


def _header(frame: Frame, sample: str) -> bytes:
    bits, format, space = _Bits(), frame.format, frame.colour_space
    is_hdr = space.transfer in (PQ, HLG)
    bits.put(0)  # The size is in pixels, not blocks.
    bits.put(3 | frame.size.height - 1 << 2, 32 + 3)  # With no fixed ratio.
    bits.put(3 | frame.size.width - 1 << 2, 32)
    bits.put(0)  # The metadata is not all default.
    bits.put(is_hdr, 7 if is_hdr else 1)  # Further fields: upright, with no preview and no animation.
    bits.depth(sample)
    bits.put(format.sample == "uint8")  # Whether 16-bit buffers are enough.
    bits.put(format.has_alpha, 2)
    if format.has_alpha:
        bits.put(0, 3)  # Not all default, and of the kind alpha.
        bits.depth(sample)
        bits.put(0, 5)  # Of full size, unnamed and straight.
    bits.put(0, 2)  # Not XYB, and not all default.
    bits.put(bool(space.profile))
    if space.profile:
        bits.enum(_GREY if format.is_grey else _RGB)
    else:
        _put_colour_space(bits, frame)
    if is_hdr:
        peak_nits = space.peak_nits or space.headroom * WHITE_NITS
        bits.put(int.from_bytes(struct.pack("<e", peak_nits), "little") << 1, 1 + 16 + 33)
    bits.put(0b100, 3)  # No extensions, and the default transforms.
    if space.profile:
        bits.plain_bytes(jpeg_xl_profile.as_commands(profile_of(frame) or space.profile))
    return _SIGNATURE + bytes(bits)


def _put_colour_space(bits: _Bits, frame: Frame) -> None:
    space, is_grey = frame.colour_space, frame.format.is_grey
    primaries = (ColourSpace(primaries=space.primaries).cicp or (0, 0))[0]
    transfer = (ColourSpace(space.transfer).cicp or (0, 0))[1]
    bits.enum(_GREY if is_grey else _RGB)
    is_d65 = space.primaries.white == REC709.white
    bits.enum(_D65 if is_d65 else _CUSTOM)
    bits.points(*() if is_d65 else space.primaries.white)
    if not is_grey:
        bits.enum(_PRIMARIES_CODES.get(primaries, _CUSTOM))
        bits.points(*() if primaries in _PRIMARIES_CODES else (space.chromaticities or ())[:6])
    if transfer in _TRANSFER_CODES:
        bits.put(0)
        bits.enum(_TRANSFER_CODES[transfer])
    elif space.gamma:
        bits.put(1 | round(1e7 / space.gamma) << 1, 25)
    else:
        raise UsageError(f"JPEG XL cannot name {space.name}; choose another with --colour-space")
    bits.enum(_RELATIVE_COLORIMETRIC)

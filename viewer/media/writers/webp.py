"""WebP and animated WebP. With no quality it is exact, even under transparent pixels.

libwebp's own animation encoder holds every frame, and merges frames that are alike. So frames are coded
one at a time, and put into the container here.
"""

from __future__ import annotations

from viewer.media.libraries import required
from viewer.media.writers.job import Clock, Job, profile_of
from viewer.picture.pixels import Pixels

_HAS_ICC, _HAS_ALPHA, _HAS_EXIF, _HAS_XMP, _IS_ANIMATED = 0x20, 0x10, 0x08, 0x04, 0x02
_DOES_NOT_BLEND = b"\2"


def write(job: Job) -> None:
    file, first, icc = job.file, job.first, profile_of(job.first) or b""
    exif, xmp = first.metadata.exif or b"", first.metadata.xmp or b""
    if job.others is None:
        file.write(_encoded(first.pixels, job.quality, icc_profile=icc, exif=exif, xmp=xmp))
        return
    parts = {
        _HAS_ICC: icc,
        _HAS_ALPHA: first.format.has_alpha,
        _HAS_EXIF: exif,
        _HAS_XMP: xmp,
        _IS_ANIMATED: True,
    }
    flags = sum(flag for flag, part in parts.items() if part)
    file.write(b"RIFF\0\0\0\0WEBP")
    file.write(
        _chunk(b"VP8X", flags.to_bytes(4, "little") + _words(first.size.width - 1, first.size.height - 1))
    )
    file.write(_chunk(b"ICCP", icc) + _chunk(b"ANIM", bytes(4) + min(job.plays, 65535).to_bytes(2, "little")))
    clock = Clock(1000, 1, 2**24 - 1)
    for frame, rect in job.changes():
        still = _encoded(frame.pixels[rect.slices], job.quality)
        picture = still[30:] if still[12:16] == b"VP8X" else still[12:]
        place = _words(rect.x // 2, rect.y // 2, rect.width - 1, rect.height - 1, clock.ticks(frame))
        file.write(_chunk(b"ANMF", place + _DOES_NOT_BLEND + picture))
    file.write(_chunk(b"EXIF", exif) + _chunk(b"XMP ", xmp))
    size = file.tell()
    file.seek(4)
    file.write((size - 8).to_bytes(4, "little"))


def _encoded(pixels: Pixels, quality: int | None, **blocks: bytes) -> bytes:
    # For a lossless file, quality and method are both measures of effort.
    options = (
        {"quality": quality} if quality else {"lossless": True, "exact": True, "quality": 25, "method": 1}
    )
    data: bytes = required("imageio.v3").imwrite(
        "<bytes>", pixels, plugin="pillow", extension=".webp", is_batch=False, **options, **blocks
    )
    return data


def _words(*numbers: int) -> bytes:
    return b"".join(number.to_bytes(3, "little") for number in numbers)


def _chunk(kind: bytes, body: bytes) -> bytes:
    """Nothing, for an empty body."""
    return body and kind + len(body).to_bytes(4, "little") + body + bytes(len(body) % 2)

"""JPEG, by libjpeg-turbo. From a quality of 90, colour keeps its full resolution."""

from __future__ import annotations

import struct
from collections.abc import Iterator

from viewer.media.formats import jpeg
from viewer.media.libraries import required
from viewer.media.metadata import exif, photoshop
from viewer.media.metadata.xmp import Packet
from viewer.media.samples import packed
from viewer.media.writers.job import Job, profile_of
from viewer.picture.metadata import Resolution

_USUAL_QUALITY = 95
_MOST_SEGMENT_BYTES = 65533


def write(job: Job) -> None:
    data = job.coded
    if data is None:
        pixels, quality = job.first.pixels, job.quality or _USUAL_QUALITY
        subsampling = "444" if quality >= 90 or pixels.ndim == 2 else "420"
        data = required("imagecodecs").jpeg8_encode(packed(pixels), quality, subsampling=subsampling)
    start = len(jpeg.START)
    if data.startswith(jpeg.JFIF_PREFIX, start + 4):
        start += 2 + int.from_bytes(data[start + 2 : start + 4])
    job.file.write(jpeg.START)
    for marker, body in _segments(job):
        job.file.write(struct.pack(">BBH", 0xFF, marker, len(body) + 2) + body)
    job.file.write(memoryview(data)[start:])


def _segments(job: Job) -> Iterator[tuple[int, bytes]]:
    metadata = job.first.metadata
    yield jpeg.APP0, jpeg.JFIF_PREFIX + _density(metadata.resolution)
    if exif_data := metadata.exif:
        room = _MOST_SEGMENT_BYTES - len(exif.JPEG_PREFIX)
        if len(exif_data) > room:
            exif_data = exif.rebuilt(exif_data)
            job.losses.change(f"{'part of the' if len(exif_data) <= room else 'the'} EXIF data was left out")
        if len(exif_data) <= room:
            yield jpeg.APP1, exif.JPEG_PREFIX + exif_data
    if xmp := metadata.xmp:
        if len(xmp) > (room := _MOST_SEGMENT_BYTES - len(jpeg.XMP_PREFIX)):
            xmp, is_whole = Packet(xmp).within(room)
            if not is_whole:
                job.losses.change("the longest parts of the XMP data were left out")
        yield jpeg.APP1, jpeg.XMP_PREFIX + xmp
    parts = _split(profile_of(job.first) or b"", len(jpeg.ICC_PREFIX) + 2)
    for number, part in enumerate(parts, 1):
        yield jpeg.APP2, jpeg.ICC_PREFIX + bytes([number, len(parts)]) + part
    resources = photoshop.of_iptc(metadata.iptc) if metadata.iptc else b""
    for part in _split(resources, len(photoshop.JPEG_PREFIX)):
        yield jpeg.APP13, photoshop.JPEG_PREFIX + part
    for keyword, text in metadata.texts:
        if keyword == "Comment":
            yield from ((jpeg.COMMENT, part) for part in _split(text.encode(), 0))


def _density(resolution: Resolution | None) -> bytes:
    x, y, is_absolute = resolution or (1, 1, False)
    scale = 1 if is_absolute or x == y else 10000 / max(x, y)
    return struct.pack(">3B2H2x", 1, 1, is_absolute, *(min(max(round(v * scale), 1), 65535) for v in (x, y)))


def _split(data: bytes, prefix_bytes: int) -> list[bytes]:
    step = _MOST_SEGMENT_BYTES - prefix_bytes
    return [data[at : at + step] for at in range(0, len(data), step)]

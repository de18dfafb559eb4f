"""AVIF, by libavif: stills through imagecodecs, which can go past 8 bits, and sequences through Pillow."""

from __future__ import annotations

import os
import struct

import numpy as np

from viewer.base import limits
from viewer.media.formats.boxes import box, boxes
from viewer.media.formats.heif_boxes import Items
from viewer.media.libraries import required
from viewer.media.samples import looked_up, packed
from viewer.media.writers.job import Clock, Job, profile_of

_USUAL_QUALITY, _LOSSLESS, _SPEED = 90, 100, 8
_UNSPECIFIED, _IDENTITY, _BT601 = 2, 0, 6
_FULL_BOX = bytes(4)


def write(job: Job) -> None:
    (_write_still if job.others is None else _write_sequence)(job, job.quality or _USUAL_QUALITY)


def _write_still(job: Job, quality: int) -> None:
    frame, space, pixels, bits = job.first, job.first.colour_space, job.first.pixels, 8
    if frame.format.sample == "uint16":
        bits = 12 if quality == _LOSSLESS else 10  # Hardware decodes no more than 10.
        table = np.rint(np.arange(65536) * ((2**bits - 1) / 65535)).astype(np.uint16)
        pixels = looked_up(table, pixels)
        job.losses.change(f"samples were stored in {bits} bits")
    primaries, transfer = space.cicp or (_UNSPECIFIED, _UNSPECIFIED)
    data = required("imagecodecs").avif_encode(
        packed(pixels),
        quality,
        speed=_SPEED,
        bitspersample=bits,
        pixelformat=None if frame.format.is_grey else "yuv444" if quality >= _USUAL_QUALITY else "yuv420",
        primaries=primaries,
        transfer=transfer,
        matrix=_IDENTITY if quality == _LOSSLESS and not frame.format.is_grey else _BT601,
        numthreads=os.cpu_count(),
    )
    properties = []
    if (space.icc or not space.cicp) and (icc := profile_of(frame)):
        properties.append(box(b"colr", b"prof", icc))
    if space.peak_nits:
        properties.append(box(b"clli", struct.pack(">HH", round(space.peak_nits), 0)))
    exif, xmp = frame.metadata.exif, frame.metadata.xmp
    blocks = {b"Exif\0": exif and bytes(4) + exif, b"mime\0application/rdf+xml\0": xmp}
    job.file.write(
        with_additions(bytes(data), properties, {kind: body for kind, body in blocks.items() if body})
    )


def with_additions(data: bytes, properties: list[bytes], blocks: dict[bytes, bytes]) -> bytes:
    """The file with more properties and metadata items on its picture, which imagecodecs cannot add."""
    if not (properties or blocks):
        return data
    items = Items(data)
    ids = dict(zip(blocks, range(max(items.entries) + 1, 1 << 16), strict=False))
    contents = {ids[kind]: body for kind, body in blocks.items()} | {
        n: items.content(n) for n in items.entries
    }

    entries = [box(b"infe", entry.body) for entry in items.entries.values()]
    entries += [box(b"infe", struct.pack(">B3xH2x", 2, item), kind) for kind, item in ids.items()]
    references = [items.parts[b"iref"].body[4:]] if b"iref" in items.parts else []
    references += [memoryview(box(b"cdsc", struct.pack(">3H", n, 1, items.primary))) for n in ids.values()]
    associations, old = items.associations(), [box(each.kind, each.body) for each in items.all_properties]
    associations[items.primary] += range(len(old) + 1, len(old) + len(properties) + 1)
    lists = [
        struct.pack(f">HB{len(words)}H", item, len(words), *words) for item, words in associations.items()
    ]

    def head(start: int) -> bytes:
        """All that comes before the items' contents, if those begin at `start`."""
        places = []
        for item, content in contents.items():
            places.append(struct.pack(">H2xHII", item, 1, start, len(content)))
            start += len(content)
        meta = [
            *(box(kind, items.parts[kind].body) for kind in (b"hdlr", b"pitm")),
            box(b"iloc", _FULL_BOX, struct.pack(">BxH", 0x44, len(places)), *sorted(places)),
            box(b"iinf", _FULL_BOX, len(entries).to_bytes(2), *entries),
            box(b"iref", _FULL_BOX, *references),
            box(
                b"iprp",
                box(b"ipco", *old, *properties),
                box(b"ipma", struct.pack(">II", 1, len(lists)), *lists),
            ),
        ]
        return box(b"ftyp", next(boxes(data)).body) + box(b"meta", _FULL_BOX, *meta)

    return head(len(head(0)) + 8) + box(b"mdat", *contents.values())


def _write_sequence(job: Job, quality: int) -> None:
    first, clock, images, durations = job.first, Clock(1000, 1, 2**31 - 1), [], []
    for frame in job.like_frames():  # Pillow takes all the frames at once.
        images.append(required("PIL.Image").fromarray(frame.pixels))
        durations.append(clock.ticks(frame))
        limits.OUTPUT_PIXELS.check(frame.size.area * len(images), "the frames of an AVIF sequence")
    if job.plays:
        job.losses.change("it now plays for ever")
    images[0].save(
        job.file,
        "AVIF",
        save_all=True,
        append_images=images[1:],
        duration=durations,
        quality=quality,
        speed=_SPEED,
        subsampling="4:4:4" if quality >= _USUAL_QUALITY else "4:2:0",
        icc_profile=profile_of(first),
        exif=first.metadata.exif,
        xmp=first.metadata.xmp,
    )

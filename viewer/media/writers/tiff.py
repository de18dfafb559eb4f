"""TIFF, by tifffile: Deflate, or fax coding for a page that is still bilevel. Each page has its own size."""

from __future__ import annotations

import io
import json
import math
import os
from typing import Any, BinaryIO

from viewer.media.formats import tiff_tags
from viewer.media.libraries import required
from viewer.media.metadata import exif, geotiff
from viewer.media.metadata.directories import Field, TagLayout, Tree
from viewer.media.samples import bands
from viewer.media.writers.job import Job, profile_of
from viewer.picture.colour import LINEAR, SRGB
from viewer.picture.frame import Frame
from viewer.picture.pixels import Pixels

_MOST_CLASSIC_BYTES = (1 << 32) - (1 << 27)
_BITS_PER_SAMPLE, _COMPRESSION, _GROUP_4 = 258, 259, 4
_OPAQUE_BYTES = 7
_IMAGEJ_AXES = {"T": "frames", "Z": "slices", "C": "channels"}


def write(job: Job) -> None:
    # Later pages may be larger than the first, hence the margin.
    expected_bytes = job.first.pixels.nbytes * (1 if job.others is None else 2 * (job.count or 1 << 32))
    additions: list[Tree] = []
    with required("tifffile").TiffWriter(job.file, bigtiff=expected_bytes > _MOST_CLASSIC_BYTES) as writer:
        for frame in job.frames():
            additions.append(_write_page(writer, frame, None if additions else _layout_description(job)))
    _add_fields(job.file, additions)


def _write_page(writer: Any, frame: Frame, description: str | None) -> Tree:
    """Returns the fields that tifffile cannot write."""
    pixels, format, metadata = frame.pixels, frame.format, frame.metadata
    fields = exif.descriptive(metadata.exif)
    if description:
        fields.pop(exif.DESCRIPTION, None)
    options: dict[str, Any] = {
        "photometric": "minisblack" if format.is_grey else "rgb",
        "planarconfig": "contig" if format.channels > 1 else None,
        "extrasamples": ["unassalpha"] if format.has_alpha else None,
        "rowsperstrip": next(bands(*pixels.shape[:2])).stop,
        "compression": "zlib",
        "compressionargs": {"level": 1},
        # Few programs read the predictor for floats.
        "predictor": not format.is_float,
    }
    data: object = pixels
    if metadata.is_bilevel and pixels.ndim == 2 and format.sample == "uint8" and _is_black_and_white(pixels):
        # tifffile cannot code a fax, so the strip goes in as if it were Deflate, and is relabelled.
        data = iter([_group_4(pixels)])
        options |= {"photometric": "miniswhite", "rowsperstrip": len(pixels), "predictor": False}
        fields |= {_BITS_PER_SAMPLE: Field.of_short(1), _COMPRESSION: Field.of_short(_GROUP_4)}
    x, y, is_absolute = metadata.resolution or (1, 1, False)
    writer.write(
        data,
        shape=pixels.shape,
        dtype=pixels.dtype,
        iccprofile=_profile(frame),
        resolution=(x, y),
        resolutionunit="inch" if is_absolute else "none",
        description=description,
        extratags=_extra_tags(frame),
        metadata=None,
        software="clview",
        maxworkers=os.cpu_count(),
        **options,
    )
    return fields


def _profile(frame: Frame) -> bytes | None:
    """Floats with no profile are read as linear light."""
    space = frame.colour_space
    if frame.format.is_float and space in (SRGB, LINEAR):
        return space.as_icc(frame.format) if space == SRGB and space.is_tagged else None
    return profile_of(frame)


def _extra_tags(frame: Frame) -> list[geotiff.ExtraTag]:
    metadata = frame.metadata
    no_data = None if metadata.no_data is None else f"{metadata.no_data:.17g}"
    values: list[tuple[int, str | int, str | bytes | None]] = [
        (tiff_tags.XMP, "B", metadata.xmp),
        (tiff_tags.IPTC, _OPAQUE_BYTES, metadata.iptc),
        (tiff_tags.GDAL_METADATA, "s", dict(metadata.texts).get(tiff_tags.GDAL_KEYWORD, "").encode()),
        (tiff_tags.NO_DATA, "s", no_data),
    ]
    tags: list[geotiff.ExtraTag] = [(code, kind, len(v), v, False) for code, kind, v in values if v]
    return tags + (geotiff.tags_of(metadata.georeference) if metadata.georeference else [])


def _layout_description(job: Job) -> str | None:
    """A stack's axes and calibration: in ImageJ's form where that can say them, else in tifffile's."""
    axes, first = "".join(job.axes), job.first
    calibration = dict(first.metadata.texts).get(tiff_tags.IMAGEJ_KEYWORD, "")
    if axes != "".join(axis for axis in _IMAGEJ_AXES if axis in axes):
        shape = [*job.axes.values(), *first.pixels.shape]
        return json.dumps({"shape": shape, "axes": axes + "YXS"[: first.pixels.ndim]})
    if not (axes or calibration):
        return None
    lengths = job.axes or {"Z": job.count or 1}
    lines = ["ImageJ=1.11a", f"images={math.prod(lengths.values())}"]
    lines += [f"{_IMAGEJ_AXES[axis]}={length}" for axis, length in lengths.items()]
    return "\n".join([*lines, "hyperstack=true", calibration.encode("ascii", "replace").decode()])


def _is_black_and_white(pixels: Pixels) -> bool:
    return all((pixels[rows] + 1 <= 1).all() for rows in bands(*pixels.shape))  # 255 wraps round to 0.


def _group_4(pixels: Pixels) -> bytes:
    """One strip, by libtiff through Pillow, with 1 for black."""
    file, image = io.BytesIO(), required("PIL.Image").fromarray(pixels == 0)
    image.save(file, "TIFF", compression="group4", strip_size=pixels.size + len(pixels))
    page = required("tifffile").TiffFile(io.BytesIO(file.getvalue())).pages.first
    (start,), (size,) = page.dataoffsets, page.databytecounts
    return file.getvalue()[start : start + size]


def _add_fields(file: BinaryIO, additions: list[Tree]) -> None:
    """Give each page that has further fields a new directory at the file's end, and link it in."""
    layout, offset = TagLayout.of(file)
    link_position = layout.offset.size
    for fields in additions:
        file.seek(layout.link_position(file, offset))
        (following,) = layout.offset.unpack(file.read(layout.offset.size))
        if fields:
            offset = layout.append(file, layout.tree(file, offset) | fields)
            layout.link(file, link_position, offset)
            layout.link(file, layout.link_position(file, offset), following)
        link_position, offset = layout.link_position(file, offset), following

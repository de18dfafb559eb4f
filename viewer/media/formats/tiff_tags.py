"""What a TIFF page's tags say beside how its pixels are stored."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, BinaryIO

from viewer.media.losses import Holding
from viewer.media.metadata import exif, geotiff, iptc
from viewer.media.metadata.directories import Field, TagLayout
from viewer.picture.metadata import Metadata, Resolution

XMP, IPTC, GDAL_METADATA, NO_DATA = 700, 33723, 42112, 42113
GDAL_KEYWORD, IMAGEJ_KEYWORD = "GDAL metadata", "ImageJ calibration"

_PHOTOSHOP_RESOURCES = 34377
_EXTRAS = {
    330: Holding("subfiles", "the pictures in its sub-directories"),
    37724: Holding("layers", "the Photoshop layers", is_content=True),
    50839: Holding("imagej", "ImageJ's labels and display settings"),
    50844: Holding("rpc", "the satellite's camera model"),
}
# These programs describe the layout of their arrays where a caption belongs.
_LAYOUT_DESCRIPTION = re.compile(r'ImageJ=|\{"shape"|shape=|<\?xml|<OME')
_IMAGEJ_CALIBRATION = re.compile(r"^(?:[yzt]?unit|spacing|finterval|fps|mode)=.*", re.MULTILINE)
_GDAL_STATISTIC = re.compile(r'\s*<Item name="STATISTICS_[^<]*</Item>')


def metadata_of(page: Any, file: BinaryIO, *, is_reduced: bool) -> Metadata:
    """For a page of tifffile's, in `file`."""
    wanted = {XMP, IPTC, GDAL_METADATA, NO_DATA, _PHOTOSHOP_RESOURCES, *exif.RESOLUTION_TAGS}
    tree = TagLayout.of(file)[0].tree(file, page.offset, wanted)
    blocks = {tag: field.words.tobytes() for tag, field in tree.items() if isinstance(field, Field)}
    no_data = georeference = None
    with suppress(ValueError):
        no_data = float(exif.text(tree, NO_DATA).replace(",", "."))
    with suppress(TypeError, ValueError):  # A tag of the wrong type.
        georeference = geotiff.read(page.tags)
    gdal = _GDAL_STATISTIC.sub("", exif.text(tree, GDAL_METADATA))  # An edit makes the statistics stale.
    texts, resolution = {GDAL_KEYWORD: gdal if "<Item" in gdal else ""}, exif.resolution_in(tree)
    if page.description.startswith("ImageJ="):
        texts[IMAGEJ_KEYWORD] = "\n".join(_IMAGEJ_CALIBRATION.findall(page.description))
    if not resolution and 0 < (per_unit := exif.number(tree, exif.RESOLUTION_TAGS[0]) or 1) != 1:
        resolution = Resolution(per_unit, per_unit, is_absolute=False)  # ImageJ names the unit itself.
    return Metadata(
        exif.from_tiff(file, page.offset, keeps_description=not _LAYOUT_DESCRIPTION.match(page.description)),
        blocks.get(XMP),
        blocks.get(IPTC) or iptc.from_resources(blocks.get(_PHOTOSHOP_RESOURCES, b"")),
        tuple((keyword, text) for keyword, text in texts.items() if text),
        resolution,
        georeference,
        no_data,
        is_bilevel=page.bitspersample == 1 and page.samplesperpixel == 1,
        is_reduced=is_reduced,
    )


def extras_of(page: Any) -> Iterator[Holding]:
    if page.is_ome:
        yield Holding("ome", "the OME metadata")
    yield from (holding for tag, holding in _EXTRAS.items() if tag in page.tags)

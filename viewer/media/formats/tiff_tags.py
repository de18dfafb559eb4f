"""What a TIFF page's tags say beside how its pixels are stored."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, BinaryIO

import numpy as np

from viewer.media.losses import Holding
from viewer.media.metadata import exif, geotiff, photoshop
from viewer.media.metadata.directories import Field, TagLayout
from viewer.picture.metadata import Metadata, Resolution

XMP, IPTC, GDAL_METADATA, NO_DATA = 700, 33723, 42112, 42113
GDAL_KEYWORD, IMAGEJ_KEYWORD = "GDAL metadata", "ImageJ calibration"

_PHOTOSHOP_RESOURCES, _SUB_DIRECTORIES = 34377, 330
_UNSIGNED, _PALETTE = 1, 3
_EXTRAS = {
    37724: Holding("photoshop layers", "the Photoshop layers", is_content=True),
    50839: Holding("imagej", "ImageJ's labels and display settings"),
    50844: Holding("rpc", "the satellite's camera model"),
}
# These programs describe the layout of their arrays where a caption belongs.
_LAYOUT_DESCRIPTION = re.compile(r'ImageJ=|\{"shape"|shape=|<\?xml|<OME')
_IMAGEJ_CALIBRATION = re.compile(r"^(?:[yzt]?unit|spacing|finterval|fps|mode)=.*", re.MULTILINE)
_GDAL_STATISTIC = re.compile(r'\s*<Item name="STATISTICS_[^<]*</Item>')


def metadata_of(page: Any, first: Any, file: BinaryIO, *, is_reduced: bool) -> Metadata:
    """For a page of tifffile's, in `file`. ImageJ describes all the pages on the `first`."""
    wanted = {XMP, IPTC, GDAL_METADATA, NO_DATA, _PHOTOSHOP_RESOURCES, *exif.RESOLUTION_TAGS}
    tree = TagLayout.of(file)[0].tree(file, page.offset, wanted)
    blocks = {tag: field.words.tobytes() for tag, field in tree.items() if isinstance(field, Field)}
    no_data = georeference = None
    with suppress(ValueError):
        no_data = float(exif.text(tree, NO_DATA).replace(",", "."))
        if (
            page.sampleformat == _UNSIGNED
            and page.photometric != _PALETTE
            and page.bitspersample in range(16)
        ):
            full = 255 if page.bitspersample <= 8 else 65535  # As the samples are stretched.
            no_data = float(np.floor(no_data * full / (2**page.bitspersample - 1) + 0.5))
    with suppress(TypeError, ValueError):  # A tag of the wrong type.
        georeference = geotiff.read(page.tags)
    gdal = _GDAL_STATISTIC.sub("", exif.text(tree, GDAL_METADATA))  # An edit makes the statistics stale.
    texts, resolution = {GDAL_KEYWORD: gdal if "<Item" in gdal else ""}, exif.resolution_in(tree)
    if first.description.startswith("ImageJ="):
        texts[IMAGEJ_KEYWORD] = "\n".join(_IMAGEJ_CALIBRATION.findall(first.description))
    if not resolution and 0 < (per_unit := exif.number(tree, exif.RESOLUTION_TAGS[0]) or 1) != 1:
        resolution = Resolution(per_unit, per_unit, is_absolute=False)  # ImageJ names the unit itself.
    return Metadata(
        exif.from_tiff(file, page.offset, keeps_description=not _LAYOUT_DESCRIPTION.match(page.description)),
        blocks.get(XMP),
        blocks.get(IPTC) or photoshop.resources(blocks.get(_PHOTOSHOP_RESOURCES, b"")).get(photoshop.IPTC),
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
    if (
        _SUB_DIRECTORIES in page.tags
    ):  # Under a full page they are a pyramid, and under a thumbnail the picture.
        yield Holding("subfiles", "the pictures in its sub-directories", is_content=bool(page.is_reduced))
    if isinstance(resources := page.tags.valueof(_PHOTOSHOP_RESOURCES), bytes):
        yield from photoshop.holdings(photoshop.resources(resources))
    yield from (holding for tag, holding in _EXTRAS.items() if tag in page.tags)

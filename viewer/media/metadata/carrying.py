"""Takes a picture's metadata into a new file: made true of the result, stripped, and moved between blocks."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import replace

from viewer.media.losses import Holding, Losses
from viewer.media.metadata import exif, iptc
from viewer.media.metadata.directories import EXIF, Field, Tree
from viewer.media.metadata.summary import EXIF_TAGS, XMP_NAMES
from viewer.media.metadata.xmp import Packet
from viewer.media.write_options import Strip
from viewer.picture.colour import SRGB
from viewer.picture.frame import Frame
from viewer.picture.metadata import Metadata

_KINDS = frozenset({"exif", "xmp", "iptc", "texts", "resolution", "georeference", "no_data"})
"""The keys of the holdings that are metadata, and that some formats keep."""
_NEVER_KEPT = frozenset(
    {"attributes", "c2pa", "extended xmp", "fits", "geojp2", "ome", "private", "rpc", "tags", "video xmp"}
)
"""The keys of the holdings that are metadata, and that no picture format keeps."""

# Thumbnails and embedded originals would show what an edit removed; the rest point to a clip, a depth map or
# a gain map that is not saved.
_STALE_IN_XMP = re.compile(
    r"xmp:Thumbnails|xmpNote:|G?Container:|G?Camera:(MotionPhoto|MicroVideo)|hdrgm:|HDRGainMap:|GDepth:|GImage:"
    r"|tiff:([XY]Resolution|ResolutionUnit)"
)
_LOCATION = re.compile(
    r"gps|latitude|longt?itude|altitude|location|coordinates|makernote"
    r"|(^|[:_])(city|state|provincestate|country(code|name)?|lat|lon|lng)$|(?-i:Lat|Lon|Lng)$",
    re.IGNORECASE,
)
_GDAL_ITEM = re.compile(r'<Item name="([^"]*)"[^<]*</Item>')
_MOST_KEYWORDS_NAMED = 3
_DATE_LENGTH = len("2020-01-02T03:04:05")


def holdings_of(metadata: Metadata) -> tuple[Holding, ...]:
    labels = {
        "exif": exif.has_content(metadata.exif) and "the EXIF data",
        "xmp": metadata.xmp and "the XMP data",
        "iptc": metadata.iptc and "the IPTC data",
        "texts": metadata.texts and _texts_label(metadata.texts),
        "resolution": metadata.resolution and "the resolution",
        "georeference": metadata.georeference and "the place on the map",
        "no_data": metadata.no_data is not None and "the no-data value",
    }
    remedies = dict.fromkeys(("georeference", "no_data"), "save as .tif to keep the map's tags")
    return tuple(
        Holding(key, str(label), remedy=remedies.get(key, "")) for key, label in labels.items() if label
    )


def settled_keys(strip: Strip | None) -> frozenset[str]:
    """The keys of metadata that an export accounts for by the frame, or that `--strip all` gives up."""
    return _KINDS | _NEVER_KEPT if strip == "all" else _KINDS


def carried(frame: Frame, holds: Collection[str], strip: Strip | None, losses: Losses) -> Metadata:
    """The metadata for a file that `holds` these kinds. What the file cannot have is added to `losses`.

    In place of `texts`, `holds` may name single keywords, such as `text:Comment`.
    """
    metadata = stripped(frame.metadata, strip, losses)
    metadata = replace(
        metadata, exif=exif.for_saving(metadata.exif, frame.size, is_srgb=frame.colour_space == SRGB)
    )
    unheld = replace(metadata, texts=tuple(pair for pair in metadata.texts if f"text:{pair[0]}" not in holds))
    if "xmp" in holds and (metadata.xmp or metadata.iptc or metadata.texts):
        packet = Packet(metadata.xmp)
        packet.remove(_STALE_IN_XMP.match)
        for name in ("tiff:ImageWidth", "exif:PixelXDimension"):
            packet.correct(name, str(frame.size.width))
        for name in ("tiff:ImageLength", "exif:PixelYDimension"):
            packet.correct(name, str(frame.size.height))
        if not packet.is_damaged:
            unheld = _moved_to_xmp(unheld, holds, packet)
        if packet.is_changed:
            metadata = replace(metadata, xmp=bytes(packet))
    if "exif" in holds:
        metadata = replace(metadata, exif=_completed_exif(metadata, holds))
    for holding in holdings_of(unheld):
        if holding.key not in holds and not (holding.key == "resolution" and "exif" in holds):
            losses.add(holding)
    return metadata


def stripped(metadata: Metadata, strip: Strip | None, losses: Losses) -> Metadata:
    """`all` leaves only what the pixels cannot be read rightly without: their shape, timing and gaps."""
    if strip == "all":
        shape = metadata.resolution if metadata.pixel_aspect != 1 else None
        shape = shape and shape._replace(is_absolute=False)
        return replace(
            metadata, exif=None, xmp=None, iptc=None, texts=(), georeference=None, resolution=shape
        )
    if strip is None:
        return metadata
    exif_data, xmp = metadata.exif, metadata.xmp
    if exif_data:
        if exif.MAKER_NOTE in exif.child(exif.tree_of(exif_data), EXIF):
            losses.add(Holding("maker note", "the camera maker's note, which can hold the location"))
        exif_data = exif.rebuilt(exif_data, keeps_location=False) if exif.tree_of(exif_data) else None
    if xmp:
        (packet := Packet(xmp)).remove(_LOCATION.search)
        if packet.is_damaged:
            losses.add(Holding("damaged xmp", "the XMP data, which is damaged and may hold the location"))
        xmp = None if packet.is_damaged else bytes(packet)
    return replace(
        metadata,
        exif=exif_data,
        xmp=xmp,
        iptc=metadata.iptc and iptc.without_location(metadata.iptc),
        texts=tuple(
            (keyword, _GDAL_ITEM.sub(_unless_location, text))
            for keyword, text in metadata.texts
            if not _LOCATION.search(keyword)
        ),
        georeference=None,
    )


def _unless_location(item: re.Match[str]) -> str:
    """GDAL copies a photo's EXIF fields into a list of its own."""
    return "" if _LOCATION.search(item[1]) else item[0]


def _moved_to_xmp(metadata: Metadata, holds: Collection[str], packet: Packet) -> Metadata:
    """Give `packet` the IPTC fields and texts that the file has no other place for. Returns what is left."""

    def place(name: str | None, values: list[str]) -> bool:
        if not name:
            return False
        if not packet.values(name):
            packet.add(name, values)
        # A packet's own date may add fractions of a second, or a time zone.
        length, held = _DATE_LENGTH if "Date" in name else None, "; ".join(packet.values(name))
        return all(value.strip()[:length] in held for value in values)

    if "iptc" not in holds:
        placed = [
            place(iptc.XMP_NAMES.get(key), values) for key, values in iptc.fields(metadata.iptc).items()
        ]
        metadata = replace(metadata, iptc=None) if all(placed) else metadata
    if "texts" not in holds:
        texts = tuple(pair for pair in metadata.texts if not place(XMP_NAMES.get(pair[0]), [pair[1]]))
        metadata = replace(metadata, texts=texts)
    return metadata


def _completed_exif(metadata: Metadata, holds: Collection[str]) -> bytes | None:
    """The EXIF data with the true resolution, and the credits of a PNG, which more programs find there."""
    tree, texts = exif.tree_of(metadata.exif), {} if "texts" in holds else dict(metadata.texts)
    fields: Tree = {
        tag: Field.of_text(texts[key]) for key, tag in EXIF_TAGS.items() if key in texts and tag not in tree
    }
    if exif.RESOLUTION_TAGS[0] in tree or (metadata.resolution and "resolution" not in holds):
        fields |= exif.resolution_fields(metadata.resolution)
    return exif.with_fields(metadata.exif, fields) if fields else metadata.exif


def _texts_label(texts: tuple[tuple[str, str], ...]) -> str:
    keywords = list(dict.fromkeys(repr(keyword[:40]) for keyword, _ in texts))
    more = ", ..." * (len(keywords) > _MOST_KEYWORDS_NAMED)
    return f"the text ({', '.join(keywords[:_MOST_KEYWORDS_NAMED])}{more})"

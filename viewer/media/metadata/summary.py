"""A picture's metadata in a few plain lines, from whichever of its blocks has each fact."""

from __future__ import annotations

import functools
import re

from viewer.base.errors import printable
from viewer.media.metadata import exif, iptc
from viewer.media.metadata.directories import EXIF, GPS, Field, Tree
from viewer.media.metadata.xmp import Packet
from viewer.picture.metadata import Metadata

XMP_NAMES = {
    "Title": "dc:title",
    "Description": "dc:description",
    "Author": "dc:creator",
    "Copyright": "dc:rights",
    "Comment": "exif:UserComment",
    "Software": "xmp:CreatorTool",
    "Source": "tiff:Model",
    "Creation Time": "xmp:CreateDate",
}
"""The XMP property for each of PNG's standard keywords."""
EXIF_TAGS = {"Description": exif.DESCRIPTION, "Author": exif.ARTIST, "Copyright": exif.COPYRIGHT}

_MODEL, _CHANGED_AT, _RATING = 272, 306, 18246
_SECONDS, _F_NUMBER, _ISO, _BIAS = 33434, 33437, 34855, 37380
_TAKEN_AT, _FOCAL_MM, _LENS = 36867, 37386, 42036
_MOST_CHARACTERS = 200


def captions(metadata: Metadata) -> dict[str, str]:
    """The `Title`, `Description`, `Author` and `Copyright` that the picture has, as they were written."""
    return _captions(metadata, exif.tree_of(metadata.exif), Packet(metadata.xmp))


@functools.lru_cache(maxsize=4)
def summary(metadata: Metadata) -> dict[str, str]:
    """Labels and their short, printable texts, in the order for showing. Cheap to call on every frame."""
    tree, packet = exif.tree_of(metadata.exif), Packet(metadata.xmp)
    details, resolution = exif.child(tree, EXIF), metadata.resolution
    make, model = exif.text(tree, exif.MAKE), exif.text(tree, _MODEL)
    dates = [exif.text(details, _TAKEN_AT), *packet.values("xmp:CreateDate"), exif.text(tree, _CHANGED_AT)]
    rating = next(iter(packet.values("xmp:Rating")), "") or f"{exif.number(tree, _RATING) or 0:g}"
    lines = {
        # Most makers repeat their name in the model's.
        "Camera": model if make.lower().partition(" ")[0] in model.lower() else f"{make} {model}",
        "Lens": exif.text(details, _LENS),
        "Exposure": _exposure(details),
        "Date": re.sub(r"^(\d{4}):(\d\d):", r"\1-\2-", next(filter(None, dates), "")).replace("T", " "),
        "Location": _location(exif.child(tree, GPS)),
        **_captions(metadata, tree, packet),
        "Rating": {"0": "", "-1": "rejected"}.get(rating, f"{rating} of 5"),
    }
    if resolution and resolution.is_absolute:
        lines["Resolution"] = "×".join(dict.fromkeys(f"{round(v, 1):g}" for v in resolution[:2])) + " dpi"
    if metadata.no_data is not None:
        lines["No data"] = f"{metadata.no_data:g}"
    short = {label: " ".join(text.split())[:_MOST_CHARACTERS] for label, text in lines.items()}
    return {label: printable(text) for label, text in short.items() if text}


def _captions(metadata: Metadata, tree: Tree, packet: Packet) -> dict[str, str]:
    records = {iptc.XMP_NAMES.get(dataset): texts for dataset, texts in iptc.fields(metadata.iptc).items()}
    found = {}
    for keyword in ("Title", "Description", "Author", "Copyright"):
        name = XMP_NAMES[keyword]
        found[keyword] = (
            "; ".join(packet.values(name)[: None if keyword == "Author" else 1] or records.get(name, []))
            or exif.text(tree, EXIF_TAGS.get(keyword, 0))
            or dict(metadata.texts).get(keyword, "")
        )
    return {keyword: text for keyword, text in found.items() if text}


def _exposure(details: Tree) -> str:
    parts = []
    if (seconds := exif.number(details, _SECONDS) or 0) > 0:
        parts.append(f"1/{1 / seconds:.0f} s" if seconds <= 0.25 else f"{seconds:.3g} s")
    forms = {_F_NUMBER: "f/{:.3g}", _ISO: "ISO {:.0f}", _FOCAL_MM: "{:.4g} mm", _BIAS: "{:+.1f} EV"}
    parts += [form.format(value) for tag, form in forms.items() if (value := exif.number(details, tag))]
    return ", ".join(parts)


def _location(gps: Tree) -> str:
    parts = []
    for tag in (2, 4):  # Latitude and longitude, each after the letter of its hemisphere.
        if isinstance(field := gps.get(tag), Field):
            degrees = sum(part / 60**place for place, part in enumerate(field.values[:3]))
            parts.append(f"{degrees:.5f}° {exif.text(gps, tag - 1)}")
    return ", ".join(parts)

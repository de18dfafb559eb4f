"""IPTC-IIM: the captions, credits and keywords that came before XMP, and that newsrooms still read."""

from __future__ import annotations

import re
import struct
from collections.abc import Iterator

from viewer.media.metadata.directories import decoded

XMP_NAMES = {
    5: "dc:title",
    10: "photoshop:Urgency",
    15: "photoshop:Category",
    20: "photoshop:SupplementalCategories",
    25: "dc:subject",
    40: "photoshop:Instructions",
    55: "photoshop:DateCreated",
    62: "xmp:CreateDate",
    80: "dc:creator",
    85: "photoshop:AuthorsPosition",
    90: "photoshop:City",
    92: "Iptc4xmpCore:Location",
    95: "photoshop:State",
    100: "Iptc4xmpCore:CountryCode",
    101: "photoshop:Country",
    103: "photoshop:TransmissionReference",
    105: "photoshop:Headline",
    110: "photoshop:Credit",
    115: "photoshop:Source",
    116: "dc:rights",
    120: "dc:description",
    122: "photoshop:CaptionWriter",
}
"""The XMP property for each dataset of the application record."""

_APPLICATION_RECORD, _VERSION = 2, 0
_TIME_OF_DATE = {55: 60, 62: 63}
_LOCATION = frozenset({26, 27, 90, 92, 95, 100, 101})


def fields(iptc: bytes | None) -> dict[int, list[str]]:
    """The texts of the application record, by dataset. Dates are spelt as in XMP."""
    found: dict[int, list[str]] = {}
    for record, dataset, value, _ in _datasets(iptc or b""):
        if record == _APPLICATION_RECORD and dataset != _VERSION:
            found.setdefault(dataset, []).append(decoded(value))
    for date, time in _TIME_OF_DATE.items():
        if date in found:
            day = re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", found[date][0])
            clock = re.sub(r"(\d\d)(?=\d)", r"\1:", found.pop(time, [""])[0])
            found[date] = [f"{day}T{clock}" if clock else day]
    return found


def without_location(iptc: bytes) -> bytes | None:
    kept = (
        whole
        for record, dataset, _, whole in _datasets(iptc)
        if record != _APPLICATION_RECORD or dataset not in _LOCATION
    )
    return b"".join(kept) or None


def _datasets(iptc: bytes) -> Iterator[tuple[int, int, bytes, bytes]]:
    """Each dataset's record, number and value, and all of its bytes."""
    start = 0
    while iptc.startswith(b"\x1c", start) and start + 5 <= len(iptc):
        record, dataset, size = struct.unpack_from(">BBH", iptc, start + 1)
        value_at = start + 5
        if size & 0x8000:  # The rest of the word is the length of the real size.
            value_at += size & 0x7FFF
            size = int.from_bytes(iptc[start + 5 : value_at])
        yield record, dataset, iptc[value_at : value_at + size], iptc[start : value_at + size]
        start = value_at + size

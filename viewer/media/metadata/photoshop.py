"""Photoshop's image resources: a section of a PSD, and how JPEG, TIFF and PNG hold IPTC."""

from __future__ import annotations

import struct

from viewer.media.losses import Holding

JPEG_PREFIX = b"Photoshop 3.0\0"
IPTC = 1028

_PATHS = range(2000, 2998)


def resources(data: bytes) -> dict[int, bytes]:
    """Each resource's body, by its number."""
    found: dict[int, bytes] = {}
    at = 0
    while at + 12 <= len(data) and data[at : at + 4].isalnum():  # Each begins with a signature.
        number, name_bytes = struct.unpack_from(">4xHB", data, at)
        at += 12 + name_bytes - name_bytes % 2
        length = int.from_bytes(data[at - 4 : at])
        found.setdefault(number, data[at : at + length])
        at += length + length % 2
    return found


def holdings(found: dict[int, bytes]) -> tuple[Holding, ...]:
    """Of the resources that no save keeps, those that are someone's work. The rest are view settings."""
    return (Holding("paths", "the Photoshop paths"),) * any(number in _PATHS for number in found)


def of_iptc(iptc: bytes) -> bytes:
    """Resources with nothing but these IPTC records."""
    return b"8BIM" + struct.pack(">H2xI", IPTC, len(iptc)) + iptc + bytes(len(iptc) % 2)

"""BMP: 24 bits, or 32 with alpha. A profile needs the version 5 header, which Pillow does not write."""

from __future__ import annotations

import struct

import numpy as np

from viewer.base.errors import LimitError
from viewer.media.samples import bands
from viewer.media.writers.job import Job, profile_of
from viewer.picture.metadata import INCHES_PER_METRE

_FILE_HEADER_BYTES, _PLAIN_HEADER_BYTES, _FULL_HEADER_BYTES = 14, 40, 124
_PLAIN, _MASKS, _PERCEPTUAL = 0, 3, 4


def write(job: Job) -> None:
    frame, icc, has_alpha = job.first, profile_of(job.first) or b"", job.first.format.has_alpha
    (width, height), channels = frame.size, 3 + has_alpha
    pitch = (width * channels + 3) // 4 * 4
    header_bytes = _FULL_HEADER_BYTES if icc or has_alpha else _PLAIN_HEADER_BYTES
    start, size = _FILE_HEADER_BYTES + header_bytes, pitch * height
    if start + size + len(icc) >= 1 << 32:
        raise LimitError("a BMP file holds at most 4 GB; save it as .png or .tif")
    x, y, is_absolute = frame.metadata.resolution or (0, 0, False)
    if x and not is_absolute:  # BMP cannot give a shape without a size.
        x, y = 96, 96 * y / x
    density = (min(round(value * INCHES_PER_METRE), 2**31 - 1) for value in (x, y))
    header = struct.pack("<2sI4xI", b"BM", start + size + len(icc), start)
    header += struct.pack("<3I2H", header_bytes, width, height, 1, 8 * channels)
    header += struct.pack("<4I8x", _MASKS if has_alpha else _PLAIN, size, *density)
    header += struct.pack(
        "<4I4s48x", 0xFF0000, 0xFF00, 0xFF, 0xFF000000 * has_alpha, b"DEBM" if icc else b"BGRs"
    )
    header += struct.pack("<3I4x", _PERCEPTUAL, header_bytes + size if icc else 0, len(icc))
    job.file.write(header[:start])
    upwards = np.broadcast_to(np.atleast_3d(frame.pixels), (height, width, channels))[::-1]
    for rows in bands(height, width):
        band = upwards[rows][..., [2, 1, 0, 3][:channels]].reshape(-1, width * channels)
        job.file.write(np.pad(band, ((0, 0), (0, pitch - width * channels))).tobytes())
    job.file.write(icc)

"""Reading a still picture."""

from __future__ import annotations

import io
from pathlib import Path

import numpy as np

from viewer.media.files import reason
from viewer.media.picture import Picture
from viewer.model.errors import FileError, printable
from viewer.model.pixels import as_pixels

STILL_SUFFIXES = frozenset({".png", ".jpg", ".jpeg", ".tif", ".tiff", ".npy"})
_MAGIC = {
    b"\x89PNG": "PNG",
    b"\xff\xd8\xff": "JPEG",
    b"II*\0": "TIFF",
    b"MM\0*": "TIFF",
    b"\x93NUMPY": "NumPy",
}


def identify(head: bytes) -> str | None:
    return next((name for magic, name in _MAGIC.items() if head.startswith(magic)), None)


def read_picture(source: Path | bytes, *, frame: int | None = None, name: str | None = None) -> Picture:
    import imageio.v3 as iio

    try:
        data = source if isinstance(source, bytes) else source.read_bytes()
        if identify(data) == "NumPy":
            array = np.load(io.BytesIO(data))
        elif identify(data) == "TIFF":
            array = iio.imread(data, plugin="tifffile", index=frame or 0)
        else:
            array = iio.imread(data, plugin="pillow", index=frame or 0, rotate=True)
    except Exception as error:
        label = name or ("standard input" if isinstance(source, bytes) else source)
        raise FileError(f"{printable(label)}: {reason(error)}") from error
    return Picture(np.ascontiguousarray(as_pixels(array)))

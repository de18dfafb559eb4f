"""Writing a still picture."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from viewer.media.files import atomic_write, check_writable
from viewer.media.picture import Metadata
from viewer.model.errors import UsageError, printable
from viewer.model.pixels import PixelFormat, Pixels

WRITABLE_SUFFIXES = frozenset({".png", ".jpg", ".jpeg", ".tif", ".tiff", ".webp", ".npy"})


def check_destination(path: Path, *, force: bool) -> None:
    if path.suffix.lower() not in WRITABLE_SUFFIXES:
        raise UsageError(f"{printable(path)}: cannot write that format")
    check_writable(path, force=force)


def copy_suffix(original: Path, format: PixelFormat) -> str:
    return ".tif" if format.is_float else ".png"


def write_picture(
    path: Path,
    pixels: Pixels,
    metadata: Metadata = Metadata(),  # noqa: B008
    *,
    quality: int | None = None,
    force: bool = False,
) -> None:
    import imageio.v3 as iio

    check_destination(path, force=force)
    with atomic_write(path, force=force) as temporary, temporary.open("wb") as file:
        if path.suffix.lower() == ".npy":
            np.save(file, pixels)
        else:
            iio.imwrite(file, pixels, extension=path.suffix.lower())

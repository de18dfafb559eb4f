"""Writing a still picture, in the format that its suffix names."""

from __future__ import annotations

import os
from collections.abc import Callable, Hashable
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO, NamedTuple

from viewer.base import notices
from viewer.base.errors import FileError, LimitError, UsageError, ViewerError, printable
from viewer.base.geometry import Size
from viewer.media import exif
from viewer.media.files import atomic_write, check_writable, reason
from viewer.media.formats import jpeg, npy, pillow, png, tiff
from viewer.media.libraries import MissingLibraryError, quiet_codecs
from viewer.picture.frame import Frame
from viewer.picture.icc import describes
from viewer.picture.metadata import Metadata
from viewer.picture.pixels import PixelFormat, Sample


class Writer(NamedTuple):
    """A format that clview writes, and what it can hold."""

    name: str
    suffixes: str
    encode: Callable[[BinaryIO, Frame, int | None], None]
    """Given the file, a frame in a `stored_format`, and the quality."""
    samples: tuple[Sample, ...] = ("uint8", "uint16", "float32")
    has_alpha: bool = True
    has_grey: bool = True
    most_pixels_a_side: int = 2**31 - 1

    def stored_format(self, format: PixelFormat) -> PixelFormat:
        """The nearest pixels to `format` that the file holds."""
        colours = 1 if format.is_grey and self.has_grey else 3
        sample = format.sample if format.sample in self.samples else self.samples[-1]
        return PixelFormat(colours + (format.has_alpha and self.has_alpha), sample)


WRITERS = (
    Writer("PNG", ".png", png.write, ("uint8", "uint16")),
    Writer("JPEG", ".jpg .jpeg", jpeg.write, ("uint8",), False, True, jpeg.MOST_PIXELS_A_SIDE),
    Writer("TIFF", ".tif .tiff", tiff.write),
    Writer("WebP", ".webp", pillow.write_webp, ("uint8",), has_grey=False, most_pixels_a_side=16383),
    Writer("NumPy", ".npy", lambda file, frame, _: npy.write(file, frame.pixels)),
)
_BY_SUFFIX = {suffix: writer for writer in WRITERS for suffix in writer.suffixes.split()}
WRITABLE_SUFFIXES = frozenset(_BY_SUFFIX)


def writer_of(path: Path) -> Writer:
    """The writer for a path that has passed `check_destination`."""
    return _BY_SUFFIX[path.suffix.lower()]


def check_destination(path: Path, *, force: bool) -> None:
    """Refuse, before any work is done, a `path` that `write_picture` would refuse."""
    if path.suffix.lower() not in _BY_SUFFIX and not os.path.isdir(path):  # noqa: PTH112 (never raises)
        cause = f"cannot write {printable(path.suffix)} files" if path.suffix else "has no suffix"
        raise UsageError(f"{printable(path)}: {cause}; end the name with one of {', '.join(_BY_SUFFIX)}")
    check_writable(path, force=force)


def check_fits(path: Path, size: Size) -> None:
    """Refuse, before it is made, a picture too large for the format of a checked destination."""
    writer = writer_of(path)
    if max(size) > writer.most_pixels_a_side:
        raise LimitError(
            f"{printable(path)}: a side of {max(size):,} pixels is over {writer.name}'s limit of "
            f"{writer.most_pixels_a_side:,}; save it as .png or .tif"
        )


def check_quality(quality: int | None) -> None:
    if quality is not None and not 1 <= quality <= 100:
        raise UsageError(f"--quality is from 1 to 100, not {quality}")


def copy_suffix(original: Path, format: PixelFormat, size: Size) -> str:
    """The suffix for a copy that keeps its depth, channels and size: the original's own, if that will do."""
    writer = _BY_SUFFIX.get(original.suffix.lower())
    if writer and writer.stored_format(format) == format and max(size) <= writer.most_pixels_a_side:
        return original.suffix
    return ".tif" if format.is_float else ".png"


def write_picture(
    path: Path,
    frame: Frame,
    *,
    quality: int | None = None,
    force: bool = False,
    topic: Hashable = None,
) -> None:
    """Write the whole file or nothing, and warn in one line of any metadata that its format could not hold.

    `quality`, 1 to 100, is for JPEG and WebP; without it WebP is lossless. Files of one `topic` share one
    warning. Any thread may call this.
    """
    check_destination(path, force=force)
    name, writer = printable(path), writer_of(path)
    assert frame.format.sample in writer.samples, "engine.fitting converts pixels"
    check_quality(quality)
    check_fits(path, frame.size)
    losses: list[str] = []
    try:
        with atomic_write(path, force=force) as temporary, temporary.open("rb+") as file, quiet_codecs:
            writer.encode(file, _fitted_metadata(frame, writer, losses), quality)
    except ViewerError:
        raise
    except MissingLibraryError as error:
        raise FileError(f"{name}: writing this {writer.name} file {error}") from error
    except MemoryError as error:
        raise FileError(f"{name}: there is not enough memory to encode it") from error
    except Exception as error:  # Encoders raise every kind there is.
        raise FileError(f"{name}: cannot encode it as {writer.name}: {reason(error)}") from error
    if losses:
        notices.warn(f"{name}: to fit {writer.name}, {' and '.join(losses)}", topic=topic)


def _fitted_metadata(frame: Frame, writer: Writer, losses: list[str]) -> Frame:
    icc, exif_data = frame.colour_space.icc, exif.for_saving(frame.metadata.exif, *frame.size)
    if icc and writer.name != "NumPy" and not describes(icc, frame.format):
        icc = None
        losses.append("a colour profile for other channels was left out")
    if exif_data and writer.name == "JPEG" and len(exif_data) > jpeg.MOST_EXIF_BYTES:
        exif_data = exif.without_maker_note(exif_data)
        fits = len(exif_data) <= jpeg.MOST_EXIF_BYTES
        exif_data = exif_data if fits else None
        losses.append(f"{'part of the' if fits else 'the'} EXIF data was left out")
    return replace(frame, colour_space=replace(frame.colour_space, icc=icc), metadata=Metadata(exif_data))

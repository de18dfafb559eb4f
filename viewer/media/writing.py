"""Writing a picture file, in the format that its suffix names, whole or not at all."""

from __future__ import annotations

import itertools
import os
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from viewer.base.errors import FileError, LimitError, UsageError, ViewerError, printable
from viewer.base.geometry import Size
from viewer.media.files import atomic_write, check_writable, reason
from viewer.media.libraries import MissingLibraryError, quiet_codecs
from viewer.media.losses import Losses
from viewer.media.metadata import carrying
from viewer.media.write_options import WriteOptions
from viewer.media.writers import WRITERS, Writer
from viewer.media.writers.job import Job
from viewer.picture.frame import Frame
from viewer.picture.pixels import PixelFormat

_BY_SUFFIX = {suffix: writer for writer in WRITERS for suffix in writer.suffixes.split()}
WRITABLE_SUFFIXES = frozenset(_BY_SUFFIX)
COPY_SUFFIXES = frozenset({".png", ".jpg", ".jpeg", ".tif", ".tiff", ".webp", ".npy"})
"""The suffixes that a copy keeps when no format is asked for. Scripts rely on these names: add none."""


def writer_of(path: Path) -> Writer:
    """The writer for a path that has passed `check_destination`."""
    return _BY_SUFFIX[path.suffix.lower()]


def check_destination(path: Path, *, force: bool) -> None:
    """Refuse, before any work is done, a `path` that `write_frames` would refuse."""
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


def copy_suffix(original: Path, format: PixelFormat, size: Size) -> str:
    """The suffix for a copy that keeps its depth, channels and size: the original's own, if that will do."""
    writer = writer_of(original) if original.suffix.lower() in COPY_SUFFIXES else None
    if writer and writer.stored_format(format) == format and max(size) <= writer.most_pixels_a_side:
        return original.suffix
    return ".tif" if format.is_float else ".png"


def write_picture(
    path: Path, frame: Frame, *, quality: int | None = None, force: bool = False, topic: Hashable = None
) -> None:
    """Write pixels with no source file, such as a screenshot. `engine.conversion.save` saves an input."""
    losses = Losses(path)
    write_frames(path, iter([frame]), WriteOptions(force, quality), losses)
    losses.warn(topic)


def write_frames(
    path: Path,
    frames: Iterator[Frame],
    options: WriteOptions,
    losses: Losses,
    *,
    count: int | None = 1,
    axes: Mapping[str, int] | None = None,
    coded: bytes | None = None,
) -> None:
    """Write frames that `engine.fitting` has made, and tell `losses` what the file could not have.

    The last three arguments are those of `Job`. Any thread may call this.
    """
    check_destination(path, force=options.force)
    name, writer = printable(path), writer_of(path)
    if options.quality and not writer.takes_quality:
        losses.change(f"--quality does not apply to {writer.name}")
    raised_by_source: list[Exception] = []

    def described() -> Iterator[Frame]:
        try:
            for frame in frames:
                check_fits(path, frame.size)
                if frame.format.sample not in writer.samples:
                    raise UsageError(f"{name}: {writer.name} cannot hold {frame.format} pixels")
                yield replace(frame, metadata=carrying.carried(frame, writer.holds, options.strip, losses))
        except Exception as error:
            raised_by_source.append(error)
            raise

    ready = described()
    first, second = next(ready), next(ready, None)
    others = itertools.chain([second], ready) if second else None
    try:
        with atomic_write(path, force=options.force) as temporary:
            with temporary.open("rb+") as file, quiet_codecs:
                writer.write(Job(file, first, losses, options.quality, others, count, axes or {}, coded))
            losses.guard_source()
    except Exception as error:  # Encoders raise every kind there is.
        if isinstance(error, ViewerError) or error in raised_by_source:
            raise
        raise FileError(f"{name}: {_cause(error, writer)}") from error


def _cause(error: Exception, writer: Writer) -> str:
    if isinstance(error, MissingLibraryError):
        return f"writing this {writer.name} file {error}"
    if isinstance(error, MemoryError):
        return "there is not enough memory to encode it"
    return f"cannot encode it as {writer.name}: {reason(error)}"

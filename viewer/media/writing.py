"""Writing a still picture, in the format that its suffix names, losing no more than that format must."""

from __future__ import annotations

import os
from collections.abc import Hashable
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from viewer.base import notices
from viewer.base.errors import FileError, LimitError, UsageError, ViewerError, printable
from viewer.base.geometry import Size
from viewer.media import exif
from viewer.media.files import atomic_write, check_writable, reason
from viewer.media.formats import jpeg, npy, pillow, png, tiff
from viewer.media.libraries import MissingLibraryError, quiet_codecs
from viewer.media.samples import by_bands, srgb_from_linear
from viewer.picture.frame import Frame
from viewer.picture.icc import describes, linear_profile
from viewer.picture.metadata import Metadata
from viewer.picture.pixels import PixelFormat, Pixels, Sample, as_pixels

_JPEG_QUALITY = 95


class _Container(NamedTuple):
    """What a format can hold."""

    name: str
    samples: tuple[Sample, ...] = ("uint8", "uint16", "float32")
    has_alpha: bool = True
    has_grey: bool = True
    most_pixels_a_side: int = 2**31 - 1


_PNG = _Container("PNG", ("uint8", "uint16"))
_JPEG = _Container("JPEG", ("uint8",), has_alpha=False, most_pixels_a_side=jpeg.MOST_PIXELS_A_SIDE)
_WEBP = _Container("WebP", ("uint8",), has_grey=False, most_pixels_a_side=16383)
_TIFF = _Container("TIFF")
_NPY = _Container("NumPy")
_CONTAINERS = {
    ".png": _PNG,
    ".jpg": _JPEG,
    ".jpeg": _JPEG,
    ".tif": _TIFF,
    ".tiff": _TIFF,
    ".webp": _WEBP,
    ".npy": _NPY,
}

WRITABLE_SUFFIXES = frozenset(_CONTAINERS)


def check_destination(path: Path, *, force: bool) -> None:
    """Refuse, before any work is done, a `path` that `write_picture` would refuse."""
    if path.suffix.lower() not in _CONTAINERS and not os.path.isdir(path):  # noqa: PTH112 (never raises)
        cause = f"cannot write {printable(path.suffix)} files" if path.suffix else "has no suffix"
        raise UsageError(f"{printable(path)}: {cause}; end the name with one of {', '.join(_CONTAINERS)}")
    check_writable(path, force=force)


def check_fits(path: Path, size: Size) -> None:
    """Refuse, before it is made, a picture too large for the format of a checked destination."""
    container = _CONTAINERS[path.suffix.lower()]
    if max(size) > container.most_pixels_a_side:
        raise LimitError(
            f"{printable(path)}: a side of {max(size):,} pixels is over {container.name}'s limit of "
            f"{container.most_pixels_a_side:,}; save it as .png or .tif"
        )


def check_quality(quality: int | None) -> None:
    if quality is not None and not 1 <= quality <= 100:
        raise UsageError(f"--quality is from 1 to 100, not {quality}")


def copy_suffix(original: Path, format: PixelFormat, size: Size) -> str:
    """The suffix for a copy that keeps its depth, channels and size: the original's own, if that will do."""
    container = _CONTAINERS.get(original.suffix.lower())
    if (
        container
        and _stored_format(format, container) == format
        and max(size) <= container.most_pixels_a_side
    ):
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
    """Write the whole file or nothing, and warn in one line of whatever its format could not hold.

    `quality`, 1 to 100, is for JPEG and WebP; without it WebP is lossless. Files of one `topic` share one
    warning. Any thread may call this.
    """
    check_destination(path, force=force)
    name, container, pixels = printable(path), _CONTAINERS[path.suffix.lower()], as_pixels(frame.pixels)
    check_quality(quality)
    check_fits(path, Size(pixels.shape[1], pixels.shape[0]))
    losses: list[str] = []
    try:
        with atomic_write(path, force=force) as temporary, temporary.open("rb+") as file, quiet_codecs:
            frame = _fitted_pixels(replace(frame, content=pixels), container, losses)
            _encode(file, _fitted_metadata(frame, container, losses), container, quality)
    except ViewerError:
        raise
    except MissingLibraryError as error:
        raise FileError(f"{name}: writing this {container.name} file {error}") from error
    except MemoryError as error:
        raise FileError(f"{name}: there is not enough memory to encode it") from error
    except Exception as error:  # Encoders raise every kind there is.
        raise FileError(f"{name}: cannot encode it as {container.name}: {reason(error)}") from error
    if losses:
        notices.warn(f"{name}: to fit {container.name}, {' and '.join(losses)}", topic=topic)


def _encode(file: BinaryIO, frame: Frame, container: _Container, quality: int | None) -> None:
    if container is _PNG:
        png.write(file, frame)
    elif container is _JPEG:
        jpeg.write(file, frame, quality or _JPEG_QUALITY)
    elif container is _WEBP:
        pillow.write_webp(file, frame, quality)
    elif container is _TIFF:
        tiff.write(file, frame)
    else:
        npy.write(file, frame.pixels)


def _stored_format(format: PixelFormat, container: _Container) -> PixelFormat:
    colours = 1 if format.is_grey and container.has_grey else 3
    sample = format.sample if format.sample in container.samples else container.samples[-1]
    return PixelFormat(colours + (format.has_alpha and container.has_alpha), sample)


def _fitted_pixels(frame: Frame, container: _Container, losses: list[str]) -> Frame:
    """The nearest pixels that `container` holds. What that costs is added to `losses`."""
    pixels, format, colour_space = frame.pixels, frame.format, frame.colour_space
    stored = _stored_format(format, container)
    if stored == format:
        return frame
    # Linear light keeps its values in 16 bits, under a profile that says so; in 8 its shadows would band.
    is_linear = format.is_float and colour_space.is_linear and not colour_space.icc
    needs_curve = is_linear and stored.sample == "uint8"
    if is_linear and not needs_curve:
        colour_space = replace(colour_space, icc=linear_profile(stored))
    if stored.sample != format.sample:
        what = "floats were clipped to 0..1" if format.is_float else "16-bit samples were"
        curve = ", given the sRGB curve" if needs_curve else ""
        joint = " and" if format.is_float else ""
        losses.append(f"{what}{curve}{joint} rounded to {8 * stored.sample_bytes} bits")
    if format.has_alpha and not stored.has_alpha and not pixels[..., -1].min() >= format.full_scale:
        losses.append("alpha was flattened onto white")
    pixels = by_bands(lambda band: _converted(band, format, stored, needs_curve), pixels)
    return replace(frame, content=pixels, colour_space=colour_space)


def _converted(band: Pixels, format: PixelFormat, stored: PixelFormat, needs_curve: bool) -> Pixels:
    values = np.atleast_3d(band) / np.float32(format.full_scale)
    if format.is_float:
        values = np.clip(np.nan_to_num(values), 0, 1)
    colour, alpha = np.split(values, [1 if format.is_grey else 3], axis=-1)
    if needs_curve:
        colour = srgb_from_linear(colour)
    if format.is_grey and not stored.is_grey:
        colour = colour.repeat(3, axis=-1)
    if format.has_alpha:
        colour = np.dstack([colour, alpha]) if stored.has_alpha else colour * alpha + (1 - alpha)
    return as_pixels(np.rint(colour * stored.full_scale).astype(stored.sample))


def _fitted_metadata(frame: Frame, container: _Container, losses: list[str]) -> Frame:
    icc, exif_data = frame.colour_space.icc, exif.for_saving(frame.metadata.exif, *frame.size)
    if icc and container is not _NPY and not describes(icc, frame.format):
        icc = None
        losses.append("a colour profile for other channels was left out")
    if exif_data and container is _JPEG and len(exif_data) > jpeg.MOST_EXIF_BYTES:
        exif_data = exif.without_maker_note(exif_data)
        fits = len(exif_data) <= jpeg.MOST_EXIF_BYTES
        exif_data = exif_data if fits else None
        losses.append(f"{'part of the' if fits else 'the'} EXIF data was left out")
    return replace(frame, colour_space=replace(frame.colour_space, icc=icc), metadata=Metadata(exif_data))

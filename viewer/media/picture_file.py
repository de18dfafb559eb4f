"""An open picture file of any format: where decoders' frames become pictures, and their faults errors."""

from __future__ import annotations

import io
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO, Self

import numpy as np

from viewer.base import notices
from viewer.base.errors import FileError, UsageError, ViewerError, printable
from viewer.base.geometry import Size
from viewer.base.limits import INPUT_PIXELS
from viewer.media.files import reason
from viewer.media.folders import HEAD_BYTES
from viewer.media.formats import format_of
from viewer.media.formats.decoder import CutOffError, Decoded, UnsupportedError
from viewer.media.libraries import MissingLibraryError, quiet_codecs
from viewer.media.losses import Holding
from viewer.media.metadata import exif, xmp
from viewer.media.metadata.carrying import holdings_of
from viewer.media.read_options import ReadOptions
from viewer.media.samples import lost_digits, stored_from_upright, upright
from viewer.picture.colour import NAMED_SPACES, ColourSpace
from viewer.picture.frame import Frame
from viewer.picture.icc import describes
from viewer.picture.pixels import PixelFormat, as_pixels


class PictureFile:
    """An open file, for one thread at a time."""

    def __init__(
        self, source: Path | bytes, name: str | None = None, options: ReadOptions | None = None
    ) -> None:
        self._name = printable(name or ("standard input" if isinstance(source, bytes) else source))
        self._kind = "picture"
        _ = INPUT_PIXELS.value  # A mistyped limit is not this file's fault.
        with ExitStack() as on_failure, self._explained():
            self._file = on_failure.enter_context(self._open(source))
            head = self._file.read(HEAD_BYTES)
            if not (format := format_of(head)):
                cause = "is not a picture in any format that clview reads" if head else "is empty"
                raise FileError(f"{self._name}: {cause}")
            self._kind = format.name
            if not self._file.seekable():
                with self._file as pipe:
                    self._file = io.BytesIO(head + pipe.read())
            self._decoder = format.open(self._file, self._name, options)
            for key in ("layer", "axes", "at"):
                if options and key in options.given and key not in self._decoder.takes:
                    raise FileError(f"{self._name}: --{key} does not apply to this {self._kind} file")
            on_failure.pop_all()
        self.frame_count = self._decoder.frame_count
        self.is_animation = self._decoder.is_animation and self.frame_count > 1
        self.has_pages = self._decoder.has_pages or not self._decoder.is_animation
        self.stack = self._decoder.stack
        self.layers, self.layer = self._decoder.layers, self._decoder.layer

    def read(self, index: int | None = None) -> Frame:
        """Decode a frame: by default the file's primary frame."""
        index = self._decoder.primary if index is None else index
        if not 0 <= index < self.frame_count:
            raise no_such_frame(self._name, index, self.frame_count)
        with self._explained():
            return self._frame(self._decoder.read(index), index)

    def preview(self) -> Frame | None:
        """A stand-in for the primary frame that is quick to decode, if the file has one."""
        with self._explained():
            decoded = self._decoder.preview()
            return decoded and self._frame(decoded, self._decoder.primary)

    @property
    def extras(self) -> tuple[Holding, ...]:
        """What the file holds beside its frames and their metadata, as far as it has been read."""
        return self._decoder.extras

    def holdings(self, frame: Frame) -> tuple[Holding, ...]:
        """All that the file holds beside the pixels of `frame`, which has been read from it."""
        decoder = self._decoder
        noun = "picture" if not self.is_animation else "page" if self.has_pages else "frame"
        holdings = [*holdings_of(frame.metadata), *self.extras]
        if reduced := decoder.reduced_count - frame.metadata.is_reduced:
            holdings.insert(0, Holding("reduced", f"{reduced} reduced cop{'ies' if reduced > 1 else 'y'}"))
        if others := self.frame_count - 1 - reduced:
            holdings.insert(
                0, Holding("frames", f"{others} more {noun}{'s' * (others > 1)}", is_content=True)
            )
        return tuple(holdings)

    def close(self) -> None:
        self._file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _frame(self, decoded: Decoded, index: int) -> Frame:
        exif_data, exif_orientation = exif.split_orientation(decoded.metadata.exif)
        xmp_data, xmp_orientation = xmp.split_orientation(decoded.metadata.xmp)
        orientation = decoded.orientation or exif_orientation or xmp_orientation or 1
        stored, tags = as_pixels(decoded.pixels), exif.tree_of(exif_data)
        if digits := lost_digits(decoded.pixels, stored):
            self._decoder.add_extra(digits)
        metadata = replace(
            decoded.metadata,
            exif=exif_data,
            xmp=xmp_data,
            resolution=decoded.metadata.resolution or exif.resolution_in(tags),
            file_format=self._kind,
        )
        if orientation != 1:
            metadata = metadata.moved(
                stored_from_upright(orientation, Size(stored.shape[1], stored.shape[0]))
            )
        colour_space = decoded.colour_space
        if decoded.icc and describes(decoded.icc, PixelFormat.of(stored)):
            colour_space = ColourSpace.from_icc(decoded.icc)
        elif not colour_space.is_tagged and exif.says_adobe_rgb(tags):
            colour_space = NAMED_SPACES["adobe-rgb"].tagged("its EXIF data")
        # Pages have no timing of their own, so a duration of 0 leaves it to --fps.
        duration_s = 0.0 if self.has_pages and self._decoder.options.fps else decoded.duration_s
        frame = Frame(upright(stored, orientation), index, 0.0, duration_s, colour_space, metadata)
        if inks := decoded.inks:
            frame = replace(frame, inks=replace(inks, pixels=upright(inks.pixels, orientation)))
        if gain_map := decoded.gain_map:
            gain_map = replace(gain_map, pixels=upright(as_pixels(gain_map.pixels), orientation))
            return replace(frame, gain_map=gain_map)
        if self._decoder.options.gain_map:
            message = f"{self._name}: has no gain map that makes it brighter, so --gain-map does nothing"
            notices.warn(message, topic=message)
        return frame

    def _open(self, source: Path | bytes) -> BinaryIO:
        if isinstance(source, bytes):
            return io.BytesIO(source)
        try:
            return source.open("rb")
        except (OSError, ValueError) as error:
            raise FileError(f"{self._name}: cannot open it: {reason(error)}") from error

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            with quiet_codecs, np.errstate(all="ignore"):
                yield
        except UsageError as error:  # An array that is no picture.
            raise FileError(f"{self._name}: {error}") from error
        except ViewerError:
            raise
        except Exception as error:  # Decoders raise every kind there is.
            raise FileError(f"{self._name}: {self._cause(error)}") from error

    def _cause(self, error: Exception) -> str:
        match error:
            case CutOffError():
                return f"this {self._kind} file is cut off; copy or download it again"
            case UnsupportedError():
                return f"this {self._kind} file holds {error}, which clview does not read"
            case MissingLibraryError():
                return f"reading this {self._kind} file {error}"
            case MemoryError():
                return "there is not enough memory to decode it"
            case OSError(errno=int()):
                return f"cannot read it: {reason(error)}"
        return f"this {self._kind} file is damaged or cut off ({reason(error.__cause__ or error)})"


def no_such_frame(name: str, index: int, count: int) -> FileError:
    frames = {0: "no frames", 1: "1 frame, numbered 0"}.get(
        count, f"{count} frames, numbered 0 to {count - 1}"
    )
    return FileError(f"{name}: there is no frame {index}; it has {frames}")

"""An open picture file of any format: where decoders' frames become pictures, and their faults errors."""

from __future__ import annotations

import io
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO, Self

import numpy as np

from viewer.base.errors import FileError, UsageError, ViewerError, printable
from viewer.base.limits import INPUT_PIXELS
from viewer.media import exif
from viewer.media.files import reason
from viewer.media.folders import HEAD_BYTES
from viewer.media.formats import format_of
from viewer.media.formats.decoder import CutOffError, Decoded, UnsupportedError
from viewer.media.libraries import MissingLibraryError, quiet_codecs
from viewer.media.losses import Holding
from viewer.media.read_options import ReadOptions
from viewer.media.samples import upright
from viewer.picture.colour import LINEAR, ColourSpace
from viewer.picture.frame import Frame
from viewer.picture.icc import describes, is_linear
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
            self._decoder = format.open(self._file, self._name)
            for key in ("layer", "axes", "at"):
                if options and key in options.given and key not in self._decoder.takes:
                    raise FileError(f"{self._name}: --{key} does not apply to this {self._kind} file")
            on_failure.pop_all()
        self.frame_count = self._decoder.frame_count
        self.is_animation = self._decoder.is_animation and self.frame_count > 1
        self.has_pages = self._decoder.has_pages
        self.stack = self._decoder.stack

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

    def holdings(self, frame: Frame) -> tuple[Holding, ...]:
        """All that the file holds beside the pixels of `frame`, which has been read from it."""
        others, noun = self.frame_count - 1, "page" if self.has_pages else "frame"
        if not self.is_animation:
            noun = "picture"
        label = f"{others} more {noun}{'s' * (others > 1)}"
        return (*[Holding("frames", label, is_content=True)] * (others > 0), *self._decoder.extras)

    def close(self) -> None:
        self._file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _frame(self, decoded: Decoded, index: int) -> Frame:
        exif_data, orientation = exif.split_orientation(decoded.metadata.exif)
        pixels = upright(as_pixels(decoded.pixels), decoded.orientation or orientation)
        colour_space = LINEAR if decoded.is_linear else decoded.colour_space
        if (icc := decoded.icc) and describes(icc, PixelFormat.of(pixels)):
            colour_space = ColourSpace(is_linear(icc), icc)
        metadata = replace(decoded.metadata, exif=exif_data)
        return Frame(pixels, index, 0.0, decoded.duration_s, colour_space, metadata)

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

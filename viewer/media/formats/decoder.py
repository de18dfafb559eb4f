"""What every format's decoder is and gives."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from typing import BinaryIO, NamedTuple

from viewer.base.limits import INPUT_PIXELS
from viewer.media.losses import Holding
from viewer.media.read_options import ReadOptions
from viewer.media.stacks.stack import Stack
from viewer.picture.colour import SRGB, ColourSpace
from viewer.picture.gain_map import GainMap
from viewer.picture.inks import Inks
from viewer.picture.metadata import Metadata
from viewer.picture.pixels import Pixels

DEFAULT_DURATION_S = 0.1
INKS = Holding("inks", "the CMYK inks, which became RGB")
CREDENTIALS = Holding("c2pa", "the Content Credentials")
MOTION_CLIP = Holding("motion", "the motion photo's clip", is_content=True)
PRIVATE_DATA = Holding("private", "another program's private data")
DEPTH_MAP = Holding("depth", "a depth map or other companion picture")


class CutOffError(Exception):
    """The file ends before its picture does."""


class UnsupportedError(Exception):
    """The file may be sound, but holds something that we cannot show. The message names that thing."""


class Decoded(NamedTuple):
    pixels: Pixels
    """Grey or RGB with straight alpha, not yet upright, of any real type. The caller may keep it."""
    icc: bytes | None = None
    """A profile that outranks `colour_space`, if it suits the pixels."""
    metadata: Metadata = Metadata()
    """As the file has it: `PictureFile` applies and resets the orientation."""
    orientation: int | None = None
    """As in EXIF, for a format that has its own; None leaves it to the EXIF data, then to XMP."""
    duration_s: float = DEFAULT_DURATION_S
    colour_space: ColourSpace = SRGB
    """What the file says of its colours by other means than a profile."""
    gain_map: GainMap | None = None
    """Only if the options ask for it. Its pixels lie as `pixels` do."""
    inks: Inks | None = None


class Decoder(ABC):
    """One open file, used by one thread at a time. Any exception means that the file is at fault."""

    frame_count = 1
    primary = 0
    is_animation = False
    """Several frames of this format are a sequence, not alternatives."""
    has_pages = False
    """The sequence has no timing: its frames are pages or slices."""
    reduced_count = 0
    """How many of the frames are smaller copies of others."""
    takes: frozenset[str] = frozenset()
    """Which of the options `layer`, `axes` and `at` this file can use."""
    stack: Stack | None = None
    """The axes that the frames run along, if the file names any."""
    layers: tuple[str, ...] = ()
    """The names that `--layer` takes."""
    layer: str | None = None
    """Which of `layers` is read. None where no name stands for what is read."""
    extras: tuple[Holding, ...] = ()
    """What the file holds beside its frames and their metadata: a gain map, other layers, a clip."""

    def __init__(self, file: BinaryIO, name: str, options: ReadOptions | None = None) -> None:
        self.file = file
        self.options = options or ReadOptions()
        self.name = name
        self.file_bytes = file.seek(0, os.SEEK_END)
        file.seek(0)
        self.read_header()

    @abstractmethod
    def read_header(self) -> None:
        """Count the frames, without decoding any."""

    @abstractmethod
    def read(self, index: int) -> Decoded:
        """Decode a frame, having called `check_size` first."""

    def preview(self) -> Decoded | None:
        """A stand-in that is much quicker to decode than the primary frame, if the file has one."""
        return None

    def add_extra(self, holding: Holding) -> None:
        if holding not in self.extras:
            self.extras += (holding,)

    def check_size(self, width: int, height: int) -> None:
        if width < 1 or height < 1:
            raise ValueError(f"its size is {width}x{height}")
        INPUT_PIXELS.check(int(width) * int(height), self.name)

    def check_remaining(self, byte_count: int) -> None:
        if self.file.tell() + byte_count > self.file_bytes:
            raise CutOffError

    def contents(self) -> bytes:
        self.file.seek(0)
        return self.file.read(self.file_bytes)


def duration_s(stated_s: float) -> float:
    """Animations that ask for no delay were made for browsers, which then wait a tenth of a second."""
    return stated_s if stated_s > 0 else DEFAULT_DURATION_S

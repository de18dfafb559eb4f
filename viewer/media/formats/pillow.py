"""WebP and GIF, whose frames Pillow composites; and how any Pillow image becomes an array."""

from __future__ import annotations

import io
import re
from dataclasses import replace
from typing import Any, BinaryIO

import numpy as np

from viewer.media.formats.decoder import CutOffError, Decoded, Decoder, duration_s
from viewer.media.libraries import pillow_limited, required
from viewer.media.metadata.directories import decoded
from viewer.media.samples import bands
from viewer.picture.metadata import Metadata
from viewer.picture.pixels import Pixels

GIF_XMP_PREFIX = b"!\xff\x0bXMP DataXMP"
_GIF_XMP = re.escape(GIF_XMP_PREFIX) + rb"([^\0\1]*+)\x01\xff\xfe"
_GIF_ICC_PREFIX = b"!\xff\x0bICCRGBG1012"


def plain_mode(mode: str, *, has_transparency: bool) -> str:
    """The mode that holds a picture of Pillow's `mode` as plain grey or RGB samples."""
    colour = "L" if mode in ("1", "L", "LA") else "RGB"
    return colour + "A" if has_transparency or mode.endswith("A") else colour


def pixels_of(image: Any, mode: str) -> Pixels:
    """`image` in `mode`, a band at a time: `np.asarray` would copy the whole picture twice more."""
    image.load()
    width, height = image.size
    pixels = np.empty((height, width, len(mode)), np.uint8)
    for rows in bands(height, width):
        band = image.crop((0, rows.start, width, rows.stop))
        band = band if band.mode == mode else band.convert(mode)
        pixels[rows] = np.frombuffer(band.tobytes(), np.uint8).reshape(-1, width, len(mode))
    return pixels


def open_image(plugin: str, file: BinaryIO) -> Any:
    """Open `file` as one format, importing no other's plugin."""
    return getattr(required(f"PIL.{plugin}ImagePlugin"), f"{plugin}ImageFile")(file)


def decode(plugin: str, data: bytes, name: str) -> Pixels:
    """An 8-bit file's pixels, as grey or RGB."""
    with pillow_limited(name):
        image = open_image(plugin, io.BytesIO(data))
        return pixels_of(image, plain_mode(image.mode, has_transparency="transparency" in image.info))


class PillowDecoder(Decoder):
    is_animation = True
    plugin: str

    def read_header(self) -> None:
        with pillow_limited(self.name):
            self.image = open_image(self.plugin, self.file)
            self.check_size(*self.image.size)
            self.mode = plain_mode(self.image.mode, has_transparency="transparency" in self.image.info)
            info = dict(self.image.info)  # Counting a GIF's frames loses its comment.
            self.frame_count = self.image.n_frames
        texts = (("Comment", decoded(info["comment"])),) if info.get("comment") else ()
        self.metadata = Metadata(info.get("exif"), info.get("xmp"), texts=texts, plays=info.get("loop"))

    def read(self, index: int) -> Decoded:
        with pillow_limited(self.name):
            self.image.seek(index)
            pixels = pixels_of(self.image, self.mode)
        info = self.image.info
        duration = duration_s(info.get("duration", 0) / 1000)
        return Decoded(pixels, info.get("icc_profile"), self.metadata, duration_s=duration)


class WebP(PillowDecoder):
    plugin = "WebP"

    def read_header(self) -> None:
        head = self.file.read(30)
        if head[12:16] == b"VP8X":  # Older Pillows allocate the canvas before they tell its size.
            self.check_size(*(int.from_bytes(head[at : at + 3], "little") + 1 for at in (24, 27)))
        self.file.seek(8)
        self.check_remaining(int.from_bytes(head[4:8], "little"))
        self.file.seek(0)
        super().read_header()


class Gif(PillowDecoder):
    plugin = "Gif"

    def read_header(self) -> None:
        super().read_header()
        self.mode = self.mode.replace("L", "RGB")  # Pillow takes a palette of greys for no palette.
        data = self.contents()
        repeats, found, self._icc = self.metadata.plays, re.search(_GIF_XMP, data), _gif_profile(data)
        plays = 1 if repeats is None else repeats and repeats + 1  # GIF counts the repeats, with 0 for ever.
        self.metadata = replace(self.metadata, plays=plays, xmp=found[1] if found else None)
        self.file.seek(self.file_bytes - 2)
        if self.file.read(2) != b"\0;":  # Sound files can lack the trailer, but not their last frame.
            try:
                self.read(self.frame_count - 1)
            except OSError as error:
                raise CutOffError from error

    def read(self, index: int) -> Decoded:
        frame = super().read(index)._replace(icc=self._icc)
        # Browsers take GIF's shortest delay, a hundredth of a second, to mean none.
        return frame._replace(duration_s=duration_s(0)) if frame.duration_s <= 0.01 else frame


def _gif_profile(data: bytes) -> bytes | None:
    """The profile is cut into blocks, each after a byte that gives its length."""
    blocks = io.BytesIO(data.partition(_GIF_ICC_PREFIX)[2])
    return b"".join(iter(lambda: blocks.read(int.from_bytes(blocks.read(1))), b"")) or None

"""The two formats in HEIF's container: HEIC by libheif, and AVIF by libavif."""

from __future__ import annotations

import re
import struct
from functools import cached_property

import numpy as np

from viewer.media.formats.decoder import CutOffError, Decoded, Decoder
from viewer.media.formats.pillow import PillowDecoder
from viewer.media.libraries import required
from viewer.media.samples import to_full_scale, unpremultiplied
from viewer.picture.metadata import Metadata
from viewer.picture.pixels import Pixels


def _checked_description(decoder: Decoder) -> bytes:
    """The boxes that describe the pictures, once their sizes and the file's length have been checked.

    libheif and libavif would call a picture over their own limits malformed, which hides the cause.
    """
    file, description, start = decoder.file, b"", 0
    while start + 16 <= decoder.file_bytes:
        file.seek(start)
        size, kind, long_size = struct.unpack(">I4sQ", file.read(16))
        size = {0: decoder.file_bytes - start, 1: long_size}.get(size, size)
        if start + size > decoder.file_bytes and kind in (b"meta", b"moov", b"mdat"):
            raise CutOffError
        if kind in (b"meta", b"moov"):
            description += file.read(max(size - 16, 0))
        start += max(size, 8)
    for extent in re.findall(rb"(?s)\0\0\0\x14ispe\0{4}(.{8})", description):
        decoder.check_size(*struct.unpack(">II", extent))
    file.seek(0)
    return description


class Heic(Decoder):
    def read_header(self) -> None:
        _checked_description(self)
        open_heif = required("pillow_heif").open_heif
        self._images = open_heif(self.contents(), convert_hdr_to_8bit=False, hdr_to_16bit=False)
        self.frame_count, self.primary = len(self._images), self._images.primary_index

    def read(self, index: int) -> Decoded:
        image = self._images[index]
        self.check_size(*image.size)
        samples = np.asarray(image)[:, : image.size[0]]
        pixels = to_full_scale(samples, 2 ** image.info["bit_depth"] - 1)
        if image.premultiplied_alpha:
            pixels = unpremultiplied(pixels)
        # libheif has applied the container's turns, which EXIF's orientation only repeats.
        return Decoded(pixels, image.info.get("icc_profile"), Metadata(image.info.get("exif")), orientation=1)


class Avif(PillowDecoder):
    """Pillow gives the metadata, with the container's turns as EXIF, but only 8 bits of each sample."""

    plugin = "Avif"

    def read_header(self) -> None:
        flags = re.findall(rb"(?s)av1C\x81.(.)", _checked_description(self))
        self._bits = next((12 if flag[0] & 0x20 else 10 for flag in flags if flag[0] & 0x40), 8)
        super().read_header()

    def read(self, index: int) -> Decoded:
        if self._bits == 8:
            return super().read(index)
        info = self.image.info
        frame = Decoded(self._deep_frames[index], info.get("icc_profile"), Metadata(info.get("exif")))
        if self.frame_count > 1:  # Only Pillow knows the duration.
            frame = frame._replace(duration_s=super().read(index).duration_s)
        if frame.pixels.dtype == np.uint8:  # The deep picture was a gain map.
            return frame
        return frame._replace(pixels=to_full_scale(frame.pixels, 2**self._bits - 1))

    @cached_property
    def _deep_frames(self) -> Pixels:
        """All at once: imagecodecs 2026.3 overruns its buffer when asked for one frame of several."""
        width, height = self.image.size
        self.check_size(width, height * self.frame_count)
        frames: Pixels = required("imagecodecs").avif_decode(self.contents())
        return frames.reshape(self.frame_count, height, width, -1)

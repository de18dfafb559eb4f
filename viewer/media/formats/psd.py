"""Photoshop's PSD and PSB: the merged picture that follows the layers.

Pillow reads only 8 bits, and takes a saved selection for transparency, so the sections are walked here.
"""

from __future__ import annotations

import os
import struct

import numpy as np

from viewer.media.formats.decoder import INKS, Decoded, Decoder, UnsupportedError
from viewer.media.formats.stacked import counted
from viewer.media.libraries import required
from viewer.media.losses import Holding
from viewer.media.metadata import photoshop
from viewer.media.samples import by_bands, looked_up, rgb_by_profile, stored_like, white_of
from viewer.picture.colour import LINEAR, SRGB, ColourSpace
from viewer.picture.metadata import Metadata, Resolution
from viewer.picture.pixels import Pixels

_BITMAP, _GREY, _INDEXED, _RGB, _CMYK, _DUOTONE = 0, 1, 2, 3, 4, 8
_COLOUR_CHANNELS = {_BITMAP: 1, _GREY: 1, _INDEXED: 1, _RGB: 3, _CMYK: 4, _DUOTONE: 1}
_SAMPLES = {1: "u1", 8: "u1", 16: ">u2", 32: ">f4"}
_RESOLUTION, _ICC, _TRANSPARENT_INDEX, _VERSION, _EXIF, _XMP = 1005, 1039, 1047, 1057, 1058, 1060
_RAW, _PACKBITS = 0, 1
_DEEP_LAYERS, _MERGED_TRANSPARENCY = (b"Lr16", b"Lr32"), (b"Mtrn", b"Mt16", b"Mt32")


class Psd(Decoder):
    def read_header(self) -> None:
        fields = struct.unpack(">4xH6xHIIHH", self._take(26))
        version, self._channels, self._height, self._width, self._bits, self._mode = fields
        self.check_size(self._width, self._height)
        if self._mode not in _COLOUR_CHANNELS or self._bits not in _SAMPLES:
            raise UnsupportedError("Lab colour" if self._mode == 9 else "multichannel or unknown colour")
        self._length_bytes = 4 * version
        self._palette = self._take(self._number(4))
        self._resources = photoshop.resources(self._take(self._number(4)))
        self.extras = photoshop.holdings(self._resources)
        if self._resources.get(_VERSION, b"")[4:5] == b"\0":
            raise UnsupportedError("layers with no merged picture (save it with Maximize Compatibility)")
        length = self._number(self._length_bytes)
        self.check_remaining(length)
        self._start = self.file.tell() + length
        layers, has_alpha = self._layers() if length else (0, False)
        colours = _COLOUR_CHANNELS[self._mode]
        if self._channels < colours:
            raise ValueError("it has too few channels")
        self._has_alpha = has_alpha and self._channels > colours
        for count, noun in ((layers, "layer"), (self._channels - colours - self._has_alpha, "extra channel")):
            if count:
                self.extras += (Holding(f"{noun}s", counted(count, noun), is_content=True),)

    def read(self, index: int) -> Decoded:
        pixels, profile = self._samples(), self._resources.get(_ICC)
        space, inks = LINEAR if self._bits == 32 else SRGB, None
        if self._has_alpha:
            pixels = by_bands(_without_white_matte, pixels)
        if self._mode == _INDEXED:
            pixels = looked_up(self._colour_table(), pixels[..., 0])
        elif self._mode == _CMYK:
            pixels, space, inks = rgb_by_profile(np.dstack([~pixels[..., :4], pixels[..., 4:]]), profile)
            self.add_extra(INKS)
        elif self._bits == 32 and profile:  # Floats are linear, whatever the profile's curves say.
            space, profile = ColourSpace.from_icc(profile).linearised(), None
        across, down = struct.unpack(">I4xI4x", self._resources.get(_RESOLUTION, bytes(16)))
        metadata = Metadata(
            exif=self._resources.get(_EXIF),
            xmp=self._resources.get(_XMP),
            iptc=self._resources.get(photoshop.IPTC),
            resolution=Resolution.stated(across / 65536, down / 65536, 1),
        )
        return Decoded(pixels, profile, metadata, orientation=1, colour_space=space, inks=inks)

    def _take(self, count: int) -> bytes:
        self.check_remaining(count)
        return self.file.read(count)

    def _number(self, count: int, *, signed: bool = False) -> int:
        return int.from_bytes(self._take(count), signed=signed)

    def _layers(self) -> tuple[int, bool]:
        """The count of layers, and whether the first extra channel is the merged picture's transparency."""
        count, has_alpha = 0, False
        if length := self._number(self._length_bytes):
            count = self._number(2, signed=True)
        elif self.file.tell() + 4 <= self._start:  # Deep files keep their layers in tagged blocks.
            self.file.seek(self._number(4), os.SEEK_CUR)
            while self.file.tell() + 12 <= self._start and not count:
                key = self._take(8)[4:]
                has_alpha |= key in _MERGED_TRANSPARENCY
                length = self._number(self._length_bytes if key in _DEEP_LAYERS + _MERGED_TRANSPARENCY else 4)
                if key in _DEEP_LAYERS and length:
                    count = self._number(2, signed=True)
                self.file.seek(length + -length % 4, os.SEEK_CUR)
        return abs(count), has_alpha or count < 0

    def _samples(self) -> Pixels:
        self.file.seek(self._start)
        compression, dtype = self._number(2), np.dtype(_SAMPLES[self._bits])
        plane_bytes = -(-self._width * self._bits // 8) * self._height
        if compression == _PACKBITS:
            count_bytes = self._length_bytes // 2
            counts = np.frombuffer(
                self._take(self._channels * self._height * count_bytes), f">u{count_bytes}"
            )
            packed_bytes = counts.reshape(self._channels, -1).sum(axis=1).tolist()
        elif compression != _RAW:
            raise UnsupportedError("a merged picture with ZIP compression")
        shape = self._height, self._width, _COLOUR_CHANNELS[self._mode] + self._has_alpha
        pixels = np.empty(shape, dtype.newbyteorder("="))
        for channel in range(shape[2]):
            if compression == _RAW:
                data = self._take(plane_bytes)
            else:
                decode = required("imagecodecs").packbits_decode
                data = decode(self._take(packed_bytes[channel]), out=plane_bytes)
            plane = np.frombuffer(data, dtype, plane_bytes // dtype.itemsize).reshape(self._height, -1)
            if self._bits == 1:
                plane = np.unpackbits(~plane, axis=1, count=self._width) * np.uint8(255)
            pixels[..., channel] = plane
        return pixels

    def _colour_table(self) -> Pixels:
        table = np.frombuffer(self._palette, np.uint8).reshape(3, 256).T
        if not (clear := self._resources.get(_TRANSPARENT_INDEX)):
            return table
        return np.column_stack([table, (np.arange(256) != int.from_bytes(clear)) * np.uint8(255)])


def _without_white_matte(band: Pixels) -> Pixels:
    """Photoshop stores a transparent picture's colour as it looks over white."""
    white, values = white_of(band), band.astype(np.float32)
    colour, alpha = values[..., :-1], values[..., -1:] / white
    np.divide(colour - white * (1 - alpha), alpha, out=colour, where=alpha > 0)
    return stored_like(band, values)

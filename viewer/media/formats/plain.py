"""Formats that imageio reads rightly, or nearly: BMP, TGA, ICO and QOI."""

from __future__ import annotations

import io
import struct
from typing import BinaryIO

import numpy as np

from viewer.media.formats.decoder import Decoder, Frame
from viewer.media.formats.jpeg import Jpeg
from viewer.media.formats.pillow import plain_mode
from viewer.media.formats.png import Png
from viewer.media.libraries import pillow_limited, required
from viewer.media.samples import by_bands, unpremultiplied
from viewer.model.pixels import Pixels

_TGA_SIGNATURE = b"TRUEVISION-XFILE.\0"
_TGA_STRAIGHT, _TGA_PREMULTIPLIED = 3, 4
_BMP_EMBEDDED = {4: Jpeg, 5: Png}
_BMP_MASKS, _BMP_ALPHA_MASKS = 3, 6


class Plain(Decoder):
    def read_header(self) -> None:
        self.head = self.file.read(256).ljust(256, b"\0")

    def read(self, index: int) -> Frame:
        return Frame(self.decode(self.file))

    def decode(self, file: BinaryIO, mode: str | None = None) -> Pixels:
        file.seek(0)
        with pillow_limited(self.name), required("imageio.v3").imopen(file, "r", plugin="pillow") as image:
            info = image.metadata(index=0, exclude_applied=False)
            self.check_size(*info["shape"])
            has_alpha = "transparency" in info or np.shape(info.get("palette", ()))[1:] == (4,)
            mode = mode or plain_mode(info["mode"], has_transparency=has_alpha)
            pixels: Pixels = image.read(
                index=0, mode=None if mode == info["mode"] else mode, writeable_output=False
            )
        return pixels


class Tga(Plain):
    def read(self, index: int) -> Frame:
        kind, map_bits, bits, alpha_bits = self.head[2] & 7, self.head[7], self.head[16], self.head[17] & 15
        self.check_size(*struct.unpack_from("<HH", self.head, 12))
        colour_bits = {1: map_bits, 2: bits}.get(kind)
        attribute = self._attribute_type()
        file = self.file
        if 15 in (bits, map_bits):  # Pillow knows this layout only by its other name.
            data = bytearray(self.contents())
            data[7], data[16] = (16 if depth == 15 else depth for depth in (map_bits, bits))
            file = io.BytesIO(data)
        if colour_bits is None:
            return Frame(self.decode(file))
        # Writers disagree on what the 16th bit means, so it is ignored.
        if colour_bits < 32 or attribute not in (None, _TGA_STRAIGHT, _TGA_PREMULTIPLIED):
            return Frame(self.decode(file, "RGB"))
        pixels = self.decode(file, "RGBA")
        if attribute is None and not alpha_bits and not pixels[..., 3].any():  # It is padding.
            return Frame(pixels[..., :3])
        return Frame(unpremultiplied(pixels) if attribute == _TGA_PREMULTIPLIED else pixels)

    def _attribute_type(self) -> int | None:
        """What a version 2 file says that its fourth channel is."""
        self.file.seek(max(self.file_bytes - 26, 0))
        footer = self.file.read(26)
        extension = int.from_bytes(footer[:4], "little")
        if not footer.endswith(_TGA_SIGNATURE) or not 0 < extension < self.file_bytes - 494:
            return None
        self.file.seek(extension + 494)
        return self.file.read(1)[0]


class Bmp(Plain):
    def read(self, index: int) -> Frame:
        fields = struct.unpack_from("<IIiiHHI", self.head, 10)
        start, header_bytes, width, height, _, bits, compression = fields
        if header_bytes < 40:  # OS/2's short header has other fields.
            return Frame(self.decode(self.file, "RGB"))
        self.check_size(width, abs(height))
        self.file.seek(start)
        if compression in _BMP_EMBEDDED and header_bytes != 64:
            return _BMP_EMBEDDED[compression](io.BytesIO(self.file.read()), self.name).read(0)
        if compression not in (_BMP_MASKS, _BMP_ALPHA_MASKS) or bits not in (16, 32):
            return Frame(self.decode(self.file, "RGB"), self._profile())
        # Pillow knows only a few of the masks that a file may give.
        has_alpha_mask = header_bytes >= 56 or compression == _BMP_ALPHA_MASKS
        *masks, alpha_mask = struct.unpack_from("<4I", self.head, 54)
        masks += [alpha_mask] if has_alpha_mask and alpha_mask else []
        row_bytes = (width * bits + 31) // 32 * 4
        self.check_remaining(row_bytes * abs(height))
        words = np.frombuffer(self.file.read(row_bytes * abs(height)), f"<u{bits // 8}")
        rows = words.reshape(abs(height), -1)[:: -1 if height > 0 else 1, :width]
        return Frame(_unpacked(rows, masks if any(masks) else [0xFF0000, 0xFF00, 0xFF]), self._profile())

    def _profile(self) -> bytes | None:
        if self.head[14] < 124 or self.head[70:74] != b"DEBM":
            return None
        offset, size = struct.unpack_from("<II", self.head, 126)
        with_profile = self.contents()
        return with_profile[14 + offset : 14 + offset + size]


def _unpacked(words: Pixels, masks: list[int]) -> Pixels:
    """A channel for each mask's run of bits, stretched over uint8 if all fit there, else uint16."""
    steps = [mask & -mask or 1 for mask in masks]
    dtype = (
        np.uint8 if all(mask // step < 256 for mask, step in zip(masks, steps, strict=True)) else np.uint16
    )
    gains = np.iinfo(dtype).max / np.maximum(masks, 1)
    return by_bands(lambda band: np.rint((band[..., None] & masks) * gains).astype(dtype), words)

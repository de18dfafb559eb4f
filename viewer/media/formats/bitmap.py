"""BMP and TGA, by imageio, except for the kinds that its Pillow plugin refuses or misreads.

Neither imagecodecs nor FFmpeg can take their place: both refuse 2-bit BMP, and cut 10-bit masks to 8.
"""

from __future__ import annotations

import io
import struct
from typing import BinaryIO

import numpy as np

from viewer.media.formats.decoder import Decoded, Decoder
from viewer.media.formats.jpeg import Jpeg
from viewer.media.formats.pillow import plain_mode
from viewer.media.formats.png import Png
from viewer.media.libraries import pillow_limited, required
from viewer.media.samples import by_bands, looked_up, unpremultiplied
from viewer.picture.metadata import INCHES_PER_METRE, Metadata, Resolution
from viewer.picture.pixels import Pixels

_TGA_SIGNATURE = b"TRUEVISION-XFILE.\0"
_TGA_RUNS = 8
_TGA_STRAIGHT, _TGA_PREMULTIPLIED = 3, 4
_BMP_EMBEDDED = {4: Jpeg, 5: Png}
_BMP_MASKS, _BMP_ALPHA_MASKS = 3, 6


class _ByImageio(Decoder):
    def read_header(self) -> None:
        self.head = self.file.read(256).ljust(256, b"\0")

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


class Tga(_ByImageio):
    def read(self, index: int) -> Decoded:
        kind, map_bits, bits, alpha_bits = self.head[2] & 7, self.head[7], self.head[16], self.head[17] & 15
        self.check_size(*struct.unpack_from("<HH", self.head, 12))
        colour_bits = {1: map_bits, 2: bits}.get(kind)
        attribute = self._attribute_type()
        file = self._simplified()
        if colour_bits is None:
            return Decoded(self.decode(file))
        # Writers disagree on what the 16th bit means, so it is ignored.
        if colour_bits < 32 or attribute not in (None, _TGA_STRAIGHT, _TGA_PREMULTIPLIED):
            return Decoded(self.decode(file, "RGB"))
        pixels = self.decode(file, "RGBA")
        if attribute is None and not alpha_bits and not pixels[..., 3].any():  # The alpha is padding.
            return Decoded(pixels[..., :3])
        return Decoded(unpremultiplied(pixels) if attribute == _TGA_PREMULTIPLIED else pixels)

    def _simplified(self) -> BinaryIO:
        """The same picture as Pillow takes it: no 15-bit colour, and no run past a row's end."""
        head = bytearray(self.head[:18])
        head[7], head[16] = (16 if bits == 15 else bits for bits in (head[7], head[16]))
        is_packed = head[2] & _TGA_RUNS and head[16] >= 8
        if not is_packed and head == self.head[:18]:
            return self.file
        body = self.contents()[18:]
        if is_packed:
            head[2] ^= _TGA_RUNS
            start = head[0] + head[1] * int.from_bytes(head[5:7], "little") * head[7] // 8
            width, height = struct.unpack_from("<HH", head, 12)
            mode = ("L", "LA", "RGB", "RGBA")[head[16] // 8 - 1]
            unpack, one_row = required("PIL.Image").frombytes, (width * height, 1)
            body = body[:start] + unpack(mode, one_row, body[start:], "tga_rle", mode, 1, head[16]).tobytes()
        return io.BytesIO(bytes(head) + body)

    def _attribute_type(self) -> int | None:
        """What a version 2 file says that its fourth channel is."""
        self.file.seek(max(self.file_bytes - 26, 0))
        footer = self.file.read(26)
        extension = int.from_bytes(footer[:4], "little")
        if not footer.endswith(_TGA_SIGNATURE) or not 0 < extension < self.file_bytes - 494:
            return None
        self.file.seek(extension + 494)
        return self.file.read(1)[0]


class Bmp(_ByImageio):
    def read(self, index: int) -> Decoded:
        fields = struct.unpack_from("<IIiiHHI", self.head, 10)
        start, header_bytes, width, height, _, bits, compression = fields
        if header_bytes < 40:  # OS/2's short header has other fields.
            return Decoded(self.decode(self.file, "RGB"))
        self.check_size(width, abs(height))
        self.file.seek(start)
        if compression in _BMP_EMBEDDED and header_bytes != 64:
            return _BMP_EMBEDDED[compression](io.BytesIO(self.file.read()), self.name).read(0)
        if compression == 0 and bits in (1, 2, 4, 8):  # Pillow takes a palette of greys for a bit depth.
            shifts = np.arange(8 - bits, -1, -bits, dtype=np.uint8)
            indices = self._rows(width, height, bits)[..., None] >> shifts & (2**bits - 1)
            self.file.seek(14 + header_bytes)
            colours = min(int.from_bytes(self.head[46:50], "little") or 2**bits, 2**bits)
            palette = np.frombuffer(self.file.read(4 * colours), np.uint8).reshape(-1, 4)[:, 2::-1]
            pixels = looked_up(palette, indices.reshape(abs(height), -1)[:, :width])
        elif compression in (_BMP_MASKS, _BMP_ALPHA_MASKS) and bits in (16, 32):  # Pillow knows few masks.
            *masks, alpha_mask = struct.unpack_from("<4I", self.head, 54)
            if alpha_mask and (header_bytes >= 56 or compression == _BMP_ALPHA_MASKS):
                masks.append(alpha_mask)
            words = self._rows(width, height, bits).view(f"<u{bits // 8}")[:, :width]
            pixels = _unpacked(words, masks if any(masks) else [0xFF0000, 0xFF00, 0xFF])
        else:
            pixels = self.decode(self.file, "RGB")
        across, down = struct.unpack_from("<ii", self.head, 38)
        resolution = Resolution.stated(across, down, INCHES_PER_METRE)
        return Decoded(pixels, self._profile(), Metadata(resolution=resolution))

    def _rows(self, width: int, height: int, bits: int) -> Pixels:
        """The padded rows of bytes, from the top. A negative height means that they are stored so."""
        size = (width * bits + 31) // 32 * 4 * abs(height)
        self.check_remaining(size)
        rows = np.frombuffer(self.file.read(size), np.uint8).reshape(abs(height), -1)
        return rows[::-1] if height > 0 else rows

    def _profile(self) -> bytes | None:
        if self.head[14] < 124 or self.head[70:74] != b"DEBM":
            return None
        offset, size = struct.unpack_from("<II", self.head, 126)
        return self.contents()[14 + offset : 14 + offset + size]


def _unpacked(words: Pixels, masks: list[int]) -> Pixels:
    """A channel for each mask's run of bits, stretched over uint8 if all fit there, else uint16."""
    steps = [mask & -mask or 1 for mask in masks]
    dtype = (
        np.uint8 if all(mask // step < 256 for mask, step in zip(masks, steps, strict=True)) else np.uint16
    )
    gains = np.iinfo(dtype).max / np.maximum(masks, 1)
    return by_bands(lambda band: np.rint((band[..., None] & masks) * gains).astype(dtype), words)

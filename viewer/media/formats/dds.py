"""DirectDraw textures: the largest level of the first face. Pillow and imagecodecs decode the blocks."""

from __future__ import annotations

import io
import struct

import numpy as np

from viewer.base import notices
from viewer.media.formats import pillow
from viewer.media.formats.decoder import Decoded, Decoder, UnsupportedError
from viewer.media.formats.stacked import counted
from viewer.media.libraries import pillow_limited, required
from viewer.media.losses import Holding
from viewer.media.samples import to_full_scale, unpremultiplied
from viewer.picture.colour import LINEAR, SRGB
from viewer.picture.pixels import Pixels

_HEADER, _DX10_HEADER = struct.Struct("<12xII4xII48xI4sI4I4xI12x"), struct.Struct("<I4xIII")
_HAS_ALPHA, _HAS_CODE, _IS_RGB, _IS_GREY = 0x1, 0x4, 0x40, 0x20000
_CUBE_FACES, _IS_VOLUME, _IS_DX10_CUBE, _PREMULTIPLIED = 0xFC00, 0x200000, 0x4, 2

# DXGI formats. Pillow lacks the sRGB twins of BC1 to BC3, and clips BC6H to 8 bits.
_UNORM_TWINS = {72: 71, 75: 74, 78: 77}
_BC6H_UNSIGNED, _BC6H_SIGNED = 95, 96
_PLAIN = {
    2: ("<f4", "RGBA"), 6: ("<f4", "RGB"), 10: ("<f2", "RGBA"), 11: ("<u2", "RGBA"), 28: ("u1", "RGBA"),
    29: ("u1", "RGBA"), 41: ("<f4", "R"), 54: ("<f2", "R"), 56: ("<u2", "R"), 61: ("u1", "R"),
    87: ("u1", "BGRA"), 88: ("u1", "BGRX"), 91: ("u1", "BGRA"), 93: ("u1", "BGRX"),
}  # fmt: skip
_DXGI_FROM_DIRECT3D_9 = {36: 11, 111: 54, 113: 10, 114: 41, 116: 2}


class Dds(Decoder):
    def read_header(self) -> None:
        self.check_remaining(_HEADER.size)
        fields = _HEADER.unpack(self.file.read(_HEADER.size))
        self._height, self._width, depth, levels, self._flags, code, self._bits, *self._masks, caps = fields
        self.check_size(self._width, self._height)
        surfaces = depth if caps & _IS_VOLUME else (caps & _CUBE_FACES).bit_count()
        self._dxgi, self._is_premultiplied = 0, False
        if self._flags & _HAS_CODE and code == b"DX10":
            self._dxgi, kind, count, alpha = _DX10_HEADER.unpack(self.file.read(_DX10_HEADER.size))
            surfaces = max(surfaces, count * (6 if kind & _IS_DX10_CUBE else 1))
            self._is_premultiplied = alpha & 7 == _PREMULTIPLIED
        elif self._flags & _HAS_CODE:
            self._dxgi = _DXGI_FROM_DIRECT3D_9.get(int.from_bytes(code, "little"), 0)
        self._start = self.file.tell()
        if levels > 1:
            self.extras += (Holding("mipmaps", counted(levels - 1, "mipmap")),)
        if surfaces > 1:
            notices.warn(f"{self.name}: only the first of its {surfaces} faces or slices is read")
            self.extras += (Holding("faces", counted(surfaces - 1, "other face"), is_content=True),)

    def read(self, index: int) -> Decoded:
        if self._dxgi in _PLAIN:
            dtype, order = _PLAIN[self._dxgi]
            pixels = self._samples(dtype, len(order))[..., [order.index(c) for c in "RGBA" if c in order]]
        elif self._dxgi in (_BC6H_UNSIGNED, _BC6H_SIGNED):
            pixels = self._bc6h()
        elif self._flags & (_IS_RGB | _IS_GREY) and not self._flags & _HAS_CODE:
            pixels = self._by_masks()
        else:
            pixels = self._by_pillow()
        if self._is_premultiplied and pixels.shape[2] == 4:
            pixels = unpremultiplied(pixels)
        return Decoded(pixels, colour_space=LINEAR if pixels.dtype.kind == "f" else SRGB)

    def _bytes(self, count: int) -> bytes:
        self.file.seek(self._start)
        self.check_remaining(count)
        return self.file.read(count)

    def _samples(self, dtype: str, count: int) -> Pixels:
        data = self._bytes(self._height * self._width * count * np.dtype(dtype).itemsize)
        return np.frombuffer(data, dtype).reshape(self._height, self._width, count)

    def _bc6h(self) -> Pixels:
        height, width = (side + -side % 4 for side in (self._height, self._width))
        kind = -6 if self._dxgi == _BC6H_SIGNED else 6
        decode = required("imagecodecs").bcn_decode
        pixels: Pixels = decode(self._bytes(height * width), kind, shape=(height, width, 3))
        return pixels[: self._height, : self._width]

    def _by_masks(self) -> Pixels:
        """Pillow unpacks these a pixel at a time in Python, which takes many seconds for a large texture."""
        masks = self._masks[: 3 if self._flags & _IS_RGB else 1] + self._masks[3:] * (
            self._flags & _HAS_ALPHA
        )
        if self._bits not in (8, 16, 24, 32) or not 0 < max(mask.bit_count() for mask in masks) <= 16:
            raise UnsupportedError(f"pixels of {self._bits} bits with these masks")
        words = np.zeros((self._height, self._width, 4), np.uint8)
        words[..., : self._bits // 8] = self._samples("u1", self._bits // 8)
        channels = []
        for mask in masks:
            lowest_bit = mask & -mask or 1
            channels.append(to_full_scale((words.view("<u4") & mask) // lowest_bit, mask // lowest_bit or 1))
        if any(each.dtype == np.uint16 for each in channels):
            channels = [each * np.uint16(257) if each.dtype == np.uint8 else each for each in channels]
        return np.dstack(channels)

    def _by_pillow(self) -> Pixels:
        data = bytearray(self.contents())
        if self._dxgi in _UNORM_TWINS:
            data[_HEADER.size] = _UNORM_TWINS[self._dxgi]
        with pillow_limited(self.name):
            try:
                image = pillow.open_image("Dds", io.BytesIO(data))
            except NotImplementedError as error:
                raise UnsupportedError(str(error).removeprefix("Unimplemented ")) from error
            mode = pillow.plain_mode(image.mode, has_transparency=image.has_transparency_data)
            return pillow.pixels_of(image, mode)

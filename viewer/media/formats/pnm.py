"""Netpbm's PBM, PGM, PPM and PAM, and PFM: a header of text, then a bare array."""

from __future__ import annotations

import math
import re

import numpy as np

from viewer.media.formats.decoder import CutOffError, Decoded, Decoder, UnsupportedError
from viewer.media.samples import to_full_scale
from viewer.picture.pixels import Pixels

_HEADER_BYTES = 1 << 16
_COMMENT = rb"#[^\r\n]*+"
_WORD = rb"(?:\s|%b)++([^\s#]++)" % _COMMENT


class Pnm(Decoder):
    def read_header(self) -> None:
        head = self.file.read(_HEADER_BYTES)
        self._kind = chr(head[1])
        if self._kind == "7":
            header = re.match(rb"(?s).*?\nENDHDR[^\n]*\n", head)
        else:
            word_count = 2 if self._kind in "14" else 3
            header = re.match(rb"P.%b(?:%b)?\s" % (_WORD * word_count, _COMMENT), head)
        if header is None:
            raise CutOffError
        self._start = header.end()
        if self._kind == "7":
            words = dict(re.findall(rb"(?m)^\s*([A-Z]+)[ \t]+(\S+)", header[0]))
            width, height, channels, maximum = (words[k] for k in (b"WIDTH", b"HEIGHT", b"DEPTH", b"MAXVAL"))
            if words.get(b"TUPLTYPE", b"").startswith(b"CMYK") or not 1 <= int(channels) <= 4:
                raise UnsupportedError("channels that are not grey or RGB")
        else:
            width, height, maximum = (*header.groups(), b"1")[:3]
            channels = 3 if self._kind in "36F" else 1
        self._shape = (int(height), int(width), int(channels))
        self._maximum = float(maximum)
        self.check_size(int(width), int(height))

    def read(self, index: int) -> Decoded:
        self.file.seek(self._start)
        if self._kind in "Ff":  # The scale's sign gives the byte order, and rows run upwards.
            floats = self._binary(self._shape, "<f4" if self._maximum < 0 else ">f4")
            return Decoded(floats, orientation=4, is_linear=True)
        if not 1 <= self._maximum <= 65535:
            raise ValueError(f"its largest value is {self._maximum:g}, not 1 to 65535")
        if self._kind in "123":
            samples = self._text()
        elif self._kind == "4":
            height, width, _ = self._shape
            samples = np.unpackbits(self._binary((height, (width + 7) // 8), "u1"), axis=1, count=width)
        else:
            samples = self._binary(self._shape, "u1" if self._maximum < 256 else ">u2")
        if self._kind in "14":  # Here 1 is ink.
            samples ^= 1
        return Decoded(to_full_scale(samples, int(self._maximum)))

    def _binary(self, shape: tuple[int, ...], dtype: str) -> Pixels:
        self.check_remaining(math.prod(shape) * np.dtype(dtype).itemsize)
        samples = np.empty(shape, dtype)
        if self.file.readinto(samples.data.cast("B")) < samples.nbytes:  # type: ignore[attr-defined]
            raise CutOffError
        if samples.dtype.isnative:
            return samples
        return samples.byteswap(inplace=True).view(samples.dtype.newbyteorder())

    def _text(self) -> Pixels:
        count = math.prod(self._shape)
        text = re.sub(_COMMENT, b"", self.file.read())
        if self._kind == "1":  # Bits need no space between them.
            samples = np.frombuffer(text.translate(None, b" \t\r\n\v\f"), np.uint8) - ord("0")
        else:
            numbers = re.match(rb"[\d\s]*", text)
            samples = np.fromstring(numbers[0].strip() if numbers else b"", np.uint32, sep=" ")
        if samples.size < count:
            raise CutOffError
        if samples[:count].max() > self._maximum:
            raise ValueError(f"it has a value over its stated largest, {self._maximum:g}")
        return samples[:count].reshape(self._shape)

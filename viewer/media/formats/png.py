"""PNG and animated PNG, by imagecodecs' libpng.

The codec sees only the chunks that make pixels, so no fault in the others can stop a picture opening.
Frames are composited here, since imagecodecs and Pillow both give blended pixels the wrong alpha.
"""

from __future__ import annotations

import struct
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from viewer.base.geometry import Rect
from viewer.media.formats import pillow
from viewer.media.formats.decoder import CREDENTIALS, PRIVATE_DATA, CutOffError, Decoded, Decoder, duration_s
from viewer.media.formats.png_tags import TAG_CHUNKS, PngTags
from viewer.media.libraries import required
from viewer.media.losses import Holding
from viewer.media.samples import stored_like, white_of
from viewer.picture.pixels import Pixels

SIGNATURE = b"\x89PNG\r\n\x1a\n"
LIBPNG_MOST_PIXELS_A_SIDE = 1_000_000
AFTER_HEADER = len(SIGNATURE) + 25

_CLEAR, _RESTORE = 1, 2
# Hints to a decoder or a display, and the file's date: none would be true of a result.
_HINTS = frozenset(b"IHDR acTL fcTL fdAT bKGD caNv hIST iDOT orNT sBIT sPLT tIME vpAg".split())


@dataclass
class _Patch:
    """What one frame draws on the canvas, and what becomes of it before the next."""

    rect: Rect
    duration_s: float = duration_s(0)
    disposal: int = 0
    blends: bool = False
    chunks: list[bytes | memoryview] = field(default_factory=list)


class Png(Decoder):
    is_animation = True

    def read_header(self) -> None:
        head = self.file.read(AFTER_HEADER)
        if len(head) < AFTER_HEADER:
            raise CutOffError
        if not head.startswith(SIGNATURE) or head[12:16] != b"IHDR":
            raise ValueError("its header is wrong")
        self._whole = Rect(0, 0, *struct.unpack_from(">II", head, 16))
        self.check_size(*self._whole.size)
        self._layout = head[24:29]
        self._palette: dict[bytes, memoryview] = {}
        self._tags = PngTags()
        self._patches = self._read_chunks()
        self.frame_count = len(self._patches)
        self._described = self._tags.describe(is_bilevel=self._layout[:2] == b"\1\0")
        self._canvas: Pixels | None = None
        self._next = 0

    def read(self, index: int) -> Decoded:
        patch = self._patches[index]
        if self.frame_count == 1 and patch.rect == self._whole:
            return self._described._replace(pixels=self._decode(patch))
        if index < self._next:
            self._canvas, self._next = None, 0
        while self._next < index:
            self._draw_next()
        return self._described._replace(pixels=self._draw_next(), duration_s=patch.duration_s)

    def _read_chunks(self) -> list[_Patch]:
        """The animation's patches, or else a single patch that is the still picture."""
        still, patches, stated_count = _Patch(self._whole), list[_Patch](), 0
        for kind, chunk in chunks(self.contents()):
            body = chunk[8:-4]
            if kind in (b"IHDR", b"acTL", b"fcTL", b"fdAT") and make_chunk(kind, body) != chunk:
                raise ValueError(f"its {kind.decode()} chunk fails its checksum")
            if kind == b"IDAT":
                (patches[0] if patches and stated_count else still).chunks.append(chunk)
            elif kind in (b"PLTE", b"tRNS"):
                self._palette.setdefault(kind, chunk)
            elif kind == b"acTL" and not still.chunks:
                stated_count = int.from_bytes(body[:4])
                self._tags.plays = int.from_bytes(body[4:8])
            elif kind == b"fcTL" and stated_count:
                width, height, x, y, ticks, rate, disposal, blend = struct.unpack_from(">4I2H2B", body, 4)
                duration = duration_s(ticks / (rate or 100))
                patches.append(_Patch(Rect(x, y, width, height), duration, disposal, blend == 1))
            elif kind == b"fdAT" and patches:
                patches[-1].chunks.append(make_chunk(b"IDAT", body[4:]))
            elif kind == b"caBX":
                self.add_extra(CREDENTIALS)
            elif kind in TAG_CHUNKS:
                self._tags.add(kind, bytes(body))
            elif kind not in _HINTS:
                self.add_extra(PRIVATE_DATA)
        if patches and still.chunks:
            self.add_extra(Holding("poster", "the picture that stands in for the animation"))
        patches = patches or [still]
        if not all(patch.chunks and self._whole.contains(patch.rect) for patch in patches):
            raise ValueError("a frame is empty, or lies outside the picture")
        return patches

    def _decode(self, patch: _Patch) -> Pixels:
        header = make_chunk(b"IHDR", struct.pack(">II", *patch.rect.size) + self._layout)
        data = b"".join([SIGNATURE, header, *self._palette.values(), *patch.chunks, make_chunk(b"IEND", b"")])
        if max(patch.rect.size) > LIBPNG_MOST_PIXELS_A_SIDE and self._layout[0] <= 8:
            pixels = pillow.decode("Png", data, self.name)
        else:
            pixels = required("imagecodecs").png_decode(data)
        return pixels.reshape(patch.rect.height, patch.rect.width, -1)

    def _draw_next(self) -> Pixels:
        """The next frame of the animation, composited."""
        patch = self._patches[self._next]
        drawn = self._decode(patch)
        if self._canvas is None:
            self._canvas = np.zeros((self._whole.height, self._whole.width, drawn.shape[2]), drawn.dtype)
        frame, area = self._canvas.copy(), patch.rect.slices
        frame[area] = _over(drawn, frame[area]) if patch.blends and drawn.shape[2] in (2, 4) else drawn
        if patch.disposal != _RESTORE:
            self._canvas[area] = 0 if patch.disposal == _CLEAR else frame[area]
        self._next += 1
        return frame


def chunks(data: bytes) -> Iterator[tuple[bytes, memoryview]]:
    """The kind and all the bytes of each chunk before IEND, which a whole still picture may lack."""
    start, kinds = len(SIGNATURE), set[bytes]()
    while (kind := data[start + 4 : start + 8]) != b"IEND":
        if b"IDAT" in kinds and b"acTL" not in kinds and b"\0\0\0\0IEND".startswith(data[start : start + 8]):
            return  # libpng notices if rows are missing.
        kinds.add(kind)
        end = start + 12 + int.from_bytes(data[start : start + 4])
        if end > len(data):
            raise CutOffError
        yield kind, memoryview(data)[start:end]
        start = end


def make_chunk(kind: bytes, body: bytes | memoryview) -> bytes:
    return b"".join([len(body).to_bytes(4), kind, body, zlib.crc32(body, zlib.crc32(kind)).to_bytes(4)])


def _over(top: Pixels, bottom: Pixels) -> Pixels:
    white = np.float32(white_of(top))
    top_share = top[..., -1:] / white
    bottom_share = bottom[..., -1:] / white * (1 - top_share)
    alpha = top_share + bottom_share
    mixed = (top * top_share + bottom * bottom_share) / np.where(alpha > 0, alpha, 1)
    mixed[..., -1:] = alpha * white
    return stored_like(top, mixed)

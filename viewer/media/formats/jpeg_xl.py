"""JPEG XL, by libjxl."""

from __future__ import annotations

import bisect
from functools import cached_property

import numpy as np

from viewer.base import notices
from viewer.media.formats import jpeg, jpeg_xl_profile
from viewer.media.formats.boxes import boxes
from viewer.media.formats.decoder import Decoded, Decoder, UnsupportedError, duration_s
from viewer.media.formats.jpeg_xl_header import ALPHA, BLACK, Header
from viewer.media.formats.stacked import counted
from viewer.media.libraries import required
from viewer.media.losses import Holding
from viewer.media.samples import to_full_scale, unpremultiplied
from viewer.picture.colour import LINEAR, SRGB
from viewer.picture.metadata import Metadata
from viewer.picture.pixels import Pixels

_MOST_METADATA_BYTES = 16 << 20
# libjxl decodes a frame's predecessors again each time it is asked, so short animations are kept whole.
_MOST_PIXELS_KEPT = 1 << 26


class JpegXl(Decoder):
    is_animation = True

    def read_header(self) -> None:
        self._data = codestream = self.contents()
        self._boxes: dict[bytes, bytes] = {}
        if not codestream.startswith(b"\xff\x0a"):
            codestream = self._unwrap()
        self._header = header = Header(codestream)
        self.check_size(header.width, header.height * -(-(3 + len(header.extra_channels)) // 4))
        if BLACK in header.extra_channels:
            raise UnsupportedError("CMYK")
        if header.is_xyb and header.has_icc and (deeper := header.deepened(codestream)):
            self._data = deeper  # Linear light in 8 bits would show bands.
        self._durations_s = [0.0]
        if header.tick_s:
            self._durations_s = header.read_durations_s() or self._guessed_durations_s()
        self.frame_count = len(self._durations_s)
        if others := len(header.extra_channels) - (ALPHA in header.extra_channels):
            self.extras += (Holding("channels", counted(others, "extra channel"), is_content=True),)
        if b"jhgm" in self._boxes:
            self.extras += (Holding("gain map", "the HDR gain map"),)

    def read(self, index: int) -> Decoded:
        header = self._header
        is_kept = index and self.frame_count * header.width * header.height <= _MOST_PIXELS_KEPT
        pixels = self._all_frames[index].copy() if is_kept else self._decode(index)
        if header.is_grey and header.extra_channels and ALPHA not in header.extra_channels:
            pixels = pixels[0]  # Here alone, imagecodecs gives the extra channels, as planes.
        if pixels.dtype.kind == "u":
            pixels = to_full_scale(pixels, 2**header.bits - 1)
        if header.is_premultiplied:
            pixels = unpremultiplied(pixels)
        exif = self._boxes.get(b"Exif", b"")
        metadata = Metadata(
            exif=exif[4 + int.from_bytes(exif[:4]) :] or None,
            xmp=self._boxes.get(b"xml "),
            plays=header.plays,
        )
        decoded = Decoded(
            pixels,
            metadata=metadata,
            orientation=header.orientation,
            duration_s=duration_s(self._durations_s[index]),
            colour_space=header.colour_space,
        )
        return self._with_profile(decoded) if header.has_icc else decoded

    def _with_profile(self, decoded: Decoded) -> Decoded:
        if self._header.is_xyb:  # The decoder gives these as linear sRGB, whatever their profile.
            return decoded._replace(colour_space=LINEAR.tagged("its ICC profile, converted"))
        if self._profile:
            return decoded._replace(icc=self._profile)
        message = f"{self.name}: its ICC profile cannot be read, so sRGB is assumed and colours may be wrong"
        notices.warn(message, topic=message)
        return decoded._replace(colour_space=SRGB)

    @cached_property
    def _profile(self) -> bytes | None:
        """From libjxl, or else from the JPEG that the file was made from, which imagecodecs can rebuild."""
        if (profile := jpeg_xl_profile.read(self._data)) or b"jbrd" not in self._boxes:
            return profile
        original = required("imagecodecs").jpegxl_decode_jpeg(self._data, numthreads=1)
        return jpeg.Header.at(bytes(original), 0).icc

    def _unwrap(self) -> bytes:
        """The codestream of a container, whose other boxes are kept."""
        pieces = []
        for kind, _, body in boxes(self._data):
            if kind in (b"jxlc", b"jxlp"):
                pieces.append(body[4:] if kind == b"jxlp" else body)
            elif kind != b"brob":
                self._boxes[kind] = bytes(body)
            elif (inner := bytes(body[:4])) in (b"Exif", b"xml "):
                self._boxes[inner] = required("imagecodecs").brotli_decode(body[4:], out=_MOST_METADATA_BYTES)
        return b"".join(pieces)

    def _decode(self, index: int | None, out: Pixels | None = None) -> Pixels:
        decode = required("imagecodecs").jpegxl_decode
        pixels: Pixels = decode(self._data, index, keeporientation=True, numthreads=0, out=out)
        return pixels

    @cached_property
    def _all_frames(self) -> Pixels:
        return self._decode(None)

    def _guessed_durations_s(self) -> list[float]:
        """The frames are counted by asking for them: decoding all at once could take any amount of memory."""
        first = self._decode(0)
        marker = np.random.default_rng(0).integers(0, 256, first.shape, np.uint8).astype(first.dtype)

        def is_missing(index: int) -> bool:
            # Past the last frame, an older imagecodecs raises nothing, and leaves its output as it was.
            try:
                return np.array_equal(self._decode(index, marker.copy()), marker)
            except IndexError:
                return True

        end = 1
        while not is_missing(end):
            end *= 2
        notices.warn(f"{self.name}: its frames' times cannot be read, so each is given 0.1 s")
        return [0.0] * bisect.bisect_left(range(end), True, (end + 1) // 2, key=is_missing)

"""DICOM, by pydicom, with imagecodecs for the JPEG family. Grey is in the modality's own units."""

from __future__ import annotations

import zlib
from typing import Any

import numpy as np

from viewer.base import notices
from viewer.base.limits import INPUT_PIXELS
from viewer.media.formats.decoder import CutOffError, Decoded, UnsupportedError
from viewer.media.formats.jpeg_2000 import Sizes
from viewer.media.formats.stacked import StackDecoder
from viewer.media.libraries import required
from viewer.media.losses import Holding
from viewer.media.samples import to_full_scale
from viewer.media.stacks.stack import Stack
from viewer.picture.metadata import Metadata, Resolution
from viewer.picture.pixels import Pixels

_PIXEL_TAGS = 0x7FE00010, 0x7FE00008, 0x7FE00009
_OVERLAY_GROUPS = range(0x6000, 0x6020, 2)
_LARGE_VALUE_BYTES = 1 << 20
_GREY = "MONOCHROME1", "MONOCHROME2"
_MM_PER_INCH = 25.4
_PREAMBLE_BYTES, _META_GROUP, _DEFLATED = 132, 2, "1.2.840.10008.1.2.1.99"
# By the end of a transfer syntax's UID.
_JPEG_FAMILY = "1.2.840.10008.1.2.4."
_CODECS = {
    **dict.fromkeys(["50", "51", "57", "70"], "jpeg8"),
    **dict.fromkeys(["80", "81"], "jpegls"),
    **dict.fromkeys(["90", "91", "201", "202", "203"], "jpeg2k"),
}
_LOSSY_JPEG = "50", "51"


class Dicom(StackDecoder):
    takes = frozenset({"at"})

    def read_header(self) -> None:
        self._check_inflated_size()
        self._tags = tags = required("pydicom").dcmread(self.file, defer_size=_LARGE_VALUE_BYTES)
        if not any(tag in tags for tag in _PIXEL_TAGS):
            raise CutOffError if "Rows" in tags or not tags else UnsupportedError("a record with no picture")
        self.check_size(tags.get("Columns") or 0, tags.get("Rows") or 0)
        self._syntax = syntax = tags.file_meta.TransferSyntaxUID
        self._codec = _CODECS.get(syntax.removeprefix(_JPEG_FAMILY))
        if not (self._codec or syntax.keyword == "RLELossless") and syntax.is_compressed:
            raise UnsupportedError(f"pixels coded as {syntax.name}")
        if tags.get("SamplesPerPixel", 1) not in (1, 3):
            raise UnsupportedError(f"{tags.SamplesPerPixel} samples to a pixel")
        self._data = next(tags.get_item(tag, keep_deferred=True) for tag in _PIXEL_TAGS if tag in tags)
        if not (syntax.is_compressed or syntax.is_deflated):
            self.file.seek(self._data.value_tell)
            self.check_remaining(self._data.length)
        self.extras = (Holding("dicom", "its DICOM tags", is_content=True),)
        if any(tag.group in _OVERLAY_GROUPS for tag in tags.keys()):  # noqa: SIM118 (iterating reads values)
            self.extras += (Holding("overlays", "its overlays"),)
        self._count = int(tags.get("NumberOfFrames") or 1)
        self._frame_s = float(tags.get("FrameTime") or 0) / 1000
        self.has_pages = not self._frame_s
        lengths = {"T" if self._frame_s else "Z": self._count} if self._count > 1 else {}
        self.use(Stack(self.name, lengths, lambda place: self._pixels(sum(place.values()))))

    def read(self, index: int) -> Decoded:
        decoded, frame = super().read(index), sum(self.place(index).values())
        spacing = self._group(frame, "PixelMeasuresSequence").get("PixelSpacing")
        metadata = Metadata(
            value_range=self._window(frame, decoded.pixels) if decoded.pixels.ndim == 2 else None,
            resolution=Resolution.stated(1 / spacing[1], 1 / spacing[0], 1 / _MM_PER_INCH)
            if np.size(spacing) == 2 and all(spacing)
            else None,
        )
        decoded = decoded._replace(icc=self._tags.get("ICCProfile"), metadata=metadata)
        return decoded._replace(duration_s=self._frame_s) if self._frame_s > 0 else decoded

    def _check_inflated_size(self) -> None:
        """pydicom inflates a deflated file whole, so its bytes are counted first, at two to a pixel."""
        self.file.seek(_PREAMBLE_BYTES)
        read_dataset = required("pydicom.filereader").read_dataset
        meta = read_dataset(self.file, False, True, stop_when=lambda tag, *_: tag.group != _META_GROUP)
        if meta.get("TransferSyntaxUID") == _DEFLATED:
            inflater, total = zlib.decompressobj(-zlib.MAX_WBITS), 0
            while not inflater.eof and (block := self.file.read(1 << 14)):
                total += len(inflater.decompress(block))
                INPUT_PIXELS.check(total // 2, self.name)
        self.file.seek(0)

    def _group(self, frame: int, keyword: str) -> Any:
        """Where a frame's tags of one kind are: in its own group, the shared group, or the top level."""
        with self._planes.lock:
            for groups, index in (("PerFrame", frame), ("Shared", 0)):
                items = self._tags.get(f"{groups}FunctionalGroupsSequence") or ()
                if index < len(items) and items[index].get(keyword):
                    return items[index].get(keyword)[0]
        return self._tags

    def _window(self, frame: int, pixels: Pixels) -> tuple[float, float] | None:
        """The values shown as black and as white, by the file's first window, or else its first VOI table."""
        tags, is_inverted = self._group(frame, "FrameVOILUTSequence"), self._model == "MONOCHROME1"
        if tags.get("WindowCenter") is not None and tags.get("WindowWidth"):
            centre, width = (float(np.ravel(tags.get(key))[0]) for key in ("WindowCenter", "WindowWidth"))
            is_classic = (tags.get("VOILUTFunction") or "LINEAR") == "LINEAR" and width > 1
            low, high = centre - width / 2, centre + width / 2 - is_classic
            if tags.get("VOILUTFunction") == "SIGMOID":
                self._warn_of_curve("sigmoid window")
        elif tags.get("VOILUTSequence"):
            low, high = _span_of_table(tags.VOILUTSequence[0], self._tags.original_encoding[1])
            self._warn_of_curve("VOI table")
        elif is_inverted:
            low, high = float(pixels.min()), float(pixels.max())
        else:
            return None
        return (high, low) if is_inverted else (low, high)

    def _warn_of_curve(self, kind: str) -> None:
        message = f"{self.name}: its {kind} is shown as a straight ramp over the same values"
        notices.warn(message, topic=message)

    @property
    def _model(self) -> str:
        return str(self._tags.PhotometricInterpretation).strip()

    def _pixels(self, frame: int) -> Pixels:
        library, tags = required("pydicom.pixels"), self._tags
        if self._codec:
            stored = self._decompressed(frame)
        else:
            stored = library.pixel_array(tags if self._syntax.is_deflated else self.file, index=frame)
        if self._model == "PALETTE COLOR":
            pixels: Pixels = library.apply_color_lut(stored, tags)
        elif self._model in _GREY:
            rescale = self._group(frame, "PixelValueTransformationSequence")
            pixels = library.apply_modality_lut(stored, rescale).astype(np.float32)
        elif stored.dtype.kind == "u" and tags.BitsStored <= 16:
            pixels = to_full_scale(stored, 2**tags.BitsStored - 1)
        else:
            pixels = (stored / (2**tags.BitsStored - 1)).astype(np.float32)
        return pixels

    def _decompressed(self, frame: int) -> Pixels:
        """pydicom's own plugins for these codecs are GPL, or stop at 8 bits."""
        tags, options = self._tags, {}
        self.file.seek(self._data.value_tell)
        data = required("pydicom.encaps").get_frame(self.file, frame, number_of_frames=self._count)
        self.check_size(*_coded_size(data))
        is_ybr = self._model.startswith("YBR_FULL")
        is_lossy_jpeg = self._syntax.removeprefix(_JPEG_FAMILY) in _LOSSY_JPEG
        # With no marker to say otherwise, libjpeg takes three channels for YCbCr.
        is_unconverted = not is_lossy_jpeg or (not is_ybr and b"JFIF" not in data[:12])
        if self._codec == "jpeg8" and tags.SamplesPerPixel == 3 and is_unconverted:
            options = {"colorspace": "RGB", "outcolorspace": "RGB"}
        stored: Pixels = getattr(required("imagecodecs"), f"{self._codec}_decode")(data, **options)
        if stored.shape[:2] != (tags.Rows, tags.Columns):
            raise ValueError("a frame's size is not the size in its tags")
        if is_ybr and not is_lossy_jpeg:
            stored = required("pydicom.pixels").convert_color_space(stored, "YBR_FULL", "RGB")
        if tags.get("PixelRepresentation") and stored.dtype.kind == "u":  # Extend the sign of the top bit.
            spare = max(8 * stored.itemsize - tags.BitsStored, 0)
            stored = (stored << spare).view(f"i{stored.itemsize}") >> spare
        return stored


def _span_of_table(table: Any, is_little_endian: bool) -> tuple[float, float]:
    """The values between which a lookup table runs from black to white: high to low, if it falls."""
    count, first, _ = table.LUTDescriptor
    entries = table.LUTData
    if isinstance(entries, bytes):
        is_words = len(entries) >= 2 * (count or 1 << 16)
        entries = np.frombuffer(entries, "u1" if not is_words else "<u2" if is_little_endian else ">u2")
    entries = np.ravel(entries).astype(int)
    changes = np.flatnonzero(np.diff(entries)).tolist() or [0]
    start, end = float(first + changes[0]), float(first + changes[-1] + 1)
    return (start, end) if entries[0] <= entries[-1] else (end, start)


def _coded_size(data: bytes) -> tuple[int, int]:
    """The size in a frame's own header, which is what a decoder takes memory for."""
    if not data.startswith(b"\xff\xd8"):
        return Sizes.of(data[data.index(b"\xff\x4f\xff\x51") :])[:2]
    if b"\xff\xd9" not in data[-16:]:  # libjpeg would paint the rest grey.
        raise EOFError("the frame is cut off")
    at = 2
    while data[at + 1] not in (0xC0, 0xC1, 0xC2, 0xC3, 0xF7):
        at += 1 if data[at + 1] == 0xFF else 2 + int.from_bytes(data[at + 2 : at + 4])
    return int.from_bytes(data[at + 7 : at + 9]), int.from_bytes(data[at + 5 : at + 7])

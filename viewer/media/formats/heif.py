"""The two formats in HEIF's container: HEIC by libheif, and AVIF by libavif."""

from __future__ import annotations

import io
import re
import struct
from dataclasses import replace
from functools import cached_property

import numpy as np

from viewer.base import notices
from viewer.base.geometry import Rect
from viewer.media.formats.boxes import boxes
from viewer.media.formats.decoder import DEPTH_MAP, MOTION_CLIP, CutOffError, Decoded, Decoder
from viewer.media.formats.heif_boxes import Items
from viewer.media.formats.pillow import PillowDecoder
from viewer.media.libraries import required
from viewer.media.losses import Holding
from viewer.media.metadata import exif, gain_maps
from viewer.media.samples import to_full_scale, unpremultiplied
from viewer.picture.colour import SRGB, ColourSpace
from viewer.picture.gain_map import GainMap
from viewer.picture.metadata import Metadata, Resolution
from viewer.picture.pixels import Pixels

_APPLE_GAIN_MAP = "urn:com:apple:photo:2020:aux:hdrgainmap"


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


def _colour_space(properties: dict[bytes, bytes]) -> ColourSpace:
    """What an item's `nclx` box says. A profile outranks it."""
    if len(nclx := properties.get(b"nclx", b"")) < 4:
        return SRGB
    peak_nits = int.from_bytes(properties.get(b"clli", b"")[:2])
    peak_nits = peak_nits or int.from_bytes(properties.get(b"mdcv", b"")[16:20]) // 10000
    return ColourSpace.from_cicp(int.from_bytes(nclx[:2]), int.from_bytes(nclx[2:4]), peak_nits=peak_nits)


def _tone_map_item(items: Items) -> int | None:
    """The item that pairs the primary picture with its ISO 21496-1 gain map."""
    pairs = (item for item in items.entries if items.kind(item) == b"tmap")
    return next((item for item in pairs if items.sources(item)[:-1] == [items.primary]), None)


def _iso_gain_map(decoder: Decoder, items: Items) -> GainMap | None:
    if (pair := _tone_map_item(items)) is None:
        return None
    alone = type(decoder)(io.BytesIO(items.with_primary(items.sources(pair)[1])), decoder.name)
    properties = items.properties(pair)
    alternate = (
        ColourSpace.from_icc(properties[b"prof"]) if b"prof" in properties else _colour_space(properties)
    )
    return gain_maps.from_iso(alone.read(alone.primary).pixels, items.content(pair)[1:], alternate)


def _extras(items: Items) -> tuple[Holding, ...]:
    extras = [gain_maps.HOLDING] * (_tone_map_item(items) is not None)
    for kind, _, body in boxes(items.data):
        if kind == b"mpvd":
            extras.append(MOTION_CLIP)
        elif kind == b"moov" and re.search(rb"hdlr\0{8}soun", body):
            extras.append(Holding("sound", "the sound", is_content=True))
    return tuple(extras)


class Heic(Decoder):
    def read_header(self) -> None:
        _checked_description(self)
        self._items = Items(self.contents())
        open_heif = required("pillow_heif").open_heif
        self._images = open_heif(self._items.data, convert_hdr_to_8bit=False, hdr_to_16bit=False)
        self.frame_count, self.primary = len(self._images), self._images.primary_index
        self.extras = _extras(self._items)
        if any(each.kind == b"moov" for each in boxes(self._items.data)):
            self.add_extra(Holding("sequence", "its sequence of pictures", is_content=True))
        info = self._images[self.primary].info
        for kind in [*info.get("aux", {}), *info.get("depth_images", [])]:
            self.add_extra(gain_maps.HOLDING if kind == _APPLE_GAIN_MAP else DEPTH_MAP)

    def read(self, index: int) -> Decoded:
        image = self._images[index]
        self.check_size(*image.size)
        info, samples = image.info, np.asarray(image)[:, : image.size[0]]
        pixels = to_full_scale(samples, 2 ** info["bit_depth"] - 1)
        if image.premultiplied_alpha:
            pixels = unpremultiplied(pixels)
        properties = self._items.properties(self._items.primary) if index == self.primary else {}
        if nclx := info.get("nclx_profile"):
            properties[b"nclx"] = struct.pack(
                ">HH", nclx["color_primaries"], nclx["transfer_characteristics"]
            )
        width, height = info.get("pixel_aspect_ratio", (1, 1))
        if properties.get(b"irot", b"\0")[0] % 2:
            width, height = height, width
        iptc = next((block["data"] for block in info["metadata"] if block["type"] == "iptc"), None)
        return Decoded(
            pixels,
            info.get("icc_profile"),
            Metadata(
                info.get("exif"), info.get("xmp"), iptc, resolution=Resolution.stated(height, width, None)
            ),
            orientation=1,  # libheif has applied the container's crop and turns, which EXIF only repeats.
            colour_space=_colour_space(properties),
            gain_map=self._gain_map() if self.options.gain_map and index == self.primary else None,
        )

    def _gain_map(self) -> GainMap | None:
        image = self._images[self.primary]
        if not (apple := image.info.get("aux", {}).get(_APPLE_GAIN_MAP)):
            return _iso_gain_map(self, self._items)
        gains = image.get_aux_image(apple[0])
        packets = (
            self._items.content(item) for item in self._items.entries if self._items.kind(item) == b"mime"
        )
        xmp = next((packet for packet in packets if b"HDRGainMapHeadroom" in packet), None)
        return gain_maps.from_xmp(np.array(gains)[:, : gains.size[0]], xmp, image.info.get("exif"))


class Avif(PillowDecoder):
    """Pillow gives the metadata, with the container's turns as EXIF, but only 8 bits of each sample."""

    plugin = "Avif"

    def read_header(self) -> None:
        description = _checked_description(self)
        self._items = Items(self.contents())
        self._properties = self._items.properties(self._items.primary)
        for kind, pattern in ((b"av1C", rb"(?s)av1C(\x81..)"), (b"nclx", rb"(?s)colrnclx(.{4})")):
            # A grid has its coding on its tiles, and a sequence has everything on its track.
            if (kind == b"av1C" or not self._items.entries) and (found := re.search(pattern, description)):
                self._properties.setdefault(kind, found[1])
        if tiles := self._items.sources(self._items.primary):
            self._properties[b"av1C"] = self._items.properties(tiles[0]).get(b"av1C", bytes(3))
        flags = self._properties.get(b"av1C", bytes(3))[2]
        self._bits = 8 if not flags & 0x40 else 12 if flags & 0x20 else 10
        self._colour_space = _colour_space(self._properties)
        self.extras = _extras(self._items)
        self.file.seek(0)
        super().read_header()
        if len(aspect := self._properties.get(b"pasp", b"")) == 8:
            width, height = struct.unpack(">II", aspect)
            self.metadata = replace(self.metadata, resolution=Resolution.stated(height, width, None))

    def read(self, index: int) -> Decoded:
        if self._bits == 8 or self.frame_count > 1:  # Only Pillow knows a frame's duration.
            frame = super().read(index)
        else:
            frame = Decoded(np.empty(0), self.image.info.get("icc_profile"), self.metadata)
        pixels = (
            frame.pixels if self._bits == 8 else to_full_scale(self._deep_frames[index], 2**self._bits - 1)
        )
        return frame._replace(
            pixels=pixels[self._clean_aperture().slices],
            orientation=exif.split_orientation(self.metadata.exif)[1] or 1,
            colour_space=self._colour_space,
            gain_map=_iso_gain_map(self, self._items) if self.options.gain_map else None,
        )

    def _clean_aperture(self) -> Rect:
        """The crop that the container asks for. Its offsets are from the picture's centre."""
        whole = Rect(0, 0, *self.image.size)
        if len(aperture := self._properties.get(b"clap", b"")) != 32:
            return whole
        terms = struct.unpack(">4IiIiI", aperture)
        width, height, across, down = (
            top / (bottom or 1) for top, bottom in zip(terms[::2], terms[1::2], strict=True)
        )
        left, top = across + (whole.width - width) / 2, down + (whole.height - height) / 2
        if (crop := Rect(int(left), int(top), round(width), round(height))).area and whole.contains(crop):
            return crop
        message = f"{self.name}: its crop box lies outside the picture, so it is not applied"
        notices.warn(message, topic=message)
        return whole

    @cached_property
    def _deep_frames(self) -> Pixels:
        """All at once: imagecodecs 2026.3 overruns its buffer when asked for one frame of several."""
        width, height = self.image.size
        self.check_size(width, height * self.frame_count)
        frames: Pixels = required("imagecodecs").avif_decode(self.contents())
        return frames.reshape(self.frame_count, height, width, -1)

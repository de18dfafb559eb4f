"""TIFF, by tifffile, which gives the samples as stored; the tags say what they mean."""

from __future__ import annotations

import math
import os
from dataclasses import replace
from typing import Any

import numpy as np

from viewer.base import notices
from viewer.media.formats.decoder import INKS, CutOffError, Decoded, Decoder, UnsupportedError
from viewer.media.formats.stacked import counted
from viewer.media.formats.tiff_tags import extras_of, metadata_of
from viewer.media.libraries import required
from viewer.media.losses import Holding
from viewer.media.metadata.directories import TagLayout
from viewer.media.samples import (
    by_bands,
    looked_up,
    rgb_by_profile,
    srgb_from_linear,
    stored_like,
    to_full_scale,
    unpremultiplied,
    upright,
    white_of,
)
from viewer.picture.colour import LINEAR, SRGB
from viewer.picture.pixels import Pixels

_MIN_IS_WHITE, _RGB, _PALETTE, _CMYK, _YCBCR, _CIE_LAB, _ICC_LAB = 0, 2, 3, 5, 6, 8, 9
_LOG_L, _LOG_LUV = 32844, 32845
_COLOUR_CHANNELS = {_RGB: 3, _CMYK: 4, _YCBCR: 3, _CIE_LAB: 3, _ICC_LAB: 3, 34892: 3}
_UNSPECIFIED, _PREMULTIPLIED = 0, 1
_UNCOMPRESSED, _OLD_JPEG, _THUNDERSCAN, _NEXT = 1, 6, 32809, 32766
_NO_PREDICTOR = 1
_ONE_BAND = "--at c=N reads one band as it is stored"
_JPEG = (7, 33007, 34892)
# A pyramid has a few dozen levels at most, and a long stack is not worth reading through to find none.
_MOST_PAGES_SEARCHED = 64

# From Lab's XYZ, relative to its D50 white, to linear sRGB by Bradford's adaptation.
_RGB_FROM_RELATIVE_XYZ = np.array(
    [
        [3.1338561, -1.6168667, -0.4906146],
        [-0.9787684, 1.9161415, 0.0334540],
        [0.0719453, -0.2289914, 1.4052427],
    ]
) * (0.96422, 1.0, 0.82521)


class Tiff(Decoder):
    is_animation = has_pages = True

    def read_header(self) -> None:
        # Told a file's flavour, tifffile would open its companion files and scan all its pages.
        self._pages = required("tifffile").TiffFile(self.file, name="picture", _multifile=False).pages
        if not (count := len(self._pages)):
            raise CutOffError
        pages = [self._page(number) for number in range(min(count, _MOST_PAGES_SEARCHED))]
        self._masks = _masks(pages)
        self._numbers = [number for number in range(count) if number not in self._masks.values()]
        self.frame_count = len(self._numbers)
        self._reduced = _reduced(pages) - {*self._masks.values()}
        self.reduced_count = len(self._reduced)
        self.primary = next(at for at, number in enumerate(self._numbers) if number not in self._reduced)
        self._layout, _ = TagLayout.of(self.file)
        self.file.seek(self._pages.next_page_offset)
        if any(self.file.read(self._layout.offset.size)):
            notices.warn(f"{self.name}: any pages after the first {self.frame_count} are missing")
            self.add_extra(Holding("damaged", "the pages that cannot be read", is_content=True))

    def read(self, index: int) -> Decoded:
        return self.read_page(self._numbers[index])

    def read_page(self, number: int, band: int | None = None) -> Decoded:
        """A page by its number in the file, or one `band` of it as grey."""
        page = self._page(number)
        self._check(page)
        orientation = int(page.tags.valueof("Orientation", 0))
        icc = page.iccprofile if isinstance(page.iccprofile, bytes) else None
        metadata = metadata_of(page, self._page(0), self.file, is_reduced=number in self._reduced)
        for holding in (*extras_of(self._page(0)), *extras_of(page)):
            self.add_extra(holding)
        colour_space = LINEAR if page.dtype is not None and page.dtype.kind == "f" else SRGB
        if band is not None:
            return Decoded(
                self._samples(page)[..., band], None, metadata, orientation, colour_space=colour_space
            )
        if _needs_libtiff(page):
            pixels, colour_space = self._by_libtiff(page, number, orientation), SRGB
        else:
            pixels = _interpreted(self._samples(page), page, metadata.no_data)
        self._account_for_bands(page, np.atleast_3d(pixels).shape[2], is_map=bool(metadata.georeference))
        inks = None
        if page.photometric == _CMYK:
            pixels, colour_space, inks = rgb_by_profile(pixels, icc)
            self.add_extra(INKS)
        if page.photometric == _PALETTE:
            metadata = replace(metadata, no_data=None)
        if number in self._masks and np.atleast_3d(pixels).shape[2] in (1, 3):
            self._check(mask := self._page(self._masks[number]))
            is_opaque = self._samples(mask) > 0
            pixels = np.dstack([pixels, np.multiply(is_opaque, _opaque(pixels), dtype=pixels.dtype)])
        return Decoded(pixels, icc, metadata, orientation, colour_space=colour_space, inks=inks)

    def _account_for_bands(self, page: Any, shown: int, *, is_map: bool) -> None:
        if (unshown := page.samplesperpixel - shown) > 0:
            self.add_extra(Holding("channels", counted(unshown, "more channel"), True, _ONE_BAND))
        elif is_map and page.photometric == _PALETTE:
            self.add_extra(Holding("indices", "the palette's indices, which became RGB", remedy=_ONE_BAND))
        elif is_map and shown in (2, 4) and page.photometric != _CMYK and not any(page.extrasamples):
            message = f"{self.name}: its last band has no label, and is taken for alpha; {_ONE_BAND}"
            notices.warn(message, topic=message)

    def _page(self, index: int) -> Any:
        return self._pages[index].aspage()

    def _check(self, page: Any) -> None:
        self.check_size(page.imagewidth, page.imagelength)
        # Every sample is decoded, shown or not; a CMYK pixel with alpha has five.
        layers = page.imagedepth * math.ceil(page.samplesperpixel / 5)
        self.check_size(page.imagewidth, page.imagelength * layers)
        if page.is_tiled:
            self.check_size(page.tilewidth, page.tilelength * page.tiledepth)
        if page.compression == _OLD_JPEG:  # Old JPEG's offsets are not to be trusted.
            return
        if min(len(page.dataoffsets), len(page.databytecounts)) < math.prod(page.chunked):
            raise CutOffError
        # Writers overstate the length of a last plain strip; there, tifffile notices what is missing.
        counts = page.databytecounts if page.compression != _UNCOMPRESSED else [1] * len(page.dataoffsets)
        if any(sum(extent) > self.file_bytes for extent in zip(page.dataoffsets, counts, strict=False)):
            raise CutOffError

    def _samples(self, page: Any) -> Pixels:
        """(H,W,samples). Unsigned samples of up to 16 bits span their type, unless they are indices."""
        if page.dtype is None or page.dtype.kind == "c":
            raise UnsupportedError(f"samples of {page.bitspersample} bits in format {page.sampleformat}")
        if page.bitspersample == 24 and page.predictor != _NO_PREDICTOR:
            raise UnsupportedError("24-bit samples with a predictor")
        planes = page.asarray(squeeze=False, maxworkers=os.cpu_count())[:, 0]  # Of a volume, the first slice.
        samples: Pixels = planes[0] if len(planes) == 1 else np.moveaxis(planes[..., 0], 0, -1)
        samples = samples.view(np.uint8) if samples.dtype == np.bool_ else samples
        bits = page.bitspersample
        if bits == 24 and samples.dtype.kind == "u":
            return _reordered_24_bit(samples, self._layout.order)
        if page.photometric == _PALETTE or samples.dtype.kind != "u" or isinstance(bits, tuple) or bits > 16:
            return samples
        return to_full_scale(samples, 2**bits - 1)

    def _by_libtiff(self, page: Any, index: int, orientation: int) -> Pixels:
        rgba = required("imagecodecs").tiff_decode(self.contents(), index, asrgb=True)
        # libtiff mirrors as the orientation asks, but never transposes: undo its half of the work.
        rgba = upright(rgba, orientation - 4 if orientation > 4 else orientation)
        return rgba[..., :3] if page.samplesperpixel > 1 or page.photometric == _PALETTE else rgba[..., 0]


def _masks(pages: list[Any]) -> dict[int, int]:
    """For each page that has one, the number of its transparency mask: a later page of the same size."""
    masks, owners = {}, {}
    for number, page in enumerate(pages):
        size = page.imagewidth, page.imagelength
        if not page.is_mask:
            owners[size] = number
        elif size in owners and page.samplesperpixel == 1:
            masks[owners.pop(size)] = number
    return masks


def _reduced(pages: list[Any]) -> set[int]:
    """The numbers of the smaller copies. Some programs give full-sized pages the same mark."""
    areas = [page.imagewidth * page.imagelength for page in pages]
    largest = max((area for area, page in zip(areas, pages, strict=True) if not page.is_reduced), default=0)
    return {number for number, page in enumerate(pages) if page.is_reduced and areas[number] < largest}


def _opaque(pixels: Pixels) -> int:
    """Samples of any other type become floats, in which 1 is opaque."""
    return int(white_of(pixels)) if pixels.dtype in (np.uint8, np.uint16) else 1


def _reordered_24_bit(samples: Pixels, byte_order: str) -> Pixels:
    """The values of 24-bit integers, which tifffile unpacks as big-endian whatever the file's byte order."""
    if byte_order == "<":
        return samples.byteswap() >> 8
    # imagecodecs 2026.3 swaps the bytes of a big-endian result, and later releases do not.
    one = required("imagecodecs").packints_decode(b"\0\0\1", ">u4", 24)[0]
    return samples if one == 1 else samples.byteswap()


def _needs_libtiff(page: Any) -> bool:
    if page.photometric == _YCBCR:
        return page.compression not in _JPEG or page.planarconfig != 1
    return page.photometric in (_LOG_L, _LOG_LUV) or page.compression in (_OLD_JPEG, _THUNDERSCAN, _NEXT)


def _interpreted(samples: Pixels, page: Any, no_data: float | None) -> Pixels:
    """Grey, RGB or CMYK, with the first extra sample that is alpha."""
    colours = _COLOUR_CHANNELS.get(page.photometric, 1)
    if samples.shape[2] < colours:
        if page.photometric == _CMYK:
            raise UnsupportedError("inks other than CMYK")
        colours = 1
    if page.photometric == 1 and samples.shape[2] in (3, 4) and not any(page.extrasamples):
        colours = 3  # Scientific tools store three or four channels so; none of them is to be lost.
    # An unlabelled single extra sample is alpha, as libtiff has it.
    extras = list(page.extrasamples)[-(samples.shape[2] - colours) :] if samples.shape[2] > colours else []
    alpha = next((at for at, kind in enumerate(extras) if kind != _UNSPECIFIED), None)
    if alpha is None and samples.shape[2] == colours + 1:
        alpha = 0
    lanes = [*range(colours), *([] if alpha is None else [colours + alpha])]
    pixels = samples if len(lanes) == samples.shape[2] else samples[..., lanes]

    if page.photometric == _PALETTE:
        return _from_palette(pixels, page, no_data)
    if alpha is not None and extras[alpha : alpha + 1] == [_PREMULTIPLIED]:
        pixels = unpremultiplied(pixels)
    if page.photometric == _MIN_IS_WHITE:
        is_wide = pixels.dtype.kind == "u" and pixels.itemsize > 2
        white = {"f": 1, "i": -1, "u": 2 ** (page.bitspersample if is_wide else 8 * pixels.itemsize) - 1}
        np.subtract(white[pixels.dtype.kind], pixels[..., 0], out=pixels[..., 0])
    elif page.photometric in (_CIE_LAB, _ICC_LAB) and colours == 3:
        pixels = by_bands(lambda band: _rgb_from_lab(band, is_signed=page.photometric == _CIE_LAB), pixels)
    return pixels


def _from_palette(samples: Pixels, page: Any, no_data: float | None) -> Pixels:
    """A palette picture as RGB: 16-bit if its indices have over 8 bits. The no-data index is transparent."""
    table = np.ascontiguousarray(page.colormap.T)
    if table.max() < 256:  # Old writers left their 8-bit entries unscaled.
        table = table.astype(np.uint8)
    elif page.bitspersample <= 8:
        # Writers widen 8-bit entries either by 256 or by 257.
        table = np.rint(table / (257 if (table & 0xFF).any() else 256)).astype(np.uint8)
    if no_data is not None and samples.shape[2] == 1:
        table = np.column_stack([table, (np.arange(len(table)) != no_data) * _opaque(table)]).astype(
            table.dtype
        )
    rgb = looked_up(table, samples[..., 0])
    if samples.shape[2] == 1:
        return rgb
    alpha = samples[..., 1] * np.float32(white_of(rgb) / (2**page.bitspersample - 1))
    return np.dstack([rgb, stored_like(rgb, alpha)])


def _rgb_from_lab(band: Pixels, *, is_signed: bool) -> Pixels:
    white = white_of(band)
    lightness, chroma = band[..., 0].astype(np.float64), band[..., 1:3].astype(np.float64)
    if band.dtype.kind == "u":
        lightness *= 100 / white
        chroma *= 256 / (white + 1)
        chroma = (chroma + 128) % 256 - 128 if is_signed else chroma - 128
    y = (lightness + 16) / 116
    roots = np.stack([y + chroma[..., 0] / 500, y, y - chroma[..., 1] / 200], axis=-1)
    xyz = np.where(roots > 6 / 29, roots**3, 3 * (6 / 29) ** 2 * (roots - 4 / 29))
    light = xyz @ _RGB_FROM_RELATIVE_XYZ.T
    rgb = light if band.dtype.kind == "f" else stored_like(band, srgb_from_linear(light) * white)
    return np.concatenate([rgb, band[..., 3:]], axis=-1)

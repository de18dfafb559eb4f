"""TIFFs whose pages are the planes of a stack: OME-TIFF, ImageJ's hyperstacks, and tifffile's own."""

from __future__ import annotations

import contextlib
import math
from typing import Any, BinaryIO

import numpy as np

from viewer.base.errors import FileError, UsageError
from viewer.media.formats.decoder import CutOffError, Decoded
from viewer.media.formats.stacked import choose_layer, other_planes
from viewer.media.formats.tiff import Tiff
from viewer.media.read_options import ReadOptions
from viewer.media.stacks.channel_tags import imagej_channels, ome_channels
from viewer.media.stacks.file_array import FileArray
from viewer.media.stacks.stack import Channel, Place, Stack, spelled

_UNNAMED_AXES, _SPARE_LETTERS = "QI", "ZTNABDEFG"


class TiffStack(Tiff):
    """Until an option asks about the stack, the frames are the file's pages, as in any TIFF."""

    takes = frozenset({"axes", "at", "layer"})

    def __init__(self, file: BinaryIO, name: str, options: ReadOptions | None, tiff: Any) -> None:
        self._tiff = tiff
        super().__init__(file, name, options)

    def read_header(self) -> None:
        super().read_header()
        self._frames_are_pages = not self.takes & self.options.given.keys()
        # A description that is wrong must not keep the pages from opening.
        with contextlib.suppress(*[Exception] * self._frames_are_pages):
            self._read_series()
        if self._frames_are_pages and not (self.stack and self._planes_in_a_page > 1):
            return
        self._frames_are_pages, self.primary = False, 0
        self.frame_count = self._stack.frame_count(self.options.plane_at)
        self.extras += other_planes(self._stack, self.options.plane_at)

    def read(self, index: int) -> Decoded:
        with self.stack.lock if self.stack else contextlib.nullcontext():
            if self._frames_are_pages:
                return super().read(index)
            return self._decode(self._stack.place(index, self.options.plane_at))

    def _read_series(self) -> None:
        everything = self._tiff.series
        names = [series.name or str(index) for index, series in enumerate(everything)]
        self.layers = tuple(names)
        chosen = 0 if self._frames_are_pages else choose_layer(self, names, "series")
        self._series = series = everything[chosen]
        page = series.keyframe
        picture = [axis for axis in page.axes if axis != "Z"]
        picture_samples = math.prod(page.shape) // page.imagedepth
        count = next(
            count
            for count in range(len(series.shape) + 1)
            if math.prod(series.shape[count:]) == picture_samples
        )
        self._shape = tuple(series.shape[:count])
        letters = self._letters(series.axes[:count], "".join(picture))
        self._planes_in_a_page = math.prod(self._shape) if series.is_truncated else page.imagedepth
        lengths = dict(zip(letters, self._shape, strict=True))
        self._takes_a_band = "C" in self.options.plane_at and "C" not in lengths
        if self._takes_a_band:
            lengths["C"] = page.samplesperpixel
        self._stack = Stack(self.name, lengths, lambda at: self._decode(at).pixels, self._channels(chosen))
        self.stack = self._stack if lengths else None

    def _letters(self, stored: str, picture: str) -> str:
        """The stack's axes. `--axes` can rename them, but the rows and columns stay those of the pages."""
        if axes := self.options.axes:
            ending = picture.replace("S", "C")
            if len(axes) != len(stored + picture) or axes[len(stored) :] not in (picture, ending):
                raise UsageError(
                    f"--axes {axes} does not fit its pages, which make {'?' * len(stored)}{ending}"
                )
            return axes[: len(stored)]
        letters = [axis if axis not in _UNNAMED_AXES + "YXHW" else "" for axis in stored]
        spare = (letter for letter in _SPARE_LETTERS if letter not in stored)
        return "".join([letter or next(spare) for letter in reversed(letters)][::-1])

    def _channels(self, series: int) -> list[Channel]:
        if self._series.kind == "ome":
            return ome_channels(self._tiff.ome_metadata, series)
        return imagej_channels(self._tiff.imagej_metadata) if self._series.kind == "imagej" else []

    def _decode(self, place: Place) -> Decoded:
        indices, band = tuple(place.values())[: len(self._shape)], place["C"] if self._takes_a_band else None
        number = int(np.ravel_multi_index(indices, self._shape)) if indices else 0
        page_number, within = divmod(number, self._planes_in_a_page)
        if (page := self._series[page_number]) is None:
            raise FileError(f"{self.name}: the plane at {spelled(place)} is missing from the file")
        decoded = self.read_page(page.index, band)
        if not within:
            return decoded
        first = self._series.keyframe
        if self._series.is_truncated:  # Past 4 GB, ImageJ describes one page and lets the rest follow it.
            dtype = first.dtype.newbyteorder(self._tiff.byteorder)
            planes = FileArray(
                self.file, self._series.dataoffset, (math.prod(self._shape), *first.shape), dtype
            )
            if planes.offset + (within + 1) * first.nbytes > self.file_bytes:
                raise CutOffError
            samples = planes[(within, *[slice(None)] * first.ndim)]
        else:
            samples = page.asarray().take(within, first.axes.index("Z"))
        samples = np.moveaxis(samples, 0, -1) if first.axes[0] == "S" else samples
        return decoded._replace(pixels=samples if band is None else np.atleast_3d(samples)[..., band])

"""FITS, by Astropy. Values are in the file's own units, and the first row is at the bottom."""

from __future__ import annotations

import itertools
import math
from typing import Any

import numpy as np

from viewer.media.formats.decoder import CutOffError, UnsupportedError
from viewer.media.formats.stacked import StackDecoder, choose_layer
from viewer.media.libraries import required
from viewer.media.losses import Holding
from viewer.media.stacks.arrays import array_stack
from viewer.picture.pixels import Pixels

_AXES = "ABDEFTZYX"
_BLOCK_BYTES = 2880


class Fits(StackDecoder):
    takes = StackDecoder.takes | {"layer"}

    def read_header(self) -> None:
        self.check_remaining(_BLOCK_BYTES)
        fits = required("astropy.io.fits")
        self._units = fits.open(self.file, memmap=False, do_not_scale_image_data=True, lazy_load_hdus=False)
        images = [unit for unit in self._units if unit.is_image and len(unit.shape) > 1 and all(unit.shape)]
        if not images:
            raise UnsupportedError("only tables or spectra")
        names = [each.name or str(index) for index, each in enumerate(images)]
        # Images of one name, such as a camera's several chips, differ by their version.
        names = [
            f"{n}:{each.ver}" if names.count(n) > 1 else n for n, each in zip(names, images, strict=True)
        ]
        unit = images[choose_layer(self, names, "image")]
        self.extras += (Holding("fits", "its FITS header"),)
        if tables := sum(not each.is_image for each in self._units):
            self.extras += (Holding("tables", f"its table{'s' * (tables > 1)}", is_content=True),)
        self.use(array_stack(_Values(unit), self.name, self.options, _AXES[-len(unit.shape) :]))
        data_bytes = math.prod(unit.shape) * abs(unit.header["BITPIX"]) // 8
        if (
            not isinstance(unit, fits.CompImageHDU)
            and unit.fileinfo()["datLoc"] + data_bytes > self.file_bytes
        ):
            raise CutOffError


class _Values:
    """An image's physical values, top row first, as a sliceable array."""

    def __init__(self, unit: Any) -> None:
        self.shape: tuple[int, ...] = unit.shape
        self._unit = unit

    def __getitem__(self, key: tuple[int | slice, ...]) -> Pixels:
        header, whole = self._unit.header, [isinstance(each, slice) for each in key]
        if not whole[-2]:
            key = (*key[:-2], self.shape[-2] - 1 - key[-2], key[-1])  # type: ignore[operator]
        stored = np.reshape(self._unit.section[key], tuple(itertools.compress(self.shape, whole)))
        if whole[-2]:
            stored = np.flip(stored, sum(whole[:-2]))
        scale, zero = header.get("BSCALE", 1), header.get("BZERO", 0)
        values: Pixels = stored if (scale, zero) == (1, 0) else stored * np.float64(scale) + zero
        if stored.ndim == 3 and (header["BITPIX"], scale, zero) in ((8, 1, 0), (16, 1, 32768)):
            return values.astype(f"u{stored.itemsize}")  # Colour, whose white is the type's largest value.
        values = values.astype(np.float32)
        if stored.dtype.kind != "f" and "BLANK" in header:
            values[stored == header["BLANK"]] = np.nan
        return values

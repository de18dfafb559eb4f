"""NumPy's .npy, never unpickled."""

from __future__ import annotations

import math
from typing import BinaryIO

import numpy as np
from numpy.lib import format as npy

from viewer.media.formats.decoder import Decoded, Decoder, UnsupportedError
from viewer.media.samples import bands
from viewer.picture.pixels import Pixels, check_shape


class Npy(Decoder):
    def read_header(self) -> None:
        major, _ = npy.read_magic(self.file)
        read = npy.read_array_header_1_0 if major == 1 else npy.read_array_header_2_0
        shape, _, dtype = read(self.file)
        if dtype.kind not in "biuf":
            raise UnsupportedError("pickled objects" if dtype.hasobject else f"values of type {dtype}")
        check_shape(shape)
        self.check_size(shape[1], shape[0])
        self.check_remaining(math.prod(shape) * dtype.itemsize)

    def read(self, index: int) -> Decoded:
        self.file.seek(0)
        return Decoded(npy.read_array(self.file, allow_pickle=False))


def write(file: BinaryIO, pixels: Pixels) -> None:
    header = {"descr": pixels.dtype.str, "fortran_order": False, "shape": pixels.shape}
    npy.write_array_header_1_0(file, header)
    for rows in bands(*pixels.shape[:2]):  # `np.save` would not say why a write failed.
        file.write(np.ascontiguousarray(pixels[rows]).data)

"""Small pictures, and short ways to read a file from its bytes."""

import functools

import imagecodecs
import numpy as np

from tests.support import picture_files as make
from viewer.media.picture_file import PictureFile
from viewer.media.read_options import ReadOptions

RGB, RGBA = make.noise(16, 24, 3), make.noise(16, 24, 4)
jxl = functools.partial(imagecodecs.jpegxl_encode, lossless=True, effort=1)
jp2 = functools.partial(imagecodecs.jpeg2k_encode, reversible=True)


def opened(data, **options):
    return PictureFile(bytes(data), "a", ReadOptions(**options))


def read(data, **options):
    return opened(data, **options).read().pixels


def labels(data):
    file = opened(data)
    return [each.label for each in file.holdings(file.read())]


def same(found, expected):
    np.testing.assert_array_equal(found, expected, strict=True)

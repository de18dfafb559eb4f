"""What the tests of the commands share."""

import sys

import numpy as np
from PIL import Image

from tests.support.pictures import RGB8, noise

PICTURE = noise(40, 30, RGB8)


COMMAND = [sys.executable, "-m", "viewer"]


def read(path):
    return np.asarray(Image.open(path))


def names(folder):
    return sorted(path.name for path in folder.iterdir())

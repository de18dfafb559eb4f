"""Pictures on the system's clipboard, which GLFW cannot hold. Any thread may call these functions."""

from __future__ import annotations

import contextlib
from pathlib import Path

import copykitten
import numpy as np

from viewer.base.errors import DisplayError
from viewer.picture.pixels import Pixels


def copy_picture(rgba: Pixels) -> None:
    try:
        copykitten.copy_image(rgba.tobytes(), rgba.shape[1], rgba.shape[0])
    except copykitten.CopykittenError as error:
        raise DisplayError(f"the clipboard did not take the picture: {error}") from error


def paste() -> Pixels | list[Path]:
    """The clipboard's picture in 8-bit RGBA, or else the files that it names, if any."""
    with contextlib.suppress(copykitten.CopykittenError):
        data, width, height = copykitten.paste_image()
        return np.frombuffer(data, np.uint8).reshape(height, width, 4)
    with contextlib.suppress(copykitten.CopykittenError):
        return copykitten.paste_paths()
    return []

"""Opens a raw file whose format is in doubt, so that the user can correct the format in the panel."""

from __future__ import annotations

from dataclasses import replace

from viewer.base import notices
from viewer.base.errors import ViewerError
from viewer.media.read_options import ReadOptions
from viewer.media.video.raw import RawFormatError


def guessed(error: ViewerError, options: ReadOptions) -> ReadOptions | None:
    """The options to try after `error`, which the user is told of. None if there is no guess."""
    if not (isinstance(error, RawFormatError) and error.guess):
        return None
    notices.warn(f"{error}\nShowing it as {error.guess}; set its size and layout in the panel")
    return replace(options, raw=error.guess)

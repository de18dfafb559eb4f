"""Reading a still picture. The content decides the format, never the name."""

from __future__ import annotations

from pathlib import Path

from viewer.media.formats import FORMATS, format_of
from viewer.media.picture_file import PictureFile
from viewer.media.read_options import ReadOptions
from viewer.picture.frame import Frame

STILL_SUFFIXES = frozenset(suffix for format in FORMATS for suffix in format.suffixes.split())
"""In lower case, for listing folders."""


def identify(head: bytes) -> str | None:
    """The name of the still format whose files begin with `head`, their first few kilobytes."""
    format = format_of(head)
    return format.name if format else None


def read_picture(
    source: Path | bytes,
    *,
    frame: int | None = None,
    name: str | None = None,
    options: ReadOptions | None = None,
) -> Frame:
    """Decode one frame of a local file, or of a file's bytes: by default its primary one, else its first.

    The pixels are C-contiguous, and may be read-only. Messages call the source `name`. Any thread may
    call this.
    """
    with PictureFile(source, name, options) as opened:
        return opened.read(frame)

"""Lists a folder's pictures and clips, in the order that people expect."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Collection
from pathlib import Path

from viewer.media.files import reason
from viewer.model.errors import FileError, printable

HEAD_BYTES = 4096
"""Enough of a file to tell its format."""


def list_folder(
    folder: Path, suffixes: Collection[str], identify: Callable[[bytes], object] | None = None
) -> list[Path]:
    """The files in `folder` with one of the lower-case `suffixes`, hidden ones aside, 2 before 10.

    With `identify`, any other file is listed too if that accepts its first bytes.
    """
    try:
        with os.scandir(folder) as entries:
            files = [folder / e.name for e in entries if not e.name.startswith(".") and _is_file(e)]
    except OSError as error:
        raise FileError(f"{printable(folder)}: cannot list the folder: {reason(error)}") from error
    wanted = (f for f in files if f.suffix.lower() in suffixes or (identify and identify(_head(f))))
    return sorted(wanted, key=natural_order)


def _is_file(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_file()
    except OSError:  # A link that loops, or leads somewhere forbidden.
        return False


def _head(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(HEAD_BYTES)
    except OSError:
        return b""


def natural_order(path: Path) -> tuple[list[str | int], str]:
    """A key that puts 2 before 10, and a picture before its copies."""
    parts = re.split(r"(\d+)", path.stem.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], path.name

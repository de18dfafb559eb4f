"""Lists a folder's pictures and clips, in the order that people expect."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

from viewer.base.errors import FileError, printable
from viewer.media.files import reason

HEAD_BYTES = 4096
"""Enough of a file to tell its format."""
# FILE_ATTRIBUTE_OFFLINE, FILE_ATTRIBUTE_RECALL_ON_OPEN and FILE_ATTRIBUTE_RECALL_ON_DATA_ACCESS.
_WINDOWS_PLACEHOLDER = 0x1000 | 0x40000 | 0x400000
_MACOS_SF_DATALESS = 0x40000000


def list_folder(
    folder: Path, suffixes: Collection[str], identify: Callable[[bytes], object] | None = None
) -> list[Path]:
    """The files in `folder` with one of the lower-case `suffixes`, hidden ones aside, 2 before 10.

    With `identify`, any other file is listed too if `identify` accepts its first bytes.
    """
    return [
        f for f in files_in(folder) if f.suffix.lower() in suffixes or (identify and identify(head_of(f)))
    ]


def files_in(folder: Path) -> list[Path]:
    """The files in `folder` that are not hidden, 2 before 10. No file is opened."""
    try:
        with os.scandir(folder) as entries:
            files = [folder / e.name for e in entries if not e.name.startswith(".") and _is_file(e)]
    except OSError as error:
        raise FileError(f"{printable(folder)}: cannot list the folder: {reason(error)}") from error
    return sorted(files, key=natural_order)


def is_placeholder(path: Path) -> bool:
    """Whether the file's content is only in the cloud, so that reading any of it would download it all."""
    try:
        status = path.stat()
    except OSError:
        return False
    attributes, flags = getattr(status, "st_file_attributes", 0), getattr(status, "st_flags", 0)
    return bool(attributes & _WINDOWS_PLACEHOLDER or flags & _MACOS_SF_DATALESS)


def _is_file(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_file()
    except OSError:  # A link that loops, or leads somewhere forbidden.
        return False


def head_of(path: Path) -> bytes:
    """A file's first bytes. Empty if it cannot be read, or would have to be downloaded."""
    if is_placeholder(path):
        return b""
    try:
        with path.open("rb") as file:
            return file.read(HEAD_BYTES)
    except OSError:
        return b""


def natural_order(path: Path) -> tuple[Any, str]:
    """A sort key that puts 2 before 10, and `a.png` before `a-edit.png`."""
    from natsort import natsort_key  # Late, since one picture alone needs no sorting.

    return natsort_key(path.stem.casefold()), path.name

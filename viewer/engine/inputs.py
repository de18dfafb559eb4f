"""From the paths that a user names to the files that they mean."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path

from viewer.engine.opening import READABLE_SUFFIXES
from viewer.media.folders import list_folder
from viewer.media.reading import identify
from viewer.model.errors import FileError, printable


def pictures_in(folder: Path) -> list[Path]:
    """In natural order: 2 comes before 10."""
    return list_folder(folder, READABLE_SUFFIXES, identify)


def expand(paths: Iterable[Path | None]) -> list[Path | None]:
    """With each folder replaced by its pictures. None stands for standard input."""
    files: list[Path | None] = []
    for path in paths:
        if path is None or not is_folder(path):
            files.append(path)
        elif found := pictures_in(path):
            files += found
        else:
            raise FileError(f"{printable(path)}: the folder holds no pictures")
    return files


def is_folder(path: Path | os.DirEntry[str]) -> bool:
    try:
        return path.is_dir()
    except OSError:
        return False

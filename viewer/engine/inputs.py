"""From the paths that a user names to the files that they mean."""

from __future__ import annotations

import bisect
import os
from collections.abc import Collection, Iterable
from pathlib import Path

from viewer.base.errors import FileError, printable
from viewer.engine.loading import Stamp, stamp_of
from viewer.media.folders import files_in, head_of, list_folder, natural_order
from viewer.media.opening import READABLE_SUFFIXES
from viewer.media.reading import identify


class Folder:
    """The pictures beside the open picture. They are known by name, and opened only when stepped onto."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._listing: tuple[Stamp, list[Path]] = None, []
        self._misnamed: set[Path] = set()
        """Files with no picture's suffix that have turned out to be pictures."""

    def pictures(self, start: Path, direction: int, left_out: Collection[Path]) -> list[Path]:
        """The pictures in natural order, with `start` even if deleted. `left_out` holds absolute paths.

        The content decides for the files from `start` to the next (1) or previous (-1) picture.
        """
        excluded = {self.path / path.name for path in left_out if path.parent == self.path.absolute()}
        files = [path for path in self._files() if path != start and path not in excluded]
        place = bisect.bisect(files, natural_order(start), key=natural_order)
        for path in (files[place:] + files[:place])[::direction] if direction else ():
            if self._is_known(path):
                break
            if identify(head_of(path)):
                self._misnamed.add(path)
                break
        return [*filter(self._is_known, files[:place]), start, *filter(self._is_known, files[place:])]

    def _is_known(self, path: Path) -> bool:
        return path.suffix.lower() in READABLE_SUFFIXES or path in self._misnamed

    def _files(self) -> list[Path]:
        if (stamp := stamp_of(self.path)) != self._listing[0]:
            try:
                self._listing = stamp, files_in(self.path)
            except FileError:
                self._listing = None, []
        return self._listing[1]


def pictures_in(folder: Path) -> list[Path]:
    """The folder's pictures in natural order: 2 comes before 10."""
    return list_folder(folder, READABLE_SUFFIXES, identify)


def expand(paths: Iterable[Path | None]) -> list[Path | None]:
    """`paths`, with each folder replaced by its pictures. None stands for standard input."""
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

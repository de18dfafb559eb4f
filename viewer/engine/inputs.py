"""From the paths that a user names to the files that they mean."""

from __future__ import annotations

import bisect
import heapq
import os
import re
from collections.abc import Collection, Iterable
from pathlib import Path

from viewer.base.errors import FileError, printable
from viewer.engine.loading import Stamp, stamp_of
from viewer.media.folders import files_in, head_of, list_folder, natural_order
from viewer.media.opening import READABLE_SUFFIXES
from viewer.media.reading import identify

_LARGE_FOLDER_NAMES = 200


def file_key(path: Path | None) -> str:
    """The same text for a path whether it is relative or absolute. Standard input has the empty key."""
    return str(path.absolute()) if path else ""


class FileList:
    """Files in order. Finding a file's place takes no longer among many thousands."""

    def __init__(self, paths: Iterable[Path | None] = ()) -> None:
        by_key = {file_key(path): path for path in paths}
        self.paths = list(by_key.values())
        self.places = {key: place for place, key in enumerate(by_key)}
        self.folders = {os.path.dirname(key) for key in by_key if key}  # noqa: PTH120 (Path is slow)

    def __len__(self) -> int:
        return len(self.paths)

    def place(self, path: Path | None) -> int | None:
        return self.places.get(file_key(path))

    def beside(self, path: Path | None, direction: int) -> Path | None:
        """The next (1) or previous (-1) file, round the ends. Standard input cannot be gone back to."""
        if (place := self.place(path)) is None:
            return None
        others = (self.paths[(place + direction * count) % len(self)] for count in range(1, len(self)))
        return next(filter(None, others), None)


class Folder:
    """The pictures beside the open picture. They are known by name, and opened only when stepped onto."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._listing: tuple[Stamp, list[Path]] = None, []
        self._misnamed: set[Path] = set()
        """Files with no picture's suffix that have turned out to be pictures."""
        self._last: tuple[object, FileList] = None, FileList()

    def pictures(self, start: Path, direction: int, left_out: Collection[Path]) -> FileList:
        """The pictures in natural order, with `start` even if deleted. `left_out` holds absolute paths.

        The content decides for the files from `start` to the next (1) or previous (-1) picture.
        """
        excluded = {self.path / path.name for path in left_out if path.parent == self.path.absolute()}
        stamp, files = self._files()
        place = bisect.bisect_left(files, natural_order(start), key=natural_order)
        is_listed = files[place : place + 1] == [start]
        first = place + is_listed if direction > 0 else place - 1
        for count in range(len(files) - is_listed if direction else 0):
            if (path := files[(first + direction * count) % len(files)]) in excluded:
                continue
            if self._is_known(path):
                break
            if identify(head_of(path)):
                self._misnamed.add(path)
                break
        is_usual = is_listed and self._is_known(start) and start not in excluded
        if (key := (stamp, excluded, len(self._misnamed), is_usual or start)) != self._last[0]:
            before, after = (
                [path for path in part if self._is_known(path) and path not in excluded]
                for part in (files[:place], files[place + is_listed :])
            )
            self._last = key, FileList([*before, start, *after])
        return self._last[1]

    def _is_known(self, path: Path) -> bool:
        return path.suffix.lower() in READABLE_SUFFIXES or path in self._misnamed

    def _files(self) -> tuple[Stamp, list[Path]]:
        if (stamp := stamp_of(self.path)) != self._listing[0]:
            try:
                self._listing = stamp, files_in(self.path)
            except FileError:
                self._listing = None, []
        return self._listing


def pictures_in(folder: Path) -> list[Path]:
    """The folder's pictures in natural order: 2 comes before 10."""
    return list_folder(folder, READABLE_SUFFIXES, identify)


def first_of_large_folder(paths: Collection[Path]) -> Path | None:
    """If `paths` is one large folder: its first picture, found by name in a tenth of a listing's time."""
    try:
        (folder,) = paths
        names = os.listdir(folder)  # noqa: PTH208 (Path is slow)
    except (OSError, ValueError):
        return None
    if len(names) < _LARGE_FOLDER_NAMES:
        return None
    # Padded numbers put the names in nearly their natural order, and the real order settles the first few.
    padded = re.sub("[0-9]+", lambda number: number[0].zfill(20), "/".join(names).casefold()).split("/")
    pictures = (
        (key, name)
        for key, name in zip(padded, names, strict=True)
        if key[0] != "." and key[key.rfind(".") :] in READABLE_SUFFIXES
    )
    earliest = (folder / name for _, name in heapq.nsmallest(32, pictures))
    return min(filter(os.path.isfile, earliest), key=natural_order, default=None)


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

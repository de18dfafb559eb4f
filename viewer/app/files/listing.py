"""The files that Left and Right go through."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path

from viewer.app.files.catalogue import Catalogue
from viewer.engine.inputs import FileList, Folder, file_key


class Listing:
    """Several files that were named together, or else the folder of a single file."""

    def __init__(self, catalogue: Catalogue) -> None:
        self.files = FileList()
        """Empty until a single file's folder has been listed."""
        self.is_flagged_only = False
        self.leaving: set[Path] = set()
        """The absolute paths of the files that are on their way to the trash, and still in their folder."""
        self._removed: set[str] = set()
        self._catalogue = catalogue
        self._named = FileList()
        self._folder: Folder | None = None
        self._flagged: tuple[object, list[Path | None]] = None, []
        self._round: tuple[object, FileList] = None, FileList()

    def begin(self, files: FileList) -> None:
        first = files.paths[0]
        self.files = self._named = files if len(files) > 1 else FileList()
        self._folder = Folder(first.parent) if first and not self.files else None
        self.is_flagged_only, self._removed = False, set()

    def lister(self, start: Path | None, direction: int) -> Callable[[], FileList] | None:
        """A job for any thread that gives `files` anew, for a step from `start`. None for named files."""
        if not (start and self._folder):
            return None
        if self._folder.path != start.parent:  # A file from elsewhere did not open.
            self._folder = Folder(start.parent)
        copies = {copy for history in self._catalogue.histories.values() for copy in history.copies}
        return partial(self._folder.pictures, start, direction, copies | self.leaving)

    def set_removed(self, path: Path, is_removed: bool) -> None:
        """A file that is put back joins a folder's files when the folder is next listed."""
        key, files = file_key(path), self._named or self.files
        self._removed = self._removed | {key} if is_removed else self._removed - {key}
        left_out = self._removed if self._named else {key} & self._removed
        self.files = FileList(files.paths[at] for each, at in files.places.items() if each not in left_out)

    @property
    def flagged(self) -> list[Path | None]:
        if (key := (self.files, self._catalogue.flags_version)) != self._flagged[0]:
            self._flagged = key, self._catalogue.flagged_among(self.files)
        return self._flagged[1]

    def round(self, present: Path | None) -> FileList:
        """All the files; or the flagged, and the `present` file, which stays until it is left."""
        if not self.is_flagged_only:
            return self.files
        if (key := (self.files, self._catalogue.flags_version, present)) != self._round[0]:
            places = {
                place for path in (present, *self.flagged) if (place := self.files.place(path)) is not None
            }
            self._round = key, FileList(self.files.paths[place] for place in sorted(places))
        return self._round[1]

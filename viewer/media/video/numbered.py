"""Names for a clip's frames as separate pictures, such as `frame-%04d.png`."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

from viewer.media.folders import list_folder

# Not `50%done.png`, nor the escaped space in `my%20dog.png`.
_NUMBER = re.compile(r"%(?:0([1-9][0-9]?))?d(?![A-Za-z])")


@dataclass(frozen=True)
class Numbering:
    folder: Path
    before: str
    digits: int
    after: str

    @classmethod
    def of(cls, path: Path) -> Numbering | None:
        """None unless the name has just one `%d` or `%0Nd`. Any other % stands for itself."""
        parts = _NUMBER.split(path.name)
        return cls(path.parent, parts[0], int(parts[1] or 1), parts[2]) if len(parts) == 3 else None

    def path(self, index: int) -> Path:
        return self.folder / f"{self.before}{index:0{self.digits}}{self.after}"

    def taken(self) -> list[int]:
        """The numbers of the files that are there already."""
        pattern = re.compile(f"{re.escape(self.before)}([0-9]+){re.escape(self.after)}")
        files = list_folder(self.folder, {self.path(0).suffix.lower()})
        found = ((file, pattern.fullmatch(file.name)) for file in files)
        return [int(match[1]) for file, match in found if match and self.path(int(match[1])) == file]

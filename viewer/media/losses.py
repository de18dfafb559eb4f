"""The rule of every save: a reader lists a file's holdings, a writer keeps some, and the rest are named."""

from __future__ import annotations

import contextlib
from collections.abc import Hashable, Iterable
from pathlib import Path
from typing import NamedTuple

from viewer.base import notices
from viewer.base.errors import FileError, printable


class Holding(NamedTuple):
    """One thing that a file holds beside the picture that is shown."""

    key: str
    """What a writer calls it when it keeps it: `pages`, `xmp`, `chapters`, `track 2`."""
    label: str
    """What a message calls it: `2 more pages`, `the French subtitles`."""
    is_content: bool = False
    """Pages, frames or a track: the source's own file is not replaced without them."""
    remedy: str = ""
    """How the user could keep it: `save as .mkv`."""


def about_one_frame(holdings: Iterable[Holding]) -> tuple[Holding, ...]:
    """The holdings of a video that a save of one frame can lose: tags, but no frames, tracks or chapters."""
    return tuple(
        each for each in holdings if not (each.is_content or each.key.startswith(("track", "chapters")))
    )


class Losses:
    """What one save leaves out or changes. Every holding is lost until `settle` is told of it."""

    def __init__(self, output: Path, source: Path | None = None, holdings: Iterable[Holding] = ()) -> None:
        self._output = output
        self._source = source
        self._lost = {holding.key: holding for holding in holdings}
        self._changes: list[str] = []

    def settle(self, *keys: str) -> None:
        """The writer keeps these holdings, or the user has asked to leave them out."""
        for key in keys:
            self._lost.pop(key, None)

    def add(self, holding: Holding) -> None:
        """A loss that shows only while writing, or a better label or remedy for a listed one."""
        self._lost[holding.key] = holding

    def advise(self, key: str, remedy: str) -> None:
        """Say how a listed holding could be kept."""
        if key in self._lost:
            self._lost[key] = self._lost[key]._replace(remedy=remedy)

    def change(self, text: str) -> None:
        """Something that was kept, but not as it was: `16-bit samples were rounded to 8 bits`."""
        if text not in self._changes:
            self._changes.append(text)

    def guard_source(self) -> None:
        """Refuse to replace the source with a file that lacks content. Call it before the rename."""
        if (content := [each for each in self._lost.values() if each.is_content]) and self.replaces_source:
            raise FileError(
                f"{printable(self._output)}: replacing it would lose {_listed(content)}; choose another name"
            )

    def warn(self, topic: Hashable = None) -> None:
        """Name every loss in one warning, once the file is written. Saves of one `topic` share a warning."""
        lost = list(self._lost.values())
        remedies = dict.fromkeys(each.remedy for each in lost if each.remedy)
        if parts := [*self._changes, *([f"left out {_listed(lost)}"] if lost else []), *remedies]:
            notices.warn(f"{printable(self._output)}: {'; '.join(parts)}", topic=topic)

    @property
    def replaces_source(self) -> bool:
        with contextlib.suppress(OSError):
            return self._source is not None and self._output.samefile(self._source)
        return False


def _listed(holdings: list[Holding]) -> str:
    *others, last = (holding.label for holding in holdings)
    return f"{', '.join(others)} and {last}" if others else last

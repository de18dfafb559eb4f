"""Lets a batch that was stopped go on where it was, when the same command is run again."""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import threading
from collections.abc import Iterable
from pathlib import Path

from viewer.base import resources
from viewer.engine.loading import stamp_of


class Ledger:
    """Notes each file as it is begun, in the user's state folder. A batch that runs to its end leaves none.

    A file appears whole or not at all, so an output that has changed since it was begun is finished.
    """

    def __init__(self, folder: Path, options: object, read: Iterable[Path]) -> None:
        """Batches are the same if their `folder`, `options`, and the files that the edit will `read` are."""
        batch = ascii([os.path.realpath(folder), options, [stamp_of(path) for path in read]])
        self._path = resources.state_folder() / "batches" / hashlib.sha256(batch.encode()).hexdigest()
        self._lock = threading.Lock()
        self._begun: dict[tuple[str, str], list[object]] = {}
        # Without a ledger, or past a line that a kill cut short, files are only done again.
        with contextlib.suppress(OSError, ValueError, TypeError):
            for line in self._path.read_bytes().splitlines():
                source, output, *stamps = json.loads(line)
                self._begun[source, output] = stamps

    def is_finished(self, source: Path | None, output: Path) -> bool:
        if source is None or (names := _names(source, output)) not in self._begun:
            return False
        (source_before, output_before), (source_now, output_now) = self._begun[names], _stamps(source, output)
        return output_now not in ([], output_before) and (names[0] == names[1] or source_now == source_before)

    def begin(self, source: Path | None, output: Path) -> None:
        if source:
            with self._lock, contextlib.suppress(OSError):
                self._path.parent.mkdir(parents=True, exist_ok=True)
                with self._path.open("a", encoding="ascii") as file:
                    print(json.dumps([*_names(source, output), *_stamps(source, output)]), file=file)

    def discard(self) -> None:
        with contextlib.suppress(OSError):
            self._path.unlink()


def _names(source: Path, output: Path) -> tuple[str, str]:
    return os.path.realpath(source), os.path.realpath(output)


def _stamps(*paths: Path) -> list[list[int]]:
    return [list(stamp_of(path) or ()) for path in paths]

"""Lets a batch that was stopped go on where it was, when the same command is run again."""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from viewer.base import resources
from viewer.engine.batch import Job
from viewer.engine.loading import stamp_of
from viewer.media.files import telling


class Ledger:
    """Keeps a note of each file that is written, in the user's state folder, until its batch runs to the end.

    The note comes just before the file takes its name. So an output is finished exactly if it fits its note,
    wherever the batch was killed and whatever has been written there since.
    """

    def __init__(self, folder: Path, options: object, read: Iterable[Path]) -> None:
        """Batches share notes if their `folder`, `options` and the files that the edit will `read` agree."""
        self._batch = [os.path.realpath(folder), options, [stamp_of(path) for path in read]]
        self._notes = resources.state_folder() / "batches"

    def without_results(self, sources: Sequence[Path | None]) -> list[Path | None]:
        """`sources`, but for any that the stopped batch wrote into the folder that it reads."""
        results = {
            output
            for source in filter(None, sources)
            if (output := self._finished_output(source)) != os.path.realpath(source)
        }
        return [source for source in sources if not source or os.path.realpath(source) not in results]

    def is_finished(self, source: Path | None, output: Path) -> bool:
        return source is not None and self._finished_output(source) == os.path.realpath(output)

    def noting(self, source: Path | None, output: Path) -> contextlib.AbstractContextManager[None]:
        """Convert `source` within this."""
        source_stamp = source and stamp_of(source)

        def note(result: Path) -> None:
            if source:
                with contextlib.suppress(OSError):
                    self._notes.mkdir(parents=True, exist_ok=True)
                    fields = os.path.realpath(output), source_stamp, _time_and_size(result)
                    self._note(source).write_text(json.dumps(fields))

        return telling(note)

    def discard(self, jobs: Iterable[Job]) -> None:
        """Another batch's notes stay, even if it has the same folder and options."""
        for source in filter(None, dict(jobs)):
            with contextlib.suppress(OSError):
                self._note(source).unlink()

    def _note(self, source: Path) -> Path:
        key = ascii([*self._batch, os.path.realpath(source)])
        return self._notes / hashlib.sha256(key.encode()).hexdigest()

    def _finished_output(self, source: Path) -> str | None:
        try:
            output, source_stamp, written = json.loads(self._note(source).read_bytes())
            is_same_source = stamp_of(source) == tuple(source_stamp) or output == os.path.realpath(source)
            return str(output) if is_same_source and _time_and_size(Path(output)) == written else None
        except (OSError, ValueError, TypeError):  # A kill cuts a note short only before its file appears.
            return None


def _time_and_size(path: Path) -> list[int]:
    """Not the inode, which FAT and some network disks change in a rename."""
    status = path.stat()
    return [status.st_mtime_ns, status.st_size]

"""A clip's frames as separate pictures, with names such as `frame-%04d.png`."""

from __future__ import annotations

import itertools
import os
import re
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path

from viewer.base import notices
from viewer.base.errors import FileError
from viewer.base.limits import DECODED_AHEAD_BYTES
from viewer.media.folders import list_folder
from viewer.media.video.clip import Clip
from viewer.picture.frame import Frame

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


class NumberedClip(Clip):
    """The pictures that have a number, in order, as frames from 0. Playing decodes ahead on every core."""

    has_clock = False

    def __init__(
        self, name: str, numbering: Numbering, rate: Fraction, decode: Callable[[Path], Frame]
    ) -> None:
        super().__init__(name)
        if not (numbers := sorted(numbering.taken())):
            raise FileError(f"{name}: there is no such file, and no numbered picture with a name like it")
        self.paths = [numbering.path(number) for number in numbers]
        self.frame_count, self.rate = len(numbers), rate
        if missing := numbers[-1] - numbers[0] + 1 - len(numbers):
            first = next(number + 1 for number, after in itertools.pairwise(numbers) if after > number + 1)
            self.notes = (f"{name}: numbers are missing ({missing:,}, from {first}); the clip skips them",)
        self._decode = decode
        self._cores = os.cpu_count() or 1
        self._pool = ThreadPoolExecutor(self._cores, **notices.pool_options("pictures"))
        self._ahead: dict[int, Future[Frame]] = {}
        self._following = -1

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)
        self._ahead = {}

    def _read(self, index: int) -> Frame | None:
        if index >= len(self.paths):
            return None
        started = self._ahead.pop(index, None)
        frame = started.result() if started else self._decode(self.paths[index])
        room = DECODED_AHEAD_BYTES.value // (frame.size.area * frame.format.device_bytes)
        count = min(self._cores, room) if index == self._following else 0
        wanted = range(index + 1, min(index + 1 + count, self.end or 0))
        for unwanted in self._ahead.keys() - set(wanted):
            self._ahead[unwanted].cancel()
        self._ahead = {
            n: self._ahead.get(n) or self._pool.submit(self._decode, self.paths[n]) for n in wanted
        }
        self._following = index + 1
        return replace(frame, index=index, time_s=float(index / self.rate), duration_s=float(1 / self.rate))

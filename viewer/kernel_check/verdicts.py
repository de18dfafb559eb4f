"""Remembers, on disk too, which builds have passed a trial, and for which pictures."""

from __future__ import annotations

import contextlib
import hashlib
import re
from pathlib import Path

from viewer.base import resources
from viewer.base.geometry import Size

_BUILDS_KEPT = 2000
# A trial for each size would slow a batch of photographs many times over.
_SMALLEST_SHARE = 2 / 3
_NO_SIZE = Size(0, 0)
_passed: dict[str, set[Size]] = {}


def covers(build: str, size: Size | None) -> bool:
    """A pass holds for pictures that are a little smaller too. With no `size`, any pass will do."""

    def is_known() -> bool:
        return any(
            size is None or all(_SMALLEST_SHARE * a <= b <= a for a, b in zip(tried, size, strict=True))
            for tried in _passed.get(key, ())
        )

    key = _key(build)
    if not is_known():
        with contextlib.suppress(OSError):
            found = re.findall(rb"(\d{1,10})x(\d{1,10})\n", _record(key).read_bytes())
            _passed[key] = {*_passed.get(key, ()), *(Size(*map(int, sides)) for sides in found)}
    return is_known()


def remember(build: str, size: Size | None) -> None:
    key, size = _key(build), size or _NO_SIZE
    _passed[key] = {*_passed.get(key, ()), size}
    with contextlib.suppress(OSError):
        folder = _record(key).parent
        folder.mkdir(parents=True, exist_ok=True)
        if len(records := list(folder.iterdir())) > _BUILDS_KEPT:
            for record in records:
                record.unlink()
        with _record(key).open("ab") as file:
            file.write(f"{size}\n".encode())


def _key(build: str) -> str:
    return hashlib.sha256(build.encode()).hexdigest()


def _record(key: str) -> Path:
    return resources.cache_folder() / "trials" / key

"""Remembers, on disk too, which cases have passed a trial, and the warnings that each gave."""

from __future__ import annotations

import contextlib
import hashlib
import json
from pathlib import Path

from viewer.base import resources

_CASES_KEPT = 4000
# Raise this when a trial learns to find more, so that earlier verdicts are not taken for its own.
_TRIAL_VERSION = 5
_passed: dict[str, tuple[str, ...]] = {}


def recall(case: str) -> tuple[str, ...] | None:
    """The warnings of a `case` that has passed. None if it has not."""
    if (key := _key(case)) not in _passed:
        with contextlib.suppress(OSError, ValueError, TypeError, KeyError):
            _passed[key] = tuple(map(str, json.loads(_record(key).read_bytes())["warnings"]))
    return _passed.get(key)


def remember(case: str, warnings: tuple[str, ...]) -> None:
    if len(_passed) >= _CASES_KEPT:
        _passed.clear()
    _passed[key := _key(case)] = warnings
    with contextlib.suppress(OSError):
        folder = _record(key).parent
        folder.mkdir(parents=True, exist_ok=True)
        if len(records := list(folder.iterdir())) > _CASES_KEPT:
            for record in records:
                record.unlink()
        _record(key).write_text(json.dumps({"warnings": warnings}), "utf-8")


def _key(case: str) -> str:
    return hashlib.sha256(f"{_TRIAL_VERSION}\0{case}".encode(errors="replace")).hexdigest()


def _record(key: str) -> Path:
    return resources.cache_folder() / "trials" / key

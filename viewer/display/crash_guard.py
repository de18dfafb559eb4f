"""Remembers that a driver crashed while sharing was tried, so that it is not tried again."""

from __future__ import annotations

import contextlib
import hashlib
import os
import time
from collections.abc import Iterator
from pathlib import Path

from viewer.base import resources
from viewer.display.interop import DriverCrashError

# On Windows there is no harmless way to ask after a process, and a trial is over well within this.
_LONGEST_TRIAL_S = 3


def crashed_before(drivers: str) -> bool:
    """`drivers` describes both sides with their versions, so that an upgrade earns a new trial."""
    try:
        return any(not _is_under_way(marker) for marker in _markers(drivers))
    except OSError:
        return False


@contextlib.contextmanager
def guarding(drivers: str) -> Iterator[None]:
    """A marker stands while the block runs. Only a crash, fatal or caught, leaves the marker behind."""
    marker = resources.state_folder() / f"{_prefix(drivers)}.{os.getpid()}"
    with contextlib.suppress(OSError):
        marker.parent.mkdir(parents=True, exist_ok=True)
        marker.touch()
    has_crashed = False
    try:
        yield
    except DriverCrashError:
        has_crashed = True
        raise
    finally:
        with contextlib.suppress(OSError):
            if has_crashed:
                os.utime(marker, (0, 0))  # Too old to pass for a trial that is under way.
            else:
                for old in _markers(drivers):
                    if old == marker or not _is_under_way(old):
                        old.unlink()


def _prefix(drivers: str) -> str:
    return f"sharing-{hashlib.sha256(drivers.encode()).hexdigest()[:16]}"


def _markers(drivers: str) -> list[Path]:
    return list(resources.state_folder().glob(f"{_prefix(drivers)}.*"))


def _is_under_way(marker: Path) -> bool:
    """Whether the marker belongs to another clview that is starting right now."""
    age_s = time.time() - marker.stat().st_mtime
    if os.name == "nt":
        return age_s < _LONGEST_TRIAL_S
    try:
        os.kill(int(marker.suffix[1:]), 0)
    except (OSError, ValueError):
        return False
    return age_s < 20 * _LONGEST_TRIAL_S

"""Keeps the window's size and place from one run to the next."""

from __future__ import annotations

import contextlib
import dataclasses
import json
from pathlib import Path
from typing import Any

from viewer.base import resources
from viewer.base.errors import ViewerError
from viewer.base.geometry import Rect, Size
from viewer.display.desktop import WindowState
from viewer.display.screen import LARGEST_SIDE_PX
from viewer.media.files import atomic_write

_MOST_BYTES = 4096
_SMALLEST_SIDE_PT = 32
_FARTHEST_COORDINATE = 1 << 20


def recall() -> WindowState | None:
    """The state that was last remembered. None if its file is missing or damaged."""
    try:
        with _path().open("rb") as file:
            stored = json.loads(file.read(_MOST_BYTES))
        corner, reach = stored["corner"], (-_FARTHEST_COORDINATE, _FARTHEST_COORDINATE)
        x, y = (0, 0) if corner is None else _integers(corner, *reach)
        return WindowState(
            Size(*_integers(stored["size_pt"], _SMALLEST_SIDE_PT, LARGEST_SIDE_PX)),
            None if corner is None else (x, y),
            stored["is_maximised"] is True,
            tuple(Rect(*_integers(area, *reach)) for area in stored["work_areas"]),
        )
    except (OSError, ValueError, TypeError, KeyError, RecursionError):
        return None


def remember(state: WindowState | None) -> None:
    if state:
        with contextlib.suppress(OSError, ViewerError):
            _path().parent.mkdir(parents=True, exist_ok=True)
            with atomic_write(_path(), force=True) as partial:
                partial.write_text(json.dumps(dataclasses.asdict(state)) + "\n", "utf-8")


def _path() -> Path:
    return resources.state_folder() / "window.json"


def _integers(values: Any, least: int, most: int) -> list[int]:
    if not all(type(value) is int and least <= value <= most for value in values):
        raise ValueError(values)
    return list(values)

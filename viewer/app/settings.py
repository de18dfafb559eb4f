"""What a window is opened with."""

from __future__ import annotations

import time
from dataclasses import dataclass, field

from viewer.base.geometry import Size
from viewer.display.screen import Backend
from viewer.editing.edit import Edit
from viewer.editing.view import Look
from viewer.media.read_options import ReadOptions


@dataclass(frozen=True)
class Settings:
    edit: Edit = field(default_factory=Edit)
    """The edit that each file starts with."""
    reading: ReadOptions = field(default_factory=ReadOptions)
    backend: Backend = "auto"
    device: int | str | None = None
    size: Size | None = None
    bare: bool = False
    headless: bool = False
    is_scripted: bool = False
    """Nobody is at the keys, so a clip waits to be played, and no offer is made."""
    started_s: float = field(default_factory=time.perf_counter)
    remembers_window: bool = False
    """The window opens at the size and place that it last had."""
    look: Look = field(default_factory=Look)
    """How pictures are shown at first, and after a reset."""
    keeps_work: bool = False
    """Edits, flags and recent files last from one run to the next. Never for a script or a program."""

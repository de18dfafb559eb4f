"""Input, as plain values. Positions are in the framebuffer's pixels, from its top left."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from viewer.base.geometry import Point

Button = Literal["left", "right", "middle"]


@dataclass(frozen=True)
class KeyDown:
    key: str
    """A character (`a`, `A`, `?`), a name (`Tab`), or either with modifiers: `ctrl+shift+s`, `shift+Up`."""
    is_repeat: bool = False
    latin: str | None = None
    """For a letter of another script: what the same key types on a US layout."""


@dataclass(frozen=True)
class KeyUp:
    key: str
    """As it was called when it went down."""


@dataclass(frozen=True)
class MouseMove:
    position: Point | None
    """None when the pointer has left the window."""


@dataclass(frozen=True)
class MouseButton:
    button: Button
    is_down: bool
    position: Point
    shift: bool = False
    ctrl: bool = False


@dataclass(frozen=True)
class Scroll:
    notches: float
    """Positive away from the user."""
    position: Point


@dataclass(frozen=True)
class Drop:
    paths: tuple[Path, ...]


@dataclass(frozen=True)
class Redraw:
    """The window was resized or uncovered."""


@dataclass(frozen=True)
class Close:
    pass


Event = KeyDown | KeyUp | MouseMove | MouseButton | Scroll | Drop | Redraw | Close

"""A row of the table of keys."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

from viewer.app.workspace import Workspace

_T = TypeVar("_T")
_ARROWS = {"Left": (-1, 0), "Right": (1, 0), "Up": (0, -1), "Down": (0, 1)}


@dataclass(frozen=True)
class Binding:
    keys: str
    """The keys' names, with spaces between. With none, the binding is a command of the palette alone."""
    help: str
    press: Callable[[Workspace], object]
    repeats: bool = False
    """Holding the key presses it again and again."""
    hold: Callable[[Workspace, float], object] | None = None
    """Called for each frame, with the seconds since the last, once the key has been held a moment."""
    tool: str | None = None
    """The binding holds only while this tool is out, and then comes before any other on the same key."""
    is_useful: Callable[[Workspace], object] = lambda _: True
    """The palette leaves the binding out while this gives false."""
    by_key: Mapping[str, Binding] = field(default_factory=dict, compare=False)
    """For keys that share a line of help, and each do their own thing."""


def arrows(
    modifiers: str, help_text: str, act: Callable[[Workspace, int, int], object], tool: str | None = None
) -> Binding:
    """One line of help for the four arrows. `act` gets the direction, as x and y."""

    def single(name: str) -> Binding:
        return Binding(modifiers + name, help_text, lambda w: act(w, *_ARROWS[name]), repeats=True, tool=tool)

    by_key = {modifiers + name: single(name) for name in _ARROWS}
    return replace(single("Left"), keys=" ".join(by_key), by_key=by_key)


def useful_if(condition: Callable[[Workspace], object], bindings: Sequence[Binding]) -> list[Binding]:
    return [replace(binding, is_useful=condition) for binding in bindings]


def following(options: Sequence[_T], current: _T, direction: int = 1) -> _T:
    """The next (1) or previous (-1) option, for a key that goes round them."""
    return options[(options.index(current) + direction) % len(options)]

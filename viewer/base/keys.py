"""The names of keys, and lists of them as `--keys` takes them."""

from __future__ import annotations

import re

from viewer.base.errors import LimitError, UsageError, suggest
from viewer.base.values import shown

NAMED_KEYS = (
    *("Backspace", "Delete", "Down", "End", "Enter", "Escape", "Home", "Left"),
    *("PageDown", "PageUp", "Right", "Space", "Tab", "Up"),
)
"""The keys that are not known by the character they type."""

_NAMES = {name.lower(): name for name in NAMED_KEYS} | {"return": "Enter", "esc": "Escape"}
_PRESS = re.compile(r"(?is)((?:(?:ctrl|shift)\+(?=.))*)(.+?)(?:\*([0-9]{1,9}))?")
_MOST_PRESSES = 1_000_000


def parse_keys(text: str) -> list[str]:
    """`a*30 Tab ctrl+z` as one name for each press, spelled as the keyboard's events are."""
    presses: list[str] = []
    for word in text.split():
        match = _PRESS.fullmatch(word)
        assert match
        modifiers, key, count = match[1].lower(), match[2], int(match[3] or 1)
        if len(key) > 1 and key.lower() not in _NAMES:
            raise UsageError(
                f"--keys: {shown(key)} is not a character or a key's name; {suggest(key, NAMED_KEYS)}"
            )
        if len(presses) + count > _MOST_PRESSES:
            raise LimitError(f"--keys: more presses than the limit of {_MOST_PRESSES:,}")
        has_ctrl, has_shift = "ctrl" in modifiers, "shift" in modifiers
        if len(key) > 1:
            key = _NAMES[key.lower()]
        elif has_ctrl:
            key, has_shift = key.lower(), has_shift or key.isupper()
        elif has_shift:
            key, has_shift = key.upper(), False
        presses += ["ctrl+" * has_ctrl + "shift+" * has_shift + key] * count
    return presses

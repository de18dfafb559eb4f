"""What the window has to tell its user."""

from __future__ import annotations

import contextlib
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

from viewer.base.notices import Audience


@dataclass(frozen=True)
class Message:
    text: str
    is_error: bool = False
    time_s: float = field(default_factory=time.perf_counter)


@dataclass(frozen=True)
class Offer:
    """A question that waits for its answer while work goes on."""

    text: str
    accept: Callable[[], None]
    decline: Callable[[], None] = lambda: None


class Messages:
    """Passing messages: the window's own, and the notices of work that is done for it, on any thread."""

    def __init__(self, on_new: Callable[[], None]) -> None:
        self.recent: deque[Message] = deque(maxlen=8)
        self.audience = Audience(lambda notice: self.say(notice.text, is_error=notice.is_error))
        self._on_new = on_new

    def say(self, text: str, *, is_error: bool = False) -> None:
        """In the window alone. A notice reaches the terminal too."""
        self.recent.append(Message(text, is_error))
        self._on_new()

    def withdraw_errors(self, name: str) -> None:
        """Those about a file that has since been read well."""
        for message in tuple(self.recent):
            if message.is_error and message.text.startswith(f"{name}:"):
                with contextlib.suppress(ValueError):  # Another thread's message has pushed it out.
                    self.recent.remove(message)

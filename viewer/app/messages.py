"""What the window has to tell its user."""

from __future__ import annotations

import contextlib
import logging
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field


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


class Messages(logging.Handler):
    """Passing messages: whatever any part of clview logs, on any thread, while the window is open."""

    def __init__(self, on_new: Callable[[], None]) -> None:
        super().__init__(logging.INFO)
        self.recent: deque[Message] = deque(maxlen=8)
        self._on_new = on_new
        self._logger = logging.getLogger("viewer")
        others = self._others()
        self._level: int = others[0]._level if others else self._logger.level
        """The logger's own, to be put back when the last window closes."""
        self._logger.addHandler(self)
        self._logger.setLevel(min(self._logger.getEffectiveLevel(), logging.INFO))

    def emit(self, record: logging.LogRecord) -> None:
        if not getattr(record, "is_routine", False):
            self.say(record.getMessage(), is_error=record.levelno >= logging.ERROR)

    def say(self, text: str, *, is_error: bool = False) -> None:
        """In the window alone. Log what the terminal should also have."""
        self.recent.append(Message(text, is_error))
        self._on_new()

    def withdraw_errors(self, name: str) -> None:
        """Those about a file that has since been read well."""
        for message in tuple(self.recent):
            if message.is_error and message.text.startswith(f"{name}:"):
                with contextlib.suppress(ValueError):  # Another thread's message has pushed it out.
                    self.recent.remove(message)

    def close(self) -> None:
        self._logger.removeHandler(self)
        if not self._others():
            self._logger.setLevel(self._level)
        super().close()

    def _others(self) -> list[Messages]:
        return [each for each in self._logger.handlers if isinstance(each, Messages)]

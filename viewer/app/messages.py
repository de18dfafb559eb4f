"""What the window has to tell its user."""

from __future__ import annotations

import contextlib
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

from viewer.base import notices
from viewer.base.errors import ViewerError, printable_lines, without_traceback


@dataclass(frozen=True)
class Message:
    text: str
    is_error: bool = False
    is_warning: bool = False
    time_s: float = field(default_factory=time.perf_counter)


@dataclass(frozen=True)
class Offer:
    """A question that waits for its answer while work goes on."""

    text: str
    accept: Callable[[], None]
    decline: Callable[[], None] = lambda: None


class Messages:
    """Messages that fade, problems and notes that stand, and an offer. Any thread may call `say`."""

    def __init__(self, on_new: Callable[[], None]) -> None:
        self.recent: deque[Message] = deque(maxlen=8)
        self.errors: dict[str, ViewerError] = {}
        """Errors that stand until their cause is mended, by topic."""
        self.notes: dict[str, str] = {}
        """Standing lines of status, by topic."""
        self.offer: Offer | None = None
        self.audience = notices.Audience(lambda notice: self.say(notice.text, is_error=notice.is_error))
        self._on_new = on_new

    def say(self, text: str, *, is_error: bool = False, is_warning: bool = False) -> None:
        """Tell the window alone. A notice would reach the terminal too."""
        self.recent.append(Message(text, is_error, is_warning))
        self._on_new()

    @property
    def problems(self) -> dict[str, str]:
        """The standing errors, as text."""
        return {topic: str(error) for topic, error in self.errors.items()}

    def set_problem(self, topic: str, error: ViewerError | None) -> None:
        if str(error) != str(self.errors.get(topic)):
            if error is None:
                del self.errors[topic]
            else:
                self.errors[topic] = without_traceback(error)
                with notices.log_only():
                    notices.error(printable_lines(error))
            self._on_new()

    def set_note(self, topic: str, text: str | None) -> None:
        if (text or None) != self.notes.get(topic):
            if text:
                self.notes[topic] = text
            else:
                del self.notes[topic]
            self._on_new()

    def answer_offer(self, *, accept: bool) -> None:
        if offer := self.offer:
            self.offer = None
            (offer.accept if accept else offer.decline)()

    def withdraw_errors(self, name: str) -> None:
        """Remove the errors about a file that has since been read well."""
        for message in tuple(self.recent):
            if message.is_error and message.text.startswith(f"{name}:"):
                with contextlib.suppress(ValueError):  # Another thread's message has pushed it out.
                    self.recent.remove(message)

"""Warnings and other messages, returned to whoever asked for the work that raised them.

Every notice goes to the `viewer` logger. A window also hears those of its own work, and no others.
"""

from __future__ import annotations

import contextlib
import contextvars
import logging
import threading
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

from viewer.base.context_variables import set_within

_log = logging.getLogger("viewer")


class Notice(NamedTuple):
    text: str
    is_error: bool = False


class Audience:
    """Whoever a piece of work is for. `listener` may be called on any thread."""

    def __init__(self, listener: Callable[[Notice], None] = lambda notice: None) -> None:
        self.listener = listener
        self.heard: set[Hashable] = set()

    def listening(self) -> contextlib.AbstractContextManager[None]:
        """Hear what this thread gives notice of, and what the threads that it starts do."""
        return set_within(_audience, self)


_audience = contextvars.ContextVar("audience", default=Audience())  # noqa: B039 (one for the whole process)


def inform(text: object) -> None:
    _give(logging.INFO, str(text))


def warn(text: object, *, topic: Hashable = None) -> None:
    """An audience hears of each `topic` once, however many tiles and frames raise it."""
    heard = _audience.get().heard
    if topic is None or topic not in heard:
        heard.add(topic)
        _give(logging.WARNING, str(text))


def error(text: object) -> None:
    _give(logging.ERROR, str(text))


def anew() -> contextlib.AbstractContextManager[None]:
    """For a separate job with the same listener: topics that were raised before are raised again."""
    return Audience(_audience.get().listener).listening()


def log_only() -> contextlib.AbstractContextManager[None]:
    """For notices that a window shows in some other way, or has no need to show."""
    return Audience().listening()


def start_thread(name: str, target: Callable[..., object], *arguments: object) -> threading.Thread:
    """A daemon thread, whose notices go to this thread's audience."""
    context = contextvars.copy_context()
    thread = threading.Thread(None, context.run, f"clview {name}", (target, *arguments), daemon=True)
    thread.start()
    return thread


def pool_options(name: str) -> dict[str, Any]:
    """Keywords for a `ThreadPoolExecutor` whose notices go to this thread's audience."""
    audience = _audience.get()
    return {"thread_name_prefix": f"clview {name}", "initializer": lambda: _audience.set(audience)}


def _give(level: int, text: str) -> None:
    _log.log(level, "%s", text)
    _audience.get().listener(Notice(text, level >= logging.ERROR))

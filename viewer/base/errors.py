"""Every failure that clview reports. A message is a line or two: the cause, then the remedy."""

from __future__ import annotations

import difflib
import unicodedata
from collections.abc import Iterable
from typing import cast

OUT_OF_MEMORY = "out of memory; close other programs, or crop or shrink the picture"


class ViewerError(Exception):
    """The base of all of clview's errors."""


class UsageError(ViewerError, ValueError):
    """An option or argument is wrong."""


class FileError(ViewerError):
    """A file cannot be read or written."""


class LimitError(ViewerError):
    """Something is larger than a stated limit."""


class KernelError(ViewerError):
    """A kernel file is not understood, does not compile, or fails when run."""


class DeviceError(ViewerError):
    """There is no usable OpenCL device, or it failed."""


class DisplayError(ViewerError):
    """There is no usable window, OpenGL context or sharing."""


class Terminated(KeyboardInterrupt):
    """A signal other than Ctrl+C, unwinding as that does so that nothing is left half written."""

    def __init__(self, number: int) -> None:
        self.number = number


def suggest(word: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown `word`: the nearest known one, else all of them."""
    names = list(known)
    if nearest := difflib.get_close_matches(word.lower(), names, n=1):
        return f"did you mean {nearest[0]!r}?"
    return f"choose from {', '.join(names)}" if names else "there are none"


def printable(text: object) -> str:
    """`text` with control characters and undecodable bytes escaped, safe for a terminal or a title."""
    if (text := str(text)).isprintable():
        return text
    # Spaces of other scripts do no harm, though Python does not count them as printable.
    return "".join(c if c.isprintable() or unicodedata.category(c) == "Zs" else ascii(c)[1:-1] for c in text)


def printable_lines(text: object) -> str:
    """The same, but with its line breaks kept."""
    return "\n".join(map(printable, str(text).split("\n")))


def without_traceback(error: ViewerError) -> ViewerError:
    """The same message in its public class, fit to keep: a traceback would hold on to device memory."""
    kind = next(each for each in type(error).__mro__ if each.__module__ == __name__)
    return cast(ViewerError, kind(str(error)))

"""The entry point: picks the command, and turns every failure into a short message and an exit status."""

from __future__ import annotations

import contextlib
import errno
import faulthandler
import io
import logging
import os
import signal
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from viewer.base import notices
from viewer.base.errors import OUT_OF_MEMORY, Terminated, UsageError, ViewerError, printable_lines
from viewer.cli import signals
from viewer.cli.head_start import import_command
from viewer.cli.parsers import COMMANDS, parse

_log = logging.getLogger("viewer")


class _Console(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "clview: warning: " if record.levelno == logging.WARNING else "clview: "
        text = prefix + printable_lines(record.getMessage())
        # Through tqdm where it is loaded, so that a progress bar is not torn.
        write = sys.modules["tqdm"].tqdm.write if "tqdm" in sys.modules else print
        with contextlib.suppress(OSError):
            write(text, file=sys.stderr)


def main(argv: Sequence[str] | None = None) -> int:
    started_s = time.perf_counter()
    words = list(sys.argv[1:] if argv is None else argv)
    command = words.pop(0) if words and words[0] in COMMANDS else "view"
    console = _Console()
    _log.addHandler(console)
    _log.setLevel(logging.INFO)
    _prepare_streams()
    signals.catch()
    with contextlib.suppress(OSError, ValueError):  # Standard error may be no file.
        faulthandler.enable()  # A driver that crashes the process would otherwise leave no word.
    try:
        try:
            options = parse(command, words)
            options.started_s = started_s
            return int(import_command(command).run(options))
        finally:
            sys.stdout.flush()
    except BrokenPipeError:
        _drop_output()
        return 1
    except KeyboardInterrupt as stop:
        signals.ignore()
        notices.error("interrupted")
        status = 128 + (stop.number if isinstance(stop, Terminated) else signal.SIGINT)
        signals.leave_threads_behind(status)
        return status
    except Exception as error:
        if "--debug" in words:
            raise
        notices.error(_explain(error))
        try:
            sys.stdout.flush()
        except OSError:
            _drop_output()
        return 2 if isinstance(error, UsageError) else 1
    finally:
        _log.removeHandler(console)


def _prepare_streams() -> None:
    """A stream is None if it was closed before we started, and under pythonw."""
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:
            setattr(sys, name, Path(os.devnull).open("w"))  # noqa: SIM115 (it lasts as long as the process)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def _drop_output() -> None:
    """Python would complain again when it flushes at exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _explain(error: Exception) -> str:
    if isinstance(error, ViewerError):
        return str(error)
    if isinstance(error, MemoryError):
        return OUT_OF_MEMORY
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EFBIG):
        return f"cannot write the output: {os.strerror(error.errno).lower()}; send it to another disk"
    return (
        f"internal error ({type(error).__name__}: {error}); run again with --debug, and report what it prints"
    )

"""Runs one of our functions in a process of its own."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, BinaryIO

_IMPORT_ROOT = Path(__file__).resolve().parents[2]


def invocation(function: Callable[[], None]) -> dict[str, Any]:
    """Keywords for `subprocess`."""
    module, name = function.__module__, function.__name__
    path = os.pathsep.join(filter(None, [str(_IMPORT_ROOT), os.environ.get("PYTHONPATH")]))
    # -P keeps a viewer.py in the user's folder from standing in for ours.
    command = [sys.executable, "-P", "-c", f"from {module} import {name}; {name}()"]
    return {"args": command, "env": os.environ | {"PYTHONPATH": path}}


def run_apart(
    function: Callable[[], None], request: bytes, timeout_s: float
) -> subprocess.CompletedProcess[bytes]:
    """Give it `request` on standard input. Past the timeout it is killed, and `TimeoutExpired` is raised."""
    # A terminal's Ctrl+C must not reach the child, which a save that is being finished may be waiting for.
    options: dict[str, Any] = invocation(function) | {"start_new_session": True}
    return subprocess.run(**options, input=request, capture_output=True, timeout=timeout_s, check=False)


def has_crashed(status: int) -> bool:
    """Whether an exit status stands for a signal, or on Windows for an exception or an abort."""
    return status < 0 or (sys.platform == "win32" and (status == 3 or status >= 0x8000_0000))


def cause_of_death(status: int) -> str:
    """An exit status in words, such as "segmentation fault"."""
    if status < 0:
        return (signal.strsignal(-status) or f"signal {-status}").lower()
    return f"exception {status:#x}" if status >= 0x8000_0000 else f"exit status {status}"


def answer_stream() -> BinaryIO:
    """In the child: the way to the parent, kept apart from whatever a driver goes on to print."""
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    return answers

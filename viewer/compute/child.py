"""Runs one of our modules in a process of its own."""

from __future__ import annotations

import os
import subprocess
import sys
from pathlib import Path

_IMPORT_ROOT = Path(__file__).resolve().parents[2]


def run_module(module: str, request: bytes, timeout_s: float) -> subprocess.CompletedProcess[bytes]:
    """Give it `request` on standard input. Past the timeout it is killed, and `TimeoutExpired` is raised."""
    path = os.pathsep.join(filter(None, [str(_IMPORT_ROOT), os.environ.get("PYTHONPATH")]))
    return subprocess.run(
        # -P keeps a viewer.py in the user's folder from standing in for ours.
        [sys.executable, "-P", "-m", module],
        input=request,
        capture_output=True,
        timeout=timeout_s,
        env=os.environ | {"PYTHONPATH": path},
        check=False,
    )

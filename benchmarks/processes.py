"""Runs clview as a user would."""

from __future__ import annotations

import subprocess
import sys

# The kernel's own figure: getrusage would count what the child had of our memory before it started Python.
_SCRIPT = """
import pathlib, sys
from viewer.cli.main import main
status = main()
print(pathlib.Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
sys.exit(status)
"""


def clview(*arguments: object) -> int:
    """Returns its peak memory, in bytes. For Linux."""
    done = subprocess.run(
        [sys.executable, "-c", _SCRIPT, *map(str, arguments)], capture_output=True, text=True
    )
    if done.returncode:
        raise RuntimeError(done.stderr)
    return int(done.stdout.split()[-1]) * 1024

"""Runs clview as a user would."""

from __future__ import annotations

import subprocess
import sys

# VmHWM where there is one: getrusage counts what the child had of our memory before it started Python.
_SCRIPT = """
import pathlib, re, resource, sys
from viewer.cli.main import main
status = main()
peak = re.findall("VmHWM:(.*)kB", pathlib.Path("/proc/self/status").read_text())
print(peak[0] if peak else resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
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

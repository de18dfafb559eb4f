"""A Wayland desktop that takes real input: Weston, in a window on Xvfb.

`python -m tests.support.weston COMMAND...` runs a command there.
"""

import contextlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.display import eventually, xvfb

SCALE = 2
SIZE_PT = 800, 450


@contextlib.contextmanager
def compositor(*options, **variables):
    """Yields the variables that lead a client to a new Weston."""
    with tempfile.TemporaryDirectory() as folder:
        found = {"XDG_RUNTIME_DIR": folder, "WAYLAND_DISPLAY": "weston", "XDG_SESSION_TYPE": "wayland"}
        (settings := Path(folder, "weston.ini")).write_text(
            "[shell]\nstartup-animation=none\nclose-animation=none\nbackground-color=0xff000080\n"
        )
        command = ["weston", "--socket=weston", "--idle-time=0", f"--config={settings}", *options]
        own = os.environ | {"XDG_RUNTIME_DIR": folder} | variables
        with subprocess.Popen(command, env=own, stderr=subprocess.DEVNULL) as weston:
            try:
                eventually(lambda: Path(folder, "weston").exists() or weston.poll() is not None)
                assert weston.poll() is None, "Weston did not start"
                yield found
            finally:
                weston.terminate()


@contextlib.contextmanager
def desktop():
    """Yields the X display that shows the desktop and takes its input, and the variables for a client."""
    width, height = SIZE_PT
    options = [
        "--backend=x11-backend.so",
        "--use-pixman",
        f"--scale={SCALE}",
        f"--width={width}",
        f"--height={height}",
    ]
    with (
        xvfb(f"{width * SCALE}x{height * SCALE}") as display,
        compositor(*options, DISPLAY=display) as variables,
    ):
        yield display, variables


if __name__ == "__main__":
    os.environ.pop("DISPLAY", None)
    with desktop() as (_, variables):
        sys.exit(subprocess.run(sys.argv[1:], env=os.environ | variables).returncode)

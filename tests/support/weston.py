"""A Wayland desktop that takes real input: Weston, in a window on Xvfb.

`python -m tests.support.weston COMMAND...` runs a command there.
"""

import contextlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import ImageGrab

from tests.support.display import eventually, xvfb

SCALE = 2
SIZE_PT = 800, 450
_MARGIN_PX = 8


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
        xvfb(f"{width * SCALE}x{height * SCALE + _MARGIN_PX}") as display,
        compositor(*options, DISPLAY=display) as variables,
    ):
        _align_pointer(display)
        yield display, variables


def _align_pointer(display):
    """Weston follows X's pointer by relative moves, from where it entered. At start-up it may miss that."""
    width, height = (side * SCALE for side in SIZE_PT)
    eventually(lambda: any(ImageGrab.grab(xdisplay=display).getpixel((width // 2, height // 2))))
    out_and_in = f"mousemove 0 {height + _MARGIN_PX // 2} mousemove {width // 2} {height // 2}"
    subprocess.run(["xdotool", *out_and_in.split()], env=os.environ | {"DISPLAY": display}, check=True)


if __name__ == "__main__":
    os.environ.pop("DISPLAY", None)
    with desktop() as (_, variables):
        sys.exit(subprocess.run(sys.argv[1:], env=os.environ | variables).returncode)

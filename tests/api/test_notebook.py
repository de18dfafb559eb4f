"""A `Window` in a real Jupyter kernel, and at a real IPython prompt."""

import base64
import contextlib
import io
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.support.display import environment, eventually

ROOT = Path(__file__).parents[2]
OPEN = (
    "import numpy as np, viewer; picture = np.arange(48, dtype=np.uint8).reshape(6, 8); "
    "w = viewer.Window(title='between cells', bare=True, size=(8, 6)); w.update(picture)"
)
PICTURE = np.arange(48).reshape(6, 8)


@contextlib.contextmanager
def kernel(tmp_path, **variables):
    """Yields a function that runs a cell, and returns the cell's outputs."""
    from jupyter_client.manager import start_new_kernel

    env = environment(IPYTHONDIR=str(tmp_path), **variables)
    manager, client = start_new_kernel(startup_timeout=120, env=env, cwd=ROOT)

    def run(code):
        heard = []
        reply = client.execute_interactive(code, timeout=120, output_hook=heard.append)
        assert reply["content"]["status"] == "ok", reply["content"]
        return [each["content"]["data"] for each in heard if "data" in each["content"]]

    try:
        yield run
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


def pictures(outputs):
    files = (io.BytesIO(base64.b64decode(each["image/png"])) for each in outputs if "image/png" in each)
    return [np.asarray(Image.open(file))[..., 0].tolist() for file in files]


def xdotool(display, *words):
    """Acts on the window that `OPEN` makes. Empty if there is no such window."""
    command = ["xdotool", "search", "--name", "between cells", *words]
    return subprocess.run(command, env=environment(DISPLAY=display), capture_output=True, text=True).stdout


def assert_answers_keys(display):
    eventually(lambda: "| 0° |" in xdotool(display, "getwindowname"))
    xdotool(display, "windowfocus", "--sync", "key", "--window", "0", "bracketleft")
    eventually(lambda: "90° |" in xdotool(display, "getwindowname"))


@pytest.mark.posix
def test_with_no_display_each_change_shows_once_in_its_cell(tmp_path):
    with kernel(tmp_path, DISPLAY=None, WAYLAND_DISPLAY=None) as run:
        assert pictures(run(OPEN)) == [PICTURE.tolist()]
        assert pictures(run("1 + 1")) == []
        assert pictures(run("w.edit = viewer.Edit(flip='h'); w")) == [PICTURE[:, ::-1].tolist()]
        assert pictures(run("viewer.show(picture, bare=True, size=(8, 6), flip='v')")) == [
            PICTURE[::-1].tolist()
        ]


def test_a_kernel_runs_the_window_between_cells(tmp_path, display):
    with kernel(tmp_path, DISPLAY=display) as run:
        assert pictures(run(OPEN)) == []
        assert_answers_keys(display)
        assert run("w.edit.rotate % 180") == [{"text/plain": "90.0"}]
        xdotool(display, "key", "--window", "0", "q")
        eventually(lambda: not xdotool(display))
        assert run("w.is_open") == [{"text/plain": "False"}]


def test_the_prompt_runs_the_window_while_it_waits(tmp_path, display):
    import pty

    ours, theirs = pty.openpty()
    env = environment(DISPLAY=display, IPYTHONDIR=str(tmp_path), TERM="xterm", PROMPT_TOOLKIT_NO_CPR="1")
    command = [sys.executable, "-m", "IPython", "--no-banner", "-i", "-c", OPEN]
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, env=env, cwd=ROOT) as shell:
        try:
            assert_answers_keys(display)
            os.write(ours, b"import os; os._exit(int(w.edit.rotate % 180))\r")
            assert shell.wait(60) == 90
        finally:
            shell.kill()
            os.close(ours)
            os.close(theirs)

"""Displays for tests, and ways to run the viewer on them."""

import contextlib
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from PIL import Image

from viewer.app.application import Application
from viewer.app.pane.document import Document
from viewer.app.settings import Settings
from viewer.base.geometry import Size
from viewer.display.events import Drop
from viewer.editing.edit import Edit
from viewer.editing.history import History
from viewer.picture.colour import SRGB
from viewer.pipeline.source import HostSource

ROOT = Path(__file__).resolve().parents[2]


def environment(**changes):
    """For a child process. A value of None removes the variable."""
    path = os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))
    # What clview has set in this process, the child must set for itself.
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("POCL_", "PYOPENCL_NO_CACHE"))}
    return {k: str(v) for k, v in (inherited | {"PYTHONPATH": path} | changes).items() if v is not None}


def clview(*arguments, cwd=None, input=None, **variables):
    command = [sys.executable, "-m", "viewer", *map(str, arguments)]
    done = subprocess.run(
        command, cwd=cwd, input=input, env=environment(**variables), capture_output=True, timeout=300
    )
    return subprocess.CompletedProcess(command, done.returncode, done.stdout.decode(), done.stderr.decode())


@contextlib.contextmanager
def opened(pixels=None, size=(160, 120), bare=True, backend="auto", **edit):
    """A headless viewer in this process, showing `pixels`."""
    settings = Settings(
        Edit(**edit), size=Size(*size), bare=bare, backend=backend, headless=True, is_scripted=True
    )
    with Application(settings) as app:
        if pixels is not None:
            show(app, pixels, **edit)
            app.settle()
        yield app


@contextlib.contextmanager
def viewing(path):
    with opened(size=(40, 30)) as app:
        app.screen.post(Drop((path,)))
        app.settle()
        yield app


def run_until(app, condition):
    deadline_s = time.perf_counter() + 30
    app.run_until(lambda: condition() or time.perf_counter() > deadline_s)
    assert condition()


def show(app, pixels, colour_space=SRGB, **edit):
    source = HostSource(app.pane.device, pixels, colour_space)
    app.pane.show(Document("array", source, History(Edit(**edit))))


def picture_on_screen(app):
    """The settled picture's visible part, cut from a screenshot."""
    app.settle()
    return app.screenshot()[app.pane.placement.visible.slices]


def eventually(condition, timeout_s=60):
    deadline_s = time.perf_counter() + timeout_s
    while not (result := condition()):
        assert time.perf_counter() < deadline_s, "it never happened"
        time.sleep(0.02)
    return result


@contextlib.contextmanager
def xvfb(size="1400x900"):
    """Yields the name of a new X display."""
    reader, writer = os.pipe()
    command = [
        "Xvfb",
        "-displayfd",
        str(writer),
        "-screen",
        "0",
        f"{size}x24",
        "-nolisten",
        "tcp",
        "-noreset",
    ]
    with subprocess.Popen(command, pass_fds=[writer], stderr=subprocess.DEVNULL) as server:
        os.close(writer)
        try:
            with os.fdopen(reader) as pipe:
                number = pipe.readline().strip()
            assert number, "Xvfb did not start"
            yield f":{number}"
        finally:
            server.terminate()


class RealWindow:
    """clview in a process of its own, on an X display, driven by real key and mouse events."""

    def __init__(self, display, folder, *arguments, screenshot=True, **variables):
        self.environment = environment(
            DISPLAY=display, WAYLAND_DISPLAY=None, XDG_SESSION_TYPE="x11", **variables
        )
        self._folder = folder
        results = ["--report", folder / "report.json", "--force"]
        results += ["--screenshot", folder / "screenshot.png"] * screenshot
        command = [sys.executable, "-m", "viewer", *map(str, [*arguments, *results])]
        self.process = subprocess.Popen(
            command,
            env=self.environment,
            cwd=folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        self.id = eventually(self._find)
        self.xdotool("windowfocus", "--sync", self.id)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.process.kill()
        self.process.communicate()

    def xdotool(self, *arguments):
        command = ["xdotool", *map(str, arguments)]
        return subprocess.run(
            command, env=self.environment, capture_output=True, text=True, timeout=30
        ).stdout.strip()

    @property
    def title(self):
        return self.xdotool("getwindowname", self.id)

    def keys(self, *keys):
        self.xdotool("key", *keys)

    def quit(self):
        """Presses q. Returns the report, and the screenshot; `stdout` and `stderr` are then set."""
        self.keys("q")
        self.stdout, self.stderr = self.process.communicate(timeout=120)
        assert self.process.returncode == 0, self.stderr
        report = json.loads((self._folder / "report.json").read_text())
        return report, np.asarray(Image.open(self._folder / "screenshot.png"))

    def _find(self):
        assert self.process.poll() is None, self.process.stderr.read()
        return self.xdotool("search", "--all", "--pid", self.process.pid, "--name", r"\| clview$")

"""How the releases' tests start clview. This file holds no expected result, and may be changed."""

import contextlib
import logging
import os
import runpy
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import viewer


def _environment():
    """For a child process, which must import the same clview as this one."""
    roots = [str(Path(viewer.__file__).parents[1]), os.environ.get("PYTHONPATH")]
    return os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, roots))}


@pytest.fixture
def python():
    """Runs Python in a process of its own, and gives the `CompletedProcess`."""

    def run(*words, stdin=b""):
        command = [sys.executable, *words]
        return subprocess.run(command, input=stdin, capture_output=True, env=_environment(), timeout=600)

    return run


@pytest.fixture
def clview(capfd, monkeypatch):
    """Runs `python -m viewer WORDS`, for speed in this process. Gives the status, output and error output."""

    def run(*words):
        capfd.readouterr()
        monkeypatch.setattr(sys, "argv", ["clview", *words])
        with contextlib.ExitStack() as stack:
            log = logging.getLogger("viewer")
            stack.callback(log.setLevel, log.level)
            for number in {"SIGINT", "SIGTERM", "SIGHUP"} & set(dir(signal)):
                stack.callback(
                    signal.signal, getattr(signal, number), signal.getsignal(getattr(signal, number))
                )
            try:
                runpy.run_module("viewer", run_name="__main__")
                status = 0
            except SystemExit as end:
                status = end.code or 0
        return status, *capfd.readouterr()

    return run


@pytest.fixture
def start_clview():
    """Starts `clview WORDS` in a process of its own, and gives the `Popen`."""
    with contextlib.ExitStack() as stack:

        def start(*words, variables=None, **options):
            command = [sys.executable, "-m", "viewer", *words]
            process = subprocess.Popen(command, env=_environment() | (variables or {}), **options)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        yield start


@pytest.fixture
def type_in_window(start_clview):
    """Opens a real window on `picture` under Xvfb, types `keys` and then `q`, and gives the status."""
    xvfb = ["Xvfb", "-displayfd", "1", "-screen", "0", "1024x768x24", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(xvfb, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        variables = {"DISPLAY": f":{server.stdout.readline().strip()}", "XDG_SESSION_TYPE": "x11"}

        def xdotool(*words):
            done = subprocess.run(["xdotool", *words], env=os.environ | variables, capture_output=True)
            return done.stdout.decode().split()

        def run(picture, options, keys):
            process = start_clview(picture, "--size", "640x480", *options, variables=variables)
            deadline_s = time.perf_counter() + 300
            while not (windows := xdotool("search", "--onlyvisible", "--name", Path(picture).name)):
                assert process.poll() is None
                assert time.perf_counter() < deadline_s
                time.sleep(0.1)
            xdotool("windowfocus", "--sync", windows[0])
            xdotool("key", "--delay", "300", *keys, "q")
            return process.wait(300)

        try:
            yield run
        finally:
            server.terminate()

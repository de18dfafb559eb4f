"""The examples, and the code in the tutorial and the Python page, do what they say."""

import functools
import re
import runpy
import shlex
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

import viewer
from tests.support.display import ROOT, environment, eventually
from tests.support.pictures import GREY8, RGB8, largest_difference, noise
from viewer.cli.main import main

EXAMPLES = ROOT / "examples"


def blocks(page):
    return re.findall(r"(?ms)^```(\w+)\n(.*?)^```", (ROOT / "docs" / page).read_text("utf-8"))


@pytest.mark.parametrize("name", ["swirl.cl", "emboss.cl"])
def test_the_kernels_pass_their_check(tmp_path, name):
    Image.fromarray(noise(40, 30)).save(tmp_path / "in.png")
    assert main(["check", str(EXAMPLES / name), str(tmp_path / "in.png")]) == 0


def test_swirl():
    y, x = np.mgrid[-15:16, -20:21]
    ramp = (x + 20) / 40
    angle = np.pi * np.maximum(1 - np.hypot(x, y) / (0.9 * 15.5), 0) ** 2
    expected = (np.cos(angle) * x - np.sin(angle) * y + 20) / 40
    assert largest_difference(viewer.render(ramp, filters=[EXAMPLES / "swirl.cl"]), expected) < 1e-3


def test_emboss():
    pixels = noise(20, 10, GREY8)
    padded = np.pad(pixels.astype(float), 1, "edge")
    expected = np.clip(127.5 + 2 * (padded[2:, 2:] - padded[:-2, :-2]), 0, 255)
    assert largest_difference(viewer.render(pixels, filters=[EXAMPLES / "emboss.cl"]), expected) <= 0.5


def test_life():
    alive = noise(48, 32, GREY8) < 90
    with viewer.Window(headless=True, bare=True, size=(48, 32)) as window:
        runpy.run_path(str(EXAMPLES / "life.py"))["play"](window, alive * np.uint8(255), 5)
        shown = window.screenshot()[..., 0]
    for _ in range(5):
        near = ndimage.convolve(alive.astype(int), np.ones((3, 3), int), mode="wrap") - alive
        alive = (near == 3) | (alive & (near == 2))
    assert np.array_equal(shown == 255, alive)


def test_life_in_a_real_window_until_its_user_quits(display):
    variables = environment(DISPLAY=display, WAYLAND_DISPLAY=None, XDG_SESSION_TYPE="x11")

    def xdotool(*words):
        return subprocess.run(
            ["xdotool", *words], env=variables, capture_output=True, text=True, timeout=30
        ).stdout

    with subprocess.Popen(
        [sys.executable, EXAMPLES / "life.py"], env=variables, stdout=subprocess.PIPE
    ) as life:
        try:
            xdotool(
                "windowfocus", "--sync", eventually(lambda: xdotool("search", "--name", "^Life ")).strip()
            )
            xdotool("key", "q")
            assert b"bytes a frame" in life.communicate(timeout=120)[0]
        finally:
            life.kill()
    assert life.returncode == 0


def test_the_tutorial(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    statuses = []
    for language, text in blocks("tutorial.md"):
        if language == "console":
            command, *lines = text.splitlines()
            statuses.append(main(shlex.split(command)[2:]))
            expected = "\n".join(".*".join(map(re.escape, line.split("..."))) for line in lines)
            assert re.match(expected, capsys.readouterr().out)
        else:
            (tmp_path / {"c": "sharpen.cl", "python": "reference.py"}[language]).write_text(text)
    assert statuses == [1, 0, 0]


def test_the_python_page(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("show", "Window"):
        monkeypatch.setattr(viewer, name, functools.partial(getattr(viewer, name), headless=True, bare=True))
    Image.fromarray(noise(90, 70, RGB8)).save("photo.jpg")
    names = {}
    for language, text in blocks("python.md"):
        if language == "python":
            exec(text, names)
    assert (names["again"].shape, names["edit"].flip) == ((24, 32, 3), "h")
    assert names["window"].report()["frames"] >= 20

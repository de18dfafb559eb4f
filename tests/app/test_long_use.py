"""A seeded run of random input. CLVIEW_SOAK_EVENTS=20000 makes it a long one."""

import gc
import logging
import os
import random
import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.support.display import opened, picture_on_screen
from tests.support.pictures import RGB8, RGBA8, noise
from viewer.app.bindings import BINDINGS
from viewer.app.measure.inspector import Inspector
from viewer.base.geometry import Size
from viewer.display.events import Drop, KeyDown, KeyUp, MouseButton, MouseMove, Scroll
from viewer.display.gl import GL

EVENTS = int(os.environ.get("CLVIEW_SOAK_EVENTS", 400))
ROUNDS = 4
KEYS = sorted({key for group in BINDINGS.values() for binding in group for key in binding.keys.split()})
SIZE = Size(640, 480)


class Monkey:
    def __init__(self, app, folder):
        self.app, self.folder, self.random = app, folder, random.Random(1)
        for number in range(3):
            self.write(number)

    def write(self, number):
        sides = self.random.randint(1, 400), self.random.randint(1, 300)
        Image.fromarray(noise(*sides, RGBA8 if number else RGB8)).save(self.folder / f"{number}.png")

    def point(self):
        return tuple(self.random.uniform(-10, side + 10) for side in self.app.screen.size)

    def act(self):
        post, roll = self.app.screen.post, self.random.random()
        if roll < 0.55:
            post(KeyDown(key := self.random.choice(KEYS)))
            post(KeyUp(key))
        elif roll < 0.75:
            post(MouseMove(self.point()))
        elif roll < 0.9:
            post(MouseMove(point := self.point()))
            post(
                MouseButton(self.random.choice(["left", "left", "right"]), self.random.random() < 0.5, point)
            )
        elif roll < 0.96:
            post(Scroll(self.random.uniform(-3, 3), self.point()))
        elif roll < 0.98:
            sides = [0, 1, 50, 300, 640, 777, 900]
            self.app.screen.resize(Size(self.random.choice(sides), self.random.choice(sides)))
            self.app.screen.redraw()
        elif roll < 0.995:
            self.write(self.random.randrange(3))
        else:
            path = self.folder / f"{self.random.randrange(3)}.png"
            path.unlink(missing_ok=True) if roll < 0.997 else path.write_bytes(b"\x89PNG\r\n\x1a\n half")
        self.app.step(0)
        self.app.screen.is_closing = False
        # The dialog would lead out of the test's own folder.
        while self.app.workspace.shown.dialog:
            post(KeyDown("Escape"))
            self.app.step(0)

    def go_home(self):
        """Back to one known state, so that counts can be compared."""
        app = self.app
        app.screen.resize(SIZE)
        for button in ("left", "right"):
            app.screen.post(MouseButton(button, False, (0, 0)))
        app.settle()  # A file may still be on its way to the trash.
        Image.fromarray(home := noise(90, 70, RGB8)).save(self.folder / "home.png")
        app.press(["Escape"] * 4)
        app.screen.post(Drop((self.folder / "home.png",)))
        app.press(["r", "1"])
        app.workspace.shown = type(app.workspace.shown)()
        app.workspace.get(Inspector).is_shown = False
        app.messages.recent.clear()
        app.screen.redraw()
        np.testing.assert_array_equal(picture_on_screen(app), home)
        for saved in self.folder.glob("*-edit*"):
            saved.unlink()


def census(app):
    gc.collect()
    app.pane.device.free_idle_memory()
    kinds = GL.glIsTexture, GL.glIsBuffer, GL.glIsFramebuffer, GL.glIsRenderbuffer, GL.glIsProgram
    return {
        "cl": app.pane.device.pool.live_count,
        "gl": sum(bool(exists(name)) for exists in kinds for name in range(1, 200 + EVENTS)),
        "files": len(list(Path("/proc/self/fd").iterdir())),
        "threads": len(list(Path("/proc/self/task").iterdir())),
        "python": len(gc.get_objects()),
        "mb": int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") >> 20,
    }


@pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")
def test_random_input_breaks_nothing_and_leaks_nothing(tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    caplog.set_level(logging.ERROR)
    counts = []
    with opened(size=SIZE, bare=False) as app:
        monkey = Monkey(app, tmp_path)
        monkey.go_home()
        for _ in range(ROUNDS):
            for _ in range(EVENTS // ROUNDS):
                monkey.act()
            monkey.go_home()
            # Errors may only be of files that were damaged, or written anew while in the trash.
            errors = [record.message for record in caplog.records if record.levelno >= logging.ERROR]
            assert [text for text in errors if not re.search(r"\.png:|another file has its name", text)] == []
            caplog.clear()
            counts.append(census(app))
        print(app.report()["backend"], *counts, sep="\n")
    middle, last = counts[ROUNDS // 2 - 1], counts[-1]
    # Programs stay loaded once built, and undo keeps its last thousand edits.
    allowances = {"cl": 4, "gl": 2, "files": 4, "threads": 4, "python": 20_000, "mb": 100}
    assert {key: last[key] - middle[key] for key in last if last[key] > middle[key] + allowances[key]} == {}

"""The window's size and place: fitted to the desktop, and kept between runs."""

import json
import re
import subprocess
import sys

import pytest

from tests.support.display import RealWindow, clview, environment, eventually, xvfb
from viewer.app import window_state
from viewer.base import resources
from viewer.base.geometry import Rect, Size
from viewer.display.desktop import Borders, Monitor, WindowState, place
from viewer.display.screen import DEFAULT_SIZE_PT

BORDERS = Borders(10, 40, 10, 10)
LAPTOP = Monitor(Rect(0, 0, 1920, 1020), 1.5)
TO_THE_LEFT = Monitor(Rect(-2560, 0, 2560, 1400))
STORED = {"size_pt": [300, 200], "corner": [40, 50], "is_maximised": False, "work_areas": []}


@pytest.mark.parametrize(
    ("monitor", "expected"),
    [
        (LAPTOP, Rect(10, 40, 1900, 970)),
        (Monitor(Rect(0, 60, 1600, 840), 2), Rect(10, 100, 1580, 790)),
        (Monitor(Rect(0, 25, 1440, 800)), Rect(80, 80, 1280, 720)),
        (Monitor(Rect(0, 0, 3840, 2110), 2), Rect(640, 350, 2560, 1440)),
    ],
)
def test_a_first_window_is_centred_with_its_frame_in_the_work_area(monitor, expected):
    assert place(WindowState(DEFAULT_SIZE_PT), [monitor, TO_THE_LEFT], BORDERS) == expected


@pytest.mark.parametrize(
    ("corner", "monitors", "expected"),
    [
        ((-2000, 100), [LAPTOP, TO_THE_LEFT], Rect(-2000, 100, 800, 600)),
        ((-600, 100), [LAPTOP, TO_THE_LEFT], Rect(-600, 100, 1200, 900)),
        ((-2000, 100), [LAPTOP], Rect(360, 75, 1200, 900)),
        ((1500, -20), [LAPTOP], Rect(710, 40, 1200, 900)),
        ((-32000, -32000), [LAPTOP, TO_THE_LEFT], Rect(360, 75, 1200, 900)),
    ],
    ids=["as it was", "across two", "monitor gone", "partly off", "on none"],
)
def test_a_window_returns_to_its_place_or_into_sight(corner, monitors, expected):
    state = WindowState(Size(800, 600), corner, work_areas=(LAPTOP.work_area, TO_THE_LEFT.work_area))
    assert place(state, monitors, BORDERS) == expected


@pytest.fixture
def stored(tmp_path, monkeypatch):
    monkeypatch.setattr(resources, "state_folder", lambda: tmp_path / "clview")
    (tmp_path / "clview").mkdir()
    return tmp_path / "clview" / "window.json"


@pytest.mark.parametrize("corner", [None, (-5, 7)])
def test_a_state_is_recalled_whole(stored, corner):
    window_state.remember(state := WindowState(Size(800, 600), corner, True, (LAPTOP.work_area,)))
    assert window_state.recall() == state


@pytest.mark.parametrize(
    "damage",
    [b"", b"\xff\0", b"[]", b"[" * 9000, {"corner": [1]}, {"corner": [1 << 40, 0]}, {"work_areas": [[1]]}]
    + [{"size_pt": size} for size in ([0, 0], [1e999, 300], [99999, 300], [300], "ab", None)],
    ids=lambda damage: str(damage)[:30],
)
def test_a_damaged_state_counts_as_none(stored, damage):
    stored.write_text(json.dumps(STORED))
    assert window_state.recall()
    stored.write_bytes(damage if isinstance(damage, bytes) else json.dumps(STORED | damage).encode())
    assert window_state.recall() is None


def test_a_state_that_cannot_be_written_is_let_go(stored):
    stored.mkdir()
    window_state.remember(WindowState(DEFAULT_SIZE_PT))
    assert window_state.recall() is None


@pytest.fixture(scope="module")
def small_display():
    with xvfb("800x600") as name:
        yield name


def geometry(window):
    return Rect(
        *map(
            int,
            re.findall(
                r"(?:X|Y|WIDTH|HEIGHT)=(-?\d+)", window.xdotool("getwindowgeometry", "--shell", window.id)
            ),
        )
    )


@pytest.mark.posix
def test_a_real_window_fits_a_small_screen_and_opens_as_it_was_left(small_display, tmp_path):
    for expected in (Rect(0, 0, 800, 600), Rect(70, 30, 400, 300)):
        with RealWindow(
            small_display, tmp_path, "--bare", screenshot=False, XDG_STATE_HOME=tmp_path
        ) as window:
            assert geometry(window) == expected
            window.xdotool("windowsize", window.id, 400, 300, "windowmove", window.id, 70, 30)
            eventually(lambda: geometry(window) == Rect(70, 30, 400, 300))
            window.keys("q")
            assert window.process.wait(60) == 0


@pytest.mark.posix
def test_scripted_runs_neither_read_nor_write_the_state(small_display, tmp_path, stored):
    stored.write_text(text := json.dumps(STORED))
    variables = {"DISPLAY": small_display, "WAYLAND_DISPLAY": None, "XDG_STATE_HOME": tmp_path}
    program = "import viewer; w = viewer.Window(bare=True); print(w.screenshot().shape); w.close()"
    done = subprocess.run([sys.executable, "-c", program], env=environment(**variables), capture_output=True)
    assert done.stdout.strip() == b"(600, 800, 3)"
    for arguments in (["--headless"], ["--keys", "h"]):
        assert clview("--bare", *arguments, **variables).returncode == 0
    for arguments, size in (([], (800, 600)), (["--size", "900x100"], (900, 100))):
        options = {"screenshot": not arguments, "XDG_STATE_HOME": tmp_path}
        with RealWindow(small_display, tmp_path, "--bare", *arguments, **options) as window:
            assert geometry(window).size == size
            window.keys("q")
            assert window.process.wait(60) == 0
    assert stored.read_text() == text

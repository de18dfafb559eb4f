"""What Windows and macOS do to a GLFW window, acted out by doubles on a real X11 one.

Each program has a process of its own, since GLFW keeps to the first display that it opens.
"""

import subprocess
import sys

import pytest

from tests.support.display import environment

pytestmark = pytest.mark.posix

RESIZING = """
import numpy as np, pytest
from tests.support.display import show
from viewer.app.application import Application
from viewer.app.settings import Settings
from viewer.display import glfw_screen
from viewer.display.glfw_library import glfw
from viewer.base.geometry import Size

glfw_screen._BLOCKING_PLATFORMS = (glfw.PLATFORM_X11,)
with Application(Settings(size=Size(100, 100), bare=True, is_scripted=True)) as app:
    show(app, np.full((900, 900), 200, np.uint8))
    app.settle()
    screen, poll_events, shown = app.screen, glfw.poll_events, []

    def drag_the_frame():
        for side in (120, 140, 160):
            glfw.set_window_size(screen._window, side, side)
            glfw.get_window_size(screen._window)  # A round trip, after which the events have come.
            poll_events()
        shown.append("let go")

    def swap():
        shown.append((screen.size.width, app.workspace.picture_area.width))
        screen._on_refresh(None)  # As when a frame's own call to the system brings a callback.

    def interrupt():
        raise KeyboardInterrupt

    glfw.poll_events, screen.swap = drag_the_frame, swap
    screen.events(0)
    assert list(dict.fromkeys(shown))[-4:] == [(120, 120), (140, 140), (160, 160), "let go"], shown
    assert len(shown) < 9, shown

    screen.events(0)
    glfw.poll_events, screen.swap = lambda: screen._on_refresh(None), interrupt
    with pytest.raises(KeyboardInterrupt):
        screen.events(0)
    glfw.poll_events = poll_events
"""

CLICKING = """
from viewer.display.events import MouseButton, MouseMove, Scroll
from viewer.display.glfw_library import glfw
from viewer.display.screens import open_screen
from viewer.base.geometry import Size

screen = open_screen(Size(100, 100))
window, callbacks = screen._window, screen._input
glfw.get_platform = lambda: glfw.PLATFORM_COCOA
glfw.get_cursor_pos = lambda _: (30, 40)
glfw.get_framebuffer_size = lambda _: (200, 200)

def click():
    screen._events.clear()
    callbacks._on_button(window, glfw.MOUSE_BUTTON_LEFT, glfw.PRESS, 0)
    return list(screen._events)

callbacks._on_move(window, 5, 5)
assert click() == [MouseButton("left", True, (10, 10))]
callbacks._on_focus(window, False)
callbacks._on_scroll(window, 0, 1)
assert screen._events[-1] == Scroll(1, (60, 80))
glfw.get_cursor_pos = lambda _: (35, 45)
assert click() == [MouseMove((70, 90)), MouseButton("left", True, (70, 90))]
"""

WAITING = """
import ctypes, sys, types
from viewer.display.glfw_library import glfw
from viewer.display.screens import open_screen
from viewer.base.geometry import Size

screen, periods_ms, during = open_screen(Size(8, 8), headless=True), [], set()
screen.events(0.05)
winmm = types.SimpleNamespace(timeBeginPeriod=periods_ms.append, timeEndPeriod=periods_ms.remove)
ctypes.windll, sys.platform = types.SimpleNamespace(winmm=winmm), "win32"
glfw.wait_events_timeout = lambda _: during.add(tuple(periods_ms))
screen.events(0.2)
assert (during, periods_ms) == ({(1,)}, [])
"""


def run(program, display):
    # With a Wayland session's type left over, as under xvfb-run.
    variables = environment(DISPLAY=display, WAYLAND_DISPLAY=None, XDG_SESSION_TYPE="wayland")
    done = subprocess.run([sys.executable, "-c", program], env=variables, capture_output=True, timeout=120)
    assert done.returncode == 0, done.stderr.decode()


def test_each_size_is_drawn_while_the_event_call_is_held_and_an_error_comes_out_after(display):
    run(RESIZING, display)


def test_a_click_on_an_inactive_window_is_where_the_pointer_is(display):
    run(CLICKING, display)


def test_a_short_wait_has_windows_fine_timer_and_gives_it_back(display):
    run(WAITING, display)

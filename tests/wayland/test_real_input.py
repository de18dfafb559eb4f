"""The window on Wayland at scale 2, under real keys and mouse. `scripts/test --on weston` runs these."""

import json
import re
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image, ImageGrab

from tests.support.display import clview, environment, eventually
from tests.support.weston import compositor, desktop
from viewer.base.geometry import Rect

GREEN, RED = (10, 200, 30), (200, 10, 30)


@pytest.fixture(scope="module")
def weston():
    with desktop() as found:
        yield found


class WaylandWindow:
    def __init__(self, weston, folder, *arguments):
        self._display, variables = weston
        self._folder = folder
        # With no session type, as in a container. The protocol's log is the only way to learn a title.
        own = {"DISPLAY": None, "XDG_SESSION_TYPE": None, "XDG_STATE_HOME": folder, "WAYLAND_DEBUG": 1}
        command = [sys.executable, "-m", "viewer", *arguments, "--report", "report.json", "--force"]
        with (folder / "log").open("w") as log:
            self._process = subprocess.Popen(
                command, cwd=folder, env=environment(**variables | own), stderr=log
            )

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self._process.kill()
        self._process.wait()

    @property
    def title(self):
        return re.findall(
            r'xdg_toplevel.\d+\.set_title\("(.*)"\)', (self._folder / "log").read_text("utf-8")
        )[-1]

    def xdotool(self, words):
        subprocess.run(["xdotool", *words.split()], env=environment(DISPLAY=self._display), check=True)

    def drag(self, x, y, dx, dy):
        self.xdotool(
            f"mousemove {x} {y} sleep .2 mousedown 1 sleep .5 mousemove {x + dx} {y + dy} sleep .5 mouseup 1"
        )

    def find(self, colour, is_wanted=lambda rect: True):
        """Waits for a solid rectangle of `colour` on the desktop. The pointer may hide a little of it."""

        def look():
            assert self._process.poll() is None, (self._folder / "log").read_text("utf-8")[-2000:]
            ys, xs = np.nonzero((np.asarray(ImageGrab.grab(xdisplay=self._display)) == colour).all(2))
            rect = len(xs) and Rect.between(*map(int, (xs.min(), ys.min(), xs.max() + 1, ys.max() + 1)))
            return rect and len(xs) > 0.8 * rect.area and is_wanted(rect) and rect

        return eventually(look)

    def quit(self):
        self.xdotool("key q")
        assert self._process.wait(60) == 0
        return json.loads((self._folder / "report.json").read_text())


def run_python(program, weston):
    variables = environment(DISPLAY=None, **weston[1])
    subprocess.run([sys.executable, "-c", program], env=variables, check=True, timeout=60)


@pytest.fixture
def folder(tmp_path):
    """The picture has a red square of 100 pixels in its middle."""
    picture = Image.new("RGB", (600, 400), GREEN)
    picture.paste(RED, (250, 150, 350, 250))
    picture.save(tmp_path / "green é.png")
    return tmp_path


def test_keys_wheel_drag_and_crop_count_in_real_pixels(weston, folder):
    with WaylandWindow(weston, folder, "green é.png", "--bare", "--size", "300x200") as window:
        picture = window.find(GREEN, lambda rect: rect.size == (600, 400))
        square = window.find(RED, lambda rect: rect.size == (100, 100))
        window.xdotool(f"mousemove {square.x} {square.y} sleep 0.2 click --repeat 3 4")
        zoomed = window.find(RED, lambda rect: rect.width > 150)
        assert (zoomed.x, zoomed.y) == pytest.approx((square.x, square.y), abs=2)
        window.drag(picture.x + 100, picture.y + 100, -40, -20)
        window.find(
            RED, lambda rect: (rect.x, rect.y) == pytest.approx((square.x - 40, square.y - 20), abs=2)
        )
        window.xdotool("key 0 c")
        window.find(RED, lambda rect: rect.width <= 100)
        window.drag(picture.x + 200, picture.y + 120, 200, 160)
        window.xdotool("key Return shift+a")
        eventually(lambda: window.title.startswith("green é.png | 0.1° | no filter"))
        crop = window.quit()["edit"]["crop"]
        assert crop == pytest.approx({"x": 200, "y": 120, "width": 200, "height": 160}, abs=1)


def test_a_click_in_the_panel_of_a_full_screen(weston, folder):
    with WaylandWindow(weston, folder, "green é.png") as window:
        before = window.find(GREEN)
        window.xdotool("key f")
        window.find(GREEN, lambda rect: rect.size != before.size or rect.y != before.y)
        window.xdotool("sleep 1 mousemove 1063 262 sleep 0.3 click 1")  # 90° left
        eventually(lambda: "| 90° |" in window.title, 20)
        window.quit()
    assert json.loads((folder / "clview/window.json").read_text())["size_pt"] == [784, 362]


def test_the_frame_resizes_the_window_and_its_size_and_maximised_state_return(weston, folder):
    Image.new("RGB", (3000, 2000), GREEN).save(folder / "large.png")
    stored = {"size_pt": [150, 100], "corner": None, "is_maximised": False, "work_areas": []}
    (path := folder / "clview/window.json").parent.mkdir()
    path.write_text(json.dumps(stored))
    with WaylandWindow(weston, folder, "large.png", "--bare") as window:
        window.xdotool("mousemove 0 0")
        picture = window.find(GREEN, lambda rect: rect.size == (300, 200))
        window.drag(picture.right + 2, picture.bottom + 2, -60, -40)
        window.find(GREEN, lambda rect: rect.width < 260)
        window.xdotool("key super+shift+m")
        window.find(GREEN, lambda rect: rect.height > 700)
        # Weston has given the keyboard to the frame that was clicked, where GLFW ignores it.
        window.xdotool("mousemove 800 500 sleep 0.2 click 1")
        window.quit()
    stored = json.loads(path.read_text())
    assert stored["size_pt"] == pytest.approx([120, 80], abs=8)
    assert (stored["corner"], stored["is_maximised"]) == (None, True)
    with WaylandWindow(weston, folder, "large.png", "--bare") as window:
        window.find(GREEN, lambda rect: rect.height > 700)
        window.quit()
    assert json.loads(path.read_text()) == stored


def test_a_clip_plays(weston, tmp_path):
    first, second = (Image.new("RGB", (200, 100), colour) for colour in (GREEN, RED))
    first.save(tmp_path / "clip.png", save_all=True, append_images=[second], duration=400)
    with WaylandWindow(weston, tmp_path, "clip.png", "--bare", "--size", "100x50") as window:
        assert window.find(GREEN).size == window.find(RED).size == window.find(GREEN).size
        window.quit()


def test_a_key_that_is_still_held_at_closing_is_harmless(weston):
    program = f"""
import subprocess, time, numpy as np, viewer

def xdotool(*words):
    subprocess.run(["env", "DISPLAY={weston[0]}", "xdotool", *words], check=True)

with viewer.Window(size=(64, 64), bare=True) as window:
    import glfw

    window.update(np.zeros((8, 8), np.uint8))
    while window.is_open and not glfw.get_window_attrib(glfw.get_current_context(), glfw.FOCUSED):
        pass
    try:
        xdotool("keydown", "q")
        window.wait()
        time.sleep(1)  # Until it repeats.
    finally:
        xdotool("keyup", "q")
"""
    run_python(program, weston)


def test_a_minimised_window_does_not_hold_up_its_program(weston):
    program = """
import numpy as np, viewer

with viewer.Window(size=(64, 64), bare=True) as window:
    import glfw

    assert glfw.get_platform() == glfw.PLATFORM_WAYLAND
    for value in range(30):
        window.update(np.full((8, 8), value, np.uint8))
        if value == 9:
            glfw.iconify_window(glfw.get_current_context())
    assert window.screenshot()[64, 64, 0] == 29
"""
    run_python(program, weston)


def test_with_no_seat_there_is_a_message_and_headless_works():
    with compositor("--backend=headless-backend.so") as variables:
        done = clview("--bare", DISPLAY=None, **variables)
        assert done.returncode > 0
        assert "no seat" in done.stderr
        assert clview("--bare", "--headless", DISPLAY=None, **variables).returncode == 0

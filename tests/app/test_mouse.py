"""The tools in a real window, under real mouse and key events."""

from PIL import Image

from tests.support.display import RealWindow, eventually
from tests.support.interface import noise, on_screen, using
from viewer.display.events import KeyDown, KeyUp, MouseButton, MouseMove


def _drag(window, start, end):
    move = ["mousemove", "--window", window.id]
    window.xdotool(*move, *start, "mousedown", 1, *move, *end, "mouseup", 1)


def test_a_picture_is_straightened_cropped_and_filtered(display, tmp_path):
    # A rehearsal in this process, at the same size, tells where everything lies.
    with using(noise()) as user:
        user.keys("s")
        user.drag((100, 300), (500, 335))
        trim = user.find("Trim the corners")
        user.keys("t Enter c")
        corners = on_screen(user, 20, 10), on_screen(user, 120, 70)
        apply = user.find("Apply")

    Image.fromarray(noise()).save(tmp_path / "photo.png")
    with RealWindow(display, tmp_path, "photo.png", "--size", "900x760") as window:
        window.keys("s", "a")
        eventually(lambda: "| 1° |" in window.title)
        window.keys("d")
        _drag(window, (100, 300), (500, 335))
        eventually(lambda: "| 5° |" in window.title)
        _drag(window, trim, trim)
        window.keys("Return", "c")
        _drag(window, *corners)
        _drag(window, apply, apply)
        window.keys("Tab")
        report, _ = window.quit()
    edit = report["edit"]
    assert (edit["rotate"], edit["canvas"], len(edit["filters"])) == (5, "inscribed", 1)
    assert edit["crop"] == {"x": 20, "y": 10, "width": 100, "height": 60}


def test_the_wheel_zooms_and_a_drag_pans(display, tmp_path):
    Image.fromarray(noise()).save(tmp_path / "photo.png")
    with RealWindow(display, tmp_path, "photo.png", "--size", "200x100", "--bare") as window:
        window.xdotool("mousemove", "--window", window.id, 40, 20, "click", "--repeat", 4, 4)
        _drag(window, (100, 50), (80, 40))
        _, screen = window.quit()
    assert (screen[::2, ::2] == noise()[15:65, 30:130]).all()


def test_input_that_comes_all_at_once_does_the_same():
    with using(noise()) as user:
        user.keys("c")
        start, end, apply = on_screen(user, 20, 10), on_screen(user, 120, 70), user.find("Apply")
        user.keys("Escape")
        events = [KeyDown("c"), KeyUp("c")]
        for down, up in (start, end), (apply, apply):
            events += [MouseMove(down), MouseButton("left", True, down)]
            events += [MouseMove(up), MouseButton("left", False, up)]
        for event in events:
            user.app.screen.post(event)
        user.app.settle()
        assert user.app.pane.edit.crop == (20, 10, 100, 60)

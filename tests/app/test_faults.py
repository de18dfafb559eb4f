"""The window keeps its edit when it has no room, no memory or no kernel."""

import numpy as np
import pytest

from tests.support.display import opened, picture_on_screen
from tests.support.pictures import RGB8, noise
from tests.support.rendering import render_on
from viewer.base.geometry import Size
from viewer.editing.edit import Edit
from viewer.runtime.device import Device

PICTURE = noise(97, 61, RGB8)


def test_a_window_sized_to_nothing_comes_back():
    with opened(PICTURE, size=(97, 61)) as app:
        app.screen.resize(Size(0, 0))
        app.press("h+1")
        app.screen.resize(Size(97, 61))
        np.testing.assert_array_equal(picture_on_screen(app), PICTURE[:, ::-1])


def test_running_out_of_device_memory_keeps_the_edit(monkeypatch, device):
    picture, real = noise(1500, 1000, RGB8), Device.buffer

    def scarce(self, nbytes):
        if nbytes > 3_000_000:
            raise MemoryError
        return real(self, nbytes)

    expected = render_on(device, picture, filters=["invert"], flip="h")
    monkeypatch.setattr(Device, "buffer", scarce)
    with opened(picture, filters=["invert"]) as app:
        app.press("h1")
        np.testing.assert_array_equal(
            picture_on_screen(app), expected[app.pane.placement.visible_grid.slices]
        )
        assert app.messages.problems == {}


def test_a_failed_build_of_the_display_kernel_is_logged(monkeypatch, caplog):
    real = Device._program
    monkeypatch.setattr(Device, "_program", lambda on, code: real(on, code + "?" * ("void present(" in code)))
    with opened(PICTURE) as app:
        assert "does not compile" in app.messages.problems["display"]
    assert "does not compile" in caplog.text


@pytest.mark.parametrize(("broken", "words"), [("resample", "does not compile"), ("invert", "invert.cl:")])
def test_a_kernel_of_ours_that_fails_to_build_is_shown_and_the_edit_is_kept(
    monkeypatch, caplog, broken, words
):
    real = Device._program

    def program(device, code):
        return real(device, code + "not OpenCL" * (f"void {broken}(" in code))

    with opened(PICTURE) as app:
        monkeypatch.setattr(Device, "_program", program)
        app.pane.apply(edit := Edit(rotate=5, interp="lanczos", filters=["invert"]))
        app.settle()
        assert words in " ".join(app.messages.problems.values())
        assert words in caplog.text
        assert app.pane.edit == edit
        app.press(["ctrl+z"])
        app.settle()
        assert app.messages.problems == {}

"""The palette, the status bar and the clipboard."""

import numpy as np
import pytest
import tifffile
from PIL import Image

import viewer
from tests.support import kernels
from tests.support.display import RealWindow, eventually
from tests.support.interface import noise, using
from viewer.display.events import Drop
from viewer.editing.edit import Edit


@pytest.fixture(scope="module")
def window():
    with using(noise()) as user:
        yield user


@pytest.fixture
def user(window):
    window.keys("Escape r")
    return window


@pytest.mark.parametrize(
    ("typed", "expected"),
    [("90 RIGHT", {"rotate": -90}), ("top flip", {"flip": "v"}), ("invert", {"filters": ["invert"]})],
)
def test_the_palette_runs_what_is_typed(user, typed, expected):
    user.keys("ctrl+p")
    user.type(typed)
    user.keys("Enter")
    assert (user.pane.edit, user.workspace.shown.dialog) == (Edit(**expected), None)


def test_the_palette_works_by_mouse_and_offers_what_applies(user):
    user.keys("c")
    user.click("Commands")
    assert user.words().splitlines().count("Move the box: left") == 1
    user.drag((5, 5))
    user.keys("Escape")
    user.click("Commands")
    user.click("##command 4")
    assert user.pane.edit == Edit(rotate=90)
    for typed in ("next frame", "kernel faults", "move the box"):
        user.keys("/")
        user.type(typed)
        assert "No command has these words" in user.words()
        user.keys("Enter Escape")
    assert user.pane.edit == Edit(rotate=90)


def test_the_device_and_timings_are_one_click_away(user):
    bridge = user.workspace.bridge
    assert bridge.reason not in user.words()
    user.click("shared" if bridge.backend == "shared" else "copied")
    assert all(words in user.words() for words in (bridge.reason, bridge.device.name, "ms on the device"))
    user.keys("I")
    assert bridge.device.name not in user.words()


def test_kernel_controls_come_with_a_kernel(user, tmp_path):
    assert "Kernel" not in user.words().splitlines()
    user.pane.apply(Edit(filters=[kernels.saved(tmp_path, kernels.INVERT)]))
    user.click("Kernel faults")
    assert "Marking kernel faults" in user.words()
    user.keys("k")


def test_the_output_section_sets_fit_depth_and_colour_space(user):
    for label in ("##fits", "1024", "16", "##colour space", "display-p3"):
        user.click(label)
    assert user.pane.edit == Edit(fit=1024, depth=16, colour_space="display-p3")


def test_the_edited_picture_is_copied_and_pasted():
    with using(noise().astype(np.uint16) * 257, bare=True) as user:
        user.keys("ctrl+v")
        assert "holds no picture" in user.messages.recent[-1].text
        user.keys("[ ctrl+shift+c ctrl+v")
        assert user.pane.edit == Edit()
        np.testing.assert_array_equal(user.pane.document.source.pixels, np.rot90(noise()))


def test_a_picture_goes_from_one_real_window_to_another(display, tmp_path):
    (tmp_path / "second").mkdir()
    Image.fromarray(noise()).save(path := tmp_path / "photo.png")
    with RealWindow(display, tmp_path, path, "--flip", "h", "--bare", "--size", "50x50") as first:
        eventually(lambda: first.title.startswith("photo.png | "))  # The name, and not the path.
        first.keys("ctrl+shift+c")
        with RealWindow(display, tmp_path / "second", path, "--bare", "--size", "200x100") as second:
            eventually(lambda: second.keys("ctrl+v") or second.title.startswith("pasted picture"))
            np.testing.assert_array_equal(second.quit()[1], viewer.render(noise(), flip="h"))


def test_the_information_names_the_camera_and_where_the_colour_space_came_from(user, tmp_path):
    exif = Image.Exif()
    exif[272] = "Box Brownie"
    exif.get_ifd(0x8769).update({42036: "Meniscus", 33434: 1 / 50, 33437: 11.0, 36867: "1999:12:31 23:59:00"})
    Image.fromarray(noise()).save(path := tmp_path / "photo.jpg", exif=exif)
    tifffile.imwrite(floats := tmp_path / "floats.tif", np.full((8, 8), 0.5, np.float32))
    user.post(Drop((path,)))
    user.keys("i")
    words = user.words()
    assert all(each in words for each in ("Box Brownie", "Meniscus", "1/50", "f/11", "1999-12-31", "sRGB"))
    user.post(Drop((floats,)))
    assert "assumed: floats in this kind of file" in user.words()
    user.keys("i")
    assert "assumed" not in user.words()

"""What the window shows, and what its keys do."""

import functools
import io
import subprocess
import time

import imagecodecs
import numpy as np
import pytest
from PIL import Image, ImageCms

from tests.support import reference
from tests.support.display import RealWindow, eventually, opened, picture_on_screen, show, xvfb
from tests.support.pictures import RGB8, largest_difference, noise
from tests.support.rendering import capacity, render_on
from viewer.app.filtering.actions import ready_filters
from viewer.base.geometry import Size
from viewer.base.keys import parse_keys
from viewer.display import bridge, painter
from viewer.display.events import KeyDown, KeyUp
from viewer.editing.edit import Edit
from viewer.editing.view import Look, View
from viewer.picture.colour import LINEAR, ColourSpace
from viewer.runtime.device import Device

PICTURE = noise(97, 61, RGB8)


def edit_after(keys, **edit):
    with opened(PICTURE, **edit) as app:
        app.press(parse_keys(keys))
        return app.pane.edit


def test_real_keys_in_a_real_window_show_what_render_gives(display, tmp_path, device):
    Image.fromarray(PICTURE).save(tmp_path / "%s $(x) é.png")
    with RealWindow(
        display, tmp_path, "%s $(x) é.png", "--bare", "--size", "300x200", "--filter", "median"
    ) as window:
        window.keys("a", "a", "a", "shift+d", "h", "Up", "n", "1")
        eventually(lambda: "median 5" in window.title)
        assert window.title.startswith("%s $(x) é.png | -2.9° | median 5 | ")
        window.xdotool("windowsize", "--sync", window.id, 240, 180)
        report, screenshot = window.quit()
    edit = {"rotate": -2.9, "flip": "h", "interp": "lanczos", "filters": ["median:size=5"]}
    expected = render_on(device, PICTURE, **edit)
    top, left = (180 - expected.shape[0]) // 2, (240 - expected.shape[1]) // 2
    assert screenshot.shape == (180, 240, 3)
    np.testing.assert_array_equal(
        screenshot[top : top + expected.shape[0], left : left + expected.shape[1]], expected
    )
    assert report["edit"]["rotate"] == -2.9
    assert "--rotate=-2.9" in window.stdout


def test_a_held_key_turns_smoothly_and_is_one_step_to_undo(display, tmp_path):
    with RealWindow(display, tmp_path, "--bare", "--size", "200x150") as window:
        window.keys("v")
        window.xdotool("keydown", "a")
        eventually(lambda: float(window.title.split(" | ")[1][:-1]) > 5)
        window.xdotool("keyup", "a")
        window.keys("ctrl+z")
        report, _ = window.quit()
    assert (report["edit"]["rotate"], report["edit"]["flip"]) == (0, "v")


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ("a*3 d A*3", {"rotate": 2.3}),
        ("[ [ [", {"rotate": -90}),
        ("a h", {"rotate": -1, "flip": "h"}),
        ("n e e", {"interp": "lanczos", "edge": "repeat"}),
        (f"Tab*{[*ready_filters()].index('box') + 1} Up", {"filters": ["box:size=7"]}),
        ("Tab shift+Tab", {}),
        ("shift+Tab Enter Tab Tab Backspace", {"filters": ["unsharp"]}),
        ("a a r", {}),
        ("a a r ctrl+z ctrl+z ctrl+y", {"rotate": 2}),
    ],
)
def test_keys(keys, expected):
    assert edit_after(keys) == Edit(**expected)


@pytest.mark.parametrize(
    ("key", "change"), [("h", np.fliplr), ("v", np.flipud), ("[", np.rot90), ("]", lambda a: np.rot90(a, -1))]
)
def test_keys_act_as_seen_and_the_crop_follows(key, change):
    with opened(PICTURE, rotate=25, crop=(30, 20, 50, 41)) as app:
        app.press("1")
        before = picture_on_screen(app)
        app.press(key)
        assert largest_difference(picture_on_screen(app), change(before)) <= 1


def test_zoomed_in_it_enlarges_the_exports_own_pixels(device):
    options = {"rotate": 31, "resize": "60%", "filters": ["median"]}
    with opened(PICTURE, size=(300, 300), **options) as app:
        app.pane.view = View(3.0)
        np.testing.assert_array_equal(
            picture_on_screen(app), render_on(device, PICTURE, **options).repeat(3, 0).repeat(3, 1)
        )


@pytest.mark.parametrize("size", [(700, 500), (333, 222), (90, 60)])
def test_zoomed_out_it_does_not_alias(size):
    squares = (np.indices((1000, 1500)).sum(0) % 2 * 255).astype(np.uint8)
    with opened(squares, size=size, rotate=10, canvas="inscribed") as app:
        assert np.abs(picture_on_screen(app)[3:-3, 3:-3] - 127.5).max() <= 2


def test_a_picture_too_large_to_keep_is_still_shown_exactly(device, monkeypatch):
    picture, options = noise(900, 500, RGB8), {"rotate": 5, "filters": ["median"]}
    with opened() as app:
        low = {
            "resident_bytes": 200_000,
            "tile_pixels": 30_000,
            "image_side": 256,
            "allocation_bytes": 960_000,
        }
        monkeypatch.setattr(app.pane.device, "capacity", type(device.capacity)(**low))
        show(app, picture, **options)
        app.press("1")
        visible = app.pane.placement.visible_grid
        np.testing.assert_array_equal(
            picture_on_screen(app), render_on(device, picture, **options)[visible.slices]
        )


def test_a_gpu_shows_a_picture_past_its_largest_image_exactly(monkeypatch):
    picture = noise(900, 500, RGB8)
    monkeypatch.setattr(bridge, "Device", functools.partial(Device, like_gpu=True))
    with opened(size=(800, 450)) as app, capacity(app.pane.device, image_side=850) as device:
        show(app, picture, rotate=2)
        app.press("1")
        shown, visible = picture_on_screen(app), app.pane.placement.visible_grid
        np.testing.assert_array_equal(shown, render_on(device, picture, rotate=2)[visible.slices])


def test_display_transforms():
    ramp = np.linspace(0, 1, 160 * 120).reshape(120, 160)
    with opened() as app:
        show(app, (ramp * 4095).round().astype(np.uint16))
        assert largest_difference(picture_on_screen(app)[..., 0], ramp * 255) <= 0.6
        show(app, (ramp * 2).astype(np.float32), LINEAR)
        app.pane.look = Look(exposure_stops=-1)
        assert largest_difference(picture_on_screen(app)[..., 0], reference.to_srgb(ramp) * 255) <= 0.6
        show(app, colours := noise(160, 120, RGB8), filters=["invert"])
        app.pane.look = Look(channel="G", comparison="before")
        np.testing.assert_array_equal(picture_on_screen(app), colours[..., [1, 1, 1]])


def test_a_profile_is_converted_as_littlecms_does():
    adobe, colours = imagecodecs.cms_profile("adobergb"), noise(160, 120, RGB8)
    expected = ImageCms.profileToProfile(
        Image.fromarray(colours), io.BytesIO(adobe), ImageCms.createProfile("sRGB"), 1
    )
    with opened() as app:
        show(app, colours, ColourSpace(icc=adobe))
        errors = np.abs(picture_on_screen(app).astype(int) - expected)
    assert np.abs(colours.astype(int) - expected).mean() > 5
    # The table is coarse where a colour leaves sRGB's gamut.
    assert np.percentile(errors, 99) <= 1


def test_a_tap_is_one_degree_however_slow_the_frame():
    with opened(PICTURE) as app:
        app.screen.post(KeyDown("a"))
        app.step(0)
        app.screen.post(KeyUp("a"))
        time.sleep(0.35)
        app.step(0)
        assert app.pane.edit.rotate == 1


def test_transparency_shows_a_checkerboard_and_high_zoom_a_grid():
    with opened(np.zeros((4, 4, 4), np.uint8), size=(800, 600), bare=False) as app:
        app.pane.view = View(8.0)
        squares = np.indices((32, 32)) // 8
        np.testing.assert_array_equal(picture_on_screen(app)[..., 0], np.where(squares.sum(0) % 2, 77, 107))
        show(app, np.full((4, 4), 200, np.uint8))
        app.pane.view = View(16.0)
        is_line = (np.indices((64, 64)) % 16 == 0).any(0)
        np.testing.assert_array_equal(picture_on_screen(app)[..., 0], np.where(is_line, 164, 200))


def test_letter_keys_work_on_a_layout_in_another_script(tmp_path):
    with xvfb() as display:
        subprocess.run(["setxkbmap", "-display", display, "ru"], check=True)
        with RealWindow(display, tmp_path, "--bare", "--size", "200x150") as window:
            window.keys("38", "38", "shift+40")  # Where a and d are on a US keyboard.
            eventually(lambda: "| 1.9° |" in window.title)


def test_nothing_of_an_earlier_frame_is_left_around_the_picture():
    with opened(PICTURE, size=(600, 300), bare=False) as app:
        app.press(["+"] * 3 + ["-"] * 6)
        app.settle()
        after, viewport, visible = app.screenshot(), app.workspace.picture_area, app.pane.placement.visible
        margins = viewport.rect.around(visible)
        assert len(margins) == 4
        assert len(np.unique(np.concatenate([after[m.slices].reshape(-1, 3) for m in margins]), axis=0)) == 1


def test_a_frame_in_motion_that_was_begun_ahead_is_whole():
    with opened(PICTURE, size=(800, 400), bare=False) as app:
        screen, shown = app.screen, []

        def swap():
            shown.append(screen.begin_capture().read())
            painter.clear([screen.size.rect], screen.size, (1, 0, 1, 1))  # A swap leaves anything behind.

        screen.swap = swap
        app.press("aaaaa[-----+++")
    assert len(shown) >= 14
    assert not any((frame == (255, 0, 255)).all(axis=2).any() for frame in shown[1:])


def test_clearing_ahead_changes_no_frame():
    def frames(may_draw_ahead):
        with opened(PICTURE, size=(600, 300)) as app:
            screen, shown = app.screen, []
            screen.may_draw_ahead = may_draw_ahead
            screen.swap = lambda: shown.append(screen.begin_capture().read())
            for key in ["[", "-", "-", "]", "+", None, "["]:
                app.press([key]) if key else (screen.resize(Size(300, 400)), app.screen.redraw())
                app.settle()
                yield shown[-1]

    for ahead, plain in zip(list(frames(True)), list(frames(False)), strict=True):
        np.testing.assert_array_equal(ahead, plain)

"""What the window shows, and what its keys do."""

import functools
import io
import subprocess
import threading
import time

import imagecodecs
import numpy as np
import pytest
from PIL import Image, ImageCms

from tests.support import reference
from tests.support.display import RealWindow, eventually, opened, picture_on_screen, show, xvfb
from tests.support.pictures import GREY8, RGB8, largest_difference, noise
from tests.support.rendering import capacity, render_on
from viewer.app.actions import ready_filters
from viewer.compute import chain, programs
from viewer.compute.development import Development, Pace
from viewer.compute.device import Device, Stopwatch
from viewer.compute.source import HostSource
from viewer.display import bridge
from viewer.display.events import KeyDown, KeyUp
from viewer.media.picture import Metadata
from viewer.model.edit import Edit
from viewer.model.geometry import Size
from viewer.model.keys import parse_keys
from viewer.model.view import Look, View

PICTURE = noise(97, 61, RGB8)


def edit_after(keys, **edit):
    with opened(PICTURE, **edit) as app:
        app.press(parse_keys(keys))
        return app.workspace.edit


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
        ("shift+Tab Enter Tab Tab Backspace", {"filters": [[*ready_filters()][-1]]}),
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
        app.workspace.view = View(3.0)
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
        monkeypatch.setattr(app.workspace.device, "capacity", type(device.capacity)(**low))
        show(app, picture, **options)
        app.press("1")
        visible = app.workspace.placement.visible_grid
        np.testing.assert_array_equal(
            picture_on_screen(app), render_on(device, picture, **options)[visible.slices]
        )


def test_a_gpu_shows_a_picture_past_its_largest_image_exactly(monkeypatch):
    picture = noise(900, 500, RGB8)
    monkeypatch.setattr(bridge, "Device", functools.partial(Device, like_gpu=True))
    with opened(size=(800, 450)) as app, capacity(app.workspace.device, image_side=850) as device:
        show(app, picture, rotate=2)
        app.press("1")
        shown, visible = picture_on_screen(app), app.workspace.placement.visible_grid
        np.testing.assert_array_equal(shown, render_on(device, picture, rotate=2)[visible.slices])


def test_display_transforms():
    ramp = np.linspace(0, 1, 160 * 120).reshape(120, 160)
    with opened() as app:
        show(app, (ramp * 4095).round().astype(np.uint16))
        assert largest_difference(picture_on_screen(app)[..., 0], ramp * 255) <= 0.6
        show(app, (ramp * 2).astype(np.float32), Metadata(is_linear=True))
        app.workspace.look = Look(exposure_stops=-1)
        assert largest_difference(picture_on_screen(app)[..., 0], reference.to_srgb(ramp) * 255) <= 0.6
        show(app, colours := noise(160, 120, RGB8), filters=["invert"])
        app.workspace.look = Look(channel="G", comparison="before")
        np.testing.assert_array_equal(picture_on_screen(app), colours[..., [1, 1, 1]])


def test_a_profile_is_converted_as_littlecms_does():
    adobe, colours = imagecodecs.cms_profile("adobergb"), noise(160, 120, RGB8)
    expected = ImageCms.profileToProfile(
        Image.fromarray(colours), io.BytesIO(adobe), ImageCms.createProfile("sRGB"), 1
    )
    with opened() as app:
        show(app, colours, Metadata(icc=adobe))
        errors = np.abs(picture_on_screen(app).astype(int) - expected)
    assert np.abs(colours.astype(int) - expected).mean() > 5
    # The table is coarse where a colour leaves sRGB's gamut.
    assert np.percentile(errors, 99) <= 1


def test_it_draws_only_when_something_changed_and_a_frame_allocates_nothing():
    with opened(noise(800, 600, RGB8), filters=["median"]) as app:
        for _ in range(2):
            app.press("aaa")
            app.settle()
        frames, allocations = app.report()["frames"], app.workspace.device.pool.allocations
        for _ in range(5):
            app.step(0.02)
        assert app.report()["frames"] == frames
        app.press("a" * 10)
        app.settle()
        assert app.workspace.device.pool.allocations == allocations


@pytest.fixture
def runs(monkeypatch):
    """The filters run, by name."""
    names, real = [], chain.run_filter
    monkeypatch.setattr(
        chain, "run_filter", lambda device, call: names.append(call.declaration.kernel) or real(device, call)
    )
    return names


def test_only_what_changed_is_computed_again(runs):
    with opened(PICTURE, filters=["invert", "median"]) as app:
        app.press(["Up"])
        app.settle()
        runs.clear()
        app.press(["a", "+", "h"])
        app.settle()
        assert runs == []
        app.press(["Up"])
        app.settle()
        assert runs == ["median"]


def test_input_is_answered_while_a_filter_is_stuck_and_stale_work_is_dropped(monkeypatch, device):
    picture, gate, sizes, real = noise(1500, 1000, GREY8), threading.Event(), [], chain.run_filter

    def held_up(on, call):
        assert gate.wait(60)
        result = real(on, call)
        sizes.append(call.values["size"])
        return result

    with opened(picture) as app:
        monkeypatch.setattr(chain, "run_filter", held_up)
        app.workspace.apply(Edit(filters=["median:size=3"]))
        frames = app.report()["frames"]
        app.press(["a", "Up", "Up", "d", "1"])
        assert app.report()["frames"] >= frames + 5
        assert app.picture.is_busy
        gate.set()
        shown, visible = picture_on_screen(app), app.workspace.placement.visible_grid
    assert 5 not in sizes
    np.testing.assert_array_equal(
        shown[..., 0], render_on(device, picture, filters=["median:size=7"])[visible.slices]
    )


def test_the_windows_thread_never_compiles(monkeypatch):
    threads, real = set(), programs.cached_program
    monkeypatch.setattr(
        programs,
        "cached_program",
        lambda context, device, code: real(context, device, code) if "probe" in code else None,
    )

    def build(context, device, code, apart):
        threads.add(threading.current_thread())
        return real(context, device, code) or compile_now(context, device, code)

    compile_now = programs.build_program
    monkeypatch.setattr(programs, "build_program", build)
    with opened(PICTURE, filters=["invert"]) as app:
        app.press("an")
        app.settle()
    assert threads
    assert threading.current_thread() not in threads


def test_behind_a_picture_on_show_programs_are_built_in_another_process(monkeypatch):
    cached, compiled = programs.cached_program, []
    with opened(PICTURE) as app:
        monkeypatch.setattr(
            programs, "cached_program", lambda *key: None if "void invert(" in key[2] else cached(*key)
        )
        monkeypatch.setattr(programs, "_compile", lambda *key: compiled.append(key[2]))
        app.workspace.apply(Edit(filters=["invert"]))
        app.press("1")
        np.testing.assert_array_equal(picture_on_screen(app), 255 - PICTURE)
    assert compiled == []


def test_a_quick_glimpse_does_not_make_the_first_real_tile_large(monkeypatch):
    areas, real = {}, chain.run_filter

    def counted(on, call):
        areas.setdefault(call.values["size"], []).append(call.source.rect.area)
        return real(on, call)

    def start_small(pace, device, start=Pace.__init__):
        start(pace, device)
        pace.pixels = 1 << 13

    monkeypatch.setattr(chain, "run_filter", counted)
    monkeypatch.setattr(Pace, "__init__", start_small)
    monkeypatch.setattr(Pace, "_TARGET_S", 1000)
    with opened(noise(1500, 1000, GREY8), size=(600, 400), filters=["median:size=7"]):
        pass
    (glimpsed,) = areas.keys() - {7}
    assert max(areas[glimpsed]) > 1 << 15
    assert areas[7][0] < 1 << 14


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
            picture_on_screen(app), expected[app.workspace.placement.visible_grid.slices]
        )
        assert app.workspace.problems == {}


def test_a_failed_build_of_the_display_kernel_is_logged(monkeypatch, caplog):
    real = Device._program
    monkeypatch.setattr(Device, "_program", lambda on, code: real(on, code + "?" * ("void present(" in code)))
    with opened(PICTURE) as app:
        assert "does not compile" in app.workspace.problems["display"]
    assert "does not compile" in caplog.text


def test_a_tap_is_one_degree_however_slow_the_frame():
    with opened(PICTURE) as app:
        app.screen.post(KeyDown("a"))
        app.step(0)
        app.screen.post(KeyUp("a"))
        time.sleep(0.35)
        app.step(0)
        assert app.workspace.edit.rotate == 1


def test_transparency_shows_a_checkerboard_and_high_zoom_a_grid():
    with opened(np.zeros((4, 4, 4), np.uint8), size=(800, 600), bare=False) as app:
        app.workspace.view = View(8.0)
        squares = np.indices((32, 32)) // 8
        np.testing.assert_array_equal(picture_on_screen(app)[..., 0], np.where(squares.sum(0) % 2, 77, 107))
        show(app, np.full((4, 4), 200, np.uint8))
        app.workspace.view = View(16.0)
        is_line = (np.indices((64, 64)) % 16 == 0).any(0)
        np.testing.assert_array_equal(picture_on_screen(app)[..., 0], np.where(is_line, 164, 200))


def test_letter_keys_work_on_a_layout_in_another_script(tmp_path):
    with xvfb() as display:
        subprocess.run(["setxkbmap", "-display", display, "ru"], check=True)
        with RealWindow(display, tmp_path, "--bare", "--size", "200x150") as window:
            window.keys("38", "38", "shift+40")  # Where a and d are on a US keyboard.
            eventually(lambda: "| 1.9° |" in window.title)


@pytest.mark.parametrize("broken", ["resample", "invert"])
def test_a_kernel_of_ours_that_fails_to_build_is_shown_and_the_edit_is_kept(monkeypatch, caplog, broken):
    real = Device._program

    def program(device, code):
        return real(device, code + "not OpenCL" * (f"void {broken}(" in code))

    with opened(PICTURE) as app:
        monkeypatch.setattr(Device, "_program", program)
        app.workspace.apply(edit := Edit(rotate=5, interp="lanczos", filters=["invert"]))
        app.settle()
        assert "does not compile" in " ".join(app.workspace.problems.values())
        assert "does not compile" in caplog.text
        assert app.workspace.edit == edit
        app.press(["ctrl+z"])
        app.settle()
        assert app.workspace.problems == {}


def test_nothing_of_an_earlier_frame_is_left_around_the_picture():
    with opened(PICTURE, size=(600, 300), bare=False) as app:
        app.press(["+"] * 3 + ["-"] * 6)
        app.settle()
        after, viewport, visible = app.screenshot(), app.workspace.viewport, app.workspace.placement.visible
        margins = viewport.rect.around(visible)
        assert len(margins) == 4
        assert len(np.unique(np.concatenate([after[m.slices].reshape(-1, 3) for m in margins]), axis=0)) == 1


def test_clearing_ahead_changes_no_frame():
    def frames(may_draw_ahead):
        with opened(PICTURE, size=(600, 300)) as app:
            screen, shown = app.screen, []
            screen.may_draw_ahead = may_draw_ahead
            screen.swap = lambda: shown.append(screen.begin_capture().read())
            for key in ["[", "-", "-", "]", "+", None, "["]:
                app.press([key]) if key else (screen.resize(Size(300, 400)), app.workspace.redraw())
                app.settle()
                yield shown[-1]

    for ahead, plain in zip(list(frames(True)), list(frames(False)), strict=True):
        np.testing.assert_array_equal(ahead, plain)


@pytest.mark.parametrize("is_quick", [True, False])
def test_only_a_quick_stream_is_filtered_on_the_windows_thread(monkeypatch, is_quick):
    threads, real = [], Development.complete
    monkeypatch.setattr(
        Development, "complete", lambda *a: (threads.append(threading.current_thread()), real(*a))
    )
    monkeypatch.setattr(Stopwatch, "elapsed_ms", 0.1 if is_quick else 50)
    with opened(PICTURE, size=PICTURE.shape[1::-1], filters=["invert"]) as app:
        threads.clear()
        for frame in (PICTURE // 2, PICTURE // 3):
            app.workspace.document.source = HostSource(app.workspace.device, frame)
            app.step(0)
            np.testing.assert_array_equal(picture_on_screen(app), 255 - frame)
    assert [thread is threading.current_thread() for thread in threads] == [is_quick] * 2

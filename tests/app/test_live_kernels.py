import contextlib
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from tests.support import kernels
from tests.support.display import environment, eventually, opened, picture_on_screen, show
from tests.support.interface import using
from tests.support.kernels import buffer_kernel, image_kernel, saved
from tests.support.pictures import RGB8, noise
from viewer.app.application import Application
from viewer.app.files.navigation import Files
from viewer.app.workspace import Settings
from viewer.base.errors import Terminated
from viewer.base.geometry import Size
from viewer.display.events import Drop
from viewer.editing.edit import Edit
from viewer.editing.view import View
from viewer.engine.loading import Load
from viewer.filters.step import FilterStep
from viewer.media.read_options import ReadOptions

PIXELS = noise(160, 120, RGB8) // 4
ADD = '// @param level 0..100 = 10\n#include "sign.h"\n' + buffer_kernel(
    "dst[i] = (uchar4)((uchar3)(BASE + level) SIGN src[i].xyz, 255);", ", int level"
)
ADD_TWO = ADD.replace("int level", "int level, int more").replace("+ level", "+ level + more")


def sign(folder, text, base=0):
    saved(folder, f"#define SIGN {text}\n#define BASE {base}\n", "sign.h")


def until(app, condition):
    eventually(lambda: app.step(0.02) or condition())


def shows(app, expected):
    until(app, lambda: np.array_equal(picture_on_screen(app), expected))


def settings_of(app):
    return app.pane.edit.filters[-1].params


def test_saves_are_followed_and_values_and_undo_survive(tmp_path):
    sign(tmp_path, "+")
    with opened(PIXELS, filters=[saved(tmp_path, ADD)]) as app:
        assert np.array_equal(picture_on_screen(app), PIXELS + 10)
        assert "mine.cl: " in app.messages.notes["kernel"]
        app.press(["Up", "Up"])

        sign(tmp_path, "-", base=100)
        shows(app, 112 - PIXELS)
        assert "% since the last save" in app.messages.notes["kernel"]
        assert "The last save changed pixels by up to 100 " in app.messages.notes["kernel"]

        saved(tmp_path, "// @param more = 5\n" + ADD_TWO, "new.tmp").replace(tmp_path / "mine.cl")
        shows(app, 117 - PIXELS)
        assert settings_of(app) == {"level": 12, "more": 5}

        app.press(["ctrl+z"])
        assert settings_of(app) == {"level": 11, "more": 5}
        saved(tmp_path, ADD)
        shows(app, 111 - PIXELS)
        assert app.messages.problems == {}


@pytest.mark.parametrize(
    ("code", "words"),
    [
        (kernels.BROKEN, "mine.cl:4: "),
        ("", "no kernel found"),
        (None, "No such file"),
        (buffer_kernel("dst[i] = gain;", ", float gain"), "gain has no value"),
        (kernels.CRASH, "crashed"),
        (kernels.HANG, "did not finish"),
    ],
    ids=["compile", "empty", "deleted", "no default", "crash", "hang"],
)
def test_a_bad_save_is_shown_and_the_last_good_picture_stays(tmp_path, monkeypatch, code, words):
    path = saved(tmp_path, kernels.INVERT)
    with opened(PIXELS, filters=[path]) as app:
        monkeypatch.setenv("CLVIEW_MAX_KERNEL_SECONDS", "1" if code == kernels.HANG else "60")
        path.unlink() if code is None else saved(tmp_path, code)
        until(app, lambda: words in app.messages.problems.get("kernel", ""))
        app.press(["h"])
        assert np.array_equal(picture_on_screen(app), 255 - PIXELS[:, ::-1])
        saved(tmp_path, kernels.INVERT)
        until(app, lambda: not app.messages.problems)


def test_a_new_save_does_not_wait_for_a_trial_that_hangs(tmp_path, monkeypatch):
    monkeypatch.setenv("CLVIEW_MAX_KERNEL_SECONDS", "1000")
    with opened(PIXELS) as app:
        app.screen.post(Drop((saved(tmp_path, kernels.HANG),)))
        until(app, lambda: "building" in app.messages.notes.get("kernel", ""))
        saved(tmp_path, kernels.INVERT)
        shows(app, 255 - PIXELS)
        saved(tmp_path, kernels.HANG)
        until(app, lambda: "building" in app.messages.notes.get("kernel", ""))


def test_a_kernel_that_starts_broken_is_mended_by_its_missing_include(tmp_path):
    with opened(PIXELS, filters=[saved(tmp_path, ADD)]) as app:
        assert ["sign.h was not found" in text for text in app.messages.problems.values()] == [True]
        assert np.array_equal(picture_on_screen(app), PIXELS)
        sign(tmp_path, "+")
        shows(app, PIXELS + 10)
        assert app.messages.problems == {}


def test_dropping_a_kernel_alone_twice_or_with_a_picture(tmp_path):
    path = saved(tmp_path, kernels.INVERT)
    Image.fromarray(PIXELS[::-1]).save(tmp_path / "other.png")
    with opened(PIXELS) as app:
        for _ in range(2):
            app.screen.post(Drop((path,)))
            assert np.array_equal(picture_on_screen(app), 255 - PIXELS)
        app.screen.post(Drop((path, tmp_path / "other.png")))
        assert np.array_equal(picture_on_screen(app), 255 - PIXELS[::-1])


def test_the_filter_folder_is_live_too(tmp_path, monkeypatch):
    monkeypatch.setenv("CLVIEW_FILTERS", str(tmp_path))
    saved(tmp_path, kernels.INVERT)
    with opened(PIXELS) as app:
        app.press(["shift+Tab"])
        assert np.array_equal(picture_on_screen(app), 255 - PIXELS)
        sign(tmp_path, "+")
        saved(tmp_path, ADD)
        shows(app, PIXELS + 10)


def test_faults_are_marked_on_request(tmp_path):
    path = saved(tmp_path, buffer_kernel("if (x != 9) dst[i] = src[i];"))
    with opened(PIXELS, filters=[path, "invert"]) as app:
        expected = 255 - PIXELS
        expected[:, 9] = 255, 0, 255
        app.press(["k"])
        assert np.array_equal(picture_on_screen(app), expected)
        assert "Magenta: 120 pixels never written, first at (9, 0)" in app.messages.notes["faults"]
        saved(tmp_path, kernels.INVERT)
        shows(app, PIXELS)
        assert "no fault" in app.messages.notes["faults"]
        app.press(["k"])
        assert "faults" not in app.messages.notes


def test_no_fault_is_claimed_only_for_what_was_checked(tmp_path):
    with opened(PIXELS, filters=[saved(tmp_path, image_kernel("write_imagef(dst, at, c);"))]) as app:
        app.press(["k"])
        until(app, lambda: "outside the image are not checked" in app.messages.notes.get("faults", ""))
        saved(tmp_path, "")
        until(app, lambda: app.messages.problems)
        assert "faults" not in app.messages.notes


def test_the_mark_of_one_pixel_shows_at_any_zoom(tmp_path):
    path = saved(tmp_path, buffer_kernel("if (x != 801 || y != 603) dst[i] = src[i];"))
    with opened(np.zeros((1200, 1600, 3), np.uint8), filters=[path]) as app:
        app.press(["k"])
        shown = picture_on_screen(app)
        assert np.count_nonzero((shown[..., ::2] > 200).all(axis=2)) >= 4
        assert shown[55:66, 75:86].sum() == shown.sum()
        app.pane.view = View(1)
        until(app, lambda: np.count_nonzero(picture_on_screen(app).any(axis=2)) == 1)


def test_a_new_parameter_with_no_default_is_loaded_once_its_control_is_set(tmp_path):
    with using(PIXELS, filters=[saved(tmp_path, kernels.INVERT)]) as user:
        app = user.app
        saved(tmp_path, "// @param v 0..200\n" + buffer_kernel("dst[i] = (uchar4)(v);", ", int v"))
        until(app, lambda: "v has no value" in app.messages.problems.get("kernel", ""))
        user.click("##v")
        until(app, lambda: not app.messages.problems)
        assert 90 < settings_of(app)["v"] < 110
        x, y = app.pane.placement.picture.x + 200, app.pane.placement.picture.y + 200
        until(app, lambda: (app.screenshot()[y, x] == settings_of(app)["v"]).all())


def test_a_kernel_is_tried_again_for_a_larger_picture(tmp_path):
    path = saved(tmp_path, buffer_kernel("dst[i + (y > 200 ? (long)width << 22 : 0)] = ~src[i];"))
    with opened(PIXELS, filters=[path]) as app:
        show(app, np.full((300, 400, 3), 9, np.uint8), filters=[path])
        until(app, lambda: "not loaded" in app.messages.problems.get("stages", ""))
        assert (picture_on_screen(app) == 9).all()
        show(app, PIXELS, filters=[path])
        shows(app, 255 - PIXELS)


def test_without_a_kernel_the_bench_is_not_even_imported():
    script = """if True:
        import sys, viewer
        viewer.show([[0.5]], filters=["invert"], keys="a", headless=True, bare=True)
        assert not {"viewer.app.live_kernels.kernel_set", "viewer.kernel_check.sandbox"} & set(sys.modules)"""
    subprocess.run([sys.executable, "-c", script], env=environment(), check=True, timeout=120)


@contextlib.contextmanager
def attended(path, is_scripted=False):
    with Application(Settings(size=Size(160, 120), bare=True, headless=True, is_scripted=is_scripted)) as app:
        app.workspace.get(Files).start([path], Load(path, ReadOptions()))
        app.settle()
        yield app


@pytest.mark.parametrize(("stop", "is_offered"), [(Terminated(1), True), (KeyboardInterrupt(), False)])
def test_an_edit_outlives_a_hang_up_but_not_ctrl_c(tmp_path, stop, is_offered):
    Image.fromarray(PIXELS).save(picture := tmp_path / "a.png")
    with contextlib.suppress(KeyboardInterrupt), attended(picture) as app:
        app.press(["a"])
        raise stop
    with attended(picture) as app:
        assert (app.messages.offer is not None) == is_offered


def test_an_edit_is_offered_back_after_a_crash_and_only_then(tmp_path):
    picture, kernel = tmp_path / "a.png", saved(tmp_path, kernels.INVERT)
    Image.fromarray(PIXELS).save(picture)
    script = f"""if True:
        import os, pathlib
        from tests.app.test_live_kernels import Drop, attended
        with attended(pathlib.Path({str(picture)!r})) as app:
            app.press(["a", "a"])
            app.screen.post(Drop((pathlib.Path({str(kernel)!r}),)))
            app.step(0)
            os._exit(9)"""
    assert subprocess.run([sys.executable, "-c", script], env=environment(), timeout=120).returncode == 9

    with attended(picture, is_scripted=True) as app:
        assert app.messages.offer is None
    with attended(picture) as app:
        assert "a.png" in app.messages.offer.text
        app.press(["y"])
        assert app.pane.edit == Edit(rotate=2, filters=[replace(FilterStep.of(kernel), enabled=False)])
        assert "mine.cl off" in app.messages.recent[-1].text
        with attended(picture) as second:
            assert second.messages.offer is None
        app.screen.make_current()
    with attended(picture) as app:
        assert app.messages.offer is None

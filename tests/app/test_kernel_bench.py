"""The window's clock, live settings, buffers and answers for a user's kernel."""

import numpy as np

from tests.support.display import ROOT, eventually, opened, picture_on_screen
from tests.support.interface import using
from tests.support.kernels import INVERT, buffer_kernel, saved
from tests.support.pictures import RGB8, noise
from viewer.app.live_kernels.live_kernels import LiveKernels
from viewer.display.events import Drop, MouseMove

EXAMPLES = ROOT / "examples"
PIXELS = noise(160, 120, RGB8) // 4
COUNTING = buffer_kernel(
    "dst[i] = (uchar4)(previous[i].x + 1, 25 * time + 0.5f, mouse.x, 255);",
    ", global const uchar4 *previous, float time, float2 mouse",
)


def test_a_still_picture_gets_a_clock_and_the_mouse(tmp_path):
    with opened(PIXELS, filters=[saved(tmp_path, COUNTING)]) as app:

        def frames_run(*keys):
            app.press(keys)
            shown = picture_on_screen(app)
            (count,) = np.unique(shown[..., 0] - PIXELS[..., 0])
            assert (shown[..., 1] == count - 1).all()
            return count

        assert [frames_run(*keys) for keys in ((), "...", ",", ["Home"])] == [1, 4, 3, 1]
        app.screen.post(MouseMove((70, 20)))
        assert frames_run() == 1  # The same frame is run again, from the same start.
        assert (picture_on_screen(app)[..., 2] == 70).all()

        app.press(["Space"])
        clock = app.workspace.get(LiveKernels).clock
        eventually(lambda: app.step(0.02) or clock.frame >= 5)
        assert frames_run("Space") == clock.frame + 1


def test_a_refused_kernel_is_mended_by_a_setting_in_the_panel(tmp_path):
    path = saved(tmp_path, buffer_kernel("dst[i] = src[i] & 0xFF0000FF;", element="uint"))
    with using(PIXELS) as user:
        user.post(Drop((path,)))
        assert "@layout=rgba" in user.messages.problems["stages"]
        user.click("Settings")
        user.click("##@layout in")
        user.click("bgra")
        assert user.pane.edit.filters[0].params == {"@layout": "bgra"}
        assert not user.messages.problems
        user.keys("1")
        x, y = user.pane.placement.picture[:2]
        assert user.app.screenshot()[y + 9, x + 9].tolist() == [0, 0, PIXELS[9, 9, 2]]
        user.click("##output=")
        user.type("160X60")
        user.keys("Enter")
        assert user.pane.renderer.pyramid.chain.size == (160, 60)


def test_two_kernels_load_together_and_a_fatal_value_is_refused(tmp_path):
    far = saved(
        tmp_path, "// @param far = 0\n" + buffer_kernel("dst[i + ((long)far << 40)] = src[i];", ", int far")
    )
    with opened(PIXELS, filters=[saved(tmp_path, INVERT, "invert.cl"), far]) as app:
        assert np.array_equal(picture_on_screen(app), 255 - PIXELS)
        app.press(["Up"])
        assert np.array_equal(picture_on_screen(app), 255 - PIXELS)
        assert "not loaded" in app.messages.problems["stages"]
        app.press(["Down"])
        app.settle()
        assert not app.messages.problems


def test_the_buffer_of_any_pass_can_be_looked_at():
    with opened(PIXELS, filters=[f"{EXAMPLES / 'separable.cl'}:sigma=0.5"]) as app:
        blurred = picture_on_screen(app)
        app.press(["N"])
        weights = np.exp(-2.0 * np.arange(-2, 3) ** 2)
        rows = sum(w * PIXELS[:, n : n + 156] for n, w in enumerate(weights)) / weights.sum()
        assert np.abs(picture_on_screen(app)[:, 2:-2] - rows).max() < 0.51
        assert "blurred_rows after pass 1, blur (" in app.messages.notes["buffer"]
        app.press(["N"])
        assert np.array_equal(picture_on_screen(app), blurred)

        app.pane.apply(app.pane.edit.replace(filters=[EXAMPLES / "equalise.cl"]))
        app.settle()
        app.press(["N"])
        app.settle()
        seen = app.workspace.get(LiveKernels).bench.buffers.seen
        assert seen.picture is None
        assert np.array_equal(seen.peek.curves[1], np.bincount(PIXELS[..., 1].ravel(), minlength=256))


def test_a_click_with_the_inspector_up_asks_that_pixel_why(capfd):
    with using(PIXELS, filters=[f"{EXAMPLES / 'why.cl'}:talk=yes,length=0.5"]) as user:
        user.keys("i")
        user.drag(user.pane.placement.viewport_from_output((107.5, 59.5)))
        answer = user.workspace.get(LiveKernels).bench.why.answer
        places = np.linspace((107.5, 59.5), (93.75, 59.75), 8)
        assert answer.position == (107, 59)
        assert answer.texels == {
            (int(round_x(x - 0.5)), int(round_y(y - 0.5)))
            for x, y in places
            for round_x in (np.floor, np.ceil)
            for round_y in (np.floor, np.ceil)
        }
        ((heading, lines),) = answer.printed
        assert (heading, len(lines)) == ("streak, work-item (107, 59)", 8)
        assert lines[0] == f"at 107.5, 59.5 green is {PIXELS[59, 107, 1] / 255:.3f}"
        assert lines[0] in user.words()
    assert "green is" not in capfd.readouterr().out

import os
import subprocess
import sys
import time
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from tests.support.clips import y4m_bytes
from tests.support.display import environment
from tests.support.interface import noise, using
from viewer.app.bindings import BINDINGS
from viewer.app.messages import Offer
from viewer.base.errors import KernelError
from viewer.base.geometry import Size
from viewer.display.events import Drop, KeyDown, KeyUp, Redraw
from viewer.editing.edit import Edit


@pytest.fixture
def user():
    with using(noise()) as user:
        yield user


def _filters(user):
    return [str(step) + " off" * (not step.enabled) for step in user.pane.edit.filters]


def test_the_picture_fits_beside_the_panel(user):
    assert user.pane.placement.picture.right == 900 - 312
    user.click("Panel")
    assert user.pane.placement.picture.right == 900


def test_buttons_make_an_edit(user):
    for label in ("90° left", "Flip H", "same", "##interp", "nearest", "##edge", "mirror", "Output"):
        user.click(label)
    for label in ("##background", "white", "##resizes", "50%"):
        user.click(label)
    assert user.pane.edit == Edit(
        rotate=-90, flip="h", canvas="same", interp="nearest", edge="mirror", background="white", resize="50%"
    )


def test_a_drag_is_one_step_to_undo(user):
    x, y = user.find("##angle")
    user.drag((x, y), (x + 10, y), (x + 30, y), (x + 300, y + 40), (x + 310, y))
    assert user.pane.edit.rotate == 45
    user.drag((x, y), (x + 10, y))
    user.click("Undo")
    assert user.pane.edit.rotate == 45
    user.click("Undo")
    assert user.pane.edit == Edit()


def test_filters_are_added_set_reordered_and_removed(user):
    for label in ("Add a filter...", "threshold", "Add a filter...", "invert"):
        user.click(label)
    user.click("##level", along=0.995)
    assert _filters(user) == ["threshold:level=1", "invert"]
    user.click("later")
    user.click("##enabled")
    assert _filters(user) == ["invert off", "threshold:level=1"]
    user.click("×", nth=1)
    assert _filters(user) == ["invert off"]


def test_every_kind_of_parameter_has_a_widget(user, tmp_path):
    (kernel := tmp_path / "a##b%s.cl").write_text(
        "// @param n 1..9 odd = 3\n// @param mode x|y = x\n// @param tiny 1e-6..1 log = 0.5\n"
        "kernel void f(read_only image2d_t src, write_only image2d_t dst, read_only image2d_t other,\n"
        "              int n, int mode, float tiny, float free, int count, float2 pair) {\n"
        "    write_imagef(dst, (int2)(get_global_id(0), get_global_id(1)), (float4)(1));\n}\n"
    )
    Image.fromarray(noise()).save(tmp_path / "second.png")
    user.keys("K")
    user.type(str(kernel))
    user.keys("Enter")
    user.type(str(tmp_path / "second.png"))
    user.keys("Enter")
    user.click("##enabled")
    user.click("##enabled")
    user.click("##n", along=0.99)
    user.click("##tiny", along=0.005)
    user.click("##mode")
    user.click("y")
    for label, text in (("##free", "2.5"), ("##count", "-7"), ("##pair 1", "4")):
        user.click(label, ctrl=True)
        user.type(text)
        user.keys("Enter")
    expected = {"n": 9, "mode": "y", "tiny": 1e-6, "free": 2.5, "count": -7, "pair": (1, 4)}
    assert user.pane.edit.filters[0].params == {"other": str(tmp_path / "second.png"), **expected}


def test_keys_keep_their_meaning_after_a_click_but_not_while_typing(user):
    user.click("Flip V")
    user.keys("Space Enter a")
    assert user.pane.edit == Edit(flip="v", rotate=1)
    user.click("Output")
    user.click("##resize")
    user.type("20x10")
    user.keys("Enter d")
    assert user.pane.edit == Edit(flip="v", resize="20x10")
    user.click("##resize")
    user.type("hq")
    user.keys("Enter")
    assert "resize" in user.messages.recent[-1].text
    assert (user.pane.edit, user.app.screen.is_closing) == (Edit(flip="v", resize="20x10"), False)


def test_the_panel_works_by_keys_alone(user):
    user.keys("P Down Down Down Down Space")
    assert user.pane.edit.rotate == 90
    user.keys("Up Right Enter 7 Enter")
    assert user.pane.edit.rotate == 7
    user.keys("Escape Tab")
    assert len(user.pane.edit.filters) == 1


def test_the_dialog_opens_files_by_mouse_and_by_keys(user, tmp_path, monkeypatch):
    (tmp_path / "folder").mkdir()
    names = ["10.png", "2 %s##.png", os.fsdecode(b"q\xff.png")]
    for name in names:
        Image.new("RGB", (4, 4)).save(tmp_path / "folder" / name)
    monkeypatch.chdir(tmp_path)
    for label in ("Open...", "##entry 0", "##entry 1", "Open##dialog"):
        user.click(label)
    assert user.pane.document.path.name == "10.png"
    user.keys("ctrl+o")
    assert "2 %s##.png\n10.png\nq\\udcff.png" in user.words()
    user.keys("q Enter")
    assert user.pane.document.path.name == names[2]
    user.keys("ctrl+o Escape a")
    assert user.pane.edit.rotate == 1
    assert os.listdir(tmp_path) == ["folder"]  # noqa: PTH208


def test_problems_notes_and_offers_show_as_plain_text(user):
    answers = []
    user.messages.set_problem("test", KernelError("k.cl:1: %s %n ##\0\udcff\n  ^ 写真"))
    user.messages.notes["test"] = "100%d"
    for answer in ("Yes (y)", "No (Escape)"):
        user.messages.offer = Offer("Restore?", lambda: answers.append(True), lambda: answers.append(False))
        user.click(answer)
    assert answers == [True, False]
    assert "k.cl:1: %s %n ##\\x00\\udcff\n  ^ 写真\n100%d" in user.words()


def test_the_help_lists_every_binding(user):
    user.keys("?")
    lines = user.words().splitlines()
    assert all(binding.help in lines for group in BINDINGS.values() for binding in group if binding.keys)


def test_any_size_of_window_will_do(user):
    user.messages.set_problem("test", KernelError("a long line " * 99))
    user.keys("i c S ? ctrl+o")
    for size in (Size(1, 1), Size(30, 900), Size(280, 200), Size(520, 240)):
        user.app.screen.resize(size)
        user.post(Redraw())
        assert user.app.screenshot().shape == (size.height, size.width, 3)
        assert user.workspace.picture_area.area * 4 >= size.area


def test_the_interface_catches_up_and_then_rests(user):
    app = user.app
    app.press(["a"] * 5)
    user.post(KeyDown("A"), KeyUp("A"))
    app.run_until(lambda: not user.interface._is_behind)
    panel = app.screen.begin_capture().read()[:700, 588:]
    assert np.array_equal(panel, app.screenshot()[:700, 588:])
    app.step(0.1)
    frames = app.workspace.statistics.frames
    for point in ((100, 100), (200, 300)):
        user.point_at(point)
        app.step(0.05)
    assert app.workspace.statistics.frames == frames


@pytest.mark.parametrize(("frame_ms", "period_ms"), [(3, 96), (16, 80), (33, 66)])
def test_in_motion_the_interface_is_repainted_just_before_it_is_due(user, monkeypatch, frame_ms, period_ms):
    now_s, repaints_s = time.perf_counter(), []
    for module in ("viewer.app.ui.interface", "viewer.app.application"):
        monkeypatch.setattr(f"{module}.time", SimpleNamespace(perf_counter=lambda: now_s))
    monkeypatch.setattr(user.interface._context, "repaint", lambda: repaints_s.append(now_s))
    while len(repaints_s) < 6:
        now_s += frame_ms / 1000
        user.app.press("a")
    assert np.diff(repaints_s[2:]) * 1000 == pytest.approx([period_ms] * 3, abs=0.01)


def test_two_windows_keep_apart(user):
    with using(noise()) as other:
        other.click("Flip H")
        user.app.screen.make_current()
        user.click("Flip V")
        assert (user.pane.edit.flip, other.pane.edit.flip) == ("v", "h")
    user.app.screen.make_current()
    user.click("Flip H")
    assert user.pane.edit.flip == "hv"


def test_a_bare_window_never_loads_imgui():
    code = "from tests.support.display import *\nwith opened(): assert 'slimgui' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], env=environment(), check=True, timeout=120)


def test_without_system_fonts_the_panel_still_has_words(monkeypatch):
    monkeypatch.setattr("viewer.app.ui.fonts._font_with", lambda _: "no such font")
    monkeypatch.setenv("CLVIEW_SCALE", "1.5")
    with using(noise()) as user:
        user.messages.say("写真")
        x, y = user.find("Straighten")
        assert user.app.screenshot()[y - 8 : y + 8, x - 30 : x + 30].max() > 200
        assert user.workspace.inset_px == (468, 45)


def test_a_field_pastes_from_the_systems_clipboard(user):
    user.app.screen.set_clipboard("50%\n")
    user.click("Output")
    user.click("##resize")
    user.keys("ctrl+v Enter")
    assert user.pane.edit.resize == "50%"


def test_nothing_covers_a_sliders_digits_and_a_right_click_resets_it():
    with using(noise(), filters=["threshold:level=0.47"]) as user:
        x, y = user.find("##level")
        red, _, blue = np.moveaxis(user.app.screenshot()[y - 11 : y + 11, x - 25 : x + 25].astype(int), 2, 0)
        mark_rows, digit_rows = (np.flatnonzero(each.any(axis=1)) for each in (blue - red > 120, red > 200))
        assert mark_rows.min() > digit_rows.max()
        user.drag((x + 50, y), button="right")
        assert _filters(user) == ["threshold:level=0.5"]


def test_a_narrow_strip_says_less_rather_than_cut_it_off(tmp_path):
    (path := tmp_path / "clip.y4m").write_bytes(y4m_bytes(60))
    with using() as user:
        user.app.screen.resize(Size(1100, 400))
        user.post(Drop((path,)))
        assert {"frame 0 of 0-59", "0:00.00 / 0:02.40"} <= set(user.words().splitlines())
        user.app.screen.resize(Size(700, 400))
        user.post(Redraw())
        assert {"0", "0:00.00"} <= set(user.words().splitlines())

"""What work the window does, when, and on which thread."""

import sys
import threading

import numpy as np
import pytest

import viewer
from tests.support.display import opened, picture_on_screen
from tests.support.pictures import GREY8, RGB8, noise
from tests.support.rendering import render_on
from viewer.editing.edit import Edit
from viewer.pipeline import chain
from viewer.pipeline.source import HostSource
from viewer.preview.pyramid import Pyramid
from viewer.preview.tiles import TileBudget
from viewer.runtime import programs
from viewer.runtime.stopwatch import Stopwatch

PICTURE = noise(97, 61, RGB8)


def test_it_draws_only_when_something_changed_and_a_frame_allocates_nothing():
    with opened(noise(800, 600, RGB8), filters=["median"]) as app:
        for _ in range(2):
            app.press("aaa")
            app.settle()
        frames, allocations = app.report()["frames"], app.pane.device.pool.allocations
        for _ in range(5):
            app.step(0.02)
        assert app.report()["frames"] == frames
        app.press("a" * 10)
        app.settle()
        assert app.pane.device.pool.allocations == allocations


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
        app.pane.apply(Edit(filters=["median:size=3"]))
        frames = app.report()["frames"]
        app.press(["a", "Up", "Up", "d", "1"])
        assert app.report()["frames"] >= frames + 5
        assert app.pane.renderer.is_busy
        gate.set()
        shown, visible = picture_on_screen(app), app.pane.placement.visible_grid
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


def test_the_windows_thread_never_compiles_for_an_array_on_the_device(monkeypatch):
    import pyopencl.array

    threads, cached, build_now = [], programs.cached_program, programs.build_program
    monkeypatch.setattr(
        programs, "cached_program", lambda *key: None if "void gather(" in key[2] else cached(*key)
    )
    monkeypatch.setattr(
        programs,
        "build_program",
        lambda *key, apart: threads.append(threading.current_thread()) or cached(*key) or build_now(*key),
    )
    with viewer.Window(size=(97, 61), headless=True, bare=True) as window:
        window.update(pyopencl.array.to_device(window.queue, PICTURE))
        np.testing.assert_array_equal(window.screenshot(), PICTURE)
    assert threads
    assert threading.current_thread() not in threads


def test_the_windows_thread_never_decodes_a_second_picture(tmp_path):
    threads = []
    np.save(second := tmp_path / "second.npy", 255 - PICTURE)
    hook = lambda event, arguments: (  # noqa: E731
        event == "open" and str(arguments[0]) == str(second) and threads.append(threading.current_thread())
    )
    sys.addaudithook(hook)
    with opened(PICTURE, size=(97, 61)) as app:
        app.pane.apply(edit := Edit(filters=[f"blend:with={second}"]))
        shown = picture_on_screen(app)
        assert threads
        assert threading.current_thread() not in threads
        np.testing.assert_array_equal(shown, viewer.render(PICTURE, edit))
        second.with_name("bad.png").write_text("not a picture")
        app.pane.apply(Edit(filters=[f"blend:with={second.with_name('bad.png')}"]))
        app.settle()
        assert "bad.png" in app.messages.problems["stages"]


def test_behind_a_picture_on_show_programs_are_built_in_another_process(monkeypatch):
    cached, compiled = programs.cached_program, []
    with opened(PICTURE) as app:
        monkeypatch.setattr(
            programs, "cached_program", lambda *key: None if "void invert(" in key[2] else cached(*key)
        )
        monkeypatch.setattr(programs, "compile_program", lambda *key: compiled.append(key[2]))
        app.pane.apply(Edit(filters=["invert"]))
        app.press("1")
        np.testing.assert_array_equal(picture_on_screen(app), 255 - PICTURE)
    assert compiled == []


def test_a_quick_glimpse_does_not_make_the_first_real_tile_large(monkeypatch):
    areas, real = {}, chain.run_filter

    def counted(on, call):
        areas.setdefault(call.values["size"], []).append(call.source.rect.area)
        return real(on, call)

    def start_small(pace, device, start=TileBudget.__init__):
        start(pace, device)
        pace.pixels = 1 << 13

    monkeypatch.setattr(chain, "run_filter", counted)
    monkeypatch.setattr(TileBudget, "__init__", start_small)
    monkeypatch.setattr(TileBudget, "_TARGET_S", 1000)
    with opened(noise(1500, 1000, GREY8), size=(600, 400), filters=["median:size=7"]):
        pass
    (glimpsed,) = areas.keys() - {7}
    assert max(areas[glimpsed]) > 1 << 15
    assert areas[7][0] < 1 << 14


@pytest.mark.parametrize("is_quick", [True, False])
def test_only_a_quick_stream_is_filtered_on_the_windows_thread(monkeypatch, is_quick):
    threads, real = [], Pyramid.complete
    monkeypatch.setattr(
        Pyramid, "complete", lambda *a: (threads.append(threading.current_thread()), real(*a))
    )
    monkeypatch.setattr(Stopwatch, "elapsed_ms", 0.1 if is_quick else 50)
    with opened(PICTURE, size=PICTURE.shape[1::-1], filters=["invert"]) as app:
        threads.clear()
        for frame in (PICTURE // 2, PICTURE // 3):
            app.pane.document.source = HostSource(app.pane.device, frame)
            app.step(0)
            np.testing.assert_array_equal(picture_on_screen(app), 255 - frame)
    assert [thread is threading.current_thread() for thread in threads] == [is_quick] * 2

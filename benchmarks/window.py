"""The window: frame times, response, start-up, memory and video. It needs a display; Xvfb will do.

On a GPU the window is 3840x2160, and on a CPU 1280x720. The panel is open unless a row says otherwise.
"""

from __future__ import annotations

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

import viewer
from benchmarks import browsing
from benchmarks.processes import clview
from viewer.app.application import Application
from viewer.app.files.navigation import Files
from viewer.app.playback.playback import Playback
from viewer.app.settings import Settings
from viewer.base import resources
from viewer.base.geometry import Size
from viewer.display.screen import Backend
from viewer.editing.edit import Edit

Row = dict[str, Any]

_PICTURES = {2: (1728, 1152), 24: (6000, 4000), 100: (12240, 8160)}
_BASELINE = """
import glfw, imageio.v3, numpy, pyopencl, slimgui
from OpenGL import GL
glfw.init()
window = glfw.create_window(1280, 720, "", None, None)
glfw.make_context_current(window)
GL.glClear(GL.GL_COLOR_BUFFER_BIT)
glfw.swap_buffers(window)
print(flush=True)
"""
_FIRST_PICTURE = """
import sys
from viewer.app.statistics import Statistics
from viewer.cli.main import main
add = Statistics.add
Statistics.add = lambda *a, has_picture: (has_picture and print(flush=True), add(*a, has_picture=has_picture))
main(["--size", "1280x720", "--keys", "q"])
"""
_RESPONSE = """
import json, sys
from benchmarks.window import Path, Size, response
print(json.dumps(list(response(Path(sys.argv[1]), Size(*map(int, sys.argv[2:]))))))
"""


def measure(*, on_gpu: bool) -> Iterator[Row]:
    size = Size(3840, 2160) if on_gpu else Size(1280, 720)
    with tempfile.TemporaryDirectory() as scratch:
        pictures = {n: _picture(Path(scratch, str(n)), sides) for n, sides in _PICTURES.items()}
        for megapixels, path in pictures.items():
            yield _turning(f"turning {megapixels} MP", path, size)
        yield _turning("turning 24 MP, bare", pictures[24], size, "--bare")
        if on_gpu:
            yield _turning("turning 24 MP, headless", pictures[24], size, "--headless")
            yield _turning("turning 24 MP, copied", pictures[24], size, "--backend", "copy")
        yield _video(Path(scratch), size)
        yield _streaming(size)
        yield from _cold_response(pictures[24], size)
        yield _memory(pictures[24])
    yield from browsing.measure(on_gpu=on_gpu)
    ours_s, baseline_s = map(_median_start_s, (_FIRST_PICTURE, _BASELINE))
    yield {
        "case": "first picture",
        "result": f"{ours_s:.2f} s, {ours_s / baseline_s:.2f}× an empty window's {baseline_s:.2f} s",
    }


def _picture(folder: Path, sides: tuple[int, int]) -> Path:
    folder.mkdir()
    np.save(folder / "picture.npy", Image.open(resources.SAMPLE).resize(sides, Image.Resampling.NEAREST))
    return folder / "picture.npy"


def _turning(name: str, picture: Path, size: Size, *options: str) -> Row:
    report_path = picture.with_name("report.json")
    arguments = picture, "--filter", "median", "--size", size, "--report", report_path, "--force", *options
    clview(*arguments, "--keys", "a*3")  # Fills the cache of builds.
    clview(*arguments, "--keys", "a*360")
    report = json.loads(report_path.read_text())
    frame, swap = report["frame_ms"], report["swap_ms"]
    return {
        "case": name,
        "result": f"{frame['median']:.2f} ms median, {frame['p99']:.2f} p99, "
        f"and {swap['median']:.2f} to swap; "
        f"{report['backend']}, {report['host_bytes_per_frame']:,} host bytes a frame",
    }


def _application(
    path: Path, size: Size, edit: Edit, backend: Backend = "auto", *, headless: bool = False
) -> Application:
    app = Application(Settings(edit, size=size, backend=backend, headless=headless, is_scripted=True))
    app.workspace.get(Files).open([path])
    app.settle()
    app.press("ad")
    app.settle()
    return app


def _cold_response(picture: Path, size: Size) -> list[Row]:
    """In a new process, with our cache of builds and the drivers' all empty."""
    with tempfile.TemporaryDirectory() as cache:
        caches = dict.fromkeys(["XDG_CACHE_HOME", "CUDA_CACHE_PATH", "POCL_CACHE_DIR"], cache)
        command = [sys.executable, "-c", _RESPONSE, str(picture), *map(str, size)]
        rows: list[Row] = json.loads(subprocess.check_output(command, env=os.environ | caches))
    return rows


def response(picture: Path, size: Size) -> Iterator[Row]:
    with _application(picture, size, Edit()) as app:
        for option in ("median:size=31", "median:size=15", "gaussian:sigma=60"):
            app.pane.apply(Edit(filters=[option]))
            waits_s, applied_s = [], time.perf_counter()
            while (
                not waits_s
                or app.pane.renderer.is_busy
                or not (app.pane.renderer.pyramid and app.pane.renderer.pyramid.is_complete)
            ):
                started_s = time.perf_counter()
                app.press("a")
                waits_s.append(time.perf_counter() - started_s)
                app.step(0.03)
            yield {
                "case": f"keys during {option}",
                "result": f"{max(waits_s) * 1000:.0f} ms at worst, of {len(waits_s)} "
                f"in {time.perf_counter() - applied_s:.1f} s",
            }
        app.settle()
        for seconds in (8, 5):  # The first lets hints and messages expire.
            started_s, started_cpu_s = time.perf_counter(), time.process_time()
            while (left_s := started_s + seconds - time.perf_counter()) > 0:
                app.step(left_s)
        yield {"case": "idle", "result": f"{(time.process_time() - started_cpu_s) / seconds:.2%} of a core"}


def _video(folder: Path, size: Size) -> Row:
    """Every frame is read, uploaded, converted, filtered, turned and drawn. At 4K, the swap is left out."""
    path, warm_up, frames = folder / f"clip_{size}.nv12", 30, 300
    np.tile(np.random.default_rng(0).integers(16, 236, size.area * 3 // 2, np.uint8), 30).tofile(path)
    with _application(path, size, Edit(rotate=30, filters=["median"]), headless=size.width > 1280) as app:
        player, shown, last = app.workspace.get(Playback).player, 0, None
        assert player
        player.unpaced = player.loop = True
        player.toggle()
        started_s = 0.0
        while shown < warm_up + frames:
            app.step(0.1)
            if app.pane.renderer.is_current and app.pane.renderer.presented is not last:
                shown, last = shown + 1, app.pane.renderer.presented
                started_s = time.perf_counter() if shown == warm_up else started_s
        fps = frames / (time.perf_counter() - started_s)
    return {"case": f"{size} NV12, median 3, turned", "result": f"{fps:.0f} frames a second"}


def _streaming(size: Size) -> Row:
    import pyopencl.array  # After clview has set up the driver.

    with viewer.Window(size=size, headless=True, bare=True) as window:
        frame, frames = pyopencl.array.zeros(window.queue, (size.height, size.width, 4), np.uint8), 200
        window.update(frame)
        window.screenshot()
        started_s = time.perf_counter()
        for _ in range(frames):
            window.update(frame)
        fps, host_bytes = frames / (time.perf_counter() - started_s), window.report()["host_bytes_per_frame"]
    return {
        "case": f"{size} device array to Window.update",
        "result": f"{fps:.0f} frames a second, {host_bytes:,} host bytes a frame",
    }


def _memory(picture: Path) -> Row:
    np.save(tiny := picture.with_name("tiny.npy"), np.zeros((8, 8, 3), np.uint8))
    options = "--size", "1280x720", "--filter", "median", "--filter", "gaussian", "--keys", "a*5 Up a*5 Up"
    clview(picture, *options)
    clview(tiny, *options)
    empty_bytes = clview(tiny, *options)
    tiny.unlink()
    extra_bytes = clview(picture, *options) - empty_bytes
    return {
        "case": "peak memory, 24 MP, two filters",
        "result": f"{extra_bytes / 96e6:.1f}× its RGBA size above the empty viewer",
    }


def _median_start_s(script: str) -> float:
    """With all bytecode cached, as pip leaves it; a checkout may have none."""
    with tempfile.TemporaryDirectory() as cache:
        variables = os.environ | {"PYTHONPYCACHEPREFIX": cache, "PYTHONDONTWRITEBYTECODE": ""}
        _seconds_to_first_line(script, variables)
        return statistics.median(_seconds_to_first_line(script, variables) for _ in range(5))


def _seconds_to_first_line(script: str, variables: dict[str, str]) -> float:
    started_s = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, "-c", script], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=variables
    ) as child:
        assert child.stdout
        if not child.stdout.readline():
            raise RuntimeError("the window did not open")
        elapsed_s = time.perf_counter() - started_s
        child.stdout.read()
    return elapsed_s

"""Going through a folder: the step to the next photo, and opening a large folder.

`python -m benchmarks.browsing` runs it alone. The window is headless, so no swap is counted.
"""

from __future__ import annotations

import os
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from PIL import Image

from viewer.app.application import Application
from viewer.app.files.navigation import Files
from viewer.app.workspace import Settings
from viewer.base import resources
from viewer.base.geometry import Size
from viewer.display.events import KeyDown, KeyUp
from viewer.editing.edit import Edit
from viewer.runtime.device import shared_device

Row = dict[str, Any]


def measure(*, on_gpu: bool) -> Iterator[Row]:
    size = Size(3840, 2160) if on_gpu else Size(1280, 720)
    with tempfile.TemporaryDirectory() as scratch:
        sample = Image.open(resources.SAMPLE)
        sample.resize((6000, 4000)).save(large := Path(scratch, "large.jpg"), quality=92)
        sample.reduce(8).save(small := Path(scratch, "small.jpg"))
        photos = _folder(large, 12)
        yield _stepping("next 24 MP photo, made ready ahead", photos, size, Edit())
        yield _stepping("the same, with a median", photos, size, Edit(filters=["median"]))
        yield _opening(_folder(small, 10), _folder(small, 10_000), size)


def _folder(picture: Path, count: int) -> Path:
    (folder := picture.with_name(str(count))).mkdir()
    for number in range(count):
        os.link(picture, folder / f"IMG_{number}.jpg")
    return folder


def _application(size: Size, edit: Edit) -> Application:
    return Application(Settings(edit, size=size, headless=True, is_scripted=True))


def _time_ms(app: Application, begin: Callable[[], object]) -> tuple[float, int]:
    """The time and the frames until another picture is on screen."""
    before, frames, started_s = app.pane.document, app.workspace.statistics.frames, time.perf_counter()
    begin()
    app.run_until(lambda: app.pane.document is not before and app.pane.renderer.is_current)
    return (time.perf_counter() - started_s) * 1000, app.workspace.statistics.frames - frames


def _stepping(name: str, folder: Path, size: Size, edit: Edit) -> Row:
    with _application(size, edit) as app:
        files, steps = app.workspace.get(Files), []
        files.open([folder])
        for number in range(1, 10):
            path = folder / f"IMG_{number}.jpg"
            app.run_until(
                lambda path=path: bool((ready := files.ahead.neighbours.get(path)) and ready.pyramid)
            )
            app.settle()
            steps.append(_time_ms(app, lambda: app.screen.post(KeyDown("Right"))))
            app.screen.post(KeyUp("Right"))
    times_ms, frames = zip(*steps, strict=True)
    return {
        "case": name,
        "result": f"{statistics.median(times_ms):.1f} ms median, {max(times_ms):.1f} at worst; "
        f"{max(frames)} frame at most",
    }


def _opening(small: Path, large: Path, size: Size) -> Row:
    times_ms: dict[Path, list[float]] = {small: [], large: []}
    with _application(size, Edit()) as app:
        for folder in [small, large] * 3:
            times_ms[folder].append(_time_ms(app, lambda at=folder: app.workspace.get(Files).open([at]))[0])
            app.settle()
    few_ms, many_ms = map(statistics.median, times_ms.values())
    return {"case": "opening a folder", "result": f"{many_ms:.0f} ms for 10,000 files, {few_ms:.0f} for 10"}


if __name__ == "__main__":
    for row in measure(on_gpu=shared_device(None).like_gpu):
        print(f"{row['case']}: {row['result']}", flush=True)

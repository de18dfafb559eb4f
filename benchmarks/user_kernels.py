"""Users' kernels: `check --tune` beside an exhaustive search, and the examples that change with time.

python -m benchmarks.user_kernels tune|play [WxH]
"""

from __future__ import annotations

import contextlib
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from viewer.app.application import Application
from viewer.app.files.navigation import Files
from viewer.app.workspace import Settings
from viewer.base.geometry import Size
from viewer.editing.edit import Edit
from viewer.engine.loading import Load
from viewer.engine.stages import FilterLibrary
from viewer.kernel_check.examination import Subject
from viewer.kernel_check.tuning import Tuner
from viewer.media.read_options import ReadOptions
from viewer.runtime.device import shared_device

_EXAMPLES = Path(__file__).parents[1] / "examples"
_PLAYED_S = 2
_TIMEOUT_S = 60


def tune(size: Size) -> Iterator[str]:
    """The exhaustive search tries every work-group of 16 work-items or more that the kernel allows."""
    device = shared_device(None)
    pixels = np.random.default_rng(0).integers(0, 256, (size.height, size.width), np.uint8)
    (stage,) = FilterLibrary(device).stages(Edit(filters=[_EXAMPLES / "emboss.cl"]), vet=False)
    with contextlib.closing(Tuner(device, Subject(stage, pixels, {}, _TIMEOUT_S))) as tuner:
        started_s = time.perf_counter()
        tuning = tuner.tune([({}, stage)])
        tuned_s, best = time.perf_counter() - started_s, tuning.rows[0].measured
        most = best.most_items[0]
        groups = [(x, y) for x in range(1, most + 1) for y in range(1, most // x + 1) if x * y >= 16]
        ranked = sorted(groups, key=lambda group: tuner.measure(stage, (group,), 2).device_ms)
        # The leaders and the tuner's choice are timed again side by side, so that luck favours neither.
        leaders = list(dict.fromkeys([*ranked[:20], best.groups[0]]))
        timed = tuner.side_by_side([(stage, (group,)) for group in leaders])
        final = {group: measured.device_ms for group, measured in zip(leaders, timed, strict=True)}
    winner = min(final, key=final.__getitem__)
    chosen_ms, best_ms = final[best.groups[0]], final[winner]
    yield f"emboss.cl at {size} on {device.name}: as it stands, {tuning.first.measured.device_ms:.4f} ms"
    yield f"--tune: {best.groups[0]} {chosen_ms:.4f} ms, from {len(tuning.rows)} in {tuned_s:.1f} s"
    yield f"exhaustive: {winner} {best_ms:.4f} ms, from {len(groups)}"
    yield f"--tune is {chosen_ms / best_ms - 1:.1%} behind; a copy takes {tuning.copy_ms:.4f} ms"


def play(size: Size) -> Iterator[str]:
    """Each example plays as fast as it can. A clip's frames start on the host, and are uploaded."""
    new = ReadOptions(new=str(size), fps=1000)
    with tempfile.TemporaryDirectory() as scratch:
        clip, frame_bytes = Path(scratch, "clip.y4m"), size.area * 3 // 2
        frame = b"FRAME\n" + np.random.default_rng(0).bytes(frame_bytes)
        clip.write_bytes(f"YUV4MPEG2 W{size.width} H{size.height} F120:1 Ip C420\n".encode() + frame * 60)
        for name, path, reading in [
            ("living.cl", None, new),
            ("fractal.cl", None, new),
            ("steady.cl", None, new),
            ("steady.cl", clip, ReadOptions()),
        ]:
            edit = Edit(filters=[_EXAMPLES / name])
            with Application(Settings(edit, size=size, bare=True, is_scripted=True)) as app:
                app.workspace.get(Files).start([path], Load(path, reading))
                app.settle()
                app.press([".", "."])
                app.settle()
                app.press(["Space"])
                device, count, shown = app.pane.device, 0, None
                before, started_s = device.host_bytes, time.perf_counter()
                while (elapsed_s := time.perf_counter() - started_s) < _PLAYED_S:
                    app.step(0.001)
                    if app.pane.renderer.is_current and app.pane.stages[0].moment != shown:
                        count, shown = count + 1, app.pane.stages[0].moment
                source = (
                    f"a clip of 120 frames a second and {frame_bytes:,} bytes a frame" if path else "--new"
                )
                yield (
                    f"{name} on {source}, {size}: {count / elapsed_s:.0f} frames a second, "
                    f"{(device.host_bytes - before) // max(count, 1):,} host bytes a frame"
                )


if __name__ == "__main__":
    wanted = Size(*map(int, sys.argv[2].split("x"))) if sys.argv[2:] else None
    lines = tune(wanted or Size(3840, 2160)) if sys.argv[1] == "tune" else play(wanted or Size(1920, 1080))
    for line in lines:
        print(line, flush=True)

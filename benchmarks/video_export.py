"""Raw-to-raw export against FFmpeg's filters.

Both read and write I420 files in one folder. Each time is the best of several, less the time that the same
tool takes over a one-frame clip, so neither is charged for starting up. clview's includes flushing to disk.
The work is not quite the same: FFmpeg rotates and filters each plane, and clview the RGB picture.
"""

from __future__ import annotations

import functools
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from viewer.base.geometry import Size
from viewer.editing.edit import Edit
from viewer.engine.clip_export import export_clip
from viewer.engine.stages import StageLoader
from viewer.media.opening import open_input
from viewer.media.write_options import WriteOptions
from viewer.picture.yuv import I420
from viewer.runtime.device import Device

CASES = {
    "turn 90°": (Edit(rotate=90), "transpose=cclock"),
    "rotate 30°, linear": (Edit(rotate=30, canvas="same", interp="linear"), "rotate=-30*PI/180"),
    "median 3": (Edit(filters=["median:size=3"]), "median=radius=1"),
    "median 3, rotate 30°": (
        Edit(filters=["median:size=3"], rotate=30, canvas="same", interp="linear"),
        "median=radius=1,rotate=-30*PI/180",
    ),
}


class Row(NamedTuple):
    case: str
    clview_fps: float
    ffmpeg_fps: float | None
    """None where FFmpeg is not installed."""


def measure(device: Device, size: Size, frames: int) -> list[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        short, long = Path(scratch, f"short_{size}.yuv"), Path(scratch, f"long_{size}.yuv")
        frame = np.random.default_rng(0).integers(16, 236, I420.frame_bytes(size), np.uint8).tobytes()
        short.write_bytes(frame)
        with long.open("wb") as file:
            file.writelines([frame] * (frames + 1))

        def fps(export: Callable[[Path, Path], None], output_size: Size) -> float:
            output = Path(scratch, f"out_{output_size}.yuv")
            export(short, output)
            best_s = [min(_seconds(export, clip, output) for _ in range(3)) for clip in (short, long)]
            return frames / (best_s[1] - best_s[0])

        rows = []
        for case, (edit, graph) in CASES.items():
            output_size = Size(*size[::-1]) if edit.rotate == 90 else size
            ours = fps(functools.partial(_with_clview, device, edit), output_size)
            theirs = (
                fps(functools.partial(_with_ffmpeg, size, graph), output_size)
                if shutil.which("ffmpeg")
                else None
            )
            rows.append(Row(case, ours, theirs))
        return rows


def _seconds(export: Callable[[Path, Path], None], clip: Path, output: Path) -> float:
    output.unlink()
    start_s = time.perf_counter()
    export(clip, output)
    return time.perf_counter() - start_s


def _with_clview(device: Device, edit: Edit, clip: Path, output: Path) -> None:
    with open_input(clip) as opened:
        export_clip(device, opened, StageLoader(device).stages(edit), edit, output, WriteOptions(force=True))


def _with_ffmpeg(size: Size, graph: str, clip: Path, output: Path) -> None:
    raw = ["-f", "rawvideo", "-pix_fmt", "yuv420p"]
    command = [
        "ffmpeg",
        "-v",
        "error",
        "-nostdin",
        "-y",
        *raw,
        "-s",
        str(size),
        "-i",
        str(clip),
        "-vf",
        graph,
    ]
    subprocess.run([*command, *raw, str(output)], check=True)

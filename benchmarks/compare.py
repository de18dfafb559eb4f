"""PSNR and SSIM against FFmpeg's two filters: `python -m benchmarks.compare [WxH [FRAMES]]`.

FFmpeg is the one inside PyAV, with its default threads. "In memory" times the measuring alone, and the
other rows the whole job from two files. Each figure is the best of three runs.
"""

from __future__ import annotations

import functools
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import numpy as np

from viewer.api.comparing import compare
from viewer.base.geometry import Size
from viewer.base.values import as_size
from viewer.engine.comparison import score_frames
from viewer.media.opening import open_input
from viewer.picture.frame import Frame
from viewer.runtime.device import Device, shared_device

CASES = {"8-bit": "yuv420p", "10-bit": "yuv420p10le"}


def measure(device: Device, size: Size, frames: int) -> Iterator[dict[str, Any]]:
    def row(case: str, ours: Callable[[], object], theirs: Callable[[], object]) -> dict[str, Any]:
        return {"case": case, **_speeds("clview", ours, frames), **_speeds("ffmpeg", theirs, frames)}

    with tempfile.TemporaryDirectory() as scratch:
        for case, layout in CASES.items():
            a, b = (_write(Path(scratch, f"{seed}.y4m"), size, layout, frames, seed) for seed in (0, 1))
            with open_input(a) as first, open_input(b) as second:
                ours = list(zip(first.frames(), second.frames(), strict=True))
            theirs = list(_decoded(a, b))
            yield row(
                f"{case}, in memory",
                functools.partial(_with_clview, device, ours),
                functools.partial(_with_ffmpeg, theirs),
            )
            del ours, theirs
            yield row(f"{case}, Y4M", functools.partial(compare, a, b), functools.partial(_from_files, a, b))


def _speeds(tool: str, job: Callable[[], object], frames: int) -> dict[str, float]:
    runs = []
    for _ in range(4):
        start_s, start_cpu_s = time.perf_counter(), time.process_time()
        job()
        runs.append((time.perf_counter() - start_s, time.process_time() - start_cpu_s))
    wall_s, cpu_s = map(min, zip(*runs[1:], strict=True))
    return {f"{tool}_fps": frames / wall_s, f"{tool}_cpu_ms": 1000 * cpu_s / frames}


def _write(path: Path, size: Size, layout: str, frames: int, seed: int) -> Path:
    is_deep = layout != "yuv420p"
    samples = np.random.default_rng(seed).integers(16, 236, size.area * 3 // 2, "<u2" if is_deep else "u1")
    with path.open("wb") as file:
        file.write(f"YUV4MPEG2 W{size.width} H{size.height} F25:1 C420{'p10' * is_deep}\n".encode())
        file.writelines([b"FRAME\n", samples.tobytes()] * frames)
    return path


def _with_clview(device: Device, pairs: list[tuple[Frame, Frame]]) -> None:
    for a, b in pairs:
        score_frames(device, a, b)


def _decoded(a: Path, b: Path) -> Iterator[tuple[av.VideoFrame, av.VideoFrame]]:
    with av.open(a) as first, av.open(b) as second:
        yield from zip(first.decode(video=0), second.decode(video=0), strict=True)


def _from_files(a: Path, b: Path) -> None:
    _with_ffmpeg(_decoded(a, b))


def _with_ffmpeg(pairs: Iterable[tuple[av.VideoFrame, av.VideoFrame]]) -> None:
    """As `ffmpeg -lavfi '[1]split[x][y];[0][x]psnr[z];[z][y]ssim'`."""
    graph, sources = av.filter.Graph(), []
    for index, pair in enumerate(pairs):
        if index == 0:
            shape = {"width": pair[0].width, "height": pair[0].height, "format": pair[0].format}
            sources = [graph.add_buffer(**shape, time_base=Fraction(1, 25)) for _ in pair]  # type: ignore[arg-type]
            split, psnr, ssim, sink = map(graph.add, ("split", "psnr", "ssim", "buffersink"))
            sources[0].link_to(psnr)
            sources[1].link_to(split)
            split.link_to(psnr, 0, 1)
            split.link_to(ssim, 1, 1)
            psnr.link_to(ssim)
            ssim.link_to(sink)
            graph.configure()
        for source, frame in zip(sources, pair, strict=True):
            source.push(frame)
        if index:  # The filters hold a frame back until they have seen the next.
            sink.pull()
    for source in sources:
        source.push(None)
    sink.pull()


if __name__ == "__main__":
    size_text, count_text = (*sys.argv[1:], *("1920x1080", "60")[len(sys.argv) - 1 :])
    for each in measure(shared_device(None), as_size(size_text, "the size"), int(count_text)):
        print(*(f"{k} {v:.4g}" if isinstance(v, float) else f"{v:18}" for k, v in each.items()), sep="   ")

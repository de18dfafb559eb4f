"""Time and memory against size: `clview render` with a median and a turn, from .npy to .npy."""

from __future__ import annotations

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.processes import clview
from viewer.base.geometry import Rect

_SIDES = [(64, 64), (6000, 4000), (40000, 3000), (19000, 12632)]
_EDIT = "--filter", "median", "--rotate", 2, "--canvas", "same", "--force"


def measure() -> Iterator[dict[str, Any]]:
    tile = np.random.default_rng(0).integers(0, 256, (1000, 1000, 3), np.uint8)
    with tempfile.TemporaryDirectory() as scratch:
        source, result, part = (Path(scratch, f"{name}.npy") for name in ("in", "out", "part"))
        for width, height in _SIDES:
            np.save(source, np.tile(tile, (height // 1000 + 1, width // 1000 + 1, 1))[:height, :width])
            started_s = time.perf_counter()
            peak_bytes = clview("render", source, "-o", result, *_EDIT)
            elapsed_s = time.perf_counter() - started_s
            # Between them, these cross a seam each way, and alone they are cut elsewhere or not at all.
            differing = 0
            for strip in Rect(7, height // 2 - 20, width - 7, 40), Rect(width // 2 - 20, 7, 40, height - 7):
                clview("render", source, "-o", part, "--crop", strip, *_EDIT)
                differing += int((np.load(result, "r")[strip.slices] != np.load(part)).sum())
            yield {
                "case": f"{width}x{height}",
                "MP": width * height / 1e6,
                "seconds": elapsed_s,
                "peak MB": round(peak_bytes / 1e6),
                "samples unlike a crop's": differing,
            }

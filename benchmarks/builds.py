"""The first use of each built-in on a small picture: every program that it needs is built, and launched.

Each case has a new context and empty caches. On a busy machine, trust the CPU time. For Linux.
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from typing import Any

from benchmarks.built_ins import JOBS, Job, filtered, noise, resampled
from viewer.picture.pixels import PixelFormat
from viewer.runtime.device import Device
from viewer.runtime.selection import choose_device

# Drivers read these as they start, so the cases run in a child.
_NO_DRIVER_CACHES = {"POCL_KERNEL_CACHE": "0", "CUDA_CACHE_DISABLE": "1", "NEO_CACHE_PERSISTENT": "0"}
# One of each sample type. Alpha makes the longest code, and grey a different one.
_FORMATS = PixelFormat(4, "uint8"), PixelFormat(1, "uint16"), PixelFormat(4, "float32")


def measure(only: str) -> Iterator[dict[str, Any]]:
    """Slowest first."""
    command, environment = [sys.executable, "-m", __name__, only], os.environ | _NO_DRIVER_CACHES
    done = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True)
    yield from sorted(map(json.loads, done.stdout.splitlines()), key=lambda row: -row["CPU s"])
    done.check_returncode()


def _cases() -> Iterator[tuple[str, Job, PixelFormat]]:
    yield "rotate", JOBS["rotate"], PixelFormat(3, "uint8")
    # A median's network grows with its window and its tile, and each interpolation is a program.
    networks = {option: partial(filtered, option) for option in map("median:size={}".format, (5, 9, 15))}
    turns = {f"rotate {name}": partial(resampled, rotate=30, interp=name) for name in ("linear", "lanczos")}
    jobs: dict[str, Job] = {**JOBS, **networks, **turns}
    for name, job in jobs.items():
        yield from ((name, job, pixel) for pixel in _FORMATS)


def _first_use(job: Job, pixel: PixelFormat) -> dict[str, float]:
    device, pixels = Device(choose_device()), noise(pixel)
    with tempfile.TemporaryDirectory() as cache:
        os.environ["XDG_CACHE_HOME"] = cache
        started_s, started_cpu_s = time.perf_counter(), _cpu_s()
        job(device, pixels)
        times = {"CPU s": _cpu_s() - started_cpu_s, "clock s": time.perf_counter() - started_s}
    device.close()
    return times


def _cpu_s() -> float:
    """With that of children, since PoCL runs a linker."""
    used = os.times()
    return used.user + used.system + used.children_user + used.children_system


def _print_rows(only: str) -> None:
    for name, job, pixel in _cases():
        if only in (case := f"{name}, {pixel.channels} × {pixel.sample}"):
            print(json.dumps({"case": case, **_first_use(job, pixel)}), flush=True)


if __name__ == "__main__":
    _print_rows(sys.argv[1])

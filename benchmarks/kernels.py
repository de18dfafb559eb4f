"""Each kernel beside its peers, in turn, on the same random RGBA.

On a GPU: 3840x2160, already on the card, by the host's clock around a finished call.
On a CPU: 1920x1080, `viewer.render` from array to array, in RGB and grey too.
"""

from __future__ import annotations

import re
import statistics
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

import viewer
from benchmarks import peers
from benchmarks.cases import CASES, Call, Case, Timing, peer_columns, peer_timings, take_turns
from viewer.engine.stages import FilterLibrary
from viewer.picture.pixels import Pixels
from viewer.pipeline.chain import filtered
from viewer.pipeline.download import to_array
from viewer.pipeline.export import edited
from viewer.pipeline.source import HostSource, Resident
from viewer.runtime import transfer
from viewer.runtime.device import Device
from viewer.runtime.stopwatch import Stopwatch
from viewer.runtime.surface import Surface


def measure(device: Device, only: str, budget_s: float) -> Iterator[dict[str, Any]]:
    shape, rng = (2160, 3840, 4) if device.like_gpu else (1080, 1920, 4), np.random.default_rng(0)
    pictures = {
        sample: rng.integers(0, np.iinfo(sample).max, shape, sample, True) for sample in ("uint8", "uint16")
    }
    pictures["float32"] = rng.random(shape, np.float32)
    rivals = dict(peers.ON_GPU if device.like_gpu else peers.ON_CPU)
    profiled = Device(device.info, device.context, profile=True)
    counts = (4,) if device.like_gpu else (4, 3, 1)
    for case in (replace(case, channels=count) for case in CASES for count in counts):
        if not re.search(only, str(case)):
            continue
        pixels = np.ascontiguousarray(pictures[case.sample][..., : case.channels].squeeze())
        ours = Timing(_on_device(device, case, pixels) if device.like_gpu else _from_array(case, pixels))
        theirs = peer_timings(rivals, case, pixels, absent=(ImportError, OSError))
        take_turns([ours, *theirs.values()], budget_s)
        row: dict[str, Any] = {"case": str(case), "clview ms": ours.median_ms}
        if not device.like_gpu:
            row["kernel alone ms"] = _kernels_alone_ms(profiled, case, pixels, budget_s / 2)
        row |= peer_columns(ours, theirs)
        if theirs:
            row["differences"] = ", ".join(
                f"{_difference(case, ours.result, each.result):.3g}" for each in theirs.values()
            )
        yield row


def _from_array(case: Case, pixels: Pixels) -> Call:
    edit = case.edit
    return Call(lambda: viewer.render(pixels, edit), np.asarray)


def _kernels_alone_ms(device: Device, case: Case, pixels: Pixels, budget_s: float) -> float:
    """By the driver's own clock, with no Python and no waking of threads."""
    stages, times_ms = FilterLibrary(device).stages(case.edit), []

    def run() -> Pixels:
        watch = Stopwatch()
        source = filtered(
            HostSource(device, pixels), stages, linear=False, watches=dict.fromkeys(stages, watch)
        )
        with device.timing(watch):
            result = to_array(edited(source, (), case.edit))
        times_ms.append(watch.elapsed_ms)
        return result

    take_turns([Timing(Call(run, np.asarray))], budget_s)
    return statistics.median(times_ms[1:])


def _on_device(device: Device, case: Case, pixels: Pixels) -> Call:
    source = Resident(device, transfer.upload(device, pixels))
    result, rect = edited(source, FilterLibrary(device).stages(case.edit), case.edit), source.size.rect

    def run() -> Surface:
        if case.operation == "copy":
            transfer.paste(device, source.surface, surface := device.surface(rect, source.format))
        else:
            surface = result.read(rect)
        device.finish()
        return surface

    return Call(run, lambda surface: transfer.download(device, surface))


def _difference(case: Case, ours: Pixels, theirs: Pixels) -> float:
    """The largest, in the middle of the picture, in levels of 255.

    No peer weights colour by alpha, so where we do, alpha itself is what can be compared.
    """
    ours, theirs, (height, width) = np.atleast_3d(ours), np.atleast_3d(theirs), ours.shape[:2]
    part = np.s_[
        height // 3 : -height // 3,
        width // 3 : -width // 3,
        3 if case.channels == 4 and case.operation not in ("median", "erode") else 0 :,
    ]
    full_scale = 1 if case.sample == "float32" else np.iinfo(case.sample).max
    return float(np.abs(ours[part].astype(np.float64) - theirs[part]).max()) * 255 / full_scale

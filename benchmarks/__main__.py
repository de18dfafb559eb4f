"""Prints a Markdown table for each suite, and writes the same as JSON."""

from __future__ import annotations

import argparse
import json
import logging
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from benchmarks import browsing, builds, compare, end_to_end, hdr, kernels, photo, size, video_export, window
from viewer.base.geometry import Size
from viewer.runtime.device import Device, shared_device

_HD = Size(1920, 1080)
SUITES: dict[str, Callable[[Device, argparse.Namespace], Iterable[dict[str, Any]]]] = {
    "end-to-end": lambda device, options: end_to_end.measure(device, options.seconds),
    "kernels": lambda device, options: kernels.measure(device, options.only, options.seconds),
    "photo": lambda device, options: photo.measure(device, options.only, options.seconds),
    "builds": lambda _, options: builds.measure(options.only),
    "window": lambda device, _: window.measure(on_gpu=device.like_gpu),
    "browsing": lambda device, _: browsing.measure(on_gpu=device.like_gpu),
    "video": lambda device, _: (row._asdict() for row in video_export.measure(device, _HD, 60)),
    "compare": lambda device, _: compare.measure(device, _HD, 60),
    "hdr": lambda device, _: hdr.measure(device),
    "size": lambda *_: size.measure(),
}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("--suite", action="append", choices=SUITES, help="repeatable; the default is all")
    parser.add_argument("--only", default="", help="only the kernels or builds whose names match this")
    parser.add_argument("--seconds", type=float, default=0.5, help="to spend on each kernel and peer")
    parser.add_argument("--json", type=Path, default=Path("benchmark.json"))
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    device = shared_device(None)
    results: dict[str, Any] = {"device": device.name}
    print(device.name)
    for suite in options.suite or SUITES:
        results[suite] = []
        try:
            results[suite].extend(SUITES[suite](device, options))
        finally:
            print(f"\n{table(results[suite])}", flush=True)
            options.json.write_text(json.dumps(results, indent=2) + "\n")


def table(rows: list[dict[str, Any]]) -> str:
    columns = list(dict.fromkeys(key for row in sorted(rows, key=len, reverse=True) for key in row))
    lines = [columns, ["---"] * len(columns), *([_cell(row.get(key)) for key in columns] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.3g}" if value < 100 else f"{value:.0f}"
    return "" if value is None else str(value)


main()

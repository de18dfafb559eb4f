"""Prints a Markdown table for each suite, and writes the same as JSON."""

from __future__ import annotations

import argparse
import json
import logging
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from benchmarks import builds, end_to_end, kernels, photo, size, video_export
from viewer.base.geometry import Size
from viewer.runtime.device import shared_device

SUITES = ("end-to-end", "kernels", "photo", "builds", "window", "video", "size")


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
        if suite == "kernels":
            rows: Iterable[dict[str, Any]] = kernels.measure(device, options.only, options.seconds)
        elif suite == "photo":
            rows = photo.measure(device, options.only, options.seconds)
        elif suite == "end-to-end":
            rows = end_to_end.measure(device, options.seconds)
        elif suite == "builds":
            rows = builds.measure(options.only)
        elif suite == "window":
            from benchmarks import window

            rows = window.measure(on_gpu=device.like_gpu)
        elif suite == "video":
            rows = (row._asdict() for row in video_export.measure(device, Size(1920, 1080), 60))
        else:
            rows = size.measure()
        results[suite] = []
        try:
            results[suite].extend(rows)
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

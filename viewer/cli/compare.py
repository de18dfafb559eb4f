"""`clview compare A B`."""

from __future__ import annotations

import csv
import json
import math
import sys
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from viewer.base import notices
from viewer.base.errors import UsageError
from viewer.base.values import as_integer, as_number
from viewer.cli.options import reading_from
from viewer.engine.comparison import Comparison, Figures, figures_of
from viewer.pipeline.measuring.fidelity import lowest_psnr_db
from viewer.runtime.device import shared_device
from viewer.runtime.drivers.opencl import driver_errors


def run(options: Namespace) -> int:
    if options.json and options.csv:
        raise UsageError("give --json or --csv, not both")
    offset = as_integer(options.offset or 0, "--offset")
    least_db = None if options.min_psnr is None else as_number(options.min_psnr, "--min-psnr")
    first, second = (None if name == "-" else Path(name) for name in (options.first, options.second))
    reading, device = reading_from(options), shared_device(options.device)
    with driver_errors(), Comparison.opened(device, first, second, reading, offset) as comparison:
        (_print_json if options.json else _print_csv if options.csv else _print_table)(comparison)

    failures = [] if least_db is None else list(_failures(comparison, least_db))
    for failure in failures:
        notices.error(failure)
    return int(bool(failures))


def _failures(comparison: Comparison, least_db: float) -> Iterator[str]:
    worst = comparison.worst
    if (lowest_db := lowest_psnr_db(worst.score)) < least_db:
        plane = min(worst.score, key=lambda name: worst.score[name].psnr_db).upper()
        yield f"frame {worst.frame} has {lowest_db:.2f} dB in {plane}, under --min-psnr {least_db:g}"
    if not comparison.is_complete:
        yield "frames are missing, which fails --min-psnr; to judge a part of the clips, give --frames A:B"


def _print_table(comparison: Comparison) -> None:
    count = 0
    for count, each in enumerate(comparison.scores(), 1):
        if count == 1:
            print(f"PSNR in dB, SSIM and the largest error, of {comparison.measured}")
            names = [f"{metric} {plane.upper()}" for metric in ("PSNR", "SSIM") for plane in each.score]
            print(_row("frame", *names, "largest"))
        print(_row(each.frame, *_cells(each.figures)))
    if count > 1:
        print(_row("mean", *_cells(comparison.report()["mean"])))
        print(_row("worst", *_cells(figures_of(comparison.worst.score))), f" frame {comparison.worst.frame}")


def _cells(figures: Figures) -> list[str]:
    return [
        *(f"{value:.2f}" for value in figures["psnr"].values()),
        *("-" if value is None else f"{value:.5f}" for value in figures["ssim"].values()),
        f"{figures['largest_error']:.6g}",
    ]


def _row(*cells: object) -> str:
    return " ".join(f"{cell:>8}" for cell in cells)


def _print_csv(comparison: Comparison) -> None:
    writer, planes = csv.writer(sys.stdout, lineterminator="\n"), None
    for each in comparison.scores():
        if planes is None:
            planes = list(each.score)
            names = [f"{metric}_{plane}" for metric in ("psnr", "ssim") for plane in planes]
            writer.writerow(["frame", *names, "largest_error", "second_frame"])
        figures = each.figures
        values = [*map(figures["psnr"].get, planes), *map(figures["ssim"].get, planes)]
        writer.writerow([each.frame, *values, figures["largest_error"], each.second_frame])


def _print_json(comparison: Comparison) -> None:
    for _ in comparison.scores():
        pass
    print(json.dumps(_finite(comparison.report()), indent=2))


def _finite(value: object) -> object:
    """JSON has no infinity. Minus infinity stays a number, or the worst PSNR would read as the best."""
    if isinstance(value, dict):
        return {key: _finite(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_finite, value))
    return None if value == math.inf else -sys.float_info.max if value == -math.inf else value

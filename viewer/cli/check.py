"""`clview check KERNEL.cl [INPUT]`."""

from __future__ import annotations

import contextlib
import json
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from viewer.base import notices, resources
from viewer.base.errors import UsageError, ViewerError, printable
from viewer.base.limits import KERNEL_SECONDS
from viewer.base.values import as_number
from viewer.cli.overwriting import check_outputs, files_of_step
from viewer.engine.checking import Verdict, check_kernel
from viewer.engine.frames import open_source
from viewer.filters.step import FilterStep
from viewer.kernel_check.tuning import Row, Tuning
from viewer.media.writing import check_destination, write_picture
from viewer.picture.frame import Frame
from viewer.pipeline.download import to_array
from viewer.runtime.device import shared_device

_LONGEST_TIMEOUT_S = 86400
_ROWS_SHOWN = 12


def run(options: Namespace) -> int:
    tolerance = None if options.tolerance is None else as_number(options.tolerance, "--tolerance")
    limit_s = KERNEL_SECONDS.value if options.timeout is None else as_number(options.timeout, "--timeout")
    if (tolerance or 0) < 0 or limit_s <= 0:
        raise UsageError("--tolerance must be 0 or more, and --timeout above 0")
    if not options.reference and (options.error_map or tolerance is not None):
        raise UsageError("--tolerance and --error-map need a --reference to compare with")
    read: list[Path | str | None] = [options.input or resources.SAMPLE, options.reference]
    with contextlib.suppress(ViewerError):  # What is wrong with the kernel is reported as a fault.
        read += files_of_step(FilterStep.of(options.kernel))
    check_outputs([options.error_map, options.marks], read)
    for name in filter(None, (options.error_map, options.marks)):
        check_destination(Path(name), force=options.force)

    device = shared_device(options.device)
    path = None if options.input == "-" else Path(options.input or resources.SAMPLE)
    pixels = to_array(open_source(device, path))
    verdict = check_kernel(
        device,
        options.kernel,
        pixels,
        limit_s=min(limit_s, _LONGEST_TIMEOUT_S),
        reference=Path(options.reference) if options.reference else None,
        tolerance=tolerance,
        tune=options.tune,
    )
    for warning in verdict.warnings:
        notices.warn(f"{Path(verdict.kernel).name} {warning}")
    if options.marks and verdict.outcome:
        write_picture(Path(options.marks), Frame(verdict.outcome.marked), force=options.force)
    if options.error_map and verdict.comparison:
        write_picture(Path(options.error_map), Frame(verdict.comparison.error_map()), force=options.force)
    for fault in verdict.faults:
        if fault.kind in ("compile", "reference") and fault.first is None:
            notices.error(fault)
    if options.json:
        print(json.dumps(verdict.as_json(), indent=2))
    else:
        print(*map(printable, _lines(verdict)), sep="\n")
    return int(bool(verdict.faults))


def _lines(verdict: Verdict) -> Iterator[str]:
    count = len(verdict.faults)
    yield f"{verdict.kernel}: {count or 'no'} fault{'s' * (count > 1)} found on {verdict.device}"
    for fault in verdict.faults:
        place = f" at {fault.size}" if fault.size else ""
        yield f"  {fault.kind}{place}: {str(fault).splitlines()[0].rstrip('; ')}"
    if comparison := verdict.comparison:
        yield (
            f"  against the reference: largest error {comparison.largest_error:g} "
            f"(tolerance {comparison.tolerance:g}), PSNR {comparison.psnr_db:.1f} dB"
        )
    if verdict.outcome:
        passes = verdict.outcome.passes
        for number, each in enumerate(passes, 1):
            name = f"pass {number}, {each.kernel}, {each.device_ms:.3f} ms" if passes[1:] else "launch"
            yield f"  {name}: {each.launch}"
        yield f"  time on the device: {verdict.outcome.device_ms:.3f} ms at {verdict.sizes[0]}"
    if verdict.sizes:
        yield f"  sizes tried: {' '.join(map(str, verdict.sizes))}"
    if verdict.tuning:
        yield from _table(verdict.tuning)


def _table(tuning: Tuning) -> Iterator[str]:
    def cells(row: Row, note: str = "") -> list[str]:
        measured = row.measured
        groups = " ".join("x".join(map(str, group)) for group in measured.groups)
        macros = " ".join(map("=".join, row.defines.items()))
        speed = f"{measured.device_ms:.4f}", f"{tuning.gb_per_s(measured.device_ms):.1f}"
        return [*speed, groups, macros, note or ("same" if measured.is_same else "DIFFERENT")]

    table = [["ms", "GB/s", "group", "macros", "result"], *map(cells, tuning.rows[:_ROWS_SHOWN])]
    table.append(cells(tuning.first, "the first"))
    table.append([f"{tuning.copy_ms:.4f}", f"{tuning.gb_per_s(tuning.copy_ms):.1f}", "", "", "a plain copy"])
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    yield f"  tuning, the fastest {min(len(tuning.rows), _ROWS_SHOWN)} of {len(tuning.rows)}:"
    for line in table:
        numbers, words = map(str.rjust, line[:2], widths), map(str.ljust, line[2:], widths[2:])
        yield "    " + "  ".join([*numbers, *words]).rstrip()
    for defines, reason in tuning.failures:
        yield f"    {' '.join(map('='.join, defines.items()))} failed: {reason.splitlines()[0]}"
    if best := next((row for row in tuning.rows if row.measured.is_same), None):
        settings = [f"@define {name}={value}" for name, value in best.defines.items()]
        for kernel, group, is_free in zip(
            tuning.kernels, best.measured.groups, best.measured.most_items, strict=True
        ):
            if is_free and tuning.kernels[1:]:
                settings.append(f"group={','.join(map(str, group))} in @pass {kernel}")
            elif is_free:
                settings.append(f"@group {' '.join(map(str, group))}")
        yield f"  to keep the best: {'; '.join(settings) or 'nothing need change'}"

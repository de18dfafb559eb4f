"""One check from start to end, and what it found."""

from __future__ import annotations

import contextlib
import itertools
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from viewer.base.errors import FileError, KernelError, UsageError
from viewer.base.geometry import Size
from viewer.base.values import shown
from viewer.editing.edit import Edit
from viewer.engine.stages import FilterLibrary
from viewer.filters.step import split_option
from viewer.kernel_check.examination import Outcome, Subject, examine
from viewer.kernel_check.faults import Fault
from viewer.kernel_check.reference import Comparison, compare, expected_from
from viewer.kernel_check.sandbox import DiedError, Sandbox
from viewer.kernel_check.tuning import Row, Tuner, Tuning
from viewer.picture.pixels import Pixels
from viewer.pipeline.chain import Stage, filtered
from viewer.pipeline.download import to_array
from viewer.pipeline.source import HostSource
from viewer.runtime.device import Device

_MOST_VARIANTS = 256


@dataclass
class Verdict:
    kernel: str
    device: str
    sizes: list[Size] = field(default_factory=list)
    """The sizes that were tried, the input's first."""
    faults: list[Fault] = field(default_factory=list)
    """One fault of each kind, from the first size that showed that kind."""
    warnings: list[str] = field(default_factory=list)
    """Signs that the kernel expects other settings."""
    outcome: Outcome | None = None
    comparison: Comparison | None = None
    tuning: Tuning | None = None

    def add(self, fault: Fault) -> None:
        if all(fault.kind != known.kind for known in self.faults):
            self.faults.append(fault)

    def as_json(self) -> dict[str, Any]:
        comparison = self.comparison
        return {
            "ok": not self.faults,
            "kernel": self.kernel,
            "device": self.device,
            "sizes": [str(size) for size in self.sizes],
            "device_ms": self.outcome and round(self.outcome.device_ms, 4),
            "passes": [
                {"kernel": each.kernel, "device_ms": round(each.device_ms, 4)}
                for each in (self.outcome.passes if self.outcome else ())
            ],
            "warnings": self.warnings,
            "faults": [
                {
                    "kind": fault.kind,
                    "count": fault.count,
                    "first": fault.first and {"x": fault.first[0], "y": fault.first[1]},
                    "size": fault.size and str(fault.size),
                    "message": str(fault),
                }
                for fault in self.faults
            ],
            "reference": comparison
            and {
                "largest_error": _finite(comparison.largest_error),
                "psnr_db": _finite(comparison.psnr_db),
                "tolerance": comparison.tolerance,
            },
            "tuning": self.tuning and [_row_as_json(self.tuning, row) for row in self.tuning.rows],
        }


def check_kernel(
    device: Device,
    option: str,
    pixels: Pixels,
    *,
    limit_s: float,
    reference: Path | None = None,
    tolerance: float | None = None,
    tune: Sequence[str] | None = None,
) -> Verdict:
    """`option` is as `--filter` takes it. An error in the kernel or the reference is a fault.

    `tune` has a `NAME=A B C` for each macro to be tuned, or none for the work-groups alone.
    """
    macros = None if tune is None else _macro_values(tune)
    verdict = Verdict(split_option(option)[0], device.name)
    try:
        subject = _subject(device, _with_macros(option, macros or {}), pixels, limit_s)
        verdict.warnings += subject.stage.declaration.doubts
        for answer in (sandbox := Sandbox(device)).run(examine, subject):
            if isinstance(answer, Size):
                verdict.sizes.append(answer)
            elif isinstance(answer, str):
                verdict.warnings.append(answer)
            elif isinstance(answer, Fault):
                verdict.add(answer)
            else:
                verdict.outcome = answer
        sandbox.close()
        if macros is not None:
            with contextlib.closing(Tuner(device, subject)) as tuner:
                verdict.tuning = tuner.tune(_variants(device, subject.stage, macros))
    except DiedError as death:
        verdict.add(Fault(death.kind, size=verdict.sizes[-1] if verdict.sizes else None, detail=str(death)))
    except KernelError as error:
        verdict.sizes.clear()
        verdict.add(Fault("compile", detail=str(error)))
    if reference and verdict.outcome:
        params = subject.stage.values.items()
        values = {key: np.array(value) if isinstance(value, tuple) else value for key, value in params}
        try:
            expected = expected_from(reference, pixels, {**values, **subject.pictures})
            verdict.comparison = comparison = compare(verdict.outcome.result, expected, reference, tolerance)
        except FileError as error:
            verdict.add(Fault("reference", detail=str(error)))
            return verdict
        if comparison.largest_error > comparison.tolerance:
            verdict.add(Fault.among("reference", comparison.errors > comparison.tolerance, subject.size))
    return verdict


def _macro_values(tune: Sequence[str]) -> dict[str, list[str]]:
    macros = {}
    for text in tune:
        if not (match := re.fullmatch(r"\s*([A-Za-z_]\w*)\s*=\s*(\S.*)", text, re.ASCII)):
            raise UsageError(f"--tune takes 'NAME=A B C', not {shown(text)}; name the picture before --tune")
        macros[match[1]] = list(dict.fromkeys(re.split(r"[\s,;]+", match[2].strip(" ,;"))))
    if math.prod(map(len, macros.values())) > _MOST_VARIANTS:
        raise UsageError(f"--tune is given more combinations than the limit of {_MOST_VARIANTS}")
    return macros


def _with_macros(option: str, macros: Mapping[str, list[str]]) -> dict[str, Any]:
    """The filter with each tuned macro's first value, whose result the others are compared with."""
    name, given = split_option(option)
    first = {macro: values[0] for macro, values in macros.items()}
    return {"name": name, "params": given | ({"@define": _defines(given, first)} if first else {})}


def _defines(given: Mapping[str, object], more: Mapping[str, str]) -> str:
    return "; ".join([*map(str, filter(None, [given.get("@define")])), *map("=".join, more.items())])


def _variants(
    device: Device, stage: Stage, macros: Mapping[str, list[str]]
) -> Iterator[tuple[dict[str, str], Stage | str]]:
    for macro in macros:
        if f"does not use the macro {macro}" in stage.declaration.doubts:
            raise UsageError(f"--tune: {stage.step.label} does not use the macro {macro}")
    for values in itertools.product(*macros.values()):
        defines = dict(zip(macros, values, strict=True))
        step = stage.step.with_setting("@define", _defines(stage.step.params, defines))
        try:
            yield defines, FilterLibrary(device).stages(Edit(filters=[step]), vet=False)[0]
        except (KernelError, UsageError) as error:
            yield defines, str(error)


def _row_as_json(tuning: Tuning, row: Row) -> dict[str, Any]:
    measured, groups = row.measured, ["x".join(map(str, group)) for group in row.measured.groups]
    passes = zip(tuning.kernels, groups, measured.times_ms, strict=True)
    return {
        "group": " ".join(groups),
        "defines": dict(row.defines),
        "device_ms": round(measured.device_ms, 5),
        "same": measured.is_same,
        "gb_per_s": round(tuning.gb_per_s(measured.device_ms), 2),
        "passes": [{"kernel": name, "group": group, "device_ms": round(ms, 5)} for name, group, ms in passes],
    }


def _subject(device: Device, option: Mapping[str, Any], pixels: Pixels, limit_s: float) -> Subject:
    # The check is its own trial.
    (stage,) = FilterLibrary(device).stages(Edit(filters=[option]), vet=False)
    filtered(HostSource(device, pixels), [stage], linear=False)  # Refuses a second picture of the wrong size.
    pictures = {name: to_array(source) for name, source in stage.pictures}
    return Subject(replace(stage, pictures=()), pixels, pictures, limit_s)


def _finite(number: float) -> float | None:
    """JSON has no infinity."""
    return number if math.isfinite(number) else None

"""One check from start to end, and what it found."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from viewer.base.errors import FileError, KernelError
from viewer.base.geometry import Size
from viewer.editing.edit import Edit
from viewer.engine.stages import FilterLibrary
from viewer.filters.step import split_option
from viewer.kernel_check.examination import Outcome, Subject, examine
from viewer.kernel_check.faults import Fault
from viewer.kernel_check.reference import Comparison, compare, expected_from
from viewer.kernel_check.sandbox import DiedError, Sandbox
from viewer.picture.pixels import Pixels
from viewer.pipeline.chain import filtered
from viewer.pipeline.download import to_array
from viewer.pipeline.source import HostSource
from viewer.runtime.device import Device


@dataclass
class Verdict:
    kernel: str
    device: str
    sizes: list[Size] = field(default_factory=list)
    """The sizes that were tried, the input's first."""
    faults: list[Fault] = field(default_factory=list)
    """One fault of each kind, from the first size that showed that kind."""
    launch: str | None = None
    """How the kernel was run on the input, in words."""
    outcome: Outcome | None = None
    comparison: Comparison | None = None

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
        }


def check_kernel(
    device: Device,
    option: str,
    pixels: Pixels,
    *,
    limit_s: float,
    reference: Path | None = None,
    tolerance: float | None = None,
) -> Verdict:
    """`option` is as `--filter` takes it. An error in the kernel or the reference is a fault."""
    verdict = Verdict(split_option(option)[0], device.name)
    try:
        subject = _subject(device, option, pixels, limit_s)
        for answer in Sandbox(device).run(examine, subject):
            if isinstance(answer, Size):
                verdict.sizes.append(answer)
            elif isinstance(answer, str):
                verdict.launch = answer
            elif isinstance(answer, Fault):
                verdict.add(answer)
            else:
                verdict.outcome = answer
    except DiedError as death:
        verdict.add(Fault(death.kind, size=verdict.sizes[-1] if verdict.sizes else None, detail=str(death)))
    except KernelError as error:
        verdict.sizes.clear()
        verdict.add(Fault("compile", detail=str(error)))
    if reference and verdict.outcome:
        params = subject.stage.step.params.items()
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


def _subject(device: Device, option: str, pixels: Pixels, limit_s: float) -> Subject:
    # The check is its own trial.
    (stage,) = FilterLibrary(device).stages(Edit(filters=[option]), vet=False)
    filtered(HostSource(device, pixels), [stage], linear=False)  # Refuses a second picture of the wrong size.
    pictures = {name: to_array(source) for name, source in stage.pictures}
    return Subject(replace(stage, pictures=()), pixels, pictures, limit_s)


def _finite(number: float) -> float | None:
    """JSON has no infinity."""
    return number if math.isfinite(number) else None

"""What is timed, and how."""

from __future__ import annotations

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from viewer.editing.edit import Edit
from viewer.picture.pixels import Pixels

ANGLE_DEG = 30


@dataclass(frozen=True)
class Case:
    operation: str
    """`copy`, `rotate`, or a filter's name."""
    value: Any = None
    """The interpolation, size or sigma."""
    sample: str = "uint8"
    channels: int = 4

    @property
    def edit(self) -> Edit:
        if self.operation == "rotate":
            return Edit(rotate=ANGLE_DEG, canvas="same", interp=self.value)
        key = "sigma" if self.operation in ("gaussian", "bilateral") else "size"
        return Edit() if self.operation == "copy" else Edit(filters=[f"{self.operation}:{key}={self.value}"])

    def __str__(self) -> str:
        words = self.operation, self.value, self.sample, {1: "grey", 3: "RGB"}.get(self.channels)
        return " ".join(str(word) for word in words if word not in (None, "uint8"))


class Call(NamedTuple):
    run: Callable[[], object]
    """Does the whole job again, and waits for it."""
    fetch: Callable[[Any], Pixels]
    """Brings what `run` returned to the host. It is not timed."""


CASES = [
    Case("copy"),
    *(Case("rotate", interp) for interp in ("linear", "cubic")),
    *(Case("median", size) for size in (3, 5, 7, 9, 15, 31, 101)),
    *(Case("gaussian", sigma) for sigma in (2, 3, 8, 32, 100)),
    *(Case(name, size) for name in ("box", "erode") for size in (5, 101)),
    *(Case("bilateral", sigma) for sigma in (3, 30)),
    *(
        Case(operation, value, sample)
        for sample in ("uint16", "float32")
        for operation, value in (
            ("rotate", "linear"),
            ("median", 3),
            ("median", 5),
            ("median", 31),
            ("median", 101),
            ("gaussian", 3),
        )
    ),
]


def median_ms(call: Call, budget_s: float) -> tuple[float, Pixels]:
    """The median of 3 to 200 runs, as the budget allows, after one to warm up; and the result."""
    result = call.fetch(call.run())
    times_s: list[float] = []
    while len(times_s) < 3 or (len(times_s) < 200 and sum(times_s) < budget_s):
        started_s = time.perf_counter()
        call.run()
        times_s.append(time.perf_counter() - started_s)
    return statistics.median(times_s) * 1000, result

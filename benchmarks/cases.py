"""What is timed, and how."""

from __future__ import annotations

import statistics
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from viewer.editing.edit import Edit
from viewer.picture.pixels import Pixels

ANGLE_DEG = 30
_TURNS = 8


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


class Timing:
    """A call's result and its times. The first run gives the result, and warms up."""

    def __init__(self, call: Call) -> None:
        self.result = call.fetch(call.run())
        self._run = call.run
        self._times_s: list[float] = []

    @property
    def median_ms(self) -> float:
        return statistics.median(self._times_s) * 1000

    def run_up_to(self, share: float, budget_s: float) -> None:
        """Go on to `share` of the whole, which is 3 to 200 runs, as the budget allows."""
        times_s = self._times_s
        while len(times_s) < 3 * share or (len(times_s) < 200 * share and sum(times_s) < budget_s * share):
            started_s = time.perf_counter()
            self._run()
            times_s.append(time.perf_counter() - started_s)


def take_turns(timings: Sequence[Timing], budget_s: float) -> None:
    """Time each for `budget_s`, in short turns, so that a slow spell on a shared host falls on all alike."""
    for turn in range(1, _TURNS + 1):
        for timing in timings:
            timing.run_up_to(turn / _TURNS, budget_s)


def peer_timings(
    peers: dict[str, Callable[..., Call | None]],
    *arguments: object,
    absent: tuple[type[Exception], ...] = (ImportError,),
) -> dict[str, Timing]:
    """Of the peers that can do the job. One that raises an `absent` error is removed from `peers`."""
    timings = {}
    for name, peer in list(peers.items()):
        try:
            if call := peer(*arguments):
                timings[name] = Timing(call)
        except absent as error:
            print(f"{name} is left out: {error}", file=sys.stderr)
            del peers[name]
    return timings


def peer_columns(ours: Timing, theirs: dict[str, Timing]) -> dict[str, float]:
    """Each peer's time, and the fastest over ours."""
    columns = {f"{name} ms": each.median_ms for name, each in theirs.items()}
    return columns | {"fastest / ours": min(columns.values()) / ours.median_ms} if theirs else {}

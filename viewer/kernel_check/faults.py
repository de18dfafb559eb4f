"""What can be wrong with a kernel. The kinds' names are part of `clview check --json`."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
import numpy.typing as npt

from viewer.base.geometry import Size

Kind = Literal[
    "compile",
    "crash",
    "hang",
    "unwritten",
    "not-finite",
    "unstable",
    "stray-read",
    "stray-write",
    "reach",
    "reference",
]


class Mark(NamedTuple):
    colour: str
    rgb: tuple[float, float, float]


MARKS: dict[Kind, Mark] = {
    "unwritten": Mark("magenta", (1, 0, 1)),
    "not-finite": Mark("red", (1, 0, 0)),
    "unstable": Mark("yellow", (1, 1, 0)),
    "stray-read": Mark("cyan", (0, 1, 1)),
}
"""The faults that belong to a pixel, in the order of their bits in kernels/bench/faults.cl."""

_WORDING: dict[Kind, str] = {
    "unwritten": "{} never written",
    "not-finite": "{} with NaN or infinity",
    "unstable": "{} differing from run to run",
    "stray-read": "{} depending on memory outside a buffer, or on what the destination held",
    "stray-write": "{} written out of bounds",
    "reach": "{} changing when the picture is cut into tiles, so @reach does not hold",
    "reference": "{} further from the reference than the tolerance",
}


@dataclass(frozen=True)
class Fault:
    kind: Kind
    count: int = 1
    first: tuple[int, int] | None = None
    """The `(x, y)` of the first faulty pixel, in reading order."""
    size: Size | None = None
    """The size of the picture that showed the fault."""
    detail: str = ""

    @classmethod
    def among(cls, kind: Kind, is_faulty: npt.NDArray[Any], size: Size) -> Fault:
        """The fault that the `(H, W)` mask `is_faulty` describes. The count may be 0."""
        y, x = divmod(int(np.argmax(is_faulty)), is_faulty.shape[1])
        return cls(kind, int(np.count_nonzero(is_faulty)), (x, y), size)

    def __str__(self) -> str:
        if self.kind not in _WORDING or self.first is None:
            return self.detail
        what = _WORDING[self.kind].format(f"{self.count:,} pixel{'s' * (self.count != 1)}")
        return f"{what}, first at {self.first}{f', which is {self.detail}' if self.detail else ''}"

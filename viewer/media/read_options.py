"""How to read an input: the options that are never part of a recipe."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass

from viewer.base.errors import UsageError
from viewer.base.values import as_choice, shown
from viewer.media.video.raw_format import RawFormat
from viewer.picture.yuv import MATRICES, RANGES


@dataclass(frozen=True)
class ReadOptions:
    """Which frame to read, from 0, and how to read YUV. `raw` is `WxH:LAYOUT[:STRIDE]`."""

    frame: int | None = None
    raw: str | None = None
    matrix: str | None = None
    range: str | None = None

    def __post_init__(self) -> None:
        if (frame := self.frame) is not None:
            if isinstance(frame, bool) or not hasattr(frame, "__index__") or frame < 0:
                raise UsageError(f"--frame is a whole number from 0, not {shown(frame)}")
            object.__setattr__(self, "frame", int(frame))
        if self.raw is not None:
            RawFormat.parse(str(self.raw))
        if self.matrix is not None:
            matrix = str(self.matrix).lower().removeprefix("bt").removeprefix(".")
            object.__setattr__(self, "matrix", as_choice(matrix, MATRICES, "--matrix"))
        if self.range is not None:
            object.__setattr__(self, "range", as_choice(self.range, RANGES, "--range"))

    def arguments(self) -> list[str]:
        """The same, as words of a command line."""
        given = {key: value for key, value in dataclasses.asdict(self).items() if value is not None}
        return [word for key, value in given.items() for word in (f"--{key}", str(value))]

"""Gives filters their frame's number and time, and carries each filter's memory from frame to frame."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from viewer.filters.moment import Carry, Moment
from viewer.pipeline.chain import Stage


class Timeline:
    """Each frame must have been filtered before the next is asked for. Going back starts afresh."""

    def __init__(self) -> None:
        self._frame: int | None = None
        self._moments: dict[tuple[int, str], Moment] = {}

    def restart(self) -> None:
        self._moments = {}

    def at(
        self, stages: Sequence[Stage], frame: int, time_s: float, mouse_px: tuple[float, float] = (0.0, 0.0)
    ) -> tuple[Stage, ...]:
        """`stages` at this frame. A stage that cannot tell frames apart is unchanged, and so stays cached."""
        last = self._moments if self._frame is not None and frame >= self._frame else {}
        self._frame, self._moments, timed = frame, {}, []
        for index, stage in enumerate(stages):
            declaration, key = stage.declaration, (index, stage.step.name)
            moment = Moment(frame, time_s) if declaration.is_animated else stage.moment
            if declaration.has_memory:
                old = last.get(key) or replace(moment, after=Carry())
                moment = self._moments[key] = old if old.frame == frame else old.followed_by(frame, time_s)
            moment = replace(moment, mouse_px=mouse_px) if "mouse" in declaration.context else moment
            timed.append(stage if moment is stage.moment else replace(stage, moment=moment))
        return tuple(timed)

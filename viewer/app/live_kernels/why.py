"""Asks the work-item behind one pixel what it printed and what it read."""

from __future__ import annotations

import contextlib
from dataclasses import replace

from viewer.app.live_kernels.stage_call import StageCall
from viewer.app.pane.background_query import BackgroundQuery
from viewer.app.pane.pane import Pane
from viewer.base import limits
from viewer.base.geometry import Point, Size
from viewer.kernel_check.examination import Subject
from viewer.kernel_check.explaining import Explanation, Position, Remembered, explain
from viewer.kernel_check.sandbox import Sandbox
from viewer.kernel_check.spare import Spare
from viewer.runtime import transfer


class Why:
    """The question stands, and is asked again after each save and each change of a value."""

    def __init__(self, pane: Pane, spare: Spare) -> None:
        self.position: Position | None = None
        """In the pixels of the kernel's own result."""
        self.size = Size(1, 1)
        """The size of the kernel's own result."""
        self._pane, self._spare = pane, spare
        self._query = BackgroundQuery(pane, self._ask, 0.1)
        self._sandbox: Sandbox | None = None

    @property
    def is_pending(self) -> bool:
        return self._query.is_pending

    @property
    def answer(self) -> Explanation | None:
        answer = self._query.answer
        return answer if answer and answer.position == self.position else None

    @property
    def problem(self) -> str | None:
        return None if self.is_pending else self._query.problem

    def ask_about(self, subject: StageCall, output_px: Position) -> None:
        """`output_px` is a pixel of the edited picture. The same pixel again drops the question."""
        layout, stages = self._pane.layout, subject.chain.stages[: subject.position + 1]
        self.size = next((s.output for s in reversed(stages) if s.output), subject.chain.source.size)
        point = layout.source_from_output((output_px[0] + 0.5, output_px[1] + 0.5))
        x, y = (int(point[axis] * self.size[axis] // layout.source[axis]) for axis in (0, 1))
        is_inside = 0 <= x < self.size.width and 0 <= y < self.size.height
        self.position = (x, y) if is_inside and (x, y) != self.position else None

    def on_screen(self, corners: list[Point]) -> list[Point]:
        """From the kernel's pixels to the viewport's."""
        layout, placement = self._pane.layout, self._pane.placement
        output_from_source = layout.source_from_output.inverse()
        across, down = layout.source.width / self.size.width, layout.source.height / self.size.height
        return [
            placement.viewport_from_output(output_from_source((x * across, y * down))) for x, y in corners
        ]

    def update(self, subject: StageCall | None, now_s: float) -> float | None:
        self.position = self.position if subject else None
        return self._query.ask((subject, self.position) if subject and self.position else None, now_s)

    def close(self) -> None:
        if sandbox := self._sandbox:
            sandbox.kill()
        self._query.close()

    def _ask(self, question: tuple[StageCall, Position]) -> Explanation:
        """Only a process of its own can capture what a kernel prints."""
        (subject, position), device = question, self._pane.device
        call, stage = subject.call(), subject.stage
        pictures = {name: transfer.download(device, picture) for name, picture in call.pictures.items()}
        remembered = stage.moment.before and Remembered.of(device, stage.moment.before)
        stage = replace(stage, pictures=(), moment=replace(stage.moment, before=None, after=None))
        job = Subject(stage, transfer.download(device, call.source), pictures, limits.KERNEL_SECONDS.value)
        self._sandbox = sandbox = self._spare.take(device)
        with contextlib.ExitStack() as afterwards:
            afterwards.callback(self._spare.give_back, sandbox)
            afterwards.callback(setattr, self, "_sandbox", None)
            answers: list[Explanation] = list(sandbox.run(explain, job, remembered, position))
        return answers[0]

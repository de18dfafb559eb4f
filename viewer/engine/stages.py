"""Turns an edit's filters into stages that are ready to run."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from viewer.editing.edit import Edit
from viewer.engine.frames import open_source
from viewer.filters.declaration import Declaration
from viewer.filters.step import FilterStep
from viewer.pipeline.chain import Stage
from viewer.pipeline.source import Source
from viewer.runtime.device import Device


class FilterLibrary:
    """Finds, parses and builds filters, and opens their second pictures.

    Each file is read once, and remembered while the latest edit uses it. A user's kernel is built by its
    trial in a sandbox. A caller that runs trials itself passes `declare`, which gives a step's declaration.
    """

    def __init__(self, device: Device, declare: Callable[[FilterStep], Declaration] | None = None) -> None:
        self._device = device
        self._declare = declare
        self._declarations: dict[FilterStep, Declaration] = {}
        self._pictures: dict[str, Source] = {}

    def stages(self, edit: Edit, source: Source | None = None, *, vet: bool = True) -> tuple[Stage, ...]:
        """`source`, the picture to be filtered, makes for a truer trial of a user's kernel.

        Without `vet` there is no trial, and the stages must not be run.
        """
        declarations: dict[FilterStep, Declaration] = {}
        pictures: dict[str, Source] = {}
        stages: list[Stage] = []
        for step in edit.active_filters:
            if self._declare:
                declaration = self._declare(step)
            else:
                declaration = declarations[step] = self._declarations.get(step) or step.declaration()
            step = step.bound(declaration, step.params)
            if vet and not (self._declare or declaration.is_built_in):
                self._vet(step, declaration, edit, source, len(stages))
            paths = {p.name: str(step.params[p.name]) for p in declaration.parameters if p.kind == "picture"}
            for path in paths.values():
                pictures[path] = (
                    pictures.get(path) or self._pictures.get(path) or open_source(self._device, Path(path))
                )
            stages.append(
                Stage(step, declaration, tuple((name, pictures[path]) for name, path in paths.items()))
            )
        self._declarations, self._pictures = declarations, pictures
        return tuple(stages)

    def _vet(
        self, step: FilterStep, declaration: Declaration, edit: Edit, source: Source | None, position: int
    ) -> None:
        from viewer.kernel_check import trial

        meeting = trial.Meeting.after(edit.active_filters[:position], edit, source)
        case = self._device, declaration, step.params, meeting
        if not trial.has_passed(*case):
            trial.vet(*case)


StageLoader = FilterLibrary

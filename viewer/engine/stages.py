"""Turns an edit's filters into stages that are ready to run."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from viewer.editing.edit import Edit
from viewer.engine.frames import open_source
from viewer.engine.loading import Stamp, stamp_of
from viewer.filters import catalog
from viewer.filters.annotations import read_comments, settings_in, with_preamble
from viewer.filters.binding.call import warn_of
from viewer.filters.declaration import Declaration, declare
from viewer.filters.parameter import is_file
from viewer.filters.step import FilterStep
from viewer.filters.tables import Table, is_table, read_table
from viewer.pipeline.chain import Stage
from viewer.pipeline.source import Source
from viewer.runtime.device import Device
from viewer.runtime.kernel_text import KernelText, read_kernel_text

if TYPE_CHECKING:
    from viewer.kernel_check.sandbox import Sandbox
    from viewer.kernel_check.trial import Meeting


class FilterLibrary:
    """Finds, parses, builds and reloads filters, and opens their second pictures and files of numbers.

    Each file is read once, and remembered while the latest edit uses it. A user's kernel is built by its
    trial in a sandbox. A caller that runs trials itself passes `declare`, which gives a step's declaration.
    """

    def __init__(self, device: Device, declare: Callable[[FilterStep], Declaration] | None = None) -> None:
        self.stamps: dict[Path, Stamp] = {}
        """Each file that `reload` has read or looked for, as it was before the reading."""
        self._device = device
        self._declare = declare
        self._declarations: dict[FilterStep, Declaration] = {}
        self._opened: dict[tuple[str, str], Source | Table] = {}

    def stages(self, edit: Edit, source: Source | None = None, *, vet: bool = True) -> tuple[Stage, ...]:
        """`source`, the picture to be filtered, makes for a truer trial of a user's kernel.

        Without `vet` there is no trial, and the stages must not be run.
        """
        steps, stages = edit.active_filters, []
        for index, step in enumerate(steps):
            if step not in self._declarations and not self._declare:
                self._declarations[step] = catalog.find_filter(step.name, step.params, self._device)
            stages.append(
                self.stage(step, self._declare(step) if self._declare else self._declarations[step])
            )
            if vet and not (self._declare or stages[-1].declaration.is_built_in):
                from viewer.kernel_check.trial import Meeting

                self.build(stages[-1], Meeting.after(steps[:index], edit, source))
        used = {id(each) for stage in stages for _, each in (*stage.pictures, *stage.tables)}
        self._opened = {key: each for key, each in self._opened.items() if id(each) in used}
        self._declarations = {step: each for step, each in self._declarations.items() if step in steps}
        return tuple(stages)

    def stage(self, step: FilterStep, declaration: Declaration) -> Stage:
        """`step` with the files that its values name."""
        step, pictures, tables = step.bound(declaration, step.params), [], []
        for parameter in declaration.parameters:
            if is_file(value := step.params[parameter.name]):
                path = str(value)
                key = path, parameter.name if is_table(parameter, path) else ""
                if key not in self._opened:
                    self._opened[key] = (
                        read_table(parameter, Path(path)) if key[1] else open_source(self._device, Path(path))
                    )
                if isinstance(opened := self._opened[key], Table):
                    tables.append((parameter.name, opened))
                else:
                    pictures.append((parameter.name, opened))
        return Stage(step, declaration, tuple(pictures), tuple(tables))

    def has_passed(self, stage: Stage, meeting: Meeting) -> bool:
        """Whether `build` would need no sandbox."""
        from viewer.kernel_check import trial, verdicts

        return verdicts.recall(trial.Case.of(stage, meeting).key(self._device)) is not None

    def build(self, stage: Stage, meeting: Meeting, sandbox: Sandbox | None = None) -> tuple[str, ...]:
        """Build and try a user's kernel, unless this case has passed. Gives and returns its warnings."""
        from viewer.kernel_check import trial

        for doubt in stage.declaration.doubts:  # These come first, since they may explain a refusal.
            warn_of(stage.declaration, doubt)
        for symptom in (symptoms := trial.vet(self._device, trial.Case.of(stage, meeting), sandbox)):
            warn_of(stage.declaration, symptom)
        return (*stage.declaration.doubts, *symptoms)

    @property
    def is_stale(self) -> bool:
        return not self.stamps or any(stamp_of(path) != stamp for path, stamp in self.stamps.items())

    def reload(self, step: FilterStep, path: Path) -> KernelText:
        """Read the kernel of `step`. Each file is stamped first, so that no save can slip between."""
        paths = {*self.stamps, path}
        for _ in range(3):
            self.stamps = {each: stamp_of(each) for each in paths}
            text = read_kernel_text(path)
            whole, _ = with_preamble(text, settings_in(read_comments(text.files[0].text)[1], step.params))
            if (found := {*(file.path for file in whole.files), *whole.missing}) <= paths:
                break
            paths |= found
        return text

    def parse(self, step: FilterStep, text: KernelText) -> Declaration:
        """The declaration in `text`, with the macros of the device's own compiler. This may compile."""
        kernel = step.params.get("kernel")
        return declare(text, None if kernel is None else str(kernel), step.params, self._device)

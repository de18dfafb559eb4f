"""One of the user's kernels, kept in step with its files."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from concurrent.futures import Future, wait
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from viewer.base import notices, resources
from viewer.base.errors import KernelError, ViewerError
from viewer.engine.background import in_background
from viewer.engine.stages import FilterLibrary
from viewer.filters import catalog
from viewer.filters.declaration import Declaration, declare
from viewer.filters.parameter import Value
from viewer.filters.step import FilterStep
from viewer.kernel_check.instruments import muted
from viewer.kernel_check.sandbox import Sandbox
from viewer.kernel_check.spare import Spare
from viewer.kernel_check.trial import Meeting
from viewer.runtime.device import Device
from viewer.runtime.drivers.opencl import driver_errors
from viewer.runtime.kernel_text import KernelText


class _Passed(NamedTuple):
    declaration: Declaration
    warnings: tuple[str, ...]


class _Trial:
    """One case of one version, tried on a thread of its own."""

    def __init__(self, text: KernelText, step: FilterStep, meeting: Meeting) -> None:
        self.text, self.step, self.meeting = text, step, meeting
        self.sandbox: Sandbox | None = None
        self.is_stopped = False
        self.job: Future[_Passed]


class LiveKernel:
    """Each version of the file is tried for each kind of picture, and for each set of values but floats.

    Floats are left out so that their sliders move freely: they seldom decide an address.
    """

    def __init__(self, device: Device, spare: Spare, wake: Callable[[], None]) -> None:
        self.library = FilterLibrary(device)
        self.good: Declaration | None = None
        """The latest version that has passed a trial."""
        self.error: str | None = None
        """What is wrong with the version on disk."""
        self.warnings: tuple[str, ...] = ()
        self._latest: Declaration | None = None
        self.latest_text: KernelText | None = None
        self._good_text: KernelText | None = None
        self._unreadable: str | None = None
        self._passed: dict[Hashable, _Passed] = {}
        self._failed: dict[Hashable, str] = {}
        self._device, self._spare, self._wake = device, spare, wake
        self._trial: _Trial | None = None

    @property
    def is_pending(self) -> bool:
        return self._trial is not None

    @property
    def is_building(self) -> bool:
        """A new version is being tried, and not just new values."""
        return self._trial is not None and self._trial.text != self._good_text

    def new_values(self, step: FilterStep) -> dict[str, Value]:
        """The values of `step` that the latest version takes, and the good version does not."""
        latest, good = (
            {p.name for p in each.parameters} if each else set() for each in (self._latest, self.good)
        )
        return {name: value for name, value in step.settings if name in latest - good}

    def reload(self, step: FilterStep) -> None:
        """Read the files again, dropping any trial of an earlier version."""
        self.close()
        self.latest_text, self._unreadable, self._failed = None, None, {}
        self._passed = {key: each for key, each in self._passed.items() if each.declaration == self.good}
        try:
            text, kernel = self.library.reload(step, _path_of(step)), step.params.get("kernel")
            self.latest_text = text
            self._latest = declare(text, None if kernel is None else str(kernel), step.params)
        except ViewerError as error:
            # With the device's own macros the text may yet be understood, so the trial has the last word.
            self._unreadable = None if self.latest_text else str(error)

    def is_ready(self, step: FilterStep, meeting: Meeting) -> bool:
        """Whether `good` may run `step` now. Starts the trial that is due, and raises if none can help."""
        self.error, failure = self._unreadable, self._unreadable
        for text in filter(None, [self.latest_text, self._good_text]):
            if passed := self._passed.get(_case(text, step, meeting)):
                self.good, self._good_text, self.warnings = passed.declaration, text, passed.warnings
                return True
            if (text, step, meeting) not in self._failed:
                self._start(_Trial(text, step, meeting))
                return bool(self._good_text and _case(self._good_text, step, meeting) in self._passed)
            failure = self._failed[text, step, meeting]
            self.error = self.error or failure
        raise KernelError(self.error or failure)

    def poll(self) -> bool:
        """True if a trial has just ended."""
        if not ((ended := self._trial) and ended.job.done()):
            return False
        self._trial = None
        if isinstance(error := ended.job.exception(), ViewerError):
            self._failed[ended.text, ended.step, ended.meeting] = str(error)
        else:
            passed = ended.job.result()
            for step in (ended.step, carried_over(ended.step, passed.declaration)):
                self._passed[_case(ended.text, step, ended.meeting)] = passed
        return True

    def close(self) -> None:
        running, self._trial = self._trial, None
        if running:
            running.is_stopped = True
            if running.sandbox:
                running.sandbox.kill()
            wait([running.job])

    def _start(self, trial: _Trial) -> None:
        if self._trial is None:
            self._trial, trial.job = trial, in_background("trial", lambda: self._try(trial), self._wake)

    def _try(self, trial: _Trial) -> _Passed:
        with notices.log_only():  # The window keeps a kernel's warnings on show for as long as they hold.
            return self._build(trial)

    def _build(self, trial: _Trial) -> _Passed:
        with driver_errors(), self._device.priority.background():
            declaration = muted(self.library.parse(trial.step, trial.text))
            stage = self.library.stage(carried_over(trial.step, declaration), declaration)
        declaration.halo_px(stage.values)
        if self.library.has_passed(stage, trial.meeting):
            return _Passed(declaration, self.library.build(stage, trial.meeting))
        trial.sandbox = sandbox = self._spare.take(self._device)
        try:
            if trial.is_stopped:
                sandbox.kill()
            return _Passed(declaration, self.library.build(stage, trial.meeting, sandbox))
        finally:
            trial.sandbox = None
            self._spare.give_back(sandbox)


def _case(text: KernelText, step: FilterStep, meeting: Meeting) -> Hashable:
    values = frozenset((name, None if isinstance(value, float) else value) for name, value in step.settings)
    return text, values, meeting


def _path_of(step: FilterStep) -> Path:
    return (
        Path(step.name) if catalog.is_path(step.name) else resources.user_filter_folder() / f"{step.name}.cl"
    )


def carried_over(step: FilterStep, declaration: Declaration) -> FilterStep:
    """`step` under a new declaration: values stay where they can, and new parameters take their defaults."""
    old, kept = step.params, {"kernel", "output", *(parameter.name for parameter in declaration.overrides)}
    settings = {key: value for key, value in old.items() if key in kept or key.startswith("@")}
    for parameter in declaration.parameters:
        if (value := parameter.carried_over(old.get(parameter.name))) is None:
            other = "" if parameter.kind == "picture" else f", or with // @param {parameter.name} = VALUE"
            raise KernelError(
                f"{declaration.path}: {parameter.name} has no value; give it one in the panel{other}"
            )
        settings[parameter.name] = value
    return step if settings == old else replace(step, settings=tuple(settings.items()))

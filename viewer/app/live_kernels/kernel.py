"""One of the user's kernels, kept in step with its files."""

from __future__ import annotations

import threading
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from viewer.base import resources
from viewer.base.errors import KernelError, ViewerError
from viewer.engine.loading import Stamp, stamp_of
from viewer.filters import catalog
from viewer.filters.declaration import Declaration, declare
from viewer.filters.parameter import Value
from viewer.filters.step import FilterStep
from viewer.kernel_check import trial
from viewer.kernel_check.sandbox import Sandbox
from viewer.runtime.device import Device
from viewer.runtime.kernel_text import read_kernel_text


class Sandboxes:
    """Keeps one started ahead, so that a save waits for the compiler and not for a driver to load."""

    def __init__(self, device: Device) -> None:
        self.device = device
        self._spare: Sandbox | None = None

    def prepare(self) -> None:
        self._spare = self._spare or Sandbox(self.device, warm=True)

    def take(self) -> Sandbox:
        spare, self._spare = self._spare, None
        return spare if spare and spare.is_alive else Sandbox(self.device)

    def close(self) -> None:
        spare, self._spare = self._spare, None
        if spare:
            spare.close()


class _Trial(threading.Thread):
    def __init__(
        self, sandbox: Sandbox, declaration: Declaration, vet: Callable[[], None], wake: Callable[[], None]
    ) -> None:
        super().__init__(name="clview trial", daemon=True)
        self.declaration = declaration
        self.error: str | None = f"{declaration.path}: its trial failed"
        self.is_done = False
        self._sandbox, self._vet, self._wake = sandbox, vet, wake
        self.start()

    def run(self) -> None:
        try:
            self._vet()
            self.error = None
        except ViewerError as error:
            self.error = str(error)
        finally:
            self.is_done = True
            self._wake()

    def stop(self) -> None:
        self._sandbox.kill()
        self.join()
        self._sandbox.close()


class LiveKernel:
    def __init__(self, sandboxes: Sandboxes, wake: Callable[[], None]) -> None:
        self.good: Declaration | None = None
        """The latest version that passed its trial."""
        self.error: str | None = None
        """What is wrong with the version on disk."""
        self.latest: Declaration | None = None
        """The latest version that could be read."""
        self.meeting: trial.Meeting | None = None
        """What it was last loaded for."""
        self._new_values: dict[str, Value] = {}
        self.stamps: dict[Path, Stamp] = {}
        self._sandboxes = sandboxes
        self._wake = wake
        self._trial: _Trial | None = None

    @property
    def is_pending(self) -> bool:
        return self._trial is not None

    @property
    def is_stale(self) -> bool:
        return not self.stamps or any(stamp_of(path) != stamp for path, stamp in self.stamps.items())

    def new_values(self, step: FilterStep) -> dict[str, Value]:
        """Those of `step` that the latest version takes, and the good one does not."""
        latest, good = (
            {p.name for p in each.parameters} if each else set() for each in (self.latest, self.good)
        )
        return {name: value for name, value in step.settings if name in latest - good}

    def deserves_retry(self, step: FilterStep) -> bool:
        """Whether a version that was refused has been given other values since."""
        return bool(self.error) and not self.is_pending and self.new_values(step) != self._new_values

    def meet(self, step: FilterStep, meeting: trial.Meeting) -> None:
        """Before a picture of another size or format, on which the good version may be unsafe."""
        if self.good and not trial.has_passed(self._sandboxes.device, self.good, step.params, meeting):
            self.good = None
        if self.good is None or self.error or self.is_pending:
            self.load(step, meeting)
        self.meeting = meeting

    def load(self, step: FilterStep, meeting: trial.Meeting) -> None:
        """Read the files, and try what they hold with the values of `step`, dropping any earlier trial."""
        self.close()
        device, self.meeting, self._new_values = self._sandboxes.device, meeting, self.new_values(step)
        try:
            declaration = self.latest = self._read(step)
            self._new_values = self.new_values(step)
            values = carried_over(step, declaration).params
            declaration.halo_px(values)
            if trial.has_passed(device, declaration, values, meeting):
                self.good, self.error = declaration, None
                return
            sandbox = self._sandboxes.take()
        except ViewerError as error:
            self.error = str(error)
            return
        self._trial = _Trial(
            sandbox,
            declaration,
            lambda: trial.vet(device, declaration, values, meeting, sandbox),
            self._wake,
        )

    def poll(self) -> bool:
        """True if a trial has just ended."""
        if not ((ended := self._trial) and ended.is_done):
            return False
        self.close()
        self.good, self.error = (self.good, ended.error) if ended.error else (ended.declaration, None)
        return True

    def close(self) -> None:
        running, self._trial = self._trial, None
        if running:
            running.stop()

    def _read(self, step: FilterStep) -> Declaration:
        """Every file is stamped before it is read, so that no save can slip between."""
        paths = {*self.stamps, _path_of(step)}
        for _ in range(3):
            self.stamps = {path: stamp_of(path) for path in paths}
            text = read_kernel_text(_path_of(step))
            if (found := {*(file.path for file in text.files), *text.missing}) <= paths:
                break
            paths |= found
        kernel = step.params.get("kernel")
        return declare(text, None if kernel is None else str(kernel))


def _path_of(step: FilterStep) -> Path:
    return (
        Path(step.name) if catalog.is_path(step.name) else resources.user_filter_folder() / f"{step.name}.cl"
    )


def carried_over(step: FilterStep, declaration: Declaration) -> FilterStep:
    """`step` under a new declaration: values stay where they can, and new parameters take their defaults."""
    old = step.params
    settings = {key: value for key, value in old.items() if key in ("kernel", "output")}
    for parameter in declaration.parameters:
        if (value := parameter.carried_over(old.get(parameter.name))) is None:
            other = "" if parameter.kind == "picture" else f", or with // @param {parameter.name} = VALUE"
            raise KernelError(
                f"{declaration.path}: {parameter.name} has no value; give it one in the panel{other}"
            )
        settings[parameter.name] = value
    return step if settings == old else replace(step, settings=tuple(settings.items()))

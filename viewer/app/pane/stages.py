"""Loads an edit's stages without making the window's thread decode."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Future
from functools import partial

from viewer.editing.edit import Edit
from viewer.engine.background import in_background
from viewer.engine.stages import FilterLibrary
from viewer.filters.declaration import Declaration
from viewer.filters.step import FilterStep
from viewer.pipeline.chain import Stage
from viewer.runtime.device import Device


class BackgroundStages:
    """An edit with a new second picture or table is loaded on another thread, and any other at once."""

    def __init__(self, device: Device, wake: Callable[[], None]) -> None:
        self.version = 0
        """Raise it when `stages` may have a new answer for the same edit."""
        self.declare: Callable[[FilterStep], Declaration] = FilterStep.declaration
        """The live kernels put a function here that gives each user's kernel as it passed its trial."""
        self._device, self._wake = device, wake
        self._loader = FilterLibrary(device, lambda step: self.declare(step))
        self._decoded: set[object] = set()
        self._job: Future[tuple[Stage, ...]] | None = None
        self._asked: set[object] = set()
        self._failure: BaseException | None = None

    @property
    def is_decoding(self) -> bool:
        return self._job is not None

    def poll(self) -> None:
        """Take the outcome of a job that has ended. Call at each turn of the loop."""
        if (job := self._job) and job.done():
            self._job, self._failure = None, job.exception()
            self._decoded = self._decoded if self._failure else self._asked
            self.version += 1

    def stages(self, edit: Edit) -> tuple[Stage, ...] | None:
        """None while second pictures are being decoded."""
        if self._job:
            return None
        if (files := self._files_of(edit)) <= self._decoded:
            stages, self._decoded = self._loader.stages(edit), files
            return stages
        if (failure := self._failure) and files == self._asked:
            self._failure = None
            raise failure
        self._job, self._asked = (
            in_background("decoder", partial(self._loader.stages, edit), self._wake),
            files,
        )
        return None

    def close(self) -> None:
        self._loader, self._job, self._failure = FilterLibrary(self._device), None, None

    def _files_of(self, edit: Edit) -> set[object]:
        """The files that the edit's filters read: pictures, tables and lists of numbers."""
        return {
            value
            for step in edit.active_filters
            for parameter in self.declare(step).parameters
            if parameter.kind in ("picture", "list")
            and isinstance(value := step.params.get(parameter.name), str)
        }

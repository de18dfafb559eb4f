"""The user's kernels that an edit uses: reloaded as they are saved, timed, and checked."""

from __future__ import annotations

import contextlib
import math
from dataclasses import replace

from viewer.app.live_kernels.buffers import Buffers
from viewer.app.live_kernels.kernel import LiveKernel, carried_over
from viewer.app.live_kernels.marks import Marks, Request
from viewer.app.live_kernels.progress import Progress
from viewer.app.live_kernels.settings import chosen_index
from viewer.app.live_kernels.stage_call import StageCall
from viewer.app.live_kernels.why import Why
from viewer.app.pane.pane import Pane
from viewer.app.watching import Watcher
from viewer.base import notices
from viewer.base.errors import KernelError, ViewerError, printable_lines
from viewer.editing.edit import Edit
from viewer.filters import catalog
from viewer.filters.declaration import Declaration
from viewer.filters.step import FilterStep
from viewer.kernel_check.explaining import Explanation
from viewer.kernel_check.spare import Spare
from viewer.kernel_check.trial import Meeting
from viewer.pipeline.chain import Stage
from viewer.pipeline.colour.conversion import deepened
from viewer.preview.pyramid import Chain, Pyramid
from viewer.runtime.kernel_text import KernelText

_DOT_SCREEN_PX = 3

_Key = tuple[str, frozenset[tuple[str, object]]]
"""A filter's name, with the kernel picked from its file and its settings."""


class KernelSet:
    def __init__(self, pane: Pane, *, is_scripted: bool, is_bare: bool) -> None:
        self._pane = pane
        self.shows_faults = False
        self._is_scripted = is_scripted
        self._spare = Spare()
        self._watcher = Watcher(pane.screen.wake)
        self._marks = Marks(pane)
        self.buffers = Buffers(pane, times_passes=not is_bare)
        self.why = Why(pane, self._spare)
        self._looked_at: StageCall | None = None
        self._told: Explanation | None = None
        # A kernel that has left the edit is remembered, so that undo can bring back its last good version.
        self._kernels: dict[_Key, LiveKernel] = {}
        self._in_use: dict[_Key, FilterStep] = {}
        self._filters: tuple[FilterStep, ...] | None = None
        self._is_current = False
        """The pane's stages are those of its edit, and not the last good ones."""
        self._progress = Progress(pane)

    @property
    def is_pending(self) -> bool:
        is_building = any(self._kernels[key].is_pending for key in self._in_use)
        is_looking = self._marks.is_pending or self.buffers.is_pending or self.why.is_pending
        is_looking |= (self.shows_faults or bool(self.buffers.place or self.why.position)) and self._is_behind
        return is_building or is_looking or self._progress.is_behind(self._pyramid)

    @property
    def _is_behind(self) -> bool:
        """The stages have changed since the last turn. While they play, no look can catch up with them."""
        subject, seen = self.subject, self._looked_at
        return (subject and subject.stage.step, subject and subject.stage.declaration) != (
            seen and seen.stage.step,
            seen and seen.stage.declaration,
        )

    def text_of(self, step: FilterStep) -> KernelText | None:
        kernel = self._kernels.get(_key(step))
        return kernel.latest_text if kernel else None

    @property
    def subject(self) -> StageCall | None:
        """The user's kernel under the keys, or else the last."""
        pane, index = self._pane, chosen_index(self._pane)
        if index is None or not (pane.document and self._is_current):
            return None
        edit, position = pane.edit, sum(step.enabled for step in pane.edit.filters[:index])
        if [stage.step.name for stage in pane.stages] != [step.name for step in edit.active_filters]:
            return None
        return StageCall(Chain(deepened(pane.document.source, edit), pane.stages, edit.linear), position)

    def declaration(self, step: FilterStep) -> Declaration:
        """The last good version of a user's kernel, or a built-in filter's declaration."""
        return (_is_users(step) and self._kernels[_key(step)].good) or step.declaration()

    def stages(self, edit: Edit) -> tuple[Stage, ...] | None:
        """With the last good version of each kernel; None while any kernel has yet to have one."""
        self._follow(edit)
        self._is_current = False
        if not self._are_ready(edit):
            return None
        stages = self._pane.loader.stages(self._fitted(edit))
        self._is_current = stages is not None
        self._pane.screen.wake()  # The marks and buffers follow the new stages at the next turn.
        return stages

    def update(self, now_s: float) -> float | None:
        pane = self._pane
        if pane.document is None:
            return None
        history = pane.document.history
        self._follow(history.edit)
        has_changed = bool(self._watcher.changed())
        for key, step in self._in_use.items():
            if has_changed and self._kernels[key].library.is_stale:
                self._reload(step)
        if any([kernel.poll() for kernel in self._kernels.values()]):  # noqa: C419 (each must be polled)
            with contextlib.suppress(KernelError):  # `stages` raises it again.
                self._are_ready(history.edit)
            self._note_change()
        if history.edit.filters is not self._filters:
            # In place: a kernel's new parameters are not the user's change, so there is nothing to undo.
            with contextlib.suppress(ViewerError):
                history.edit = self._fitted(history.edit, keep_new=True)
            self._filters = history.edit.filters
        subject = self._looked_at = self.subject
        self._marks.update(self._marks_request(subject), now_s)
        waits_s = self.buffers.update(subject, now_s), self.why.update(subject, now_s)
        pane.marked = self.buffers.picture or self._marks.marked
        self._progress.update(self._pyramid, now_s)
        self._tell()
        if not self._in_use:
            self._progress.clear()
            self._spare.close()
        elif not (self._is_scripted or self.is_pending or self._pane.is_busy):
            with contextlib.suppress(ViewerError):
                self._spare.prepare(pane.device)
        return min(filter(None, waits_s), default=None)

    def close(self) -> None:
        self._marks.close()
        self.buffers.close()
        self.why.close()
        self._progress.clear()
        self._watcher.close()
        for kernel in self._kernels.values():
            kernel.close()
        self._spare.close()
        self._pane.marked = self._looked_at = None

    def _follow(self, edit: Edit) -> None:
        """Load the kernels that have come into `edit`, and watch those alone."""
        before, self._in_use = (
            self._in_use,
            {_key(step): step for step in edit.active_filters if _is_users(step)},
        )
        for key in before.keys() - self._in_use.keys():
            self._kernels[key].close()
        for key in self._in_use.keys() - self._kernels.keys():
            self._kernels[key] = LiveKernel(self._pane.device, self._spare, self._pane.screen.wake)
        for key in self._in_use.keys() - before.keys():
            if self._kernels[key].library.is_stale:
                self._reload(self._in_use[key])
        if before.keys() != self._in_use.keys():
            self._watch()

    def _are_ready(self, edit: Edit) -> bool:
        """Starts the trials that are due. Raises if a kernel has no version that can run."""
        steps, document = edit.active_filters, self._pane.document
        verdicts = [
            self._kernels[_key(step)].is_ready(
                step, Meeting.after(steps[:at], edit, document.source if document else None)
            )
            for at, step in enumerate(steps)
            if _is_users(step)
        ]
        return all(verdicts)

    def _reload(self, step: FilterStep) -> None:
        self._kernels[_key(step)].reload(step)
        self._note_change()

    def _note_change(self) -> None:
        self._pane.loader.version += 1
        self._filters = None
        self._watch()

    def _watch(self) -> None:
        self._watcher.watch(
            {path: s for key in self._in_use for path, s in self._kernels[key].library.stamps.items()}
        )

    def _fitted(self, edit: Edit, *, keep_new: bool = False) -> Edit:
        """`edit` fitted to the good versions. `keep_new` spares the values that a newer version needs."""

        def fitted(step: FilterStep) -> FilterStep:
            if _key(step) not in self._in_use or not (good := (kernel := self._kernels[_key(step)]).good):
                return step
            settings = carried_over(step, good).params | (kernel.new_values(step) if keep_new else {})
            return step if settings == step.params else replace(step, settings=tuple(settings.items()))

        steps = tuple(map(fitted, edit.filters))
        return edit if steps == edit.filters else edit.replace(filters=steps)

    def _tell(self) -> None:
        kernels = [self._kernels[key] for key in self._in_use]
        # With no good version, `stages` raises the error, and it is shown as the edit's own.
        errors = [kernel.error for kernel in kernels if kernel.error and kernel.good]
        self._pane.messages.set_problem("kernel", KernelError(errors[0]) if errors else None)
        building = [
            f"{s.label}: building..." for k, s in self._in_use.items() if self._kernels[k].is_building
        ]
        self._pane.messages.set_note(
            "kernel", "\n".join(building or (self._progress.lines() if kernels else []))
        )
        legend = self._marks.legend
        if legend and (building or errors):  # The legend is not about the file as it now stands.
            legend = f"In the last good version:\n{legend}" if self._marks.has_faults else None
        self._pane.messages.set_note("faults", legend)
        warnings = (
            f"{s.label} {text}" for k, s in self._in_use.items() for text in self._kernels[k].warnings
        )
        self._pane.messages.set_note("buffer", self.buffers.legend)
        if (answer := self.why.answer) and answer != self._told:
            for heading, lines in answer.printed:
                with notices.log_only():
                    notices.inform(printable_lines("\n".join([f"{heading}:", *lines])))
        self._told = answer
        self._pane.messages.set_note("doubts", "\n".join(warnings))

    @property
    def _pyramid(self) -> Pyramid | None:
        """What the window shows, unless that is the marks or the unfiltered picture."""
        shown = self._pane.renderer.pyramid
        is_wanted = (
            shown and self._is_current and self._in_use and shown.chain.stages == self._pane.stages != ()
        )
        return shown if is_wanted else None

    def _marks_request(self, subject: StageCall | None) -> Request | None:
        if not (self.shows_faults and subject and (document := self._pane.document)):
            return None
        return Request(*subject, document.value_range[1], self._dot_px())

    def _dot_px(self) -> int:
        """A mark's side: a power of two, so that zooming seldom has the marks painted again."""
        crop, shown = self._pane.layout.crop, self._pane.placement.picture
        shrink = max(crop.width / shown.width, crop.height / shown.height)
        return 1 if shrink <= 1 else 1 << math.ceil(math.log2(_DOT_SCREEN_PX * shrink))


def _is_users(step: FilterStep) -> bool:
    return not catalog.is_built_in(step.name)


def _key(step: FilterStep) -> _Key:
    return step.name, frozenset(pair for pair in step.settings if pair[0] == "kernel" or pair[0][0] == "@")

"""Filters as stages."""

from __future__ import annotations

import functools
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from viewer.compute import transfer
from viewer.compute.device import Stopwatch
from viewer.compute.filtering import FilterCall, run_filter
from viewer.compute.source import Converted, Source
from viewer.compute.surface import Surface
from viewer.model.declaration import Declaration
from viewer.model.errors import LimitError, UsageError
from viewer.model.geometry import Rect, Size
from viewer.model.step import FilterStep
from viewer.model.values import as_size

# Each stage calls the one before it. These are Python's stack frames: for a stage, and for all else.
_FRAMES_PER_STAGE, _OTHER_FRAMES = 5, 500


@dataclass(frozen=True)
class Stage:
    """A step of an edit, with all that it needs from disk already read."""

    step: FilterStep
    declaration: Declaration
    pictures: tuple[tuple[str, Source], ...] = ()

    def __hash__(self) -> int:
        return hash(self.step.name)  # Asked for many times a frame, and a declaration is slow to hash.

    @functools.cached_property
    def output(self) -> Size | None:
        params = self.step.params
        return as_size(params["output"], "output") if "output" in params else None

    @functools.cached_property
    def reach_px(self) -> int | None:
        return None if self.output else self.declaration.reach_px(self.step.params)

    def shrunk(self, factor: int) -> Stage:
        """With about the same effect on a picture `factor` times smaller."""
        step = self.step
        for parameter in self.declaration.parameters:
            if "pixels" in parameter.flags and isinstance(length := step.params[parameter.name], int | float):
                step = step.with_value(parameter.name, parameter.nearest(length / factor))
        return replace(self, step=step)


class Filtered(Source):
    """Runs the filter on a region grown by its reach, and keeps the middle, where the edges had no say."""

    def __init__(
        self, upstream: Source, stage: Stage, pictures: Mapping[str, Source], watch: Stopwatch | None
    ) -> None:
        super().__init__(upstream.device, stage.output or upstream.size, upstream.format)
        self._upstream = upstream
        self._stage = stage
        self._pictures = pictures
        self._watch = watch
        self._own_reach_px = stage.reach_px
        reaches = upstream.reach_px, stage.reach_px
        self._reach_px = None if None in reaches else sum(filter(None, reaches))
        self._whole: Surface | None = None
        for name, picture in pictures.items():
            # Only an image object knows its own size; a kernel would read past a smaller buffer.
            if picture.size != upstream.size and self._needs_same_size(name):
                raise UsageError(
                    f"filter {stage.step.label}: the picture {name!r} is {picture.size}, "
                    f"and must be the size of the one filtered, {upstream.size}"
                )

    def read(self, rect: Rect) -> Surface:
        if self._own_reach_px is None:
            self._whole = self._whole or self._run_whole()
            return self._whole
        # The whole chain's reach decides, or each stage would split again, and the work double each time.
        reach_px, whole = max(self._reach_px or 0, self._own_reach_px), self.size.rect
        if self.device.capacity.fits_tile(rect.grown(reach_px).clipped(whole).size) or max(rect.size) <= max(
            2 * reach_px, 1
        ):
            return transfer.cropped(
                self.device, self._run(rect.grown(self._own_reach_px).clipped(whole)), rect
            )
        result = self.device.surface(rect, self.format)
        for half in rect.halves():
            self.read_into(half, result)
        return result

    @property
    def reach_px(self) -> int | None:
        return self._reach_px

    def _run_whole(self) -> Surface:
        capacity = self.device.capacity
        for size in (self._upstream.size, self.size):
            if size.area * self.format.device_bytes > capacity.allocation_bytes:
                raise LimitError(
                    f"{self._stage.declaration.path}: {size} is over this device's limit of "
                    f"{capacity.allocation_bytes:,} bytes in one piece; "
                    "declare @reach, so that it can run on tiles"
                )
        whole = self._run(self._upstream.size.rect)
        whole.block.is_kept = True
        return whole

    def _run(self, rect: Rect) -> Surface:
        stage, source = self._stage, self._upstream.read_exactly(rect)
        pictures = {
            name: picture.read_exactly(rect if picture.size == self._upstream.size else picture.size.rect)
            for name, picture in self._pictures.items()
        }
        call = FilterCall(stage.declaration, stage.step.params, source, pictures, stage.output)
        with self.device.timing(self._watch):
            return run_filter(self.device, call)

    def _needs_same_size(self, name: str) -> bool:
        arguments = {argument.name: argument for argument, _ in self._stage.declaration.arguments}
        return not arguments[name].is_image and f"{name}_count" not in arguments


def in_linear_light(source: Source) -> Source:
    return (
        source
        if source.format.is_float
        else Converted(source, source.format.with_sample("float32"), "to_linear")
    )


def filtered(
    source: Source, stages: Iterable[Stage], *, linear: bool, watches: Mapping[Stage, Stopwatch] | None = None
) -> Source:
    """`source` through the `stages`. With `linear`, the work is done, and left, in floats of linear light."""
    prepare = in_linear_light if linear else lambda picture: picture
    source = prepare(source)
    for count, stage in enumerate(stages, 1):
        if (frames := _OTHER_FRAMES + _FRAMES_PER_STAGE * count) > sys.getrecursionlimit():
            sys.setrecursionlimit(frames)
        pictures = {name: prepare(picture) for name, picture in stage.pictures}
        source = Filtered(source, stage, pictures, watches.get(stage) if watches else None)
    return source

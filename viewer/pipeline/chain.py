"""A chain of filters as a chain of sources, each run on tiles where its halo allows."""

from __future__ import annotations

import functools
import math
import sys
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from viewer.base.errors import LimitError, UsageError
from viewer.base.geometry import Rect, Size
from viewer.base.values import as_size
from viewer.filters.declaration import Declaration
from viewer.filters.moment import Moment
from viewer.filters.running import FilterCall, run_filter
from viewer.filters.step import FilterStep
from viewer.filters.tables import Table
from viewer.pipeline.colour.conversion import in_linear_light, in_space_of
from viewer.pipeline.colour.light import linear_or_srgb
from viewer.pipeline.source import Converted, Derived, Source
from viewer.runtime import transfer
from viewer.runtime.device import Device
from viewer.runtime.stopwatch import Stopwatch
from viewer.runtime.surface import Surface
from viewer.runtime.throttle import LONGEST_LAUNCH_S

# Each stage calls the one before it. These are Python's stack frames: for a stage, and for all else.
_FRAMES_PER_STAGE, _OTHER_FRAMES = 10, 500
# A filter that is new to the device is timed on a square of this side before it meets a large picture.
_SAMPLE_SIDE_PX = 256
# A smaller picture than the source, with sides up to this, may be a kernel's table of weights.
_LARGEST_TABLE_PX = 64


@dataclass(frozen=True)
class Stage:
    """A step of an edit, with all that it needs from disk already read."""

    step: FilterStep
    declaration: Declaration
    pictures: tuple[tuple[str, Source], ...] = ()
    tables: tuple[tuple[str, Table], ...] = ()
    moment: Moment = Moment()  # noqa: RUF009 (it is immutable)

    def __hash__(self) -> int:
        return hash(self.step.name)  # Asked for many times a frame, and a declaration is slow to hash.

    @functools.cached_property
    def output(self) -> Size | None:
        params = self.step.params
        return as_size(params["output"], "output") if "output" in params else None

    @functools.cached_property
    def values(self) -> dict[str, Any]:
        """The step's values, with the numbers of each file of numbers in place of its path."""
        return self.step.params | {name: table.numbers for name, table in self.tables}

    @functools.cached_property
    def halo_px(self) -> int | None:
        return None if self.output else self.declaration.halo_px(self.values)

    def call(
        self, source: Surface, pictures: Mapping[str, Surface], *, is_linear: bool = False
    ) -> FilterCall:
        context = {"is_linear": int(is_linear)} if "is_linear" in self.declaration.context else {}
        return FilterCall(self.declaration, self.values | context, source, pictures, self.output, self.moment)

    def shrunk(self, factor: int) -> Stage:
        """This stage, with about the same effect on a picture `factor` times smaller."""
        step = self.step
        for parameter in self.declaration.parameters:
            if "pixels" in parameter.flags and isinstance(length := step.params[parameter.name], int | float):
                step = step.with_value(parameter.name, parameter.nearest(length / factor))
        return replace(self, step=step)


class Filtered(Derived):
    """Runs the filter on a region grown by its halo, and keeps the middle, where the edges had no say."""

    def __init__(
        self,
        upstream: Source,
        stage: Stage,
        pictures: Mapping[str, Source],
        watch: Stopwatch | None,
        *,
        linear: bool,
    ) -> None:
        super().__init__(upstream, stage.output)
        self._is_linear = linear or upstream.colour_space.is_linear
        self._stage = stage
        self._pictures = pictures
        self._watch = watch
        self._own_halo_px = stage.halo_px
        reaches = upstream.halo_px, stage.halo_px
        self._halo_px = None if None in reaches else sum(filter(None, reaches))
        self._whole: Surface | None = None
        for name, picture in pictures.items():
            # Only an image object knows its own size; a kernel would read past a smaller buffer.
            if picture.size != upstream.size and self._needs_same_size(name, picture.size):
                raise UsageError(
                    f"filter {stage.step.label}: the picture {name!r} is {picture.size}, "
                    f"and must be the size of the one filtered, {upstream.size}"
                )

    def read(self, rect: Rect) -> Surface:
        if self._own_halo_px is None:
            self._whole = self._whole or self._run_whole()
            return self._whole
        # The whole chain's reach decides, or each stage would split again, and the work double each time.
        halo_px, whole = max(self._halo_px or 0, self._own_halo_px), self.size.rect
        if self.device.capacity.fits_tile(rect.grown(halo_px).clipped(whole).size) or max(rect.size) <= max(
            2 * halo_px, 1
        ):
            return transfer.cropped(
                self.device, self._run(rect.grown(self._own_halo_px).clipped(whole)), rect
            )
        result = self.device.surface(rect, self.format)
        for half in rect.halves():
            self.read_into(half, result)
        return result

    @property
    def halo_px(self) -> int | None:
        return self._halo_px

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
        """Filter `rect` as if it were the whole picture: at once, or in strips if that would be slow."""
        device, stage, source = self.device, self._stage, self._upstream.read_exactly(rect)
        aligned = {name for name, picture in self._pictures.items() if picture.size == self._upstream.size}
        pictures = {
            name: picture.read_exactly(rect if name in aligned else picture.size.rect)
            for name, picture in self._pictures.items()
        }

        def launch(part: Rect, watch: Stopwatch | None = self._watch) -> Surface:
            parts = {name: transfer.cropped(device, pictures[name], part) for name in aligned}
            tile = transfer.cropped(device, source, part)
            call = stage.call(tile, pictures | parts, is_linear=self._is_linear)
            with device.timing(watch):
                return run_filter(device, call)

        if device.priority.in_foreground:  # The window's thread takes on only what it knows to be quick.
            return launch(rect)
        # A user's kernel may misstate its reach, and its result must not then depend on the clock.
        halo_px = self._own_halo_px if stage.declaration.is_built_in else None
        kind = stage.step, stage.declaration.text.code, source.format
        return _throttled(device, kind, rect, halo_px, launch)

    def _needs_same_size(self, name: str, size: Size) -> bool:
        declaration = self._stage.declaration
        arguments = {binding.name: binding.argument for binding in declaration.bindings}
        is_list = any(p.name == name and p.kind == "list" for p in declaration.parameters)
        is_small = max(size) <= _LARGEST_TABLE_PX and 4 * size.area <= self._upstream.size.area
        is_table = is_list or (is_small and not declaration.is_built_in)
        return not (arguments[name].is_image or f"{name}_count" in arguments or is_table)


def _throttled(
    device: Device, kind: Hashable, rect: Rect, halo_px: int | None, launch: Callable[..., Surface]
) -> Surface:
    throttle = device.throttle

    def is_slow(part: Rect) -> bool:
        can_split = halo_px is not None and max(part.size) > max(4 * halo_px, 2 * _SAMPLE_SIDE_PX)
        return can_split and throttle.estimate_s(kind, part.area) > LONGEST_LAUNCH_S

    if math.isinf(throttle.estimate_s(kind, 1)):
        sample = rect.clipped(Rect(rect.x, rect.y, _SAMPLE_SIDE_PX, _SAMPLE_SIDE_PX))
        for _ in range(2):  # The first time may have been spent on a build.
            if is_slow(rect):
                throttle.measure(kind, sample.area, lambda: launch(sample, None))
    if halo_px is None or not is_slow(rect):
        return throttle.run(kind, rect.area, lambda: launch(rect))
    result, pending = None, [rect]
    while pending:
        if is_slow(strip := pending.pop()):
            pending += strip.halves()
            continue
        grown = strip.grown(halo_px).clipped(rect)
        piece = throttle.run(kind, grown.area, functools.partial(launch, grown))
        result = result or device.surface(rect, piece.format)
        transfer.paste(device, piece, result, strip)
    assert result
    return result


def filtered(
    source: Source, stages: Iterable[Stage], *, linear: bool, watches: Mapping[Stage, Stopwatch] | None = None
) -> Source:
    """`source` through the `stages`. With `linear`, the work is done, and left, in floats of linear light."""
    prepare = in_linear_light if linear else lambda picture: picture
    source = prepare(source)
    for count, stage in enumerate(stages, 1):
        if (frames := _OTHER_FRAMES + _FRAMES_PER_STAGE * count) > sys.getrecursionlimit():
            sys.setrecursionlimit(frames)
        # A user's kernel gets a second picture's stored values, which may be any data.
        pictures = {
            name: prepare(in_space_of(source, picture) if stage.declaration.is_built_in else picture)
            for name, picture in stage.pictures
        }
        needs_light = stage.declaration.is_built_in and "is_linear" in stage.declaration.context
        given = linear_or_srgb(source) if needs_light else source
        result = Filtered(given, stage, pictures, watches.get(stage) if watches else None, linear=linear)
        source = result if given is source else Converted(result, source.format, source.colour_space)
    return source

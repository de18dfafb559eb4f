"""Tries a user's kernel in a sandbox, for each size and set of values, before this process runs it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from viewer.base import limits
from viewer.base.errors import KernelError, printable
from viewer.base.geometry import Size
from viewer.editing.edit import Edit
from viewer.editing.layout import filtered_size
from viewer.filters.binding.call import FilterCall
from viewer.filters.declaration import Declaration
from viewer.filters.moment import Moment
from viewer.filters.step import FilterStep
from viewer.kernel_check import spare, verdicts
from viewer.kernel_check.conditions import FILLS, Conditions, Limiter, overwritten
from viewer.kernel_check.probing import Probe
from viewer.kernel_check.sandbox import Cell, DiedError, Sandbox
from viewer.kernel_check.symptoms import find_symptoms, run_once
from viewer.picture.pixels import PixelFormat
from viewer.pipeline.chain import Stage
from viewer.pipeline.colour.conversion import deepened
from viewer.pipeline.source import Source
from viewer.runtime import transfer
from viewer.runtime.device import Device
from viewer.runtime.surface import Surface

# For a picture of unknown size: wide, since a kernel may have a width written into it, and low, to be quick.
_USUAL_SIZE = Size(2040, 32)
_RGBA8 = PixelFormat(4, "uint8")
_WHOLE_PIXELS = 1 << 17
# A strip has as many rows left over from groups of any power of two up to this as the whole picture has.
_STRIP_ROWS = 32
# Enough that the margin is about one picture, as it is for larger ones.
_STAND_IN_PIXELS = 1 << 19
_EXTRA_MARGIN_BYTES = 4 << 20
_GUESS_MARGIN_BYTES = 512 << 20
_PROBE_LIMIT_S = 3


class Meeting(NamedTuple):
    """The picture that a kernel is going to be given, as far as that is known."""

    pixel: PixelFormat = _RGBA8
    size: Size | None = None

    @classmethod
    def after(cls, earlier: Iterable[FilterStep], edit: Edit, source: Source | None) -> Meeting:
        if source is None:
            return cls()
        pixel = source.format.with_sample("float32") if edit.linear else deepened(source, edit).format
        return cls(pixel, filtered_size(Edit(filters=list(earlier)), source.size))


@dataclass(frozen=True)
class Case:
    """All that a trial depends on."""

    stage: Stage
    """Without its pictures, which cannot leave the process that they were loaded in."""
    meeting: Meeting
    pictures: Mapping[str, tuple[PixelFormat, Size]]

    @classmethod
    def of(cls, stage: Stage, meeting: Meeting) -> Case:
        pictures = {name: (source.format, source.size) for name, source in stage.pictures}
        return cls(replace(stage, pictures=(), moment=Moment()), meeting, pictures)

    def key(self, device: Device) -> str:
        declaration = self.stage.declaration
        values = {name: getattr(value, "shape", value) for name, value in self.stage.values.items()}
        passes = [(each.setting, [binding[1:] for binding in each.bindings]) for each in declaration.passes]
        parts = (
            device.name,
            declaration.text.code,
            declaration.settings,
            passes,
            values,
            self.meeting,
            self.pictures,
        )
        return "\0".join(map(str, parts))


def vet(device: Device, case: Case, sandbox: Sandbox | None = None) -> tuple[str, ...]:
    """Raises `KernelError` unless the kernel compiles, runs to its end and keeps near its buffers.

    Returns the trial's warnings. The build is left in the cache, so this process need not compile it again.
    """
    if (known := verdicts.recall(key := case.key(device))) is not None:
        return known
    used, warnings, is_probing = sandbox or spare.SHARED.take(device), [], False
    try:
        for answer in used.run(_try, case, limits.KERNEL_SECONDS.value):
            is_probing = isinstance(answer, Size)
            warnings += [] if is_probing else [answer]
    except DiedError as death:
        # The probe's pictures are blank, and a kernel may be right to count on others to end its loops.
        if not (is_probing and death.kind == "hang"):
            where = f" on a {case.meeting.size} picture" if case.meeting.size and death.in_kernel else ""
            what = f"{death}{where if death.kind == 'crash' else ''}"
            raise _refusal(case.stage.declaration, what, _remedy(case.stage.declaration, death)) from death
    if sandbox is None:
        spare.SHARED.give_back(used)
    verdicts.remember(key, tuple(warnings))
    return tuple(warnings)


def try_on_noise(device: Device, case: Case, limiter: Limiter, *, has_alpha: bool) -> list[str]:
    """In a sandbox: runs the kernel on a strip of the picture's size, and gives the signs of a misfit."""
    size, output = _trial_size(device, case), case.stage.output
    # A kernel with an output of its own counts on one size of source, so a guess at that cannot convict.
    is_guess = output is not None and case.meeting.size is None

    def noise(pixel: PixelFormat, own: Size) -> Surface:
        levels = np.random.default_rng(0).random((own.area, pixel.lanes), np.float32) * pixel.full_scale
        levels[:: max(own.area // 8, 2)] = pixel.full_scale  # For a threshold near white.
        if pixel.has_alpha:  # Opaque, so that a kernel which differences alpha is seen to lose it.
            levels[:, -1] = pixel.full_scale
        return Surface(own.rect, pixel, transfer.upload_bytes(device, levels.astype(pixel.sample)))

    call = _call(case, size, noise)
    conditions = Conditions(device, 0 if is_guess else FILLS[1], is_shuffled=True, limiter=limiter)
    conditions.extra_margin_bytes = _GUESS_MARGIN_BYTES if is_guess else _EXTRA_MARGIN_BYTES
    _, disturbed = run_once(conditions, call)
    _refuse_wild_writes(conditions, call)
    return (
        []
        if case.meeting.size is None
        else list(find_symptoms(conditions, disturbed, call, has_alpha=has_alpha))
    )


def _try(cell: Cell, case: Case, limit_s: int) -> None:
    """Sends each warning. A picture too large to try whole is then probed, after its size has been sent."""
    device, (pixel, size), declaration = cell.device, case.meeting, case.stage.declaration
    for warning in try_on_noise(
        device, case, lambda who: cell.limited(limit_s, who), has_alpha=pixel.has_alpha
    ):
        cell.send(warning)
    has_buffers = any(b.argument.is_buffer and b.role != "parameter" for b in declaration.bindings)
    if (
        size
        and has_buffers
        and size != _trial_size(device, case)
        and max(size) <= _longest_side(device, declaration)
    ):
        cell.send(size)
        is_whole = any(each.launch.depends_on_launch_shape for each in declaration.passes)
        if is_whole or size.area * 16 > device.capacity.allocation_bytes // 2:
            size = _strip(size, _STAND_IN_PIXELS // size.width)
        unused = device.buffer(1)
        call = _call(case, size, lambda own_pixel, own: Surface(own.rect, own_pixel, unused))
        probe = Probe(device, limiter=lambda who: cell.limited(min(limit_s, _PROBE_LIMIT_S), who))
        probe.run_passes(call)
        _refuse_wild_writes(probe, call)


def _longest_side(device: Device, declaration: Declaration) -> float:
    has_images = any(binding.argument.is_image for binding in declaration.bindings)
    return device.capacity.image_side if has_images else float("inf")


def _trial_size(device: Device, case: Case) -> Size:
    size, output, declaration = case.meeting.size, case.stage.output, case.stage.declaration
    if output:
        limits.OUTPUT_PIXELS.check(output.area, f"the filtered picture, {output}")
        return size or output
    if size is None or max(size) > _longest_side(device, declaration):  # It will be given tiles.
        return _USUAL_SIZE
    # A launch or a value that was written for the picture's real height would overrun a strip.
    values = [value for value in case.stage.step.params.values() if isinstance(value, int)]
    is_tied = any(value >= size.height for value in values) or any(
        each.setting.launch and "height" not in " ".join(each.setting.launch) for each in declaration.passes
    )
    is_whole = size.area <= _WHOLE_PIXELS or (is_tied and device.capacity.fits_tile(size))
    return size if is_whole else _strip(size, _WHOLE_PIXELS // 2 // size.width)


def _strip(size: Size, rows: int) -> Size:
    rows = max(rows // _STRIP_ROWS, 1) * _STRIP_ROWS + size.height % _STRIP_ROWS
    return Size(size.width, min(rows, size.height))


def _call(case: Case, size: Size, make: Callable[[PixelFormat, Size], Surface]) -> FilterCall:
    """On a source of `size`. A second picture keeps its own size, unless that is the real source's."""
    pictures = {
        name: make(
            pixel, size if own == case.meeting.size or (not case.meeting.size and min(own) > 64) else own
        )
        for name, (pixel, own) in case.pictures.items()
    }
    return case.stage.call(make(case.meeting.pixel, size), pictures)


def _refuse_wild_writes(conditions: Conditions, call: FilterCall) -> None:
    """Refuses the writes that the margins of ordinary use would not have caught."""
    for fenced in conditions.fenced:
        if len(wild := overwritten(conditions.device, fenced, fenced.extent.margin_bytes)):
            what = f"it wrote {fenced.extent.name}[{wild[0]}] of a {call.source.size} picture"
            raise _refusal(call.declaration, what, _remedy(call.declaration))


def _refusal(declaration: Declaration, what: str, remedy: str) -> KernelError:
    return KernelError(f"{printable(declaration.path)}: not loaded, since {what} in a trial; {remedy}")


def _remedy(declaration: Declaration, death: DiedError | None = None) -> str:
    if death and not death.in_kernel:
        return "look for recursion, which OpenCL C lacks, or a huge array"
    if death and death.kind == "hang":
        return f"look for an endless loop, or set {limits.KERNEL_SECONDS.variable} to raise the limit"
    ends = [
        b.argument
        for b in declaration.bindings
        if b.role in ("source", "destination") and b.argument.is_buffer
    ]
    plane = next((a.type for a in ends if a.samples and a.samples[1] == 1), None)
    hints = ["look for an index out of range"]
    if plane and not declaration.settings.layout:
        hints.append(f"a {plane}* is one colour plane, and interleaved channels need @layout=rgb or rgba")
    if ends:
        hints.append("@launch gives other work-items, and @align=16 suits vector loads and stores")
    return "; ".join(hints)

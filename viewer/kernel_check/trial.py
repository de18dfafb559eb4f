"""Tries each new build of a user's kernel in a sandbox, before this process runs it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from viewer.base import limits
from viewer.base.errors import KernelError, printable
from viewer.base.geometry import Size
from viewer.base.values import as_size
from viewer.editing.edit import Edit
from viewer.editing.layout import filtered_size
from viewer.filters.binding.call import FilterCall
from viewer.filters.binding.fences import margin_for
from viewer.filters.binding.harness import Harness, format_for
from viewer.filters.declaration import Declaration
from viewer.filters.parameter import Value
from viewer.filters.source.signature import Argument
from viewer.filters.step import FilterStep
from viewer.kernel_check import verdicts
from viewer.kernel_check.inspection import FILLS, overwritten
from viewer.kernel_check.probing import probe
from viewer.kernel_check.sandbox import Cell, DiedError, Sandbox
from viewer.picture.pixels import PixelFormat
from viewer.pipeline.source import Source
from viewer.runtime import transfer
from viewer.runtime.device import Device
from viewer.runtime.surface import Surface

# Wide, since a kernel may have its picture's width written into it, and low, since it may be slow.
_SIZE = Size(2040, 24)
_RGBA8 = PixelFormat(4, "uint8")
_EXTRA_MARGIN_BYTES = 4 << 20
_GUESS_MARGIN_BYTES = 512 << 20
_PROBE_LIMIT_S = 3


class Meeting(NamedTuple):
    """What a kernel is going to be given, as far as that is known."""

    pixel: PixelFormat = _RGBA8
    size: Size | None = None

    @classmethod
    def after(cls, earlier: Iterable[FilterStep], edit: Edit, source: Source | None) -> Meeting:
        if source is None:
            return cls()
        pixel = source.format.with_sample("float32") if edit.linear else source.format
        return cls(pixel, filtered_size(Edit(filters=list(earlier)), source.size))


def has_passed(
    device: Device, declaration: Declaration, values: Mapping[str, Value], meeting: Meeting
) -> bool:
    return declaration.is_built_in or verdicts.covers(*_subject(device, declaration, values, meeting))


def vet(
    device: Device,
    declaration: Declaration,
    values: Mapping[str, Value],
    meeting: Meeting,
    sandbox: Sandbox | None = None,
) -> None:
    """Raises `KernelError` unless the kernel compiles, and runs to its end, and keeps near its buffers.

    The build is left in the cache, so this process need not compile it again.
    """
    limit_s, is_probing = limits.KERNEL_SECONDS.value, False
    try:
        for _ in (sandbox or Sandbox(device)).run(_try, declaration, dict(values), meeting, limit_s):
            is_probing = True
    except DiedError as death:
        # The probe's pictures are blank, and a kernel may be right to count on others to end its loops.
        if not (is_probing and death.kind == "hang"):
            where = f" on a {meeting.size} picture" if is_probing else ""
            raise _refusal(declaration, f"{death}{where}", _remedy(declaration, death)) from death
    verdicts.remember(*_subject(device, declaration, values, meeting))


def _subject(
    device: Device, declaration: Declaration, values: Mapping[str, Value], meeting: Meeting
) -> tuple[str, Size | None]:
    """All that a pass depends on."""
    pixel = meeting.pixel if declaration.shape == "native" else ""
    build = device.name, declaration.kernel, declaration.text.code, pixel, values.get("output", "")
    return "\0".join(map(str, build)), meeting.size if _has_buffers_alone(declaration) else None


def _has_buffers_alone(declaration: Declaration) -> bool:
    return not any(argument.is_image for argument, _ in declaration.arguments)


def _refusal(declaration: Declaration, what: str, remedy: str) -> KernelError:
    return KernelError(f"{printable(declaration.path)}: not loaded, since {what} in a trial; {remedy}")


def _remedy(declaration: Declaration, death: DiedError | None = None) -> str:
    if death and not death.in_kernel:
        return "look for recursion, which OpenCL C lacks, or a huge array"
    if death and death.kind == "hang":
        return f"look for an endless loop, or set {limits.KERNEL_SECONDS.variable} to raise the limit"
    types = (declaration.argument(role).type for role in ("source", "destination"))
    plane = next((name for name in types if name in ("uchar", "ushort", "float")), None)
    hint = f". A {plane}* is one colour plane; interleaved channels need {plane}4*" if plane else ""
    return f"look for an index out of range{hint}"


def _try(
    cell: Cell,
    declaration: Declaration,
    values: dict[str, Value],
    meeting: Meeting,
    limit_s: int,
) -> None:
    """A few rows of noise, then a probe at the real size, before which it sends word.

    Pictures come in the kernel's own formats, so that nothing else has to be compiled.
    """
    device = cell.device
    output = as_size(values["output"], "output") if "output" in values else None
    width, height = meeting.size or _SIZE
    size = Size(width, min(height, -(-_SIZE.area // width)))
    if max(size) > device.capacity.image_side:  # It will be given tiles.
        size = _SIZE
    if output:
        limits.OUTPUT_PIXELS.check(output.area, f"the filtered picture, {output}")
        size = meeting.size or output
    # A kernel with an output of its own counts on one size of source, so a guess at it cannot convict.
    is_guess = output is not None and meeting.size is None

    pixel = meeting.pixel if declaration.shape == "native" else _RGBA8

    def noise(argument: Argument) -> Surface:
        own = format_for(declaration, argument, pixel)
        levels = np.random.default_rng(0).random((size.area, own.lanes), np.float32) * own.full_scale
        return Surface(size.rect, own, transfer.upload_bytes(device, levels.astype(own.sample)))

    names = [parameter.name for parameter in declaration.parameters if parameter.kind == "picture"]
    pictures = {
        argument.name: noise(argument) for argument, _ in declaration.arguments if argument.name in names
    }
    harness = Harness(device, launching=lambda: cell.limited(limit_s))
    if declaration.shape != "image":
        harness.fill = 0 if is_guess else FILLS[0]
        harness.extra_margin_bytes = _GUESS_MARGIN_BYTES if is_guess else _EXTRA_MARGIN_BYTES
    harness.run(FilterCall(declaration, values, noise(declaration.argument("source")), pictures, output))
    _refuse_wild_writes(harness, declaration)
    if meeting.size and _has_buffers_alone(declaration):
        cell.send(meeting.size)
        harness = Harness(device, launching=lambda: cell.limited(min(limit_s, _PROBE_LIMIT_S)))
        probe(harness, declaration, values, pixel, meeting.size, output)
        _refuse_wild_writes(harness, declaration)


def _refuse_wild_writes(harness: Harness, declaration: Declaration) -> None:
    """Those that the margins of ordinary use would not have caught."""
    for fenced in harness.fenced:
        if len(wild := overwritten(harness.device, fenced, margin_for(fenced.rect.size, fenced.format))):
            what = f"it wrote {fenced.name}[{wild[0]}] of a {fenced.rect.size} picture"
            raise _refusal(declaration, what, _remedy(declaration))

"""Tries each new build of a user's kernel in a sandbox, before this process runs it."""

from __future__ import annotations

import contextlib
import hashlib
import itertools
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from viewer.compute import transfer
from viewer.compute.call import FilterCall
from viewer.compute.device import Device
from viewer.compute.harness import Harness, format_for, margin_for
from viewer.compute.inspection import FILLS, overwritten
from viewer.compute.source import Source
from viewer.compute.surface import Surface
from viewer.engine.sandbox import Cell, DiedError, Sandbox
from viewer.model import limits, resources
from viewer.model.declaration import Declaration
from viewer.model.edit import Edit
from viewer.model.errors import KernelError, printable
from viewer.model.geometry import Size
from viewer.model.layout import filtered_size
from viewer.model.parameter import Value
from viewer.model.pixels import PixelFormat
from viewer.model.signature import Argument
from viewer.model.step import FilterStep
from viewer.model.values import as_size

# Wide, since a kernel may have its picture's width written into it, and low, since it may be slow.
_SIZE = Size(2040, 24)
_RGBA8 = PixelFormat(4, "uint8")
_EXTRA_MARGIN_BYTES = 4 << 20
_GUESS_MARGIN_BYTES = 512 << 20
_PASSES_KEPT = 2000
_passed: set[str] = set()


class Meeting(NamedTuple):
    """What a kernel is going to be given, as far as that is known."""

    pixel: PixelFormat = _RGBA8
    size: Size | None = None

    @classmethod
    def of(cls, step: FilterStep, edit: Edit, source: Source | None) -> Meeting:
        if source is None:
            return cls()
        earlier = list(itertools.takewhile(lambda each: each.name != step.name, edit.filters))
        pixel = source.format.with_sample("float32") if edit.linear else source.format
        return cls(pixel, filtered_size(Edit(filters=earlier), source.size))


def has_passed(device: Device, declaration: Declaration) -> bool:
    if declaration.is_built_in or (key := _key(device, declaration)) in _passed:
        return True
    with contextlib.suppress(OSError):
        if _record(key).exists():
            _passed.add(key)
    return key in _passed


def vet(
    device: Device,
    declaration: Declaration,
    values: Mapping[str, Value],
    meeting: Meeting,
    sandbox: Sandbox | None = None,
) -> None:
    """Raises `KernelError` unless the kernel compiles, and runs to its end on a small picture.

    The build is left in the cache, so this process need not compile it again.
    """
    limit_s = limits.KERNEL_SECONDS.value
    try:
        list((sandbox or Sandbox(device)).run(_try, declaration, dict(values), meeting, limit_s))
    except DiedError as death:
        remedy = {
            "crash": "look for an index out of range",
            "hang": f"look for an endless loop, or set {limits.KERNEL_SECONDS.variable} to raise the limit",
        }[death.kind]
        remedy = remedy if death.in_kernel else "look for recursion, which OpenCL C lacks, or a huge array"
        raise KernelError(
            f"{printable(declaration.path)}: not loaded, since {death} in a trial; {remedy}"
        ) from death
    _passed.add(key := _key(device, declaration))
    with contextlib.suppress(OSError):
        folder = _record(key).parent
        folder.mkdir(parents=True, exist_ok=True)
        if len(records := list(folder.iterdir())) > _PASSES_KEPT:
            for record in records:
                record.unlink()
        _record(key).touch()


def _key(device: Device, declaration: Declaration) -> str:
    return hashlib.sha256(
        "\0".join([device.name, declaration.kernel, declaration.text.code]).encode()
    ).hexdigest()


def _record(key: str) -> Path:
    return resources.cache_folder() / "trials" / key


def _try(
    cell: Cell,
    declaration: Declaration,
    values: dict[str, Value],
    meeting: Meeting,
    limit_s: int,
) -> None:
    """Pictures come in the kernel's own formats, so that nothing else has to be compiled."""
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

    def noise(argument: Argument) -> Surface:
        own = format_for(declaration, argument, meeting.pixel if declaration.shape == "native" else _RGBA8)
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
    for fenced in harness.fenced:
        room = margin_for(fenced.rect.size, fenced.format) // fenced.format.device_bytes
        indices = overwritten(device, fenced)
        if len(wild := indices[(indices < -room) | (indices >= fenced.rect.area + room)]):
            raise KernelError(
                f"{printable(declaration.path)}: not loaded, since it wrote {fenced.name}[{wild[0]}] "
                f"of a {fenced.rect.size} picture in a trial; run 'clview check' on it"
            )

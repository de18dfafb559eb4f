"""Tries each new build of a user's kernel in a sandbox, before this process runs it."""

from __future__ import annotations

import contextlib
import hashlib
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from viewer.compute import transfer
from viewer.compute.call import FilterCall
from viewer.compute.device import Device
from viewer.compute.harness import Harness, format_for, margin_for
from viewer.compute.inspection import FILLS, overwritten
from viewer.compute.surface import Surface
from viewer.engine.sandbox import Cell, DiedError, Sandbox
from viewer.model import resources
from viewer.model.declaration import Declaration
from viewer.model.errors import KernelError, printable
from viewer.model.geometry import Size
from viewer.model.limits import Limit
from viewer.model.parameter import Value
from viewer.model.pixels import PixelFormat
from viewer.model.signature import Argument
from viewer.model.values import as_size

KERNEL_SECONDS = Limit("CLVIEW_MAX_KERNEL_SECONDS", 10, "seconds")

_SIZE = Size(250, 190)
_RGBA8 = PixelFormat(4, "uint8")
_EXTRA_MARGIN_BYTES = 4 << 20
_PASSES_KEPT = 2000
_passed: set[str] = set()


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
    *,
    pixel: PixelFormat = _RGBA8,
    sandbox: Sandbox | None = None,
) -> None:
    """Raises `KernelError` unless the kernel compiles, and runs to its end on a small picture.

    The build is left in the cache. Give the `pixel` format that it will meet, if known, to save another.
    """
    limit_s = KERNEL_SECONDS.value
    try:
        list((sandbox or Sandbox(device)).run(_try, declaration, dict(values), pixel, limit_s))
    except DiedError as death:
        remedy = {
            "crash": "look for an index out of range",
            "hang": f"look for an endless loop, or set {KERNEL_SECONDS.variable} to raise the limit",
        }[death.kind]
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
    cell: Cell, declaration: Declaration, values: dict[str, Value], pixel: PixelFormat, limit_s: int
) -> None:
    """Pictures come in the kernel's own formats, so that nothing else has to be compiled."""
    device = cell.device
    output = as_size(values["output"], "output") if "output" in values else None
    # A kernel with an output of its own may count on a source of any size, so it is given a generous one.
    size = Size(*(max(min(2 * max(output), 2048), side) for side in _SIZE)) if output else _SIZE

    def noise(argument: Argument) -> Surface:
        own = format_for(declaration, argument, pixel if declaration.shape == "native" else _RGBA8)
        levels = np.random.default_rng(0).random((size.area, own.lanes), np.float32) * own.full_scale
        return Surface(size.rect, own, transfer.upload_bytes(device, levels.astype(own.sample)))

    names = [parameter.name for parameter in declaration.parameters if parameter.kind == "picture"]
    pictures = {
        argument.name: noise(argument) for argument, _ in declaration.arguments if argument.name in names
    }
    harness = Harness(device, launching=lambda: cell.limited(limit_s))
    if declaration.shape != "image":
        harness.fill, harness.extra_margin_bytes = FILLS[0], _EXTRA_MARGIN_BYTES
    harness.run(FilterCall(declaration, values, noise(declaration.argument("source")), pictures, output))
    for fenced in harness.fenced:
        room = margin_for(fenced.rect.size, fenced.format) // fenced.format.device_bytes
        indices = overwritten(device, fenced)
        if len(wild := indices[(indices < -room) | (indices >= fenced.rect.area + room)]):
            raise KernelError(
                f"{printable(declaration.path)}: not loaded, since it wrote {fenced.name}[{wild[0]}] "
                f"of a {fenced.rect.size} picture in a trial; run 'clview check' on it"
            )

"""Looks at a filter's buffers between its passes, and times each pass."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import numpy.typing as npt

from viewer.filters.binding import packing
from viewer.filters.binding.call import FilterCall
from viewer.filters.binding.form import SCALARS, Form
from viewer.filters.binding.held import Held
from viewer.filters.binding.memory import Memory
from viewer.filters.declaration import Declaration
from viewer.filters.settings import Layout
from viewer.filters.source.argument import STRUCT_CODES, scalar_bytes
from viewer.kernel_check.conditions import Conditions, read_bytes
from viewer.runtime.device import Device
from viewer.runtime.surface import Surface

_LAYOUTS: dict[int, Layout] = {1: "planes", 2: "gray", 3: "rgb", 4: "rgb"}
_PLOTTED_POINTS = 1024


class Place(NamedTuple):
    """A buffer, as one pass has left it."""

    pass_index: int
    name: str


@dataclass(frozen=True)
class Peek:
    times_ms: tuple[float, ...]
    """For each pass, with all its repeats and colour planes."""
    picture: Surface | None = None
    """The buffer in the source's format. None if the buffer has not one to four samples to a pixel."""
    white: float = 1
    curves: tuple[npt.NDArray[np.float32], ...] = ()
    """The buffer's samples in order, for each colour plane. Of a long buffer, each run's extremes."""
    samples: int = 0
    ends: tuple[float, float] = (0, 0)
    """The least and the greatest finite sample."""


def places_in(declaration: Declaration) -> list[Place]:
    """Each buffer that a pass may write, but for the filter's own result."""
    places = [
        Place(index, binding.name)
        for index, each in enumerate(declaration.passes)
        for binding in each.bindings
        if binding.argument.is_writable and binding.role in ("scratch", "destination")
    ]
    result = declaration.binding("destination")
    last = [place for place in places if result and place.name == result.name][-1:]
    return [place for place in dict.fromkeys(places) if place not in last]


def peek(device: Device, call: FilterCall, place: Place | None) -> Peek:
    """Run the filter, and look at the buffer at `place`, if any."""
    run = _Peeking(device, place=place)
    run.run_passes(call)
    device.finish()
    passes = call.declaration.passes
    times_ms = tuple(run.watches[at].elapsed_ms if at in run.watches else 0 for at in range(len(passes)))
    if not (place and run.planes_seen):
        return Peek(times_ms)

    first, pixel = run.planes_seen[0], call.source.format
    argument = next(b.argument for b in passes[place.pass_index].bindings if b.name == place.name)
    scalar = first.form.scalar if first.form else (argument.samples or (SCALARS[pixel.sample], 1))[0]
    size = first.size or call.source.size
    nbytes = first.fenced.extent.nbytes if first.fenced else first.form.nbytes(size) if first.form else 0
    kind = np.dtype({"long": "i8", "ulong": "u8"}.get(scalar, STRUCT_CODES[scalar]))
    whole_bytes = nbytes - nbytes % kind.itemsize
    arrays = [read_bytes(device, held.block, whole_bytes).view(kind) for held in run.planes_seen]
    finite = np.concatenate([array[np.isfinite(array)] for array in arrays])
    ends = (float(finite.min()), float(finite.max())) if finite.size else (0.0, 0.0)

    lanes, rest = divmod(nbytes, size.area * scalar_bytes(scalar))
    form = first.form
    if form is None and not rest and lanes in _LAYOUTS:
        is_usual = {"uchar": 255, "ushort": 65535}.get(scalar) or (
            1 if kind.kind == "f" and ends[1] <= 1.5 else 0
        )
        form = Form(_LAYOUTS[lanes], scalar, lanes, is_usual or max(ends[1], 1))
    blocks = [held.block for held in run.planes_seen]
    picture = packing.unpack(device, blocks, form, size.rect, call.source) if form else None
    device.finish()
    return Peek(
        times_ms, picture, form.white if form else 1, tuple(map(_curve, arrays)), len(arrays[0]), ends
    )


@dataclass
class _Peeking(Conditions):
    place: Place | None = None
    planes_seen: list[Held] = field(default_factory=list, init=False)

    def after_pass(self, index: int, plane: int, memory: Memory) -> None:
        if self.place and index == self.place.pass_index:
            held = next(held for (name, _), held in memory.held.items() if name == self.place.name)
            copy = memory.snapshot(held, None)
            self.planes_seen.append(Held(memory.as_buffer(copy), copy.fenced, copy.form, copy.size))


def _curve(samples: npt.NDArray[Any]) -> npt.NDArray[np.float32]:
    if len(samples) > _PLOTTED_POINTS:
        starts = np.linspace(0, len(samples), _PLOTTED_POINTS // 2, endpoint=False).astype(np.intp)
        samples = np.column_stack(
            [np.fmin.reduceat(samples, starts), np.fmax.reduceat(samples, starts)]
        ).ravel()
    with np.errstate(over="ignore"):
        return np.nan_to_num(samples.astype(np.float32), posinf=0, neginf=0)

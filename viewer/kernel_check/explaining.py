"""Asks a pixel why: what its work-item passed to `printf`, and which texels it read. Runs in a sandbox."""

from __future__ import annotations

import math
import re
import struct
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from viewer.base.geometry import Size
from viewer.filters.binding.call import FilterCall
from viewer.filters.binding.fences import Extent, Fenced
from viewer.filters.binding.held import Held
from viewer.filters.binding.launching import Piece, grid_of
from viewer.filters.declaration import Declaration
from viewer.filters.moment import Carry
from viewer.filters.passes import Pass
from viewer.kernel_check.conditions import Conditions, read_bytes
from viewer.kernel_check.examination import Subject
from viewer.kernel_check.instruments import muted, rewritten
from viewer.kernel_check.sandbox import Cell
from viewer.picture.pixels import PixelFormat, Pixels
from viewer.runtime import programs, transfer
from viewer.runtime.device import Argument, Device
from viewer.runtime.drivers.opencl import cl

Position = tuple[int, int]

MOST_LINES = 200
_MOST_TEXELS = 20_000
_READ = re.compile(r"clview-read (\d+) (\d+) (\d+) (int|float) (-?\d+) (-?\d+)\n")


class Printed(NamedTuple):
    """What one work-item printed in one pass, on one colour plane."""

    heading: str
    lines: tuple[str, ...]


@dataclass(frozen=True)
class Explanation:
    position: Position
    printed: tuple[Printed, ...]
    texels: frozenset[Position]
    """Those read from images of the source's size, as the kernel asked for them: some may lie outside."""
    has_images: bool


class Remembered(NamedTuple):
    """A `Carry` on the host, where it can go to a sandbox. A kept image is left behind."""

    result: Pixels | None
    kept: Mapping[tuple[str, int | None], tuple[Extent, Any]]

    @classmethod
    def of(cls, device: Device, carry: Carry) -> Remembered:
        kept = {
            key: (held.fenced.extent, read_bytes(device, held.block, held.fenced.extent.nbytes))
            for key, held in carry.kept.items()
            if held.fenced
        }
        return cls(transfer.download(device, carry.result) if carry.result else None, kept)

    def carry(self, device: Device) -> Carry:
        carry = Carry(None if self.result is None else transfer.upload(device, self.result))
        for key, (extent, data) in self.kept.items():
            block = transfer.upload_bytes(device, data)
            carry.kept[key] = Held(block, Fenced(extent, block, block))
        return carry


def explain(cell: Cell, subject: Subject, remembered: Remembered | None, position: Position) -> None:
    """Sends one `Explanation` of the result's pixel at `position`."""
    call = subject.call(cell.device, subject.size.rect)
    sites: list[tuple[str, str]] = []

    def noted(name: str, given: list[str]) -> str:
        sites.append((given[0].strip(), given[1] if len(given) > 2 else ""))
        place = f"clview_note({len(sites) - 1}, get_image_dim({given[0].strip()}), {given[-1]})"
        return f"{name}({','.join([*given[:-1], place])})"

    declaration = muted(call.declaration)
    has_images = any(b.argument.is_image and not b.argument.is_writable for b in declaration.bindings)
    if has_images and not re.search(r"\bimage(?!2d_t)\w+_t\b", declaration.text.code):
        code = rewritten(declaration.text.code, "read_image(?:f|ui|i)", noted)
        code = programs.library_code("bench/image_reads.h") + code
        declaration = replace(declaration, text=replace(declaration.text, code=code))
    moment = replace(call.moment, before=remembered and remembered.carry(cell.device))
    call = replace(call, declaration=declaration, moment=moment)
    asking = _Asking(cell.device, limiter=lambda who: cell.limited(subject.limit_s, who))
    asking.ask(cell, call, position)

    texels = {
        texel
        for text in asking.texts.values()
        for read in _READ.findall(text)[:_MOST_TEXELS]
        if Size(int(read[1]), int(read[2])) == subject.size and sites[int(read[0])][0] not in call.pictures
        for texel in _texels(read, _sampler_words(call, sites[int(read[0])][1]))
    }
    printed = []
    for (index, plane), text in asking.texts.items():
        parts = [declaration.passes[index].kernel, f"work-item {_listed(asking.items[index])}"]
        parts += [("red", "green", "blue")[plane]] * (asking.planes(call, asking.forms(call)) > 1)
        if lines := _READ.sub("", text).splitlines():
            printed.append(Printed(", ".join(parts), tuple(lines[:MOST_LINES])))
    cell.send(Explanation(position, tuple(printed), frozenset(texels), has_images))


@dataclass
class _Asking(Conditions):
    items: dict[int, tuple[int, ...]] = field(default_factory=dict, init=False)
    """For each pass, the ids of the work-item that is asked."""
    texts: dict[tuple[int, int], str] = field(default_factory=dict, init=False)

    def ask(self, cell: Cell, call: FilterCall, position: Position) -> None:
        self._cell, self._text = cell, ""
        forms = self.forms(call)
        names = self.names(call, forms) | {"group_width": 1, "group_height": 1}
        for index, each in enumerate(call.declaration.passes):
            self.items[index] = _item_for(
                position, call.result_rect.size, each, grid_of(call, each, forms, names)
            )
        cell.take_printed()
        self.run_passes(call)

    def kernel(self, declaration: Declaration, each: Pass, pixel: PixelFormat) -> cl.Kernel:
        ids = self.items[declaration.passes.index(each)]
        tests = " && ".join(f"get_global_id({axis}) == {own}" for axis, own in enumerate(ids))
        self.preamble = f"#define CLVIEW_ASKED ({tests})\n"
        return super().kernel(declaration, each, pixel)

    def launch(
        self, index: int, kernel: cl.Kernel, pieces: Sequence[Piece], arguments: Sequence[Argument]
    ) -> None:
        super().launch(index, kernel, pieces, arguments)
        self._text += self._cell.take_printed().decode(errors="replace").replace("\r\n", "\n")

    def after_pass(self, index: int, plane: int, memory: object) -> None:
        self.texts[index, plane], self._text = self._text, ""


def _item_for(position: Position, size: Size, each: Pass, grid: Sequence[int]) -> tuple[int, ...]:
    """The work-item for a pixel. In a launch of another size, the item at the same share of the way."""
    x, y = position
    kind = each.launch.grid if not each.setting.launch else "elements" if len(grid) == 1 else "pixels"
    if kind == "elements":
        return ((y * size.width + x) * grid[0] // size.area,)
    if kind == "pixels":
        return x * grid[0] // size.width, y * grid[1] // size.height
    return {"transposed": (y, x), "rows": (y,), "columns": (x,)}[kind]


def _sampler_words(call: FilterCall, sampler: str) -> str:
    """The flags of the sampler that the expression `sampler` stands for, as text."""
    name, code, values = sampler.strip(), call.declaration.text.code, call.values
    if not name.isidentifier():
        return name
    given = [binding.name for binding in call.declaration.bindings if binding.role == "sampler"]
    defined = re.findall(rf"\b{name}\s*=([^;]*)|#\s*define\s+{name}\b(.*)", code)
    if defined and name not in given:
        return "".join(defined[0])
    if not given:  # A helper's argument, which stands for one of the file's samplers.
        return " ".join(re.findall(r"\bsampler_t\s+\w+\s*=([^;]*)", code)[:1])
    name = name if name in given else given[0]
    is_linear = bool(values[f"{name}_filter"] == "linear")
    is_normalised = values[f"{name}_normalized"] == "yes" or values[f"{name}_address"] in ("repeat", "mirror")
    return "COORDS_TRUE " * bool(is_normalised) + "FILTER_LINEAR" * is_linear


def _texels(read: Sequence[str], sampler_words: str) -> Iterator[Position]:
    """The texels that have a share in one read."""
    _, width, height, kind, x, y = read
    if kind == "int":
        yield int(x), int(y)
        return
    sides = []
    for bits, side in ((x, width), (y, height)):
        (at,) = struct.unpack("=f", struct.pack("=i", int(bits)))
        at *= int(side) if "COORDS_TRUE" in sampler_words else 1
        if not math.isfinite(at):
            return
        is_linear = "FILTER_LINEAR" in sampler_words
        sides.append({math.floor(at - 0.499), math.ceil(at - 0.501)} if is_linear else {math.floor(at)})
    yield from ((column, row) for row in sides[1] for column in sides[0])


def _listed(ids: Sequence[int]) -> str:
    return f"({', '.join(map(str, ids))})"

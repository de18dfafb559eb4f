"""Runs a filter's passes on one picture."""

from __future__ import annotations

import functools
import re
from collections.abc import Mapping, Sequence
from typing import Any

from viewer.base.errors import UsageError
from viewer.filters.binding import packing
from viewer.filters.binding.arguments import Arguments, is_memory
from viewer.filters.binding.call import FilterCall
from viewer.filters.binding.diagnostics import explain_build_error
from viewer.filters.binding.forms import Forms
from viewer.filters.binding.held import Held
from viewer.filters.binding.launching import Piece, plan_pass
from viewer.filters.binding.memory import Allocator, Memory
from viewer.filters.declaration import Declaration
from viewer.filters.expression import whole
from viewer.filters.passes import Pass
from viewer.picture.pixels import PixelFormat
from viewer.runtime import programs
from viewer.runtime.device import Argument, Device
from viewer.runtime.drivers.opencl import cl
from viewer.runtime.surface import Surface

MOST_REPEATS = 100_000
_REPEATS_QUEUED = 256
# In most hosts' programs a kernel may have one of these names. PoCL takes it for the built-in function.
_BUILT_IN_NAMES = re.compile(
    "abs|ceil|clamp|cross|distance|dot|exp|floor|fract|length|log|mad|main|max|min|mix|normalize|pow|rotate"
    "|round|select|shuffle|sign|smoothstep|sqrt|step|upsample"
)


class Harness:
    """The conditions of ordinary use. The checker's subclasses change them, and watch the run."""

    is_shuffled = False
    """Work-items run in another order, as far as the kernel cannot tell."""
    preamble = ""
    """Goes before the code of a user's kernel."""

    def __init__(self, device: Device) -> None:
        self.device = device

    def run(self, call: FilterCall) -> Surface:
        """The filtered pixels, in the format of the source."""
        forms, blocks = self.run_passes(call)
        pixel = call.source.format
        narrowest = min(forms.source, forms.result, key=lambda form: form.sample_bytes)
        if narrowest.sample_bytes < pixel.sample_bytes:
            kind = {"uchar": "uint8", "ushort": "uint16"}.get(narrowest.scalar, narrowest.scalar)
            call.warn(f"works in {kind}, so this {pixel} picture loses depth")
        elif not (narrowest.is_float or narrowest.white >= pixel.full_scale > 1):
            call.warn(
                f"works in levels up to {narrowest.white:g}, so this {pixel} picture loses depth; "
                "@white sets that"
            )
        result = packing.unpack(
            self.device, [held.block for held in blocks], forms.result, call.result_rect, call.source
        )
        if call.moment.after:
            call.moment.after.result, result.block.is_kept = result, True
        return result

    def run_passes(self, call: FilterCall) -> tuple[Forms, list[Held]]:
        """The destination as the last pass left it, in a buffer: one, or one for each colour plane."""
        try:
            forms = self.forms(call)
            names = self.names(call, forms)
            planes = self.planes(call, forms)
            return forms, [self._run_plane(call, forms, names, plane) for plane in range(planes)]
        except UsageError as error:
            raise UsageError(f"filter {call.declaration.path.name}: {error}") from error

    def forms(self, call: FilterCall) -> Forms:
        return Forms(call)

    def names(self, call: FilterCall, forms: Forms) -> dict[str, Any]:
        """What expressions may use, but for the work-group's sides."""
        return call.names() | {
            "channels": forms.source.channels,
            "pitch": forms.source.row_bytes(call.source.size),
        }

    def planes(self, call: FilterCall, forms: Forms) -> int:
        return 3 if forms.is_per_plane and not call.source.format.is_grey else 1

    def allocator(self, declaration: Declaration) -> Allocator:
        return Allocator(self.device, is_trusted=declaration.is_built_in)

    def kernel(self, declaration: Declaration, each: Pass, pixel: PixelFormat) -> cl.Kernel:
        code, name = declaration.text.code, each.kernel
        if not declaration.is_built_in:
            code = _program(code, tuple(other.kernel for other in declaration.passes), self.preamble)
            name = f"clview_{name}" if _BUILT_IN_NAMES.fullmatch(name) else name
        try:
            return self.device.kernel_from(code, name, pixel)
        except programs.BuildError as error:
            raise explain_build_error(error, declaration.text) from error

    def launch(
        self, index: int, kernel: cl.Kernel, pieces: Sequence[Piece], arguments: Sequence[Argument]
    ) -> None:
        """One repeat of the pass `index`."""
        for piece in pieces:
            offset, items, group = zip(*piece, strict=True)
            self.device.launch(kernel, items, group, *arguments, offset=offset)

    def after_pass(self, index: int, plane: int, memory: Memory) -> None:
        """For a subclass that looks at what a pass has left."""

    def _run_plane(self, call: FilterCall, forms: Forms, names: Mapping[str, Any], plane: int) -> Held:
        declaration = call.declaration
        memory = Memory(self.allocator(declaration), call, forms, plane)
        for index in range(len(declaration.passes)):
            self._run_pass(call, index, forms, memory, names)
            self.after_pass(index, plane, memory)
        memory.keep()
        result = next(held for (name, _), held in memory.held.items() if name == forms.result_name)
        return Held(memory.as_buffer(result), result.fenced, result.form, result.size)

    def _run_pass(
        self, call: FilterCall, index: int, forms: Forms, memory: Memory, names: Mapping[str, Any]
    ) -> None:
        each = call.declaration.passes[index]
        kernel, elements = (
            self.kernel(call.declaration, each, call.source.format),
            forms.elements(call.result_rect.size),
        )
        pieces = plan_pass(self.device, kernel, call, each, forms, names, shuffled=self.is_shuffled)
        group = [span.group for span in pieces[0]]
        names = {**names, "group_width": group[0], "group_height": (*group, 1)[1]}
        values = Arguments(self.allocator(call.declaration), call, names, elements)
        held = {at: memory.get(b, names) for at, b in enumerate(each.bindings) if is_memory(b, call)}
        arguments = [held[at].block if at in held else values.value(b) for at, b in enumerate(each.bindings)]
        # A buffer that a pass names twice is read as it stood before the launch.
        twins = [
            at
            for at in held
            if each.only_reads(at)
            and any(held[other] is held[at] and not each.only_reads(other) for other in held)
        ]
        ends = {each.bindings[at].role: at for at in held}
        copies: dict[int, Held] = {}
        repeats = whole(each.setting.repeat, names, "repeat =", 0, MOST_REPEATS)
        if not repeats and "source" in ends and "destination" in ends:  # An iteration that has not begun.
            memory.feed_back(held[ends["destination"]], held[ends["source"]])
        for count in range(repeats):
            if count and "source" in ends and "destination" in ends:
                if (at := ends["source"]) not in copies:
                    copies[at] = memory.snapshot(held[at], None)
                memory.feed_back(copies[at], held[ends["destination"]])
            for at in twins:
                copies[at] = memory.snapshot(held[at], copies.get(at))
            for at, copy in copies.items():
                arguments[at] = copy.block
            self.launch(index, kernel, pieces, arguments)
            if count % _REPEATS_QUEUED == _REPEATS_QUEUED - 1:
                self.device.finish()  # So that Ctrl+C is heard.


@functools.lru_cache(32)
def _program(code: str, kernels: tuple[str, ...], preamble: str) -> str:
    """What to compile for a user's file."""
    for name in filter(_BUILT_IN_NAMES.fullmatch, kernels):
        code = re.sub(rf"\b(void\s+(?:_*kernel\s+)?)({name})\b", r"\1clview_\2", code)
    # NVIDIA's compiler takes a size_t argument, though OpenCL C forbids it.
    code = re.sub(r"\b_*kernel\s+void\s+\w+\s*\([^(){};]*\)", _without_size_t, code)
    if set(re.findall(r"\bimage\w{2,10}_t\b", code)) == {"image2d_t"}:
        code = programs.library_code("bench/image_writes.h") + code
    return preamble + code


def _without_size_t(head: re.Match[str]) -> str:
    return re.sub(r"\bsize_t\b", "ulong", head[0])

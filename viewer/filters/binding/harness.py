"""Runs a user's kernel on private copies of its pictures, in the formats that its arguments expect."""

from __future__ import annotations

import contextlib
import functools
import re
from collections.abc import Callable
from dataclasses import dataclass, field

from viewer.base.errors import LimitError
from viewer.base.geometry import Rect
from viewer.filters.binding.call import FilterCall
from viewer.filters.binding.diagnostics import explain_build_error
from viewer.filters.binding.fences import Fenced, fill_bytes
from viewer.filters.binding.launching import plan, sampled
from viewer.filters.declaration import Declaration
from viewer.filters.source import signature
from viewer.picture.pixels import PixelFormat, Sample
from viewer.runtime import programs, transfer
from viewer.runtime.convert import convert
from viewer.runtime.device import Argument, Device
from viewer.runtime.drivers.opencl import cl, enqueue_copy
from viewer.runtime.memory import Block
from viewer.runtime.surface import Surface

_SAMPLES: dict[str, Sample] = {"uchar": "uint8", "ushort": "uint16", "float": "float32"}
_RGBA8 = PixelFormat(4, "uint8")
# In most hosts' programs a kernel may have one of these names. PoCL takes it for the built-in function.
_BUILT_IN_NAMES = re.compile(
    "abs|ceil|clamp|cross|distance|dot|exp|floor|fract|length|log|mad|main|max|min|mix|normalize|pow|rotate"
    "|round|select|shuffle|sign|smoothstep|sqrt|step|upsample"
)


@dataclass
class Harness:
    """The conditions of one run. As it stands, those of ordinary use."""

    device: Device
    fill: int = 0
    """The byte that destinations start from. Any but 0 makes this a test: margins are filled to their ends
    and kept in `fenced`, an image kernel writes floats, and what each launch wrote is kept in `written`."""
    shuffled: bool = False
    samples_groups: bool = False
    reports_strays: bool = False
    """Writes outside an image are printed."""
    extra_margin_bytes: int = 0
    launching: Callable[[], contextlib.AbstractContextManager[object]] = contextlib.nullcontext
    """Entered for the user's own launches alone."""
    fenced: list[Fenced] = field(default_factory=list)
    written: list[Surface] = field(default_factory=list)

    def kernel(self, declaration: Declaration, pixel: PixelFormat) -> cl.Kernel:
        code, name = _program(declaration.text.code, declaration.kernel, self.reports_strays)
        try:
            return self.device.kernel_from(code, name, pixel)
        except programs.BuildError as error:
            raise explain_build_error(error, declaration.text) from error

    def run(self, call: FilterCall) -> Surface:
        """The filtered pixels, in the format of the source."""
        declaration, pixel = call.declaration, call.source.format
        kernel = self.kernel(declaration, pixel)
        formats = [format_for(declaration, declaration.argument(r), pixel) for r in ("source", "destination")]
        if (lowest := min(formats, key=lambda each: each.sample_bytes)).sample_bytes < pixel.sample_bytes:
            call.warn(f"works in {lowest.sample}, so this {pixel} picture loses depth")
        if declaration.shape == "image":
            return _restored(self.device, self._run_images(kernel, call, formats[1]), pixel)
        if pixel.channels > 1 and all(each.channels == 1 for each in formats):
            return self._run_planes(kernel, call, formats[1])
        return _restored(self.device, self._run_buffers(kernel, call, formats[1], None), pixel)

    def launch(self, kernel: cl.Kernel, call: FilterCall, arguments: list[Argument]) -> None:
        launch, size = call.declaration.launch, call.result_rect.size
        pieces = plan(self.device, kernel, launch, size, shuffled=self.shuffled)
        if self.samples_groups:
            pieces = list(sampled(pieces, launch))
        with self.launching():
            for piece in pieces:
                offset, items, group = zip(*piece, strict=True)
                self.device.launch(kernel, items, group, *arguments, offset=offset)

    def _keep(self, result: Surface) -> Surface:
        if self.fill:
            self.written.append(result)
        return result

    def _run_images(self, kernel: cl.Kernel, call: FilterCall, writes: PixelFormat) -> Surface:
        device, declaration = self.device, call.declaration
        for size in (
            call.source.size,
            call.result_rect.size,
            *(each.size for each in call.pictures.values()),
        ):
            if max(size) > device.capacity.image_side:
                raise LimitError(
                    f"{declaration.path}: {size} is over this device's limit of {device.capacity.image_side} "
                    "a side for images; declare @reach, so that the kernel can run on tiles"
                )

        def bind(argument: signature.Argument, surface: Surface) -> Block:
            surface = convert(device, surface, format_for(declaration, argument, surface.format))
            if not argument.is_image:
                return self._fenced_copy(argument, surface, leases)
            return _as_image(device, surface, declaration.usage.image_access(argument.name))

        leases: list[Fenced] = []
        access = declaration.usage.image_access(declaration.argument("destination").name)
        if self.fill and access == "f":
            writes = writes.with_sample("float32")
        result = device.surface(call.result_rect, writes)
        fill_bytes(device, result.block, self.fill)
        image = _as_image(device, result, access)
        self.launch(kernel, call, call.arguments(device, image, bind))
        transfer.fill_from_image(device, result, image)
        return self._keep(result)

    def _run_planes(self, kernel: cl.Kernel, call: FilterCall, writes: PixelFormat) -> Surface:
        device, pixel = self.device, call.source.format
        planes = [
            convert(device, self._run_buffers(kernel, call, writes, plane), PixelFormat(1, pixel.sample))
            for plane in range(1 if pixel.is_grey else 3)
        ]
        result = device.surface(call.result_rect, pixel)
        merge = device.kernel("planes.cl", "merge_planes", pixel)
        device.launch_pixels(
            merge, result.size, *(planes * 3)[:3], call.source, *call.source.size, result, *result.size
        )
        return result

    def _run_buffers(
        self, kernel: cl.Kernel, call: FilterCall, writes: PixelFormat, plane: int | None
    ) -> Surface:
        device, declaration = self.device, call.declaration

        def bind(argument: signature.Argument, surface: Surface) -> Block:
            wanted = format_for(declaration, argument, (surface if argument.is_image else call.source).format)
            if wanted.channels == 1 and plane is not None:
                surface = _plane(device, surface, plane)
            surface = convert(device, surface, wanted)
            if argument.is_image:
                return _as_image(device, surface, declaration.usage.image_access(argument.name))
            return self._fenced_copy(argument, surface, leases)

        target = self._fence(declaration.argument("destination").name, call.result_rect, writes, self.fill)
        fill_bytes(device, target.whole, self.fill, target.margin_bytes, target.inner_bytes)
        leases = [target]
        self.launch(kernel, call, call.arguments(device, target.inside(device), bind))
        result = device.surface(call.result_rect, writes)
        _copy(device, result.block, target.whole, target.inner_bytes, src_offset=target.margin_bytes)
        return self._keep(result)

    def _fenced_copy(self, argument: signature.Argument, surface: Surface, leases: list[Fenced]) -> Block:
        """`leases` must be held until the kernel is enqueued, or the pool would lend the memory again."""
        # With the destination's fill, a margin copied onto its margin would leave no trace.
        fenced = self._fence(argument.name, surface.rect, surface.format, self.fill and self.fill ^ 0x0F)
        _copy(self.device, fenced.whole, surface.block, fenced.inner_bytes, dst_offset=fenced.margin_bytes)
        leases.append(fenced)
        return fenced.inside(self.device)

    def _fence(self, name: str, rect: Rect, pixel: PixelFormat, fill: int) -> Fenced:
        fenced = Fenced.new(self.device, name, rect, pixel, fill, self.extra_margin_bytes)
        if fill:
            self.fenced.append(fenced)
        return fenced


def format_for(declaration: Declaration, argument: signature.Argument, pixel: PixelFormat) -> PixelFormat:
    """What `argument` sees of a picture in the format `pixel`."""
    if argument.is_image:
        return (
            PixelFormat(4, pixel.sample) if declaration.usage.image_access(argument.name) == "f" else _RGBA8
        )
    if argument.type == "pixel":
        return pixel
    return PixelFormat(4 if argument.type.endswith("4") else 1, _SAMPLES[argument.type.removesuffix("4")])


@functools.lru_cache(32)
def _program(code: str, name: str, reports_strays: bool) -> tuple[str, str]:
    """What to compile, and the kernel's name in it."""
    if _BUILT_IN_NAMES.fullmatch(name):
        code, name = re.sub(rf"\b(void\s+(?:_*kernel\s+)?)({name})\b", r"\1clview_\2", code), f"clview_{name}"
    if set(re.findall(r"\bimage\w{2,10}_t\b", code)) == {"image2d_t"}:
        code = (
            "#define REPORT_STRAYS\n" * reports_strays + programs.library_code("bench/image_writes.h") + code
        )
    return code, name


def _restored(device: Device, result: Surface, pixel: PixelFormat) -> Surface:
    # On the device, RGB is RGBA whose fourth sample means nothing.
    if pixel.channels == 3 and result.format == pixel.with_alpha():
        return Surface(result.rect, pixel, result.block)
    return convert(device, result, pixel)


def _copy(device: Device, to: Block, source: Block, nbytes: int, **offsets: int) -> None:
    device.submit(lambda: enqueue_copy(device.queue, to.memory, source.memory, byte_count=nbytes, **offsets))


def _as_image(device: Device, surface: Surface, access: str) -> Block:
    """For `read_imagef`, or for `read_imageui`, as `access` has it."""
    if access == "f":
        return transfer.as_image(device, surface)
    image = device.pool.image(
        surface.size, cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.UNSIGNED_INT8)
    )
    return transfer.fill_image(device, image, surface)


def _plane(device: Device, surface: Surface, index: int) -> Surface:
    plane = device.surface(surface.rect, PixelFormat(1, surface.format.sample))
    kernel = device.kernel("planes.cl", "take_plane", surface.format)
    device.launch_pixels(
        kernel, surface.size, surface, plane, *surface.size, 0 if surface.format.is_grey else index
    )
    return plane

"""Runs one filter on one surface. Built-in filters and users' kernels come through this same door."""

from __future__ import annotations

import importlib
import logging
import struct
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np

from viewer.compute import transfer
from viewer.compute.convert import convert
from viewer.compute.device import Argument, Device
from viewer.compute.diagnostics import explain_build_error
from viewer.compute.driver import cl
from viewer.compute.memory import Block
from viewer.compute.programs import BuildError
from viewer.compute.surface import Surface
from viewer.model import signature
from viewer.model.declaration import Declaration
from viewer.model.errors import LimitError
from viewer.model.geometry import Rect, Size
from viewer.model.parameter import Value
from viewer.model.pixels import PixelFormat, Sample

Tuned = Callable[[Device, Surface, Mapping[str, Value]], Surface | None]
"""What `@tuned MODULE.FUNCTION` names. It repeats the surface's edge pixels, as the plain kernel does, and
returns a new surface with the same rectangle and format, or None to leave the job to the plain kernel."""

_log = logging.getLogger(__name__)

_SAMPLES: dict[str, Sample] = {"uchar": "uint8", "ushort": "uint16", "float": "float32"}
_STRUCT_CODES = dict(
    zip("char uchar short ushort int uint long ulong float double".split(), "bBhHiIqQfd", strict=True)  # noqa: SIM905
)
_ADDRESSING = {
    "edge": cl.addressing_mode.CLAMP_TO_EDGE,
    "border": cl.addressing_mode.CLAMP,
    "repeat": cl.addressing_mode.REPEAT,
    "mirror": cl.addressing_mode.MIRRORED_REPEAT,
}


@dataclass(frozen=True)
class FilterCall:
    """A filter and all that it is given. To the kernel, `source` is the whole picture."""

    declaration: Declaration
    values: Mapping[str, Value]
    source: Surface
    pictures: Mapping[str, Surface] = field(default_factory=dict)
    output: Size | None = None

    @property
    def result_rect(self) -> Rect:
        return self.output.rect if self.output else self.source.rect


def run_filter(device: Device, call: FilterCall) -> Surface:
    """The filtered pixels, in the format of the source."""
    declaration = call.declaration
    if declaration.tuned and (result := _tuned(declaration.tuned)(device, call.source, call.values)):
        return result
    try:
        kernel = device.kernel_from(declaration.text.code, declaration.kernel, call.source.format)
    except BuildError as error:
        raise explain_build_error(error, declaration.text) from error
    return _RUNNERS[declaration.shape](device, kernel, call)


def _tuned(name: str) -> Tuned:
    module, function = name.split(".")
    tuned: Tuned = getattr(importlib.import_module(f"viewer.compute.tuned.{module}"), function)
    return tuned


def _run_native(device: Device, kernel: cl.Kernel, call: FilterCall) -> Surface:
    pixel = call.source.format
    result = device.surface(call.result_rect, pixel)
    arguments = _arguments(device, call, result, lambda _, surface: convert(device, surface, pixel))
    device.launch_pixels(kernel, result.size, *arguments)
    return result


def _run_images(device: Device, kernel: cl.Kernel, call: FilterCall) -> Surface:
    for size in (call.source.size, call.result_rect.size, *(each.size for each in call.pictures.values())):
        if max(size) > device.capacity.image_side:
            raise LimitError(
                f"{call.declaration.path}: {size} is over this device's limit of {device.capacity.image_side} "
                "a side for images; declare @reach, so that the kernel can run on tiles"
            )

    def bind(_: signature.Argument, surface: Surface) -> Block:
        return transfer.as_image(device, convert(device, surface, PixelFormat(4, surface.format.sample)))

    result = device.surface(call.result_rect, PixelFormat(4, call.source.format.sample))
    # What a kernel leaves unwritten must be zero, not whatever the memory last held.
    _clear(device, result.block)
    image = transfer.as_image(device, result)
    device.launch(kernel, result.size, None, *_arguments(device, call, image, bind))
    transfer.fill_from_image(device, result, image)
    return convert(device, result, call.source.format)


def _run_buffers(device: Device, kernel: cl.Kernel, call: FilterCall) -> Surface:
    pixel = call.source.format
    reads, writes = (_element(call.declaration.argument(role)) for role in ("source", "destination"))
    if (lowest := min(reads, writes, key=lambda each: each.sample_bytes)).sample_bytes < pixel.sample_bytes:
        warn_once(
            f"{call.declaration.path.name} works in {lowest.sample}, so this {pixel} picture loses depth"
        )

    def run(plane: int | None) -> Surface:
        def bind(argument: signature.Argument, surface: Surface) -> Surface:
            if _element(argument).channels == 1 and plane is not None:
                surface = _plane(device, surface, plane)
            elif not argument.qualifiers & {"const", "constant"}:
                surface = _copy(
                    device, surface
                )  # The kernel may write to it, and it may be the user's array.
            return convert(device, surface, _element(argument))

        result = device.surface(call.result_rect, writes)
        _clear(device, result.block)
        grid = (result.rect.area,) if call.declaration.shape == "flat" else result.size
        device.launch(kernel, grid, None, *_arguments(device, call, result, bind))
        return result

    if reads.channels == 4 or writes.channels == 4:
        return convert(device, run(None), pixel)
    planes = [convert(device, run(n), PixelFormat(1, pixel.sample)) for n in range(1 if pixel.is_grey else 3)]
    if pixel.channels == 1:
        return planes[0]
    result = device.surface(call.result_rect, pixel)
    merge = device.kernel("planes.cl", "merge_planes", pixel)
    device.launch_pixels(
        merge, result.size, *(planes * 3)[:3], call.source, *call.source.size, result, *result.size
    )
    return result


_RUNNERS = {"native": _run_native, "image": _run_images, "buffer": _run_buffers, "flat": _run_buffers}


def _arguments(
    device: Device,
    call: FilterCall,
    destination: Argument,
    bind: Callable[[signature.Argument, Surface], Argument],
) -> list[Argument]:
    """The kernel's arguments in order; `bind` puts each picture in the form that it expects."""
    parameters = {parameter.name: parameter for parameter in call.declaration.parameters}

    def value_for(argument: signature.Argument) -> Argument:
        if argument.name in call.pictures:
            return bind(argument, call.pictures[argument.name])
        value = call.values[argument.name]
        if argument.is_pointer:
            return transfer.upload_bytes(device, np.array(value, np.float32))
        return _packed(
            argument, parameters[argument.name].choices.index(value) if isinstance(value, str) else value
        )

    arguments: list[Argument] = []
    for argument, role in call.declaration.arguments:
        match role:
            case "source":
                arguments.append(bind(argument, call.source))
            case "destination":
                arguments.append(destination)
            case "width" | "height":
                arguments.append(_packed(argument, getattr(call.source.size, role)))
            case "count":
                name = argument.name.removesuffix("_count")
                count = (
                    call.pictures[name].rect.area
                    if name in call.pictures
                    else np.size(call.values.get(name, ()))
                )
                arguments.append(_packed(argument, count))
            case "sampler":
                arguments.append(_sampler(device, argument.name, call.values))
            case "parameter":
                arguments.append(value_for(argument))
    return arguments


def _packed(argument: signature.Argument, value: float | tuple[float, ...]) -> bytes:
    code = _STRUCT_CODES[argument.type.rstrip("0123456789")]
    numbers = value if isinstance(value, tuple) else (value,)
    numbers += (0,) * (len(numbers) == 3)  # A 3-vector takes the room of a 4-vector.
    return struct.pack(f"={len(numbers)}{code}", *(n if code in "fd" else int(n) for n in numbers))


def _sampler(device: Device, name: str, values: Mapping[str, Value]) -> cl.Sampler:
    address = str(values[f"{name}_address"])
    # OpenCL defines the repeating modes for normalised coordinates alone.
    is_normalized = values[f"{name}_normalized"] == "yes" or address in ("repeat", "mirror")
    mode = cl.filter_mode.LINEAR if values[f"{name}_filter"] == "linear" else cl.filter_mode.NEAREST
    return cl.Sampler(device.context, is_normalized, _ADDRESSING[address], mode)


def _element(argument: signature.Argument) -> PixelFormat:
    return PixelFormat(4 if argument.type.endswith("4") else 1, _SAMPLES[argument.type.removesuffix("4")])


def _plane(device: Device, surface: Surface, index: int) -> Surface:
    plane = device.surface(surface.rect, PixelFormat(1, surface.format.sample))
    kernel = device.kernel("planes.cl", "take_plane", surface.format)
    device.launch_pixels(
        kernel, surface.size, surface, plane, *surface.size, 0 if surface.format.is_grey else index
    )
    return plane


def _copy(device: Device, surface: Surface) -> Surface:
    result = device.surface(surface.rect, surface.format)
    transfer.paste(device, surface, result)
    return result


def _clear(device: Device, block: Block) -> None:
    device.submit(
        lambda: cl.enqueue_fill_buffer(device.queue, block.memory, np.uint32(0), 0, block.allocation.nbytes)
    )


_warned: set[str] = set()


def warn_once(message: str) -> None:
    if message not in _warned:
        _warned.add(message)
        _log.warning("%s", message)

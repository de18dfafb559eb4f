"""Turns a filter's values into one pass's arguments."""

from __future__ import annotations

import math
import struct
from collections.abc import Mapping, Sequence
from typing import Any, cast

import numpy as np

from viewer.base.errors import LimitError, UsageError
from viewer.filters.binding.call import FilterCall
from viewer.filters.binding.fences import Extent, Fenced
from viewer.filters.binding.memory import Allocator
from viewer.filters.binding.packing import copy_bytes
from viewer.filters.expression import evaluate, split_words, whole
from viewer.filters.inference.roles import Binding
from viewer.filters.parameter import Parameter
from viewer.filters.source.argument import INTEGER_RANGES, STRUCT_CODES
from viewer.runtime import transfer
from viewer.runtime.device import Argument
from viewer.runtime.drivers.opencl import cl
from viewer.runtime.memory import Block

_ADDRESSING = {
    "edge": cl.addressing_mode.CLAMP_TO_EDGE,
    "border": cl.addressing_mode.CLAMP,
    "repeat": cl.addressing_mode.REPEAT,
    "mirror": cl.addressing_mode.MIRRORED_REPEAT,
}


class Arguments:
    """`names` are those that expressions may use in this pass, and `elements` is a flat kernel's length."""

    def __init__(
        self, allocator: Allocator, call: FilterCall, names: Mapping[str, Any], elements: int
    ) -> None:
        self._device, self._allocator, self._call = allocator.device, allocator, call
        self._names, self._elements = names, elements
        self._local_bytes = 0
        self._leases: list[Fenced] = []
        """Were a lease dropped before its launch, the pool would lend the same memory again."""

    def value(self, binding: Binding) -> Argument:
        """The value of any argument but a picture or scratch memory."""
        call, (argument, role, name) = self._call, binding
        match role:
            case "width" | "height" | "output_width" | "output_height" | "count" if name in call.values:
                return _packed(binding, [self._number(name)])
            case "width" | "height":
                return self._count(binding, getattr(call.source.size, role))
            case "output_width" | "output_height":
                return self._count(binding, getattr(call.result_rect, role.removeprefix("output_")))
            case "count":
                return self._count(binding, self._length(name.removesuffix("_count")))
            case "elements":
                return self._count(binding, int(self._number(name)) or self._elements)
            case "context":
                moment, is_linear = call.moment, call.values.get("is_linear", 0)
                context: dict[str, list[float]] = {
                    "time": [moment.time_s],
                    "frame": [moment.frame],
                    "mouse": [*moment.mouse_px],
                }
                return _packed(binding, context.get(name, [is_linear]))
            case "constant":
                return _packed(
                    binding,
                    [evaluate(name, self._names, as_c=argument.fields[0].scalar in INTEGER_RANGES)]
                    * argument.fields[0].length,
                )
            case "sampler":
                return self._sampler(name)
            case "local":
                return self._local(binding)
        return self._parameter(binding)

    def _parameter(self, binding: Binding) -> Argument:
        argument, _, name = binding
        if isinstance(table := self._call.values.get(name), np.ndarray):
            return transfer.constant(self._device, table)
        if argument.is_structure:
            data = _packed(
                binding, [n for field in argument.fields for n in self._numbers(name + field.path)]
            )
        elif argument.is_pointer:
            scalar, numbers = argument.fields[0].scalar, self._numbers(name)
            if argument.fields[0].length == 3:  # A 3-vector takes a 4-vector's room.
                numbers = [n for start in range(0, len(numbers), 3) for n in (*numbers[start : start + 3], 0)]
            data = _bytes(name, scalar, numbers)
        else:
            data = _packed(binding, self._numbers(name))
        return self._table(binding, data) if argument.is_pointer else data

    def _table(self, binding: Binding, data: bytes) -> Block:
        block = transfer.upload_bytes(self._device, np.frombuffer(data, np.uint8))
        if self._allocator.is_trusted:
            return block
        fenced = self._allocator.buffer(Extent(binding.name, len(data), len(data), binding.argument.nbytes))
        copy_bytes(self._device, fenced.inner, block, len(data))
        self._leases.append(fenced)
        return fenced.inner

    def _numbers(self, name: str) -> Sequence[float]:
        value = self._call.values[name]
        if isinstance(value, str) and self._declared(name).kind in ("list", "picture"):
            is_integer = isinstance(self._declared(name).type_range[1], int)
            return [evaluate(word, self._names, as_c=is_integer) for word in split_words(value)]
        return value if isinstance(value, tuple) else [self._number(name)]

    def _number(self, name: str) -> float:
        value = self._call.values[name]
        if not isinstance(value, str):
            return cast(float, value)
        parameter = self._declared(name)
        if parameter.kind == "choice":
            return parameter.choices.index(value)
        number = evaluate(value, self._names, as_c=parameter.kind == "int")
        # An integer argument drops the fraction, as it would in the host program's C.
        return cast(
            float, parameter.checked(math.trunc(round(number, 6)) if parameter.kind == "int" else number)
        )

    def _declared(self, name: str) -> Parameter:
        declaration = self._call.declaration
        return next(p for p in (*declaration.parameters, *declaration.overrides) if p.name == name)

    def _length(self, name: str) -> int:
        pictures = self._call.pictures
        value = self._call.values.get(name, ())
        if name in pictures:
            return pictures[name].rect.area
        return len(split_words(value)) if isinstance(value, str) else np.size(value)

    def _count(self, binding: Binding, count: int) -> bytes:
        argument = binding.argument
        if count > (most := INTEGER_RANGES[argument.type][1]):
            raise LimitError(
                f"{self._call.declaration.path}: {argument.name} would be {count}, over a {argument.type}'s "
                f"limit of {most}; make it an int"
            )
        return _packed(binding, [count])

    def _local(self, binding: Binding) -> Argument:
        each = binding.argument.nbytes or self._call.source.format.device_bytes
        nbytes = each * whole(
            str(self._call.values[binding.name]), self._names, f"{binding.name} =", 1, 1 << 24
        )
        self._local_bytes += nbytes
        if self._local_bytes > (most := self._device.group_limits.local_bytes):
            raise LimitError(
                f"{self._call.declaration.path}: with {binding.name}, local memory comes to "
                f"{self._local_bytes:,} bytes, over this device's limit of {most:,}; use a smaller @group"
            )
        return cl.LocalMemory(nbytes)

    def _sampler(self, name: str) -> Argument:
        values = self._call.values
        address, is_normalized = str(values[f"{name}_address"]), values[f"{name}_normalized"] == "yes"
        if address in ("repeat", "mirror") and not is_normalized:
            self._call.warn(
                f"gets normalised coordinates, since OpenCL has {name}_address={address} for no others"
            )
            is_normalized = True
        mode = cl.filter_mode.LINEAR if values[f"{name}_filter"] == "linear" else cl.filter_mode.NEAREST
        sampler = cl.Sampler(self._device.context, is_normalized, _ADDRESSING[address], mode)
        # PoCL does not keep a sampler alive for the kernels that are waiting to use it.
        return self._device.pool.adopt(cast(cl.Buffer, sampler))


def is_memory(binding: Binding, call: FilterCall) -> bool:
    """Whether `binding` is given a picture or scratch memory."""
    is_second_picture = binding.role == "parameter" and binding.name in call.pictures
    return is_second_picture or binding.role in ("source", "destination", "previous", "scratch")


def _packed(binding: Binding, numbers: Sequence[float]) -> bytes:
    """One value of the argument's type, from the numbers of its fields in turn."""
    if binding.argument.type == "int":
        return _bytes(binding.argument.name, "int", numbers)
    data, start = bytearray(binding.argument.nbytes), 0
    for field in binding.argument.fields:
        own = numbers[start : (start := start + field.length)]
        data[field.offset : field.offset + field.nbytes] = _bytes(binding.argument.name, field.scalar, own)
    return bytes(data)


def _bytes(name: str, scalar: str, numbers: Sequence[float]) -> bytes:
    if scalar in INTEGER_RANGES:
        numbers = [int(number) for number in numbers]
    try:
        return struct.pack(f"={len(numbers)}{STRUCT_CODES[scalar]}", *numbers)
    except (struct.error, OverflowError) as error:
        raise UsageError(f"{name} cannot hold {max(numbers, key=abs):g}, since it is a {scalar}") from error

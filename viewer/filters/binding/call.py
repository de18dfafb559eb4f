"""One call of a filter, and the arguments that it becomes."""

from __future__ import annotations

import struct
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import cast

import numpy as np

from viewer.base import notices
from viewer.base.errors import LimitError
from viewer.base.geometry import Rect, Size
from viewer.filters.declaration import Declaration
from viewer.filters.parameter import Value
from viewer.filters.source import signature
from viewer.runtime import transfer
from viewer.runtime.device import Argument, Device
from viewer.runtime.drivers.opencl import cl
from viewer.runtime.surface import Surface

Bind = Callable[[signature.Argument, Surface], Argument]
"""Puts a picture in the form that an argument expects."""


_STRUCT_CODES = dict(zip([*signature.INTEGER_RANGES, "float", "double"], "bBhHiIqQfd", strict=True))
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

    def arguments(self, device: Device, destination: Argument, bind: Bind) -> list[Argument]:
        """The kernel's arguments, in order."""
        arguments: list[Argument] = []
        for argument, role in self.declaration.arguments:
            match role:
                case "source":
                    arguments.append(bind(argument, self.source))
                case "destination":
                    arguments.append(destination)
                case "width" | "height":
                    arguments.append(self._count(argument, getattr(self.source.size, role)))
                case "output_width" | "output_height":
                    side = getattr(self.result_rect, role.removeprefix("output_"))
                    arguments.append(self._count(argument, side))
                case "elements":
                    given = self.values[argument.name]
                    arguments.append(self._count(argument, int(str(given)) or self.result_rect.area))
                case "count":
                    arguments.append(
                        self._count(argument, self._length(argument.name.removesuffix("_count")))
                    )
                case "sampler":
                    arguments.append(self._sampler(device, argument.name))
                case "parameter" if argument.name in self.pictures:
                    arguments.append(bind(argument, self.pictures[argument.name]))
                case "parameter":
                    arguments.append(self._parameter(device, argument))
        return arguments

    def warn(self, text: str) -> None:
        """Once, however many tiles and frames there are."""
        notices.warn(f"{self.declaration.path.name} {text}", topic=(self.declaration.path, text))

    def _length(self, name: str) -> int:
        return self.pictures[name].rect.area if name in self.pictures else np.size(self.values.get(name, ()))

    def _count(self, argument: signature.Argument, count: int) -> bytes:
        if count > (most := signature.INTEGER_RANGES[argument.type][1]):
            raise LimitError(
                f"{self.declaration.path}: {argument.name} would be {count}, over a {argument.type}'s "
                f"limit of {most}; make it an int"
            )
        return _packed(argument, (count,))

    def _parameter(self, device: Device, argument: signature.Argument) -> Argument:
        value = self.values[argument.name]
        if isinstance(value, str):
            value = next(p for p in self.declaration.parameters if p.name == argument.name).choices.index(
                value
            )
        numbers = value if isinstance(value, tuple) else (value,)
        if argument.is_pointer:
            return transfer.upload_bytes(device, np.frombuffer(_packed(argument, numbers), np.uint8))
        return _packed(argument, numbers + (0,) * (len(numbers) == 3))  # A 3-vector takes a 4-vector's room.

    def _sampler(self, device: Device, name: str) -> Argument:
        address, is_normalized = (
            str(self.values[f"{name}_address"]),
            self.values[f"{name}_normalized"] == "yes",
        )
        if address in ("repeat", "mirror") and not is_normalized:
            self.warn(f"gets normalised coordinates, since OpenCL has {name}_address={address} for no others")
            is_normalized = True
        mode = cl.filter_mode.LINEAR if self.values[f"{name}_filter"] == "linear" else cl.filter_mode.NEAREST
        sampler = cl.Sampler(device.context, is_normalized, _ADDRESSING[address], mode)
        # PoCL does not keep a sampler alive for the kernels that are waiting to use it.
        return device.pool.adopt(cast(cl.Buffer, sampler))


def _packed(argument: signature.Argument, numbers: Sequence[float]) -> bytes:
    scalar = argument.type.rstrip("0123456789")
    if scalar in signature.INTEGER_RANGES:
        numbers = [int(number) for number in numbers]
    return struct.pack(f"={len(numbers)}{_STRUCT_CODES[scalar]}", *numbers)

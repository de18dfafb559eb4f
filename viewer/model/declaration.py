"""What a `.cl` file says of itself, in its kernel's signature and its comments."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from viewer.model import resources
from viewer.model.errors import KernelError, UsageError, suggest
from viewer.model.kernel_text import KernelText, comment_lines
from viewer.model.parameter import Parameter, Value
from viewer.model.reach import evaluate_reach
from viewer.model.signature import Argument, find_kernels

Shape = Literal["image", "buffer", "flat", "native"]
"""Images; packed buffers with a width and height; the same without; buffers of pixel.h's `pixel`."""

Role = Literal["source", "destination", "width", "height", "sampler", "count", "parameter"]
"""What an argument is given. `NAME_count` takes the length of the list `NAME`."""

SUPPORTED_SIGNATURES = (
    "  kernel void f(read_only image2d_t src, write_only image2d_t dst, ...)\n"
    "  kernel void f(global const T *src, global T *dst, int width, int height, ...)"
    "  where T is uchar, ushort, float or a 4-vector of one"
)
INTEGER_RANGES = {
    f"{prefix}{name}": (0, 2**bits - 1) if prefix else (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)
    for name, bits in (("char", 8), ("short", 16), ("int", 32), ("long", 64))
    for prefix in ("", "u")
}

_BUFFER_TYPES = ("uchar", "ushort", "float", "uchar4", "ushort4", "float4", "pixel")
_WIDTH_NAME = re.compile(r"(?i)(\w*width|w|n?_?cols|\w*columns|nx)")
_HEIGHT_NAME = re.compile(r"(?i)(\w*height|h|n?_?rows|ny)")
_SAMPLER_CHOICES = {
    "address": ("edge", "border", "repeat", "mirror"),
    "filter": ("nearest", "linear"),
    "normalized": ("no", "yes"),
}


@dataclass(frozen=True)
class Declaration:
    text: KernelText
    kernel: str
    shape: Shape
    arguments: tuple[tuple[Argument, Role], ...]
    parameters: tuple[Parameter, ...]
    help: str
    reach: str | None
    """An expression of the parameters. Without one, the kernel must be given the whole picture."""
    tuned: str | None
    """For a built-in: the function under `compute.tuned` that may do the job faster."""

    @property
    def path(self) -> Path:
        return self.text.files[0].path

    @property
    def is_built_in(self) -> bool:
        return _is_built_in(self.path)

    @property
    def main_parameter(self) -> Parameter | None:
        """The one that Up and Down change: the first number."""
        return next((parameter for parameter in self.parameters if parameter.is_number), None)

    def argument(self, role: Role) -> Argument:
        return next(argument for argument, its_role in self.arguments if its_role == role)

    def reach_px(self, values: Mapping[str, Value]) -> int | None:
        try:
            return None if self.reach is None else evaluate_reach(self.reach, values)
        except KernelError as error:
            raise KernelError(f"{self.path}: {error}") from error


def declare(text: KernelText, kernel: str | None = None) -> Declaration:
    """Read the declaration of `kernel`, or of the file's main or only one."""
    file = text.files[0]
    comments = comment_lines(file.text)
    notes = [(match[1], match[2].strip()) for line in comments if (match := re.match(r"@(\w+)(.*)", line))]
    said = dict(notes)
    try:
        kernels = find_kernels(text.code)
        main = said.get("kernel")
        name = _choose(list(kernels), kernel or main)
        shape, arguments = _assign_roles(name, kernels[name])
        # Annotations describe the main kernel. With none named, they serve every kernel that they fit.
        describe_it = main in (None, name)
        annotations = [note for tag, note in notes if tag == "param" and describe_it]
        known = {argument.name for listed in kernels.values() for argument in listed}
        parameters = _parameters(arguments, annotations, known)
    except UsageError as error:
        raise KernelError(f"{file.path}: {error}") from error
    opening = itertools.dropwhile(lambda line: not line, comments)
    summary = " ".join(itertools.takewhile(lambda line: line and line[0] != "@", opening))
    reach = said.get("reach") if describe_it else None
    tuned = said.get("tuned") if describe_it and _is_built_in(file.path) else None
    return Declaration(text, name, shape, arguments, parameters, summary, reach, tuned)


def _is_built_in(path: Path) -> bool:
    return path.parent == resources.KERNELS / "filters"


def _choose(names: list[str], wanted: str | None) -> str:
    if not names:
        raise UsageError(f"no kernel found; write one of\n{SUPPORTED_SIGNATURES}")
    if wanted is None and len(names) > 1:
        raise UsageError(f"it holds several kernels; pick one with kernel=NAME, from {', '.join(names)}")
    if wanted is not None and wanted not in names:
        raise UsageError(f"no kernel is called {wanted!r}; {suggest(wanted, names)}")
    return wanted or names[0]


def _assign_roles(
    name: str, arguments: tuple[Argument, ...]
) -> tuple[Shape, tuple[tuple[Argument, Role], ...]]:
    def unsupported(why: str) -> UsageError:
        return UsageError(f"kernel {name} {why}; the supported signatures are\n{SUPPORTED_SIGNATURES}")

    pictures = [a for a in arguments if a.is_image or (a.is_buffer and a.type in _BUFFER_TYPES)]
    writable = [a for a in pictures if a.is_writable]
    if len(pictures) < 2 or not writable:
        raise unsupported("needs a source and a destination")
    # Textbooks often leave const off their inputs; the output then comes last.
    destination = writable[-1]
    source = next(a for a in pictures if a is not destination)
    if source.is_image != destination.is_image or (source.type == "pixel") != (destination.type == "pixel"):
        raise unsupported(f"reads {source.type} but writes {destination.type}")
    if any(a.is_image and a.is_writable for a in pictures if a is not destination):
        raise unsupported("writes more than one image")

    roles: dict[Argument, Role] = {source: "source", destination: "destination"}
    if sides := _find_sides(arguments):
        roles |= {sides[0]: "width", sides[1]: "height"}
    lists = {f"{a.name}_count" for a in arguments if a.is_buffer}
    for argument in arguments:
        if argument in roles:
            continue
        if argument.type == "sampler_t":
            roles[argument] = "sampler"
        elif argument.name in lists and _is_integer(argument):
            roles[argument] = "count"
        elif argument in pictures or _value_parameter(argument):
            roles[argument] = "parameter"
        else:
            raise unsupported(f"takes {argument.name!r}, a {argument.type}{'*' * argument.is_pointer}")
    if source.type == "pixel" and not sides:
        raise unsupported("works on pixel.h's pixels, so it needs a width and a height")
    shape: Shape = (
        "image" if source.is_image else "native" if source.type == "pixel" else "buffer" if sides else "flat"
    )
    return shape, tuple((argument, roles[argument]) for argument in arguments)


def _is_integer(argument: Argument) -> bool:
    return argument.type in INTEGER_RANGES and not argument.is_pointer


def _find_sides(arguments: tuple[Argument, ...]) -> tuple[Argument, Argument] | None:
    """The width and the height, known by their names wherever they stand."""
    integers = list(filter(_is_integer, arguments))
    width = next((a for a in integers if _WIDTH_NAME.fullmatch(a.name)), None)
    height = next((a for a in integers if _HEIGHT_NAME.fullmatch(a.name)), None)
    return (width, height) if width and height else None


def _value_parameter(argument: Argument) -> Parameter | None:
    """The parameter for a scalar or vector argument."""
    match = re.fullmatch(r"([a-z]+)(2|3|4|8|16)?", argument.type)
    if argument.is_pointer or not match or match[1] not in (*INTEGER_RANGES, "float", "double"):
        return None
    length = int(match[2]) if match[2] else None
    if match[1] in INTEGER_RANGES:
        limits = INTEGER_RANGES[match[1]]
        return Parameter(argument.name, "list" if length else "int", length=length, type_range=limits)
    return Parameter(argument.name, "list" if length else "float", length=length)


def _parameters(
    arguments: tuple[tuple[Argument, Role], ...], annotations: list[str], known: set[str]
) -> tuple[Parameter, ...]:
    notes = {match[1]: match[2] for note in annotations if (match := re.match(r"(\w+)(.*)", note))}
    parameters = [found for argument, role in arguments for found in _derive(argument, role, notes)]
    names = [parameter.name for parameter in parameters]
    for name in notes:
        if name not in names and name not in known:
            raise UsageError(f"@param {name} is not an argument; {suggest(name, names)}")
    if "output" in names or len(set(names)) < len(names):
        raise UsageError(
            "two parameters share a name, or one is called 'output', which sets the result's size"
        )
    try:
        return tuple(p.annotated(notes[p.name]) if p.name in notes else p for p in parameters)
    except UsageError as error:
        raise UsageError(f"@param: {error}") from error


def _derive(argument: Argument, role: Role, notes: Mapping[str, str]) -> Iterator[Parameter]:
    if role == "sampler":
        for setting, choices in _SAMPLER_CHOICES.items():
            yield Parameter(f"{argument.name}_{setting}", "choice", default=choices[0], choices=choices)
    elif role == "parameter":
        flags = re.split("[=:]", notes.get(argument.name, ""))[0].split()
        is_list = "list" in flags and argument.is_buffer and argument.type == "float"
        yield _value_parameter(argument) or Parameter(argument.name, "list" if is_list else "picture")

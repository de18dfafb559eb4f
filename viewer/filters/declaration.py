"""What a `.cl` file says of itself, in its kernel's signature and its comments."""

from __future__ import annotations

import functools
import itertools
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from viewer.base import resources
from viewer.base.errors import KernelError, UsageError, suggest
from viewer.filters.halo import evaluate_reach
from viewer.filters.inference.coordinates import is_normalised
from viewer.filters.inference.launch_shape import Launch, infer_launch
from viewer.filters.inference.roles import SUPPORTED_SIGNATURES, Role, Roles, Shape, assign_roles
from viewer.filters.inference.usage import Usage
from viewer.filters.parameter import Kind, Parameter, Value, gives_values, is_prose
from viewer.filters.source.signature import INTEGER_RANGES, Argument, code_of, find_kernels
from viewer.runtime.kernel_text import KernelText, comment_lines

_SAMPLER_SETTINGS = {
    "address": (("edge", "border", "repeat", "mirror"), "What lies beyond the picture."),
    "filter": (("nearest", "linear"), "What lies between pixels."),
    "normalized": (("no", "yes"), "Whether coordinates run from 0 to 1."),
}


@dataclass(frozen=True)
class Declaration:
    text: KernelText
    kernel: str
    shape: Shape
    arguments: Roles
    parameters: tuple[Parameter, ...]
    help: str
    reach: str | None
    """An expression of the parameters. Without one, the kernel must be given the whole picture."""
    tuned: str | None
    """For a built-in: the function under `compute.tuned` that may do the job faster."""
    usage: Usage

    @property
    def path(self) -> Path:
        return self.text.files[0].path

    @functools.cached_property
    def is_built_in(self) -> bool:
        return _is_built_in(self.path)

    @functools.cached_property
    def launch(self) -> Launch:
        return infer_launch(self.shape, self.arguments, self.usage)

    @property
    def main_parameter(self) -> Parameter | None:
        """The one that Up and Down change: the first number."""
        automatic = [argument.name for argument, role in self.arguments if role == "elements"]
        return next((p for p in self.parameters if p.is_number and p.name not in automatic), None)

    def argument(self, role: Role) -> Argument:
        return next(argument for argument, its_role in self.arguments if its_role == role)

    def halo_px(self, values: Mapping[str, Value]) -> int | None:
        try:
            return None if self.reach is None else evaluate_reach(self.reach, values)
        except KernelError as error:
            raise KernelError(f"{self.path}: {error}") from error


@functools.lru_cache(32)
def declare(text: KernelText, kernel: str | None = None) -> Declaration:
    """Read the declaration of `kernel`, or of the file's main or only one."""
    file = text.files[0]
    comments = comment_lines(file.text)
    notes = [(match[1], match[2].strip()) for line in comments if (match := re.match(r"@(\w+)(.*)", line))]
    said = dict(notes)
    try:
        kernels = find_kernels(text.code)
        main = said.get("kernel", "")[:200] or None
        name = _choose(list(kernels), kernel or main)
        # Annotations describe the main kernel. With none named, they serve every kernel that they fit.
        describe_it = main in (None, name)
        matches = (re.match(r"(\w{1,200})(.*)", note) for tag, note in notes if tag == "param")
        annotations = {match[1]: match[2] for match in matches if match and describe_it}
        settable = {key for key, note in annotations.items() if gives_values(note)}
        usage = Usage(code_of(name, text.code))
        shape, arguments = assign_roles(name, kernels[name], usage, settable)
        derived = [found for pair in arguments for found in _derive(*pair, annotations, usage)]
        known = {argument.name for listed in kernels.values() for argument in listed}
        parameters = _annotated(derived, annotations, known)
    except UsageError as error:
        raise KernelError(f"{file.path}: {error}") from error
    opening = itertools.dropwhile(lambda line: not line, comments)
    summary = " ".join(itertools.takewhile(lambda line: line and line[0] != "@", opening))
    reach = said.get("reach") if describe_it else None
    tuned = said.get("tuned") if describe_it and _is_built_in(file.path) else None
    return Declaration(text, name, shape, arguments, parameters, summary, reach, tuned, usage)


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


def _derive(
    argument: Argument, role: Role, annotations: Mapping[str, str], usage: Usage
) -> Iterator[Parameter]:
    name = argument.name
    if role == "sampler":
        for setting, (choices, help_text) in _SAMPLER_SETTINGS.items():
            default = choices[setting == "normalized" and is_normalised(usage.code, name)]
            yield Parameter(f"{name}_{setting}", "choice", default, choices=choices, help=help_text)
    elif role == "elements":
        yield replace(_numbers(argument), default=0, help="0 stands for the number of elements.")
    elif role == "parameter":
        note = annotations.get(name, "")
        is_list = not is_prose(note) and "list" in re.split("[=:]", note)[0].split()
        # Constant memory is too small for a picture.
        is_picture = argument.is_picture and not is_list and "constant" not in argument.qualifiers
        yield _numbers(argument) if argument.number_type and not is_picture else Parameter(name, "picture")


def _numbers(argument: Argument) -> Parameter:
    """The parameter for a scalar, a vector, or a buffer of either."""
    assert argument.number_type
    scalar, length = argument.number_type
    kind: Kind = "list" if length or argument.is_pointer else "int" if argument.is_integer else "float"
    parameter = Parameter(argument.name, kind, length=None if argument.is_pointer else length)
    return replace(parameter, type_range=INTEGER_RANGES.get(scalar, parameter.type_range))


def _annotated(
    parameters: list[Parameter], annotations: Mapping[str, str], known: set[str]
) -> tuple[Parameter, ...]:
    names = [parameter.name for parameter in parameters]
    for name, note in annotations.items():
        if name not in names and name not in known and gives_values(note, has_choices=True):
            raise UsageError(f"@param {name} is not an argument; {suggest(name, names)}")
    if "output" in names or len(set(names)) < len(names):
        raise UsageError(
            "two parameters share a name, or one is called 'output', which sets the result's size"
        )
    try:
        return tuple(p.annotated(annotations[p.name]) if p.name in annotations else p for p in parameters)
    except UsageError as error:
        raise UsageError(f"@param: {error}") from error

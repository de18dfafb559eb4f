"""Derives a filter's parameters from its kernels' arguments and its `@param` annotations."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from viewer.base.errors import UsageError, suggest
from viewer.filters.inference.coordinates import is_normalised
from viewer.filters.inference.roles import Binding
from viewer.filters.inference.usage import Usage
from viewer.filters.parameter import Kind, Parameter, gives_values, is_prose
from viewer.filters.passes import Pass
from viewer.filters.settings import Settings
from viewer.filters.source.argument import INTEGER_RANGES, Field

_SAMPLER_SETTINGS = {
    "address": (("edge", "border", "repeat", "mirror"), "What lies beyond the picture."),
    "filter": (("nearest", "linear"), "What lies between pixels."),
    "normalized": (("no", "yes"), "Whether coordinates run from 0 to 1."),
}
_COUNTED_ROLES = ("width", "height", "output_width", "output_height", "count")
_LARGEST_HALF = 65504.0


def derive_parameters(
    passes: Sequence[Pass],
    settings: Settings,
    annotations: Mapping[str, str],
    known: Collection[str],
    numbers: frozenset[str],
    used: Collection[str],
) -> tuple[Parameter, ...]:
    """`known` are the arguments of all the file's kernels, and `numbers` the names that a value may use.

    `used` are the names in the settings' expressions: with a `@param`, one of them needs no argument.
    """
    derived: dict[str, Parameter] = {}
    for each in passes:
        own = [
            found
            for binding in each.bindings
            for found in _derive(binding, each.usage, settings, annotations)
        ]
        for parameter in own:
            if derived.setdefault(parameter.name, parameter).kind != parameter.kind:
                raise UsageError(
                    f"the parameter {parameter.name} has two types; rename one with ARG=NAME in a @pass"
                )
    for name, note in annotations.items():
        if name in used and name not in derived:
            derived[name] = _numbers(name, Field("", "float" if _has_fraction(note) else "int", 1, 0))
        elif name not in derived and name not in known and gives_values(note, has_choices=True):
            raise UsageError(f"@param {name} is not an argument; {suggest(name, derived)}")
    if "output" in derived:
        raise UsageError("a parameter cannot be called 'output', which sets the result's size")
    parameters = [
        replace(each, names=numbers - {each.name} | numbers & _own(each)) for each in derived.values()
    ]
    try:
        return tuple(p.annotated(annotations[p.name]) if p.name in annotations else p for p in parameters)
    except UsageError as error:
        raise UsageError(f"@param: {error}") from error


def derive_overrides(passes: Sequence[Pass], numbers: frozenset[str]) -> tuple[Parameter, ...]:
    """A parameter for each size that clview fills in, unless it is given a value: `width=width+2`."""
    bindings = {b.name: b for each in passes for b in each.bindings if b.role in _COUNTED_ROLES}
    return tuple(replace(_numbers(n, b.argument.fields[0]), names=numbers) for n, b in bindings.items())


def _own(parameter: Parameter) -> set[str]:
    """A parameter's own name may be in its value where that means the picture's: `channels=channels`."""
    return {parameter.name} & {"width", "height", "channels", "pitch"}


def _has_fraction(note: str) -> bool:
    return "." in note.partition(":")[0].replace("..", " ")


def _derive(
    binding: Binding, usage: Usage, settings: Settings, annotations: Mapping[str, str]
) -> Iterator[Parameter]:
    argument, role, name = binding
    if role == "sampler":
        for setting, (choices, help_text) in _SAMPLER_SETTINGS.items():
            default = choices[setting == "normalized" and is_normalised(usage.code, argument.name)]
            yield Parameter(f"{name}_{setting}", "choice", default, choices=choices, help=help_text)
    elif role == "elements":
        yield replace(
            _numbers(name, argument.fields[0]), default=0, help="0 stands for the number of elements."
        )
    elif role == "local":
        scratch = settings.scratch(name)
        yield Parameter(
            name,
            "int",
            scratch and scratch.elements,
            type_range=(1, 1 << 24),
            help="How many elements this local memory holds.",
            example="group_width*group_height",
        )
    elif role != "parameter":
        return
    elif argument.is_structure:
        yield from (_numbers(name + field.path, field) for field in argument.fields)
    elif argument.is_pointer or argument.is_image:
        note = annotations.get(name, "")
        is_list = not is_prose(note) and "list" in note.replace("=", ":").partition(":")[0].split()
        # Constant memory is too small for a picture.
        is_picture = argument.is_plain_picture and not is_list and "constant" not in argument.qualifiers
        if argument.fields:
            numbers = _numbers(name, argument.fields[0])
            yield replace(numbers, kind="picture" if is_picture else "list", length=None, is_buffer=True)
        else:
            yield Parameter(name, "picture")
    else:
        is_settled = {"channels": settings.layout, "pitch": settings.align}.get(name) and argument.is_integer
        yield replace(_numbers(name, argument.fields[0]), default=name if is_settled else None)


def _numbers(name: str, field: Field) -> Parameter:
    """The parameter for a scalar, a vector or an array."""
    kind: Kind = "list" if field.length > 1 else "int" if field.scalar in INTEGER_RANGES else "float"
    parameter = Parameter(name, kind, length=field.length if field.length > 1 else None)
    usual = (-_LARGEST_HALF, _LARGEST_HALF) if field.scalar == "half" else parameter.type_range
    return replace(parameter, type_range=INTEGER_RANGES.get(field.scalar, usual))

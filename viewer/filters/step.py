"""One filter in an edit, and its spelling as an option: `NAME[:KEY=VALUE,...]`."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from viewer.base import resources
from viewer.base.errors import KernelError, UsageError, ViewerError, suggest
from viewer.base.values import as_flag, as_size, check_keys, shown
from viewer.filters import catalog
from viewer.filters.declaration import Declaration
from viewer.filters.parameter import Parameter, Value, absolute_path, value_text
from viewer.filters.settings import REPEATABLE, SETTINGS, parse_defines
from viewer.runtime.kernel_text import read_kernel_text

_SETTING = re.compile(r'\s*(@?[\w.]+)\s*=\s*(?:"((?:[^"]|"")*)"\s*|([^,"][^,]*|))(?:,|\Z)')
_COMPILER_TEST = re.compile(r"(?m)^[ \t]*#[ \t]*(?:el)?if.*\b(?:_|cl|CLK?|FP|FLT|DBL|M)_")
_FILE_THEN_SETTINGS = re.compile(r"(?is)(.*?\.cl)(?::(.*))?")


@dataclass(frozen=True)
class FilterStep:
    name: str
    """A known filter's name, or a `.cl` file's absolute path."""
    settings: tuple[tuple[str, Value], ...] = ()
    """Every parameter's value, defaults too, and `kernel`, `output` and `@` settings where given."""
    enabled: bool = True

    @classmethod
    def of(cls, value: object, folder: Path | None = None) -> FilterStep:
        """From an option's text or a recipe's entry, checked against the filter's declaration."""
        if isinstance(value, FilterStep):
            return value
        if isinstance(value, Path):
            value = {"name": str(value)}
        elif isinstance(value, str):
            value = dict(zip(("name", "params"), split_option(value), strict=True))
        if not isinstance(value, Mapping):
            raise UsageError(f"a filter is NAME[:KEY=VALUE,...] or has a 'name', unlike {shown(value)}")
        check_keys(value, ("name", "params", "enabled"), "a filter")
        name, given = value.get("name"), value.get("params", {})
        if not isinstance(name, str) or not isinstance(given, Mapping):
            raise UsageError(f"a filter needs a 'name', and its 'params' by name, unlike {shown(value)}")
        name = catalog.canonical_name(name, folder)
        step = cls(name, enabled=as_flag(value.get("enabled", True), "enabled"))
        given = dict(step._spelt(str(key), value, folder) for key, value in given.items())
        try:
            return step.bound(catalog.find_filter(name, given), given, folder)
        except (UsageError, KernelError):
            # The arguments were read with a usual compiler's macros, and the real compiler's may differ.
            if catalog.is_built_in(name) or not _tests_the_compiler(name):
                raise
        from viewer.runtime.device import shared_device

        return step.bound(catalog.find_filter(name, given, shared_device()), given, folder)

    @property
    def params(self) -> dict[str, Value]:
        return dict(self.settings)

    @property
    def label(self) -> str:
        return Path(self.name).name if catalog.is_path(self.name) else self.name

    @property
    def needs_version_2(self) -> bool:
        """Whether the step has a setting or a value that the first release's recipes cannot hold."""
        try:
            parameters = {parameter.name: parameter for parameter in self.declaration().parameters}
        except ViewerError:
            return any(key.startswith("@") for key in self.params)
        return not all(
            key in ("kernel", "output") or (key in parameters and parameters[key].is_version_1(value))
            for key, value in self.settings
        )

    @property
    def foreign_code(self) -> list[Path]:
        """The code that the step brings with it, which a recipe needs leave to run: files, and macros."""
        found = [Path(self.name)] if catalog.is_path(self.name) else []
        found += [Path(str(value)) for key, value in self.settings if key == "@include"]
        texts = filter(str.strip, str(self.params.get("@define", "")).split(";"))
        for macro, value in (pair for text in texts for pair in parse_defines(text).items()):
            if not re.fullmatch(r"-?[\d.]+[fu]?", value):
                found.append(Path(f"@define {macro}={value}"))
        return found

    def declaration(self) -> Declaration:
        return catalog.find_filter(self.name, self.params)

    def bound(
        self, declaration: Declaration, given: Mapping[str, Any], folder: Path | None = None
    ) -> FilterStep:
        """This step with the `given` values, and defaults for the rest."""
        names = [parameter.name for parameter in (*declaration.parameters, *declaration.overrides)]
        values: dict[str, Any] = {}
        settings: dict[str, Value] = {}
        try:
            for key, value in given.items():
                alike = [name for name in names if name == key] or [
                    n for n in names if n.lower() == key.lower()
                ]
                if key == "kernel":
                    settings[key] = declaration.kernel
                elif key == "output" and not declaration.is_built_in:
                    settings[key] = str(as_size(value, key))
                elif key.startswith("@"):
                    settings[key] = value
                elif len(alike) != 1:
                    hint = (
                        f"did you mean '@{key}'?" if key in SETTINGS and not declaration.is_built_in else ""
                    )
                    raise UsageError(f"it has no parameter {shown(key)}; {hint or suggest(key, names)}")
                elif alike[0] in values:
                    raise UsageError(f"{alike[0]} is given twice")
                else:
                    values[alike[0]] = value
            for parameter in (
                *declaration.parameters,
                *(p for p in declaration.overrides if p.name in values),
            ):
                value = values.get(parameter.name, parameter.default)
                if value is None:
                    raise UsageError(_lacking(parameter, declaration))
                settings[parameter.name] = parameter.checked(value, folder)
        except UsageError as error:
            raise UsageError(f"filter {self.label}: {error}") from error
        return replace(self, settings=tuple(settings.items()))

    def with_setting(self, key: str, text: str) -> FilterStep:
        """With the setting `key`, such as `@layout`, or without it if `text` is blank. Unchecked."""
        others = {name: value for name, value in self.settings if name != key}
        return replace(
            self, settings=(*others.items(), *([self._spelt(key, text, None)] if text.strip() else []))
        )

    def _spelt(self, key: str, value: Any, folder: Path | None) -> tuple[str, Any]:
        """A setting as it is kept: as text, and with a file's absolute path. Other values pass unchanged."""
        if not key.startswith("@"):
            return key, value
        if (tag := key[1:].lower()) not in SETTINGS:
            raise UsageError(
                f"filter {self.label}: there is no setting {shown(key)}; {suggest(tag, SETTINGS)}"
            )
        if catalog.is_built_in(self.name):
            raise UsageError(f"filter {self.label}: {key} is for kernels of your own")
        if isinstance(value, Mapping):
            value = [f"{name}={each}" for name, each in value.items()]
        if isinstance(value, list | tuple):
            value = ("; " if tag in REPEATABLE else " ").join(map(str, value))
        if not (text := str(value).strip()) or "\0" in text:
            raise UsageError(f"filter {self.label}: the form of {key} is {SETTINGS[tag]}")
        if tag == "include":
            text = absolute_path(text, folder)
        return f"@{tag}", text

    def with_value(self, name: str, value: Value) -> FilterStep:
        return replace(self, settings=tuple((self.params | {name: value}).items()))

    def __str__(self) -> str:
        settings = ",".join(f"{key}={_quoted(value_text(value))}" for key, value in self.settings)
        return f"{self.name}:{settings}" if settings else self.name


def split_option(text: str) -> tuple[str, dict[str, str]]:
    """The name and the settings of a filter option."""
    # A file's name may hold colons, as after a Windows drive; it ends at its suffix.
    first_word, _, rest = text.partition(":")
    match = _FILE_THEN_SETTINGS.fullmatch(text)
    name, rest = (
        (match[1], match[2] or "") if match and not catalog.is_built_in(first_word) else (first_word, rest)
    )
    settings: dict[str, str] = {}
    position = 0
    while rest[position:].strip():
        if not (setting := _SETTING.match(rest, position)):
            if re.fullmatch(r"\d,\d", rest[max(position - 2, 0) : position + 1]):
                raise UsageError(
                    f"filter {name}: a comma parts one value from the next; write a decimal point, "
                    "part a list with spaces, or put the value in double quotes"
                )
            raise UsageError(
                f"filter {name}: expected KEY=VALUE at {shown(rest[position:])}; "
                "a value with a comma goes in double quotes"
            )
        key, quoted, plain = setting.groups()
        value = plain.strip() if quoted is None else quoted.replace('""', '"')
        if key in settings and not (key[0] == "@" and key[1:] in REPEATABLE):
            raise UsageError(f"filter {name}: {key} is given twice")
        settings[key] = f"{settings[key]}; {value}" if key in settings else value
        position = setting.end()
    return name.strip(), settings


def _lacking(parameter: Parameter, declaration: Declaration) -> str:
    """The message for a parameter that has no value, with the ways to give it one."""
    name, message = parameter.name, f"{parameter.name} has no default; give it {parameter.describe()}"
    if parameter.example:
        return f"{name} is local memory; give its count of elements, as in {name}={parameter.example}"
    if declaration.is_built_in:
        return message
    if parameter.kind == "int":
        return (
            f"{message}, or an expression in width, height, channels or pitch (with @layout, if interleaved)"
        )
    if parameter.length == 2:
        return f"{message}, which may be expressions, as in '{name}=width height'"
    if parameter.is_buffer or parameter.kind == "picture":
        return f"{message}; or make it the @source, the @destination or a @buffer"
    return message


def _tests_the_compiler(name: str) -> bool:
    own = read_kernel_text(catalog.path_of(name)).files
    return any(_COMPILER_TEST.search(file.text) for file in own if file.path.parent != resources.KERNELS)


def _quoted(text: str) -> str:
    needs_quotes = "," in text or '"' in text or text != text.strip()
    return '"' + text.replace('"', '""') + '"' if needs_quotes else text

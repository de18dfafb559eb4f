"""One filter in an edit, and its spelling as an option: `NAME[:KEY=VALUE,...]`."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from viewer.base.errors import UsageError, suggest
from viewer.base.values import as_flag, as_size, check_keys, shown
from viewer.filters import catalog
from viewer.filters.declaration import Declaration
from viewer.filters.parameter import Value, value_text

_SETTING = re.compile(r'\s*(\w+)\s*=\s*(?:"((?:[^"]|"")*)"\s*|([^,"][^,]*|))(?:,|\Z)')
_FILE_THEN_SETTINGS = re.compile(r"(?is)(.*?\.cl)(?::(.*))?")


@dataclass(frozen=True)
class FilterStep:
    name: str
    """A known filter's name, or a `.cl` file's absolute path."""
    settings: tuple[tuple[str, Value], ...] = ()
    """Every parameter's value, defaults too, and `kernel` and `output` where they were given."""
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
        declaration = catalog.find_filter(name, str(given["kernel"]) if "kernel" in given else None)
        enabled = as_flag(value.get("enabled", True), "enabled")
        return cls(name, enabled=enabled).bound(declaration, given, folder)

    @property
    def params(self) -> dict[str, Value]:
        return dict(self.settings)

    @property
    def label(self) -> str:
        return Path(self.name).name if catalog.is_path(self.name) else self.name

    def declaration(self) -> Declaration:
        kernel = self.params.get("kernel")
        return catalog.find_filter(self.name, None if kernel is None else str(kernel))

    def bound(
        self, declaration: Declaration, given: Mapping[str, Any], folder: Path | None = None
    ) -> FilterStep:
        """This step with the `given` values, and defaults for the rest."""
        names = [parameter.name for parameter in declaration.parameters]
        settings: dict[str, Value] = {}
        try:
            for key, value in given.items():
                if key == "kernel":
                    settings[key] = declaration.kernel
                elif key == "output" and not declaration.is_built_in:
                    settings[key] = str(as_size(value, key))
                elif key not in names:
                    raise UsageError(f"it has no parameter {shown(key)}; {suggest(str(key), names)}")
            for parameter in declaration.parameters:
                value = given.get(parameter.name, parameter.default)
                if value is None:
                    raise UsageError(f"{parameter.name} has no default; give it {parameter.describe()}")
                settings[parameter.name] = parameter.checked(value, folder)
        except UsageError as error:
            raise UsageError(f"filter {self.label}: {error}") from error
        return replace(self, settings=tuple(settings.items()))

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
            raise UsageError(
                f"filter {name}: expected KEY=VALUE at {shown(rest[position:])}; "
                "a value with a comma goes in double quotes"
            )
        key, quoted, plain = setting.groups()
        if key in settings:
            raise UsageError(f"filter {name}: {key} is given twice")
        settings[key] = plain.strip() if quoted is None else quoted.replace('""', '"')
        position = setting.end()
    return name.strip(), settings


def _quoted(text: str) -> str:
    needs_quotes = "," in text or '"' in text or text != text.strip()
    return '"' + text.replace('"', '""') + '"' if needs_quotes else text

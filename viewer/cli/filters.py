"""`clview filters`. It starts no driver."""

from __future__ import annotations

import json
import textwrap
from argparse import Namespace

from viewer.base import notices
from viewer.base.errors import ViewerError, printable
from viewer.filters import catalog
from viewer.filters.declaration import Declaration
from viewer.filters.parameter import value_text


def run(options: Namespace) -> int:
    for path in catalog.user_files():
        if catalog.is_reserved(path.stem):
            notices.warn(f"{printable(path)}: that name is clview's own; rename the file, or give its path")
    declarations = {}
    for name in catalog.filter_files():
        try:
            declarations[name] = catalog.find_filter(name)
        except ViewerError as error:
            notices.warn(error)
    if options.json:
        print(json.dumps([_entry(*pair) for pair in declarations.items()], indent=2))
    else:
        print("\n\n".join(_paragraph(*pair) for pair in declarations.items()))
    return 0


def _entry(name: str, declaration: Declaration) -> dict[str, object]:
    parameters = [
        {
            "name": parameter.name,
            "type": parameter.kind,
            "default": parameter.default,
            "minimum": parameter.minimum,
            "maximum": parameter.maximum,
            "choices": parameter.choices,
            "help": parameter.help,
        }
        for parameter in declaration.parameters
    ]
    return {"name": name, "help": declaration.help, "file": str(declaration.path), "parameters": parameters}


def _paragraph(name: str, declaration: Declaration) -> str:
    lines = _wrapped(f"{name}: {declaration.help or declaration.path}", "")
    for parameter in declaration.parameters:
        default = "required" if parameter.default is None else f"default {value_text(parameter.default)}"
        lines += _wrapped(f"{parameter.name} ({parameter.describe()}; {default}) {parameter.help}", "    ")
    return "\n".join(lines)


def _wrapped(text: str, indent: str) -> list[str]:
    return textwrap.wrap(printable(text), 100, initial_indent=indent, subsequent_indent=f"{indent}  ")

"""Files of numbers, for a kernel's buffer of weights."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from viewer.base.errors import FileError, KernelError, UsageError, printable
from viewer.base.values import as_numbers
from viewer.filters.parameter import Parameter
from viewer.runtime.kernel_text import read_text

_SUFFIXES = (".txt", ".csv", ".tsv", ".dat")


@dataclass(frozen=True, eq=False)
class Table:
    """The numbers of a file: a tuple, or for a colour cube an array."""

    numbers: Any


def is_table(parameter: Parameter, path: str) -> bool:
    """Whether the file that `parameter` is given holds numbers, and not a picture."""
    is_built_in_list = parameter.kind == "list" and not parameter.names
    return is_built_in_list or (parameter.is_buffer and path.lower().endswith(_SUFFIXES))


def read_table(parameter: Parameter, path: Path) -> Table:
    """Numbers parted by spaces, commas or semicolons. A `#` starts a comment."""
    if "cube" in parameter.flags or path.suffix.lower() == ".cube":
        from viewer.filters.cube import read_cube

        return Table(read_cube(path))
    try:
        text = re.sub(r"#.*", "", read_text(path))
        # Spreadsheets that write a decimal comma have one column, or part cells with semicolons or tabs.
        cells = text.split()
        is_column = len(cells) > 2 and all(re.fullmatch(r'"?-?(?:0,\d+|\d+(?:,0\d+)?)"?', c) for c in cells)
        if "." not in text and (is_column or re.search(r"\d[;\t]", text)):
            text = re.sub(r"(?<=\d),(?=\d)", ".", text)
        numbers = as_numbers(re.sub(r'(?<=[\d.])[fF]\b|[;"{}\[\]]', " ", text), parameter.name)
        return Table(parameter.checked_list(numbers))
    except KernelError as error:
        raise FileError(str(error)) from error
    except UsageError as error:
        raise FileError(f"{printable(path)}: {error}") from error

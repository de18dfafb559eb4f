"""Reads `.cube` lookup tables, in Adobe's dialect and in DaVinci Resolve's, for the `lut` filter."""

from __future__ import annotations

import codecs
import functools
import io
import re
from pathlib import Path

import numpy as np
import numpy.typing as npt

from viewer.base import notices
from viewer.base.errors import FileError, UsageError, printable
from viewer.base.limits import Limit
from viewer.base.values import as_integer, as_numbers, shown

CUBE_BYTES = Limit("CLVIEW_MAX_CUBE_BYTES", 64 << 20, "bytes")

_LARGEST_SIZE = {1: 65536, 3: 256}
_KEYWORD = re.compile(r"^[ \t]*([A-Za-z_]\w{3,})(.*)", re.MULTILINE)
_NUMBER = r"[-+]?(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?"
_ROW = re.compile(rf"\s*+(?:{_NUMBER}\s++{_NUMBER}\s++{_NUMBER}\s*+)?")


def read_cube(path: Path) -> npt.NDArray[np.float32]:
    """The tables as lut.cl takes them, four floats to an item. The same array, until the file changes.

    Items 0 and 1 are the 1D table's lowest and highest input, and 2 and 3 the 3D table's; the fourth float of
    0 and 2 is that table's size, or 0. The 1D entries follow, then the 3D entries, red changing fastest.
    """
    try:
        status = path.stat()
        if not path.is_file():
            raise UsageError("not a file")
        CUBE_BYTES.check(status.st_size, printable(path))
        table, warning = _read(path, status.st_mtime_ns, status.st_size)
    except OSError as error:
        raise FileError(f"{printable(path)}: {error.strerror}") from error
    except UsageError as error:
        raise FileError(f"{printable(path)}: {error}") from error
    if warning:
        notices.warn(f"{printable(path)}: {warning}", topic=(path, warning))
    return table


@functools.lru_cache(4)
def _read(path: Path, *_version: int) -> tuple[npt.NDArray[np.float32], str | None]:
    data = path.read_bytes()
    is_utf_16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = data.decode("utf-16" if is_utf_16 else "utf-8-sig", "replace").rstrip("\0\x1a")
    text = re.sub("#.*", "", text.replace("\r\n", "\n").replace("\r", "\n"))
    # A decimal comma stands between digits, in a table with no decimal point.
    rows = _KEYWORD.sub("", text)
    has_decimal_commas = "." not in rows and re.search(r"\d,\d+[ \t;]+[-+]?\d", rows)
    separators = str.maketrans(",;", ". " if has_decimal_commas else "  ")
    keywords = {name.upper(): rest.translate(separators) for name, rest in _KEYWORD.findall(text)}

    header = np.concatenate([_domain(keywords, 1), _domain(keywords, 3)])
    count = int(header[0, 3]) + int(header[2, 3]) ** 3
    if not count:
        raise UsageError("not a .cube table: it has neither LUT_3D_SIZE nor LUT_1D_SIZE")
    entries = _entries(rows.translate(separators))
    if len(entries) != count:
        raise UsageError(f"its size needs {count:,} rows of numbers, and it has {len(entries):,}")
    table = np.concatenate([header, np.pad(entries, [(0, 0), (0, 1)])]).ravel()
    table.flags.writeable = False
    flags = " and ".join(sorted(keywords.keys() & {"LUT_IN_VIDEO_RANGE", "LUT_OUT_VIDEO_RANGE"}))
    if flags:
        return table, f"black is taken as 0 and white as 1, whatever {flags} may say"
    is_levels = entries.max() >= 255 and not (entries % 1).any()
    return table, f"its values go up to {entries.max():g}, but a table's white is 1" if is_levels else None


def _domain(keywords: dict[str, str], dimensions: int) -> npt.NDArray[np.float32]:
    """The two items of the header that describe the 1D or the 3D table."""
    size, name = 0, f"LUT_{dimensions}D_SIZE"
    if name in keywords:
        size = as_integer(keywords[name].strip(), name)
        if not 2 <= size <= _LARGEST_SIZE[dimensions]:
            raise UsageError(f"{name} must be from 2 to {_LARGEST_SIZE[dimensions]}, not {size}")

    def numbers(name: str, default: tuple[float, ...]) -> tuple[float, ...]:
        found = as_numbers(keywords[name], name) if name in keywords else default
        if len(found) != len(default) or max(map(abs, found)) > 1e30:
            raise UsageError(f"{name} must be {len(default)} numbers, not {shown(keywords[name].strip())}")
        return found

    least, most = numbers(f"LUT_{dimensions}D_INPUT_RANGE", (0, 1))
    low, high = tuple([least] * 3), tuple([most] * 3)
    # DOMAIN_MIN and DOMAIN_MAX describe the file's input, and so only the first of two tables.
    if dimensions == 1 or "LUT_1D_SIZE" not in keywords:
        low, high = numbers("DOMAIN_MIN", low), numbers("DOMAIN_MAX", high)
    items = np.array([(*low, size), (*high, 0)], np.float32)
    if (items[0, :3] >= items[1, :3]).any():
        raise UsageError("the table's lowest input must be under its highest")
    return items


def _entries(rows: str) -> npt.NDArray[np.float32]:
    if not rows.strip():
        return np.empty((0, 3), np.float32)
    try:
        entries = np.loadtxt(io.StringIO(rows), np.float32, ndmin=2)
        if entries.shape[1] == 3 and np.isfinite(entries).all():
            return entries
    except ValueError:
        pass
    for number, line in enumerate(io.StringIO(rows), 1):
        if not _ROW.fullmatch(line):
            raise UsageError(f"line {number} must be three numbers, not {shown(line.strip())}")
    raise UsageError("a number in the table is too large")

"""Colour maps for grey data, from the `cmap` library, and the range of values that they span."""

from __future__ import annotations

import functools
import importlib
import re
from typing import NamedTuple

import numpy as np
import numpy.typing as npt

from viewer.base.errors import UsageError, suggest
from viewer.base.values import as_numbers, shown

# Each is named in full, since some short names belong to several of the library's collections.
_TABLES = {
    "gray": "matlab:gray",
    **{name: f"bids:{name}" for name in ("viridis", "magma", "inferno", "plasma")},
    "cividis": "cividis:cividis",
    "turbo": "google:turbo",
    "cubehelix": "cubehelix:cubehelix",
    "coolwarm": "matplotlib:coolwarm",
    "rdbu": "colorbrewer:RdBu",
    "spectral": "colorbrewer:Spectral",
    "twilight": "matplotlib:twilight",
    "terrain": "matplotlib:terrain",
    **{name: f"matlab:{name}" for name in ("hot", "bone", "jet", "hsv")},
    "fire": "imagej:fire",
    **{name: f"cmap:{name}" for name in ("red", "green", "blue", "cyan", "magenta", "yellow")},
}
COLORMAPS = tuple(_TABLES)


def as_colormap(value: object) -> str:
    """One of `COLORMAPS`, with `_r` after it if it is reversed."""
    name = str(value).strip().lower()
    name = re.sub(r"^grey(?=(_r)?$)", "gray", name)
    if name.removesuffix("_r") not in _TABLES:
        raise UsageError(f"there is no colour map {shown(value)}; {suggest(name, COLORMAPS)}")
    return name


def mapping_options(colormap: object, value_range: object) -> tuple[str | None, ValueRange | None]:
    """`--colormap` and `--value-range`, checked. Either may be None."""
    name = None if colormap is None else as_colormap(colormap)
    return name, None if value_range is None else ValueRange.of(value_range)


@functools.cache
def colormap_table(name: str) -> npt.NDArray[np.float32]:
    """256 rows of sRGB and alpha, each from 0 to 1."""
    colormap = importlib.import_module("cmap").Colormap(_TABLES[name.removesuffix("_r")])
    return np.ascontiguousarray(colormap.lut(256)[:: -1 if name.endswith("_r") else 1], np.float32)


class ValueRange(NamedTuple):
    """The values that are shown as black and white, or as a colour map's two ends."""

    low: float
    high: float
    is_percent: bool = False
    """The ends are percentiles of each frame. Otherwise they are in the file's own units."""

    @classmethod
    def of(cls, value: object) -> ValueRange:
        """From `LOW:HIGH`, `1%:99%`, or a pair."""
        if isinstance(value, ValueRange):
            return value
        is_percent = isinstance(value, str) and value.count("%") == 2
        numbers = re.sub("[:%]" if is_percent else ":", " ", value) if isinstance(value, str) else value
        if len(ends := as_numbers(numbers, "a value range")) != 2:
            raise UsageError(f"a value range is LOW:HIGH, such as 0:4095 or 1%:99%, not {shown(value)}")
        low, high = ends
        if low >= high:
            raise UsageError(
                f"a value range starts at its lower end, not {shown(value)}; the map gray_r runs backwards"
            )
        if is_percent and not 0 <= low < high <= 100:
            raise UsageError(f"percentiles are from 0% to 100%, not {shown(value)}")
        return cls(low, high, is_percent)

    def __str__(self) -> str:
        return ":".join(f"{end:.9g}{'%' * self.is_percent}" for end in self[:2])

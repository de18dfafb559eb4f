"""What a kernel should have given, and how far off it is."""

from __future__ import annotations

import inspect
import math
import runpy
import sys
import traceback
from collections.abc import Callable, Mapping
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt

from viewer.base.errors import FileError, printable
from viewer.media.reading import read_picture
from viewer.picture.pixels import PixelFormat, Pixels

_MODULE_NAME = "clview_reference"


@dataclass(frozen=True)
class Comparison:
    errors: npt.NDArray[np.float64]
    """Each pixel's error in its worst channel, in the picture's own units."""
    psnr_db: float
    tolerance: float

    @property
    def largest_error(self) -> float:
        return float(self.errors.max())

    def error_map(self) -> Pixels:
        """Black where there is no error, and white where it is largest."""
        largest = self.errors.max(where=np.isfinite(self.errors), initial=0) or 1
        return np.asarray(np.ceil(np.minimum(self.errors / largest, 1) * 255), np.uint8)


def expected_from(path: Path, pixels: Pixels, values: Mapping[str, object]) -> npt.NDArray[Any]:
    """The expected result, from a Python file or a picture, in the units of `pixels`."""
    if path.suffix.lower() == ".py":
        return _call(path, pixels, values)
    picture = read_picture(path).pixels
    expected = picture.astype(np.float64)
    expected *= PixelFormat.of(pixels).full_scale
    expected /= PixelFormat.of(picture).full_scale
    return expected


def compare(result: Pixels, expected: npt.NDArray[Any], path: Path, tolerance: float | None) -> Comparison:
    pixel = PixelFormat.of(result)
    if expected.ndim not in (2, 3) or np.atleast_3d(expected).shape != np.atleast_3d(result).shape:
        raise FileError(f"{printable(path)}: its picture has the shape {expected.shape}, not {result.shape}")
    got, wanted = (np.atleast_3d(each).astype(np.float64) for each in (result, expected))
    if not pixel.is_float:
        wanted = wanted.clip(0, pixel.full_scale)
    with np.errstate(invalid="ignore", over="ignore", divide="ignore"):
        errors = np.where((got == wanted) | (np.isnan(got) & np.isnan(wanted)), 0, np.abs(got - wanted))
        errors[np.isnan(errors)] = math.inf
        psnr_db = float(10 * np.log10(pixel.full_scale**2 / np.mean(errors**2)))
    default = 1e-4 if pixel.is_float else 1.0
    return Comparison(errors.max(axis=2), psnr_db, default if tolerance is None else tolerance)


def _call(path: Path, pixels: Pixels, values: Mapping[str, object]) -> npt.NDArray[Any]:
    name = printable(path)
    if not path.is_file():
        raise FileError(f"{name}: there is no such file")
    sys.path.insert(0, folder := str(path.absolute().parent))
    try:
        # Standard output may be carrying JSON.
        with redirect_stdout(sys.stderr):
            function = _function_in(runpy.run_path(str(path), run_name=_MODULE_NAME), name)
            wanted = list(inspect.signature(function).parameters.values())[1:]
            takes_all = any(each.kind is each.VAR_KEYWORD for each in wanted)
            keywords = {
                k: v for k, v in values.items() if takes_all or any(k == each.name for each in wanted)
            }
            expected = np.asarray(function(pixels.copy(), **keywords))
    except FileError:
        raise
    except (Exception, SystemExit) as error:
        frames = traceback.walk_tb(error.__traceback__)
        lines = [f":{line}" for frame, line in frames if frame.f_code.co_filename == str(path)]
        raise FileError(f"{name}{''.join(lines[-1:])}: {type(error).__name__}: {error}") from error
    finally:
        sys.path.remove(folder)
    if expected.dtype.kind not in "biuf":
        raise FileError(f"{name}: the function must return an array of real numbers")
    return expected * PixelFormat.of(pixels).full_scale if expected.dtype.kind == "b" else expected


def _function_in(names: Mapping[str, Any], file: str) -> Callable[..., Any]:
    own = [
        value
        for name, value in names.items()
        if inspect.isfunction(value) and value.__module__ == _MODULE_NAME and not name.startswith("_")
    ]
    function: Callable[..., Any] | None = names.get("reference", own[0] if len(own) == 1 else None)
    if not callable(function):
        raise FileError(f"{file}: it needs a function reference(image) that returns the expected array")
    return function

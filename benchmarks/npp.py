"""NVIDIA's NPP through ctypes, on CuPy's memory."""

from __future__ import annotations

import ctypes
import functools
import math
from ctypes import c_double, c_int, c_size_t, c_uint, c_void_p
from pathlib import Path
from typing import Any

import cupy
import numpy as np

from benchmarks.cases import ANGLE_DEG, Call, Case
from viewer.picture.pixels import Pixels

_TYPES = {"uint8": "8u", "uint16": "16u", "float32": "32f"}
_INTERPOLATIONS = {"linear": 2, "cubic": 4}
_BORDER_REPLICATE = 2
# Past these, one call takes many seconds.
_LARGEST_MEDIAN = 15
_LARGEST_SIGMA = 32


class _Pair(ctypes.Structure):
    _fields_ = (("x", c_int), ("y", c_int))


class _Rect(ctypes.Structure):
    _fields_ = (("x", c_int), ("y", c_int), ("width", c_int), ("height", c_int))


class _StreamContext(ctypes.Structure):
    _fields_ = (
        ("stream", c_void_p),
        *((name, c_int) for name in ("device", "processors", "threads_per_processor", "threads_per_block")),
        ("shared_bytes", c_size_t),
        *((name, c_int) for name in ("major", "minor", "stream_flags", "reserved")),
    )


def npp(case: Case, pixels: Pixels) -> Call | None:
    height, width = pixels.shape[:2]
    source, result, size = cupy.asarray(pixels), cupy.zeros(pixels.shape, pixels.dtype), _Pair(width, height)
    kind = f"{_TYPES[case.sample]}_C4R_Ctx"
    if case.operation == "rotate":
        cos, sin = math.cos(math.radians(ANGLE_DEG)), math.sin(math.radians(ANGLE_DEG))
        x, y, whole = (width - 1) / 2, (height - 1) / 2, _Rect(0, 0, width, height)
        turn = map(c_double, (ANGLE_DEG, x - cos * x - sin * y, y + sin * x - cos * y))
        arguments = (source, size, source.strides[0], whole, result, result.strides[0], whole, *turn)
        return _call("nppig", f"nppiRotate_{kind}", result, *arguments, _INTERPOLATIONS[case.value])
    if case.operation == "median" and case.value <= (_LARGEST_MEDIAN if case.sample == "uint8" else 5):
        radius, window, scratch_bytes = case.value // 2, _Pair(case.value, case.value), c_uint()
        inner = cupy.pad(source, ((radius, radius), (radius, radius), (0, 0)), "edge")[radius:, radius:]
        _call(
            "nppif", f"nppiFilterMedianGetBufferSize_{kind}", None, size, window, ctypes.byref(scratch_bytes)
        ).run()
        arguments = (inner, inner.strides[0], result, result.strides[0], size, window, _Pair(radius, radius))
        return _call(
            "nppif",
            f"nppiFilterMedian_{kind}",
            result,
            *arguments,
            cupy.empty(scratch_bytes.value + 1, "uint8"),
        )
    if case.operation == "gaussian" and case.value <= _LARGEST_SIGMA:
        taps = np.exp(-0.5 * (np.arange(-4 * case.value, 4 * case.value + 1) / case.value) ** 2)
        arguments = (source, source.strides[0], size, _Pair(0, 0), result, result.strides[0], size, len(taps))
        weights = cupy.asarray(taps / taps.sum(), "float32")
        return _call(
            "nppif", f"nppiFilterGaussAdvancedBorder_{kind}", result, *arguments, weights, _BORDER_REPLICATE
        )
    return None


def _call(library: str, name: str, result: Any, *arguments: Any) -> Call:
    function = getattr(_library(library), name)
    ready = [c_void_p(each.data.ptr) if isinstance(each, cupy.ndarray) else each for each in arguments] + [
        _context()
    ]

    def run(keep_alive: object = arguments) -> None:
        if (status := function(*ready)) < 0:
            raise RuntimeError(f"{name} failed with {status}")
        cupy.cuda.runtime.deviceSynchronize()

    return Call(run, lambda _: result.get())


@functools.cache
def _library(name: str) -> ctypes.CDLL:
    if name != "nppc":
        _library("nppc")
    found = sorted(Path(cupy.cuda.get_cuda_path() or "/usr/local/cuda").glob(f"lib64/lib{name}.so*"))
    return ctypes.CDLL(str(found[0]) if found else f"lib{name}.so", ctypes.RTLD_GLOBAL)


@functools.cache
def _context() -> _StreamContext:
    card = cupy.cuda.runtime.getDeviceProperties(0)
    keys = "multiProcessorCount", "maxThreadsPerMultiProcessor", "maxThreadsPerBlock", "sharedMemPerBlock"
    return _StreamContext(None, 0, *(card[key] for key in (*keys, "major", "minor")), 0, 0)

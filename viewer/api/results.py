"""Hands a result to a Python program, in the kind of array and the order of axes that it works with."""

from __future__ import annotations

from typing import Any

import numpy as np

from viewer.arrays.device_array import DeviceArray
from viewer.arrays.recognising import device_array
from viewer.base.errors import UsageError
from viewer.base.values import is_instance
from viewer.pipeline.download import for_each_tile, to_array
from viewer.pipeline.source import Source


def deliver(result: Source, axes: str, like: DeviceArray | None, out: Any) -> Any:
    """`result` in `out`, or else in a new array of the kind of `like`. `axes` orders its Y, X and C."""
    if out is None and like is None and not axes:
        return to_array(result)
    lengths = {"Y": result.size.height, "X": result.size.width, "C": result.format.channels}
    order = "".join(letter for letter in axes or "YX" if letter in lengths)
    order += "C" if "C" not in order and lengths["C"] > 1 else ""
    shape = tuple(lengths[letter] for letter in order)
    if out is None and like:
        out = like.new_like(shape, result.format.sample)
    if out is None and order in ("YX", "YXC") and shape == result.format.shape(*result.size):
        return to_array(result)
    if out is None:
        out = np.empty(shape, result.format.sample)
    if target := device_array(out):
        _write_on_device(result, target, order, shape)
    else:
        _write_on_host(result, host_view(out), order, shape)
    return out


def host_view(out: Any) -> Any:
    """`out` as a NumPy array that shares its memory."""
    if is_instance(out, "torch", "Tensor"):
        return out.detach().numpy()
    if not isinstance(out, np.ndarray):
        raise UsageError(f"out must be an array, not {type(out).__name__}")
    return out


def _write_on_device(result: Source, target: DeviceArray, order: str, shape: tuple[int, ...]) -> None:
    layout = target.layout
    order = _checked_order(result, order, shape, layout.shape, layout.dtype)
    if any(length > 1 and not stride for length, stride in zip(layout.shape, layout.strides, strict=True)):
        raise UsageError("out is broadcast, so its pixels share memory")
    picture = layout.as_picture(order)
    for_each_tile(result, lambda tile: target.write(result.device, tile, picture.cropped(tile.rect)))


def _write_on_host(result: Source, out: Any, order: str, shape: tuple[int, ...]) -> None:
    order = _checked_order(result, order, shape, out.shape, out.dtype.name)
    if not out.flags.writeable:
        raise UsageError("out is read-only")
    picture = np.asarray(out).transpose([order.index(letter) for letter in "YXC" if letter in order])
    picture = picture[..., 0] if picture.shape[2:] == (1,) else picture
    if picture.dtype == result.format.sample:
        to_array(result, picture)
    else:
        picture[...] = to_array(result)


def _checked_order(
    result: Source, order: str, shape: tuple[int, ...], given: tuple[int, ...], dtype: str
) -> str:
    """The letters of `out`'s axes, whose lengths are `given`. Grey may have a last axis of 1."""
    if given not in (shape, shape if "C" in order else (*shape, 1)):
        raise UsageError(f"out must have the result's shape, {shape}, not {given}")
    if dtype != result.format.sample and not (result.format.is_float and "float" in dtype):
        raise UsageError(
            f"out must hold {result.format.sample}, as the result does, not {dtype}; or give depth="
        )
    return order.ljust(len(given), "C")

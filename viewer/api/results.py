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
    """`result` in `out`, or else in a new array of the kind of `like`. `axes` orders its axes."""
    if out is None and like is None and not axes:
        return to_array(result)
    lengths = {"Y": result.size.height, "X": result.size.width, "C": result.format.channels}
    order = axes or "YX"
    order += "C" if "C" not in order and lengths["C"] > 1 else ""
    shape = tuple(lengths.get(letter, 1) for letter in order)  # A batch of one picture stays a batch.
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
        try:
            return out.detach().numpy()
        except (TypeError, RuntimeError) as error:  # Such as bfloat16, which NumPy lacks.
            raise UsageError(f"out must be a tensor that NumPy can view: {error}") from error
    if not isinstance(out, np.ndarray):
        raise UsageError(f"out must be an array, not {type(out).__name__}")
    return out


def _write_on_device(result: Source, target: DeviceArray, order: str, shape: tuple[int, ...]) -> None:
    layout = target.layout
    order = _checked_order(result, order, shape, layout, layout.dtype)
    picture = layout.as_picture(order)
    for_each_tile(result, lambda tile: target.write(result.device, tile, picture.cropped(tile.rect)))


def _write_on_host(result: Source, out: Any, order: str, shape: tuple[int, ...]) -> None:
    if not out.flags.writeable:
        raise UsageError("out is read-only")
    order = _checked_order(result, order, shape, out, out.dtype.name)
    kept = [order.index(letter) for letter in "YXC" if letter in order]
    picture = np.moveaxis(np.asarray(out), kept, range(-len(kept), 0))[(0,) * (len(order) - len(kept))]
    picture = picture[..., 0] if picture.shape[2:] == (1,) else picture
    if picture.dtype == result.format.sample:
        to_array(result, picture)
    else:
        picture[...] = to_array(result)


def _checked_order(result: Source, order: str, shape: tuple[int, ...], out: Any, dtype: str) -> str:
    """The letters of `out`'s axes. Grey may have a last axis of 1."""
    if (given := out.shape) not in (shape, shape if "C" in order else (*shape, 1)):
        raise UsageError(f"out must have the result's shape, {shape}, not {given}")
    if dtype != result.format.sample and not (result.format.is_float and "float" in dtype):
        raise UsageError(
            f"out must hold {result.format.sample}, as the result does, not {dtype}; or give depth="
        )
    if any(length > 1 and not stride for length, stride in zip(given, out.strides, strict=True)):
        raise UsageError("out is broadcast, so its pixels share memory")
    return order.ljust(len(given), "C")

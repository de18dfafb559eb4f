"""`levels` and `curves` from tables: of every sample value for integers, and of cubics for floats."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Mapping

import numpy as np

from viewer.base import notices
from viewer.base.geometry import Rect
from viewer.filters.parameter import Value, number
from viewer.filters.tone import curve_pieces, curve_values
from viewer.picture.pixels import PixelFormat, Pixels
from viewer.runtime import transfer
from viewer.runtime.device import Device, ints
from viewer.runtime.memory import Block
from viewer.runtime.surface import Surface


def levels(device: Device, source: Surface, values: Mapping[str, Value]) -> Surface | None:
    pixel = source.format
    _warn_past_white("levels", pixel, values, "black", "white")
    if device.like_gpu or pixel.is_float:
        return None
    every_value = np.arange(int(pixel.full_scale) + 1, dtype=pixel.sample)
    rect, grey = Rect(0, 0, 256, every_value.size // 256), PixelFormat(1, pixel.sample)
    ramp = Surface(rect, grey, transfer.upload_bytes(device, every_value))
    table, plain = device.surface(rect, grey), device.kernel("filters/levels.cl", "levels", grey)
    settings = (number(values, name) for name in ("black", "white", "gamma"))
    device.launch_pixels(plain, rect.size, ramp, table, *rect.size, *settings)
    return _looked_up(device, source, table.block, 0)


def threshold(device: Device, source: Surface, values: Mapping[str, Value]) -> None:
    """Only checks the level, and leaves the work to the plain kernel."""
    _warn_past_white("threshold", source.format, values, "level")


def curves(device: Device, source: Surface, values: Mapping[str, Value]) -> Surface:
    pixel, lists = source.format, [values[name] for name in ("points", "red", "green", "blue")]
    if pixel.is_float:
        pieces, ends = _joined_pieces(*lists)
        kernel = device.kernel("tone/curves.cl", "curves", CHANNELS=pixel.channels, BITS=32)
        result, listed = device.surface(source.rect, pixel), transfer.constant(device, pieces)
        device.launch_runs(kernel, source.size, source, result, *source.size, listed, ends, group=(32, 4))
        return result
    tables = _curve_tables(pixel, *lists)
    return _looked_up(device, source, transfer.constant(device, tables), tables.shape[1])


@functools.lru_cache(8)
def _joined_pieces(*curves: tuple[float, ...]) -> tuple[Pixels, bytes]:
    pieces = [curve_pieces(points) for points in curves]
    return np.concatenate(pieces, dtype=np.float32), ints(*itertools.accumulate(map(len, pieces)))


@functools.lru_cache(8)
def _curve_tables(pixel: PixelFormat, common: tuple[float, ...], *channels: tuple[float, ...]) -> Pixels:
    ramp = np.linspace(0, 1, int(pixel.full_scale) + 1)
    tables = np.array([curve_values(common, curve_values(points, ramp)) for points in channels])
    if pixel.is_grey:
        tables = [[0.2126, 0.7152, 0.0722]] @ tables
    return np.floor(tables * pixel.full_scale + 0.5).astype(pixel.sample)


def _looked_up(device: Device, source: Surface, table: Block, stride: int) -> Surface:
    pixel, (width, height) = source.format, source.size
    if device.like_gpu:
        result = device.surface(source.rect, pixel)
        kernel, count = device.kernel("lookup.cl", "look_up_pieces", pixel), width * height * pixel.lanes
        grid, group = (-(-count * pixel.sample_bytes // 16),), device.fit_group(kernel, 256)[:1]
        device.launch(kernel, grid, group, source, result, count, table, stride)
    else:
        samples, lanes = source.samples
        result = transfer.blank_like(device, source, lanes)
        kernel = device.kernel("lookup.cl", "look_up_rows", pixel, STORED_LANES=lanes)
        device.launch(kernel, (height,), (1,), samples, result.samples[0], width, table, stride)
    return result


def _warn_past_white(name: str, pixel: PixelFormat, values: Mapping[str, Value], *keys: str) -> None:
    for key in keys:
        if not pixel.is_float and (value := number(values, key)) > pixel.full_scale:
            text = f"filter {name}: {key}={value:g} is above the highest {pixel.sample}, {pixel.full_scale:g}"
            notices.warn(text, topic=(name, key, pixel.sample))

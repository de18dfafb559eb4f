"""Where an array's samples lie in memory, and the kernels that move them to and from a surface."""

from __future__ import annotations

import struct
from collections.abc import Sequence
from typing import Any, NamedTuple

from viewer.base import limits
from viewer.base.errors import UsageError
from viewer.base.geometry import Rect, Size
from viewer.picture.pixels import PixelFormat, Sample, check_shape
from viewer.runtime.device import Device
from viewer.runtime.drivers.opencl import cl
from viewer.runtime.surface import Surface

# By NumPy's name: OpenCL's name, and the bytes to a sample.
_TYPES = {
    "bool": ("uchar", 1),
    "int8": ("char", 1),
    "uint8": ("uchar", 1),
    "int16": ("short", 2),
    "uint16": ("ushort", 2),
    "int32": ("int", 4),
    "uint32": ("uint", 4),
    "int64": ("long", 8),
    "uint64": ("ulong", 8),
    "float16": ("half", 2),
    "bfloat16": ("ushort", 2),
    "float32": ("float", 4),
    "float64": ("double", 8),
}
_SAMPLES: dict[str, Sample] = {"bool": "uint8", "uint8": "uint8", "uint16": "uint16"}
_LONG4 = struct.Struct("=4q").pack


class Strided(NamedTuple):
    """An array of any number of axes. `as_picture` gives the three that the kernels take: Y, X and C."""

    start: int
    """The address of the first sample, or its offset in a buffer."""
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    """In bytes. Any may be negative or 0."""
    dtype: str

    @classmethod
    def dense(cls, start: int, shape: Sequence[int], dtype: str) -> Strided:
        """A C-contiguous array."""
        strides = [sample_bytes(dtype)]
        for length in reversed(shape):
            strides.insert(0, strides[0] * length)
        return cls(start, tuple(shape), tuple(strides[1:]), dtype)

    @property
    def size(self) -> Size:
        return Size(self.shape[1], self.shape[0])

    @property
    def format(self) -> PixelFormat:
        return PixelFormat(self.shape[2], _SAMPLES.get(self.dtype, "float32"))

    def as_picture(self, axes: str | None = None, at: dict[str, int] | None = None) -> Strided:
        """With the axes Y, X and C. `axes` names each of the array's, and `at` fixes the others."""
        itemsize, at = sample_bytes(self.dtype), dict(at or {})
        if axes is None:
            check_shape(self.shape)
            axes = "YXC"[: len(self.shape)]
        if len(axes) != len(self.shape):
            raise UsageError(f"axes={axes!r} names {len(axes)} axes, and the array's shape is {self.shape}")
        start, kept = self.start, {"C": (1, itemsize)}
        for letter, length, stride in zip(axes, self.shape, self.strides, strict=True):
            if letter in "YX" or (letter == "C" and "C" not in at):
                kept[letter] = length, stride
            elif (index := at.pop(letter, 0 if length == 1 else length)) < length:
                start += index * stride
            else:
                raise UsageError(
                    f"the axis {letter} has {length} planes; pick one, as in at='{letter.lower()}=0'"
                )
        if at:
            raise UsageError(f"at names the axis {next(iter(at))}, which is not one of a stack in {axes!r}")
        shape, strides = zip(*(kept[letter] for letter in "YXC"), strict=True)
        check_shape(shape)
        if any(step % itemsize for step in (start, *strides)):
            raise UsageError("the array's samples are not aligned; give a contiguous copy")
        return Strided(start, shape, strides, self.dtype)

    def cropped(self, rect: Rect) -> Strided:
        start = self.start + rect.y * self.strides[0] + rect.x * self.strides[1]
        return self._replace(start=start, shape=(rect.height, rect.width, self.shape[2]))


def sample_bytes(dtype: str) -> int:
    if dtype not in _TYPES:
        raise UsageError(f"a picture holds real numbers, not {dtype}")
    return _TYPES[dtype][1]


def gather(
    device: Device, memory: Any, picture: Strided, order: Sequence[int] = (0, 1, 2, 3), scale: float = 1.0
) -> Surface:
    """Enqueue a copy of `picture`, which lies in `memory`. Channel `n` is taken from place `order[n]`."""
    limits.INPUT_PIXELS.check(picture.size.area, "the picture")
    surface = device.surface(picture.size.rect, picture.format)
    steps = _LONG4(picture.start, *picture.strides)
    channels = _LONG4(*(place * picture.strides[2] for place in (*order, 0, 0, 0)[:4]))
    scale = 255.0 if picture.dtype == "bool" else scale
    kernel = _kernel(device, "gather", picture)
    device.launch_pixels(kernel, picture.size, memory, surface, *picture.size, steps, channels, scale)
    return surface


def scatter(device: Device, surface: Surface, memory: Any, picture: Strided) -> None:
    """Enqueue a copy of `surface` to `picture`, which lies in `memory` and has its size and format."""
    kernel, steps = _kernel(device, "scatter", picture), _LONG4(picture.start, *picture.strides)
    device.launch_pixels(kernel, picture.size, surface, memory, *picture.size, steps)


def _kernel(device: Device, name: str, picture: Strided) -> cl.Kernel:
    if picture.dtype == "float64" and not device.info.double_fp_config:
        raise UsageError("this device has no float64; use float32")
    defines = {"FOREIGN": _TYPES[picture.dtype][0], f"IS_{picture.dtype.upper()}": "1"}
    return device.kernel("strided.cl", name, picture.format, **defines)

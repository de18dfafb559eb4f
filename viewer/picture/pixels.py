"""What a pixel is made of, and how any array becomes one of the twelve kinds."""

from __future__ import annotations

from typing import Any, Literal, NamedTuple

import numpy as np
import numpy.typing as npt

from viewer.base.errors import UsageError

Pixels = npt.NDArray[Any]
"""`(H,W)` grey or `(H,W,2|3|4)`, with straight alpha last; native uint8, uint16 or float32."""

Sample = Literal["uint8", "uint16", "float32"]

_SAMPLES: dict[np.dtype[Any], Sample] = {
    np.dtype(np.uint8): "uint8",
    np.dtype(np.uint16): "uint16",
    np.dtype(np.float32): "float32",
}
_FULL_SCALE = {"uint8": 255.0, "uint16": 65535.0, "float32": 1.0}
_SAMPLE_BYTES = {"uint8": 1, "uint16": 2, "float32": 4}


class PixelFormat(NamedTuple):
    """Grey, grey+alpha, RGB or RGBA, in one of three sample types."""

    channels: int
    sample: Sample

    @classmethod
    def of(cls, pixels: Pixels) -> PixelFormat:
        return cls(1 if pixels.ndim == 2 else pixels.shape[2], _SAMPLES[pixels.dtype])

    @property
    def has_alpha(self) -> bool:
        return self.channels in (2, 4)

    @property
    def is_grey(self) -> bool:
        return self.channels <= 2

    @property
    def is_float(self) -> bool:
        return self.sample == "float32"

    @property
    def full_scale(self) -> float:
        """The stored value of white, and of opaque."""
        return _FULL_SCALE[self.sample]

    @property
    def lanes(self) -> int:
        """Samples per pixel on the device, where RGB is padded with a fourth that means nothing."""
        return 4 if self.channels == 3 else self.channels

    @property
    def sample_bytes(self) -> int:
        return _SAMPLE_BYTES[self.sample]

    @property
    def device_bytes(self) -> int:
        """Bytes per pixel on the device."""
        return self.lanes * _SAMPLE_BYTES[self.sample]

    def with_alpha(self) -> PixelFormat:
        return self if self.has_alpha else PixelFormat(self.channels + 1, self.sample)

    def with_sample(self, sample: Sample) -> PixelFormat:
        return self if sample == self.sample else PixelFormat(self.channels, sample)

    def shape(self, width: int, height: int) -> tuple[int, ...]:
        return (height, width) if self.channels == 1 else (height, width, self.channels)

    def __str__(self) -> str:
        return f"{('grey', 'grey+alpha', 'RGB', 'RGBA')[self.channels - 1]} {self.sample}"


def check_shape(shape: tuple[int, ...]) -> None:
    """Refuse a shape that is not a picture's."""
    if len(shape) not in (2, 3) or (len(shape) == 3 and not 1 <= shape[2] <= 4):
        channels_first = len(shape) == 3 and shape[0] <= 4
        hint = (
            "; give axes='CHW', or move the channels last with np.moveaxis(array, 0, -1)"
            if channels_first
            else ""
        )
        raise UsageError(f"a picture's shape is (H, W) or (H, W, 1 to 4), not {shape}{hint}")
    if 0 in shape:
        raise UsageError(f"a picture needs at least one pixel, and its shape is {shape}")


def as_real_array(value: npt.ArrayLike) -> Pixels:
    """`value` as an array of a picture's shape, with real numbers of whatever type it has."""
    try:
        array = np.asarray(value)
    except (TypeError, ValueError) as error:
        raise UsageError(f"not a picture: {error}") from error
    if array.dtype.kind not in "biuf":
        kind = array.dtype if isinstance(value, np.ndarray) else type(value).__name__
        raise UsageError(f"a picture holds real numbers, not {kind}")
    check_shape(array.shape)
    return array


def as_pixels(value: npt.ArrayLike) -> Pixels:
    """`value` as a picture: bool becomes 0 and 255, and other types float32 with their values kept.

    An array that is a picture already is not copied, whatever its strides.
    """
    array = as_real_array(value)
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[..., 0]
    if array.dtype == np.bool_:
        return array * np.uint8(255)
    native = array.dtype.newbyteorder("=")
    with np.errstate(over="ignore"):
        return array.astype(native if native in _SAMPLES else np.float32, copy=False)


def within_float32(value: float) -> float:
    """The nearest value that does not overflow a float32."""
    return min(max(value, -3e38), 3e38)

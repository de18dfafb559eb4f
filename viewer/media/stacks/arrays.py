"""What an array's axes mean, and any sliceable array as a stack."""

from __future__ import annotations

from typing import Any, Protocol

import numpy as np

from viewer.base.errors import UsageError
from viewer.base.limits import INPUT_PIXELS
from viewer.media.read_options import ReadOptions
from viewer.media.stacks.stack import Place, Stack, spelled
from viewer.picture.pixels import Pixels

_MOST_PICTURE_CHANNELS = 4
_MOST_LIKELY_BANDS = 16


class Sliceable(Protocol):
    """An array that need not be in memory: NumPy's, Zarr's, Dask's, HDF5's or a file's."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __getitem__(self, key: tuple[int | slice, ...], /) -> Any: ...


def guess_axes(shape: tuple[int, ...]) -> str:
    """A letter for each axis. A UsageError gives the choices where the shape can mean two things."""
    is_short = [length <= _MOST_PICTURE_CHANNELS for length in shape]
    match shape:
        case (_, _):
            return "YX"
        case (_, _, _) if is_short[2]:
            return "YXC"
        case (first, second, last) if first > 1 and (
            first == second != last or last <= _MOST_LIKELY_BANDS < min(first, second)
        ):
            choices = "--axes YXC if the last axis holds channels, or --axes ZYX for a stack"
        case (first, _, _) if first > 1 and is_short[0]:
            choices = "--axes CYX if the first axis holds channels, or --axes ZYX for a stack"
        case (_, _, _):
            return "ZYX"
        case (_, _, _, _) if is_short[1] and is_short[3]:
            choices = "--axes NYXC for channels last, or --axes NCYX for channels first"
        case (_, _, _, _):
            return "NYXC" if is_short[3] else "NCYX"
        case (_, _, _, _, _, *_):
            choices = "a letter for each axis, as in --axes TCZYX"
        case _:
            raise UsageError(f"a picture's shape is (H, W) or (H, W, 1 to 4), not {shape}")
    raise UsageError(f"the shape {shape} can be read in more than one way; give {choices}")


def array_stack(array: Sliceable, name: str, options: ReadOptions, usual_axes: str | None = None) -> Stack:
    """A plain picture is a stack with no axes. `usual_axes` are what the file's format says they are."""
    shape = tuple(array.shape)
    if not all(isinstance(length, int | np.integer) for length in shape):
        raise UsageError(f"every length of an array must be known, and its shape is {shape}")
    shape = tuple(map(int, shape))
    if 0 in shape:
        raise UsageError(f"a picture needs at least one pixel, and its shape is {shape}")
    axes = options.axes or usual_axes or guess_axes(shape)
    if len(axes) != len(shape):
        raise UsageError(f"--axes {axes} names {len(axes)} axes, and the shape {shape} has {len(shape)}")
    lengths = dict(zip(axes, shape, strict=True))
    INPUT_PIXELS.check(lengths["Y"] * lengths["X"], name)

    # Unasked, the second or fourth channel of a tensor is not taken for alpha, which would hide the others.
    counts = (1, 2, 3, 4) if options.axes or axes.endswith("C") else (1, 3)
    picture_axes = "YXC" if lengths.get("C") in counts and "C" not in options.plane_at else "YX"
    stored_order = [axis for axis in axes if axis in picture_axes]

    def read_plane(place: Place) -> Pixels:
        plane = np.asarray(array[tuple(place.get(axis, slice(None)) for axis in axes)])
        return plane.transpose([stored_order.index(axis) for axis in picture_axes])

    return Stack(name, {axis: lengths[axis] for axis in axes if axis not in picture_axes}, read_plane)


def only_plane(array: Sliceable, options: ReadOptions) -> Pixels:
    """The picture that `options` single out, for a caller that has no way to show the other planes."""
    stack, at = array_stack(array, "the array", options), options.plane_at
    if stack.frame_count(at) > 1:
        raise UsageError(
            f"an array of shape {tuple(array.shape)} is a stack, with {stack.extent}; "
            f"choose a plane, as in at={spelled(stack.place(0, at))!r}, or name its axes with axes="
        )
    return stack.read(at)

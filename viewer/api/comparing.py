"""`viewer.compare`."""

from __future__ import annotations

import os
from typing import Any, cast

from viewer.api.arguments import HostPicture, host_plane, unwrapped
from viewer.api.recipes import PathLike, as_path
from viewer.base.errors import UsageError
from viewer.base.values import as_integer, check_keys, shown
from viewer.engine.comparison import Comparison, Input, Report
from viewer.media.read_options import READ_KEYS, ReadOptions
from viewer.picture.pixels import as_real_array
from viewer.runtime.device import shared_device
from viewer.runtime.drivers.opencl import driver_errors

_FOR_ARRAYS = ("axes", "at", "frame", "frames", "fps")


def compare(
    first: HostPicture | PathLike,
    second: HostPicture | PathLike,
    *,
    offset: int = 0,
    device: int | str | None = None,
    **options: Any,
) -> Report:
    """PSNR and SSIM for each plane and frame of two files or arrays. Any thread may call this.

    The result is the dictionary that `clview compare --json` prints, but with `math.inf` for infinity.
    Other keywords say how to read the inputs, and are named as the command line's options are.
    """
    check_keys(options, (*READ_KEYS, "offset", "device"), "the call")
    if not (device is None or isinstance(device, int | str)):
        raise UsageError(f"device is an index or a part of a name, not {shown(device)}")
    reading, offset = ReadOptions(**options), as_integer(offset, "offset")
    inputs = _as_input(first), _as_input(second)
    for_files = [key for key in reading.given if key not in _FOR_ARRAYS]
    if for_files and not any(isinstance(each, os.PathLike) for each in inputs):
        raise UsageError(f"{for_files[0]} says how to read a file, and neither picture is one")
    with driver_errors(), Comparison.opened(shared_device(device), *inputs, reading, offset) as comparison:
        for _ in comparison.scores():
            pass
        return comparison.report()


def _as_input(picture: Any) -> Input:
    if isinstance(picture, str | os.PathLike):
        return as_path(picture)
    picture = unwrapped(picture)
    # An array of three axes or more may be a stack, which is read a plane at a time.
    is_sliced = len(getattr(picture, "shape", ())) > 2 and hasattr(picture, "__getitem__")
    # Samples are not converted here, so that the comparison can say whether float32 rounds them.
    return cast(Input, picture) if is_sliced else as_real_array(host_plane(picture))

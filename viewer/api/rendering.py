"""`viewer.render`."""

from __future__ import annotations

from typing import Unpack

from viewer.api.arguments import FileOptions, HostPicture, edit_from, host_pixels, take_reading
from viewer.api.recipes import PathLike, as_path
from viewer.base.errors import UsageError
from viewer.base.values import check_keys, shown
from viewer.editing.edit import Edit
from viewer.engine.frames import open_source
from viewer.engine.stages import StageLoader
from viewer.picture.pixels import Pixels
from viewer.pipeline.download import to_array
from viewer.pipeline.export import edited
from viewer.runtime.device import shared_device
from viewer.runtime.drivers.opencl import driver_errors


def render(
    picture: HostPicture | PathLike,
    edit: Edit | None = None,
    *,
    device: int | str | None = None,
    **options: Unpack[FileOptions],
) -> Pixels:
    """`picture` after `edit`, as a new array with its channels and sample type. Any thread may call this.

    Keywords are named as the command line's options are, and override `edit`.
    """
    check_keys(options, (*FileOptions.__annotations__, "device"), "the call")
    given = dict(options)
    reading = take_reading(picture, given)
    edit = edit_from(edit, given)
    if not (device is None or isinstance(device, int | str)):
        raise UsageError(f"device is an index or a part of a name, not {shown(device)}")

    with driver_errors():
        picture = host_pixels(picture) if reading is None else as_path(picture)
        source = open_source(shared_device(device), picture, reading)
        return to_array(edited(source, StageLoader(source.device).stages(edit, source), edit))

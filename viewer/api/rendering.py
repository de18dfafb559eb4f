"""`viewer.render`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np

from viewer.api.arguments import (
    FileOptions,
    edit_from,
    host_pixels,
    names_a_file,
    take_array_reading,
    take_reading,
)
from viewer.api.recipes import as_path
from viewer.api.results import deliver, host_view
from viewer.arrays.device_array import DeviceArray
from viewer.arrays.recognising import device_array
from viewer.base import notices
from viewer.base.errors import UsageError
from viewer.base.values import check_keys, shown
from viewer.editing.edit import Edit
from viewer.engine.frames import frame_source
from viewer.engine.stages import FilterLibrary
from viewer.engine.timeline import Playthrough
from viewer.filters import catalog
from viewer.filters.step import FilterStep
from viewer.media.opening import open_input
from viewer.media.read_options import ReadOptions
from viewer.picture.colormap import mapping_options
from viewer.pipeline.chain import Stage
from viewer.pipeline.colour.shown_range import colour_mapped
from viewer.pipeline.export import edited
from viewer.pipeline.no_data import edited_with_gaps
from viewer.pipeline.replay import edited_or_replayed
from viewer.pipeline.source import HostSource, Resident, Source
from viewer.runtime.device import shared_device
from viewer.runtime.drivers.opencl import driver_errors
from viewer.runtime.selection import wanted_device

_KEYS = (*FileOptions.__annotations__, "device", "out", "colormap", "value_range")
_PLAIN_READING = ReadOptions()
_CHAINS_KEPT = 64
_kept_stages: dict[tuple[FilterStep, ...], tuple[Stage, ...]] = {}


def render(
    picture: Any,
    edit: Edit | None = None,
    *,
    device: int | str | None = None,
    out: Any = None,
    colormap: str | None = None,
    value_range: Sequence[float] | str | None = None,
    **options: Unpack[FileOptions],
) -> Any:
    """`picture` after `edit`, with its channels and sample type. Any thread may call this.

    `picture` is a path, a PIL image, or an array on the host or a device. The result is `out`, or a new
    array: a device array's own kind, else NumPy's. Keywords are named as the command line's options are,
    and override `edit`.
    """
    check_keys(options, _KEYS, "the call")
    given, is_file = dict(options), names_a_file(picture, options)
    if is_file:
        reading = take_reading(picture, given)
    else:
        reading = take_array_reading(given) if given else _PLAIN_READING
    edit = edit_from(edit, given)
    if not (device is None or isinstance(device, int | str)):
        raise UsageError(f"device is an index or a part of a name, not {shown(device)}")
    assert reading
    colormap, wanted = mapping_options(colormap, value_range)
    metadata, is_yuv = None, False

    with driver_errors():
        array = device_array(picture)
        if is_file:
            with open_input(None if picture is None else as_path(picture), reading) as opened:
                if reading.frames and opened.frame_count != 1:
                    notices.warn(
                        f"{opened.name}: render gives one picture, the first of frames={reading.frames!r}"
                    )
                source = frame_source(shared_device(device), opened.frame)
                metadata, is_yuv = opened.frame.metadata, bool(opened.frame.yuv)
                stages = Playthrough(source.device, opened, _stages(edit, source), edit).at(opened.frame)
            result = edited_with_gaps(source, stages, edit, metadata.no_data)
        else:
            source = _on_device(array, reading, device) if array else _on_host(picture, reading, device, out)
            stages = _stages(edit, source)
            apply = edited_or_replayed if all(map(_reads_no_file, stages)) else edited
            result = apply(source, stages, edit)
        result = colour_mapped(result, source, colormap, wanted, metadata, is_yuv=is_yuv)
        axes = "" if is_file else "".join(a for a in reading.axes or "" if a not in reading.plane_at)
        return deliver(result, axes, array, out)


def _stages(edit: Edit, source: Source) -> tuple[Stage, ...]:
    """Stages that read no file are kept, since preparing them takes as long as a small filter runs."""
    if (stages := _kept_stages.get(edit.filters)) is None:
        stages = FilterLibrary(source.device).stages(edit, source)
        if all(map(_reads_no_file, stages)):
            if len(_kept_stages) >= _CHAINS_KEPT:
                _kept_stages.clear()
            _kept_stages[edit.filters] = stages
    return stages


def _reads_no_file(stage: Stage) -> bool:
    """A user's file may take the name of any built-in but a reserved one."""
    return catalog.is_reserved(stage.step.name) and not (stage.pictures or stage.tables)


def _on_device(array: DeviceArray, reading: ReadOptions, wanted: int | str | None) -> Source:
    view = array.layout.as_picture(reading.axes, reading.plane_at)
    device = (array.home() if wanted_device(wanted) is None else None) or shared_device(wanted)
    return Resident(device, array.read(device, view))


def _on_host(picture: Any, reading: ReadOptions, wanted: int | str | None, out: Any) -> Source:
    pixels = host_pixels(picture, reading.axes, reading.at)
    if out is not None and not device_array(out) and np.may_share_memory(pixels, host_view(out)):
        pixels = pixels.copy()  # A tile of the result would overwrite what a later tile reads.
    return HostSource(shared_device(wanted), pixels)

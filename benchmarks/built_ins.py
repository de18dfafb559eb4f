"""Small jobs that between them launch each kernel of the built-in filters, the window and video."""

from __future__ import annotations

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Unpack

import imagecodecs
import numpy as np
import pyopencl.array

from viewer.arrays.opencl_arrays import OpenclArray
from viewer.base.geometry import Size
from viewer.editing.edit import Edit, EditOptions
from viewer.editing.plane_move import PlaneMove
from viewer.editing.view import Look, Placement, View
from viewer.engine.frames import frame_source
from viewer.engine.stages import FilterLibrary
from viewer.filters import catalog
from viewer.filters.running import FilterCall, run_filter
from viewer.filters.step import FilterStep
from viewer.picture.colour import SRGB, ColourSpace
from viewer.picture.frame import Frame
from viewer.picture.pixels import PixelFormat, Pixels
from viewer.picture.yuv import LEFT, Plane, YuvColour, YuvFrame, find_layout
from viewer.pipeline.colour.present import Presentation
from viewer.pipeline.download import to_array
from viewer.pipeline.export import edited
from viewer.pipeline.measuring.histogram import histogram
from viewer.pipeline.measuring.measure import difference
from viewer.pipeline.source import HostSource
from viewer.pipeline.yuv import yuv_export
from viewer.runtime import transfer
from viewer.runtime.device import Device

Job = Callable[[Device, Pixels], Pixels]

# Wider than the widest work-group, and a multiple of none.
_SIZE = Size(278, 38)


def noise(pixel: PixelFormat) -> Pixels:
    """A picture for any job."""
    values = np.random.default_rng(0).random(pixel.shape(*_SIZE))
    return (values * pixel.full_scale).astype(pixel.sample)


def filtered(option: str, device: Device, pixels: Pixels) -> Pixels:
    """A filter that takes a second picture gets the first, upside down."""
    step = FilterStep.of(option)
    pictures = {"with": transfer.upload(device, pixels[::-1])} if "with" in step.params else {}
    call = FilterCall(
        step.declaration(), step.params | {"is_linear": 0}, transfer.upload(device, pixels), pictures
    )
    return transfer.download(device, run_filter(device, call))


def _looked_up(device: Device, pixels: Pixels) -> Pixels:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "swap.cube")
        np.savetxt(path, [*np.ndindex(2, 2, 2)], header="LUT_3D_SIZE 2", comments="")
        edit = Edit(filters=[{"name": "lut", "params": {"file": path}}])
        return to_array(edited(HostSource(device, pixels), FilterLibrary(device).stages(edit), edit))


def resampled(device: Device, pixels: Pixels, **options: Unpack[EditOptions]) -> Pixels:
    return to_array(edited(HostSource(device, pixels), (), Edit(**options)))


def _presented(device: Device, pixels: Pixels, *, is_managed: bool) -> Pixels:
    """`is_managed` adds a colour profile's table."""
    surface = transfer.upload(device, pixels)
    colour_space = ColourSpace(icc=imagecodecs.cms_profile("adobergb")) if is_managed else SRGB
    screen = device.surface(surface.rect, PixelFormat(4, "uint8"))
    placement = Placement.of(View(), surface.size, surface.size)
    Presentation(surface, None, placement, Look(), colour_space).write(device, screen.block)
    return transfer.download(device, screen)


def _counted(device: Device, pixels: Pixels) -> Pixels:
    return np.asarray(histogram(HostSource(device, pixels)).counts, np.float32)


def _compared(device: Device, pixels: Pixels) -> Pixels:
    found = difference(HostSource(device, pixels), HostSource(device, pixels[::-1]))
    return np.array([found.psnr_db, found.largest], np.float32)


def _gathered(device: Device, pixels: Pixels) -> Pixels:
    array = OpenclArray(pyopencl.array.to_device(device.queue, pixels)[:, ::2])
    return transfer.download(device, array.read(device, array.layout.as_picture()))


def _through_video(device: Device, pixels: Pixels, *, layout: str, plane: Plane | None = None) -> Pixels:
    """To YUV, turned, flipped, and back."""
    found = find_layout(layout)
    assert found
    blank = YuvFrame((), found, _SIZE, YuvColour("709", "limited", LEFT))
    frame = yuv_export.from_picture(HostSource(device, pixels), blank)
    for edit in (Edit(rotate=90), Edit(flip="h")):
        move = PlaneMove.of(edit, frame)
        assert move
        frame = yuv_export.moved(device, frame, move, move.blank_after(frame))
    return to_array(frame_source(device, Frame(frame), plane))


_FILTERS = [
    *(name for name in catalog.filter_files() if catalog.is_built_in(name) and name not in ("blend", "lut")),
    "blend:with=second",
    # These values pick other kernels than the defaults do.
    "adjust:contrast=0.5",
    "median:size=17",
    "gaussian:sigma=8",
    "gaussian:sigma=60",
    "bilateral:sigma=1",
    "bilateral:sigma=8",
]

JOBS: dict[str, Job] = {
    **{option: partial(filtered, option) for option in _FILTERS},
    "lut": _looked_up,
    "perspective": partial(resampled, perspective="9,1,250,4,270,37,2,30"),
    "rotate": partial(resampled, rotate=30),
    "shrink in linear light": partial(resampled, resize="40%", interp="lanczos", linear=True),
    "display": partial(_presented, is_managed=False),
    "display with a profile": partial(_presented, is_managed=True),
    "histogram": _counted,
    "difference": _compared,
    "device array": _gathered,
    "video NV12": partial(_through_video, layout="NV12"),
    "video P010, one plane": partial(_through_video, layout="P010", plane="U"),
}

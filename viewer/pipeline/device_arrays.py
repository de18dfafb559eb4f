"""A program's own array or image on a device, as a surface."""

from __future__ import annotations

from typing import Any

from viewer.arrays.opencl_arrays import read_image as from_image
from viewer.arrays.recognising import device_array
from viewer.runtime.device import Device
from viewer.runtime.surface import Surface

__all__ = ["from_array", "from_image"]


def from_array(device: Device, value: Any) -> Surface:
    array = device_array(value)
    assert array
    return array.read(device, array.layout.as_picture())

"""What clview needs of an array on a device, whichever library made it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any

from viewer.arrays.strided import Strided
from viewer.base import notices
from viewer.runtime.device import Device
from viewer.runtime.surface import Surface


class DeviceArray(ABC):
    """Work that the program queued on the array is finished before it is read or written."""

    value: Any
    """The program's own object."""
    layout: Strided

    @abstractmethod
    def home(self) -> Device | None:
        """The device that reaches the array with no copy to the host, if there is one."""

    @abstractmethod
    def read(self, device: Device, picture: Strided) -> Surface:
        """Copy `picture`, a view of `layout`. The array may change once `device` has finished."""

    @abstractmethod
    def write(self, device: Device, surface: Surface, picture: Strided) -> None:
        """Copy `surface` to `picture`, a view of `layout`, and wait until it is there."""

    @abstractmethod
    def new_like(self, shape: tuple[int, ...], dtype: str) -> Any:
        """An empty array for a result: of the same library and device, or NumPy's."""


def warn_of_host_route(reason: str) -> None:
    notices.warn(f"device arrays are copied through the host: {reason}", topic=("host route", reason))

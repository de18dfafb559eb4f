"""A stack: pictures of one size, indexed by lettered axes such as Z, T and C."""

from __future__ import annotations

import math
import threading
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from viewer.base.errors import FileError, UsageError, ViewerError
from viewer.base.limits import Limit
from viewer.media.files import reason
from viewer.media.libraries import quiet_codecs
from viewer.picture.pixels import Pixels, as_pixels

PLANES = Limit("CLVIEW_MAX_STACK_PLANES", 10_000_000, "planes")

Place = Mapping[str, int]
"""An index from 0 for each axis, by the axis's letter in upper case."""

# Red, green and blue come first, so that three untagged channels composite as an RGB picture.
_COLOURS = ((1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 1, 1), (0, 1, 1), (1, 0, 1), (1, 1, 0))


class Channel(NamedTuple):
    """What a file says about one index of the C axis."""

    name: str
    colour: tuple[float, float, float]
    """Red, green and blue, from 0 to 1."""
    value_range: tuple[float, float] | None = None
    """The stored values that are shown as black and as the full colour."""

    @classmethod
    def untagged(cls, index: int) -> Channel:
        return cls(f"Channel {index}", _COLOURS[index % len(_COLOURS)])


class Stack:
    """Any thread may read a plane, for as long as the stack's file is open."""

    def __init__(
        self,
        name: str,
        lengths: Mapping[str, int],
        read_plane: Callable[[Place], Pixels],
        channels: Sequence[Channel] = (),
    ) -> None:
        PLANES.check(math.prod(lengths.values()), name)
        self.name = name
        self.lengths = dict(lengths)
        """The length of each axis that is not part of a picture, slowest first."""
        self.lock = threading.RLock()
        """Held while a plane is read. Any other reader of the same file must hold it too."""
        self._read_plane = read_plane
        self._channels = channels

    def channel(self, index: int) -> Channel:
        return self._channels[index] if index < len(self._channels) else Channel.untagged(index)

    def read(self, at: Place) -> Pixels:
        """One plane, and no more of the file. An axis that `at` leaves out is at 0."""
        return as_pixels(self.read_stored(at))

    def read_stored(self, at: Place) -> Pixels:
        """As `read`, with samples of whatever type the stack has."""
        self.check(at)
        place = {axis: at.get(axis, 0) for axis in self.lengths}
        try:
            with self.lock, quiet_codecs:
                return self._read_plane(place)
        except (ViewerError, MemoryError):
            raise
        except Exception as error:  # Decoders and lazy arrays raise every kind there is.
            plane = f"the plane at {spelled(place)}" if place else "its pixels"
            raise FileError(f"{self.name}: cannot read {plane}: {reason(error)}") from error

    def check(self, at: Place) -> None:
        for axis, index in at.items():
            if not 0 <= index < self.lengths.get(axis, 0):
                raise UsageError(f"there is no plane at {spelled({axis: index})}; it has {self.extent}")

    def frame_count(self, at: Place) -> int:
        """How many planes lie along the axes that `at` leaves free."""
        self.check(at)
        return math.prod(length for axis, length in self.lengths.items() if axis not in at)

    def place(self, frame: int, at: Place) -> dict[str, int]:
        """Where a frame lies, when the free axes are played as a clip with the last axis fastest."""
        place = dict.fromkeys(self.lengths, 0) | dict(at)
        for axis in reversed(self.lengths):
            if axis not in at:
                frame, place[axis] = divmod(frame, self.lengths[axis])
        return place

    @property
    def extent(self) -> str:
        """For messages: `z from 0 to 4, c from 0 to 2`."""
        axes = (f"{axis.lower()} from 0 to {length - 1}" for axis, length in self.lengths.items())
        return ", ".join(axes) or "only one plane"


def spelled(place: Place) -> str:
    """A place as `--at` takes it."""
    return ",".join(f"{axis.lower()}={index}" for axis, index in place.items())

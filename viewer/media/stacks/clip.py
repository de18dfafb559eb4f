"""The planes of a stack in memory, or of a lazy array, played as a clip."""

from __future__ import annotations

from viewer.media.samples import lost_digits
from viewer.media.stacks.stack import Place, Stack
from viewer.media.video.clip import Clip
from viewer.picture.frame import Frame
from viewer.picture.pixels import as_pixels


class StackClip(Clip):
    """The frames are the planes along whichever axes `at` leaves free."""

    has_pages = True

    def __init__(self, stack: Stack, at: Place) -> None:
        super().__init__(stack.name)
        self.frame_count = self._count = stack.frame_count(at)
        self._stack = stack
        self._at = at

    def close(self) -> None:
        """The array belongs to the caller."""

    def _read(self, index: int) -> Frame | None:
        if index >= self._count:
            return None
        stored = self._stack.read_stored(self._stack.place(index, self._at))
        pixels = as_pixels(stored)
        if not self.holdings and (digits := lost_digits(stored, pixels)):
            self.holdings = (digits,)
        return Frame(pixels, index, float(index / self.rate), float(1 / self.rate))

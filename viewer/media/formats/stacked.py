"""What the formats that hold stacks, or several named arrays, have in common."""

from __future__ import annotations

from collections.abc import Sequence

from viewer.base import notices
from viewer.base.errors import UsageError, printable
from viewer.media.formats.decoder import Decoded, Decoder
from viewer.media.losses import Holding
from viewer.media.stacks.stack import Place, Stack

_MOST_NAMES_LISTED = 20


class StackDecoder(Decoder):
    """The frames are the planes along whichever axes `--at` leaves free."""

    is_animation = has_pages = True
    takes = frozenset({"axes", "at"})

    def use(self, stack: Stack) -> None:
        """`read_header` calls this."""
        self._planes = stack
        self.stack = stack if stack.lengths else None
        self.frame_count = stack.frame_count(self.options.plane_at)
        self.extras += other_planes(stack, self.options.plane_at)

    def place(self, index: int) -> Place:
        return self._planes.place(index, self.options.plane_at)

    def read(self, index: int) -> Decoded:
        return Decoded(self._planes.read_stored(self.place(index)))


def other_planes(stack: Stack, at: Place) -> tuple[Holding, ...]:
    if count := stack.frame_count({}) - stack.frame_count(at):
        return (Holding("planes", counted(count, "other plane"), is_content=True),)
    return ()


def choose_layer(decoder: Decoder, names: Sequence[str], noun: str, usual: int | None = None) -> int:
    """The index of the name that `--layer` gives, in any case or as a number from 0.

    With no `--layer`, the choice is `usual`; or the first, with a warning, where the format has no usual one.
    """
    index = _layer_index(decoder, names, noun, usual)
    decoder.layers, decoder.layer = tuple(names), names[index]
    return index


def _layer_index(decoder: Decoder, names: Sequence[str], noun: str, usual: int | None) -> int:
    listed = printable(", ".join(names[:_MOST_NAMES_LISTED])) + ", ..." * (len(names) > _MOST_NAMES_LISTED)
    if len(names) > 1:
        decoder.extras += (Holding("layers", counted(len(names) - 1, f"other {noun}"), is_content=True),)
    if (wanted := decoder.options.layer) is None:
        if usual is None and len(names) > 1:
            notices.warn(f"{decoder.name}: the first {noun} is used; choose with --layer from {listed}")
        return usual or 0
    folded = [name.strip().casefold() for name in names]
    numbers = [str(index) for index in range(len(names))]
    for key, keys in ((wanted, names), (wanted.strip().casefold(), folded), (wanted.strip(), numbers)):
        if key in keys:
            return keys.index(key)
    raise UsageError(f"it has no {noun} {printable(wanted)!r}; choose with --layer from {listed}")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"

"""A JPEG XL codestream's headers (ISO 18181-1): what imagecodecs reads, and does not pass on."""

from __future__ import annotations

import struct

from viewer.media.formats.decoder import CutOffError
from viewer.picture.colour import SRGB, ColourSpace

Choice = int | tuple[int, int]
"""One of the four ways to code a number: a constant, or a count of bits and what to add to them."""

ALPHA, _SPOT_COLOUR, BLACK, _FILTER_ARRAY = 0, 2, 4, 5
_GREY, _XYB, _CUSTOM, _DCI = 1, 2, 2, 17
_RATIOS = (1, 1), (12, 10), (4, 3), (3, 2), (16, 9), (5, 4), (2, 1)
_WHITES = {1: (0.3127, 0.329), 10: (1 / 3, 1 / 3), 11: (0.314, 0.351)}
_PRIMARIES = {
    1: (0.64, 0.33, 0.3, 0.6, 0.15, 0.06),
    9: (0.708, 0.292, 0.17, 0.797, 0.131, 0.046),
    11: (0.68, 0.32, 0.265, 0.69, 0.15, 0.06),
}
_REGULAR, _LOW_FREQUENCY, _REFERENCE_ONLY, _SKIP_PROGRESSIVE = range(4)
_REPLACE, _BLEND, _WEIGHTED_ADD, _MULTIPLY = 0, 2, 3, 4
_USES_LOW_FREQUENCY_FRAME = 32


class _Bits:
    """The codestream's fields, least significant bit first."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._at = 0

    @property
    def position(self) -> int:
        return self._at

    @property
    def bytes_taken(self) -> int:
        return -(-self._at // 8)

    def skip(self, count: int) -> None:
        self._at += count
        if self._at > 8 * len(self._data):
            raise CutOffError

    def align(self) -> None:
        self.skip(-self._at % 8)

    def take(self, count: int = 1) -> int:
        start, shift = divmod(self._at, 8)
        self.skip(count)
        return int.from_bytes(self._data[start : start + 5], "little") >> shift & (1 << count) - 1

    def number(self, *choices: Choice) -> int:
        choice = choices[self.take(2)]
        return choice if isinstance(choice, int) else self.take(choice[0]) + choice[1]

    def signed(self, *choices: Choice) -> int:
        number = self.number(*choices)
        return number >> 1 ^ -(number & 1)

    def long_number(self) -> int:
        if (kind := self.take(2)) < 3:
            return self.take(4 * kind) + (0, 1, 17)[kind]
        value, shift = self.take(12), 12
        while shift < 64 and self.take():
            value, shift = value | self.take(min(8, 64 - shift)) << shift, shift + 8
        return value

    def enum(self) -> int:
        return self.number(0, 1, (4, 2), (6, 18))

    def skip_halves_if_set(self, count: int) -> None:
        self.skip(16 * count * self.take())

    def skip_name(self) -> None:
        self.skip(8 * self.number(0, (4, 0), (5, 16), (10, 48)))

    def skip_extensions(self) -> None:
        self.skip(sum(self.long_number() for _ in range(self.long_number().bit_count())))


class Header:
    orientation = 1
    bits = 8
    is_grey = is_premultiplied = False
    is_xyb = True
    """The samples are coded in the format's own colour space, as in nearly all lossy files."""
    has_icc = False
    colour_space = SRGB.tagged("its JPEG XL header")
    tick_s: float | None = None
    """None unless the file is an animation."""
    plays: int | None = None

    def __init__(self, codestream: bytes) -> None:
        self._stream = bits = _Bits(codestream)
        bits.skip(16)
        self.width, self.height = self._size()
        self.extra_channels: list[int] = []
        self._has_preview = self._has_timecodes = False
        if not bits.take():
            self._read_metadata()
        if not bits.take():  # Custom transforms: the colour matrix, then three kernels for enlarging.
            bits.skip(16 * 16 * (self.is_xyb and not bits.take()))
            custom = bits.take(3)
            bits.skip(16 * sum(count for bit, count in enumerate((15, 55, 210)) if custom >> bit & 1))

    @property
    def end(self) -> int:
        """Where the first frame begins, in a file with no ICC profile whose durations have not been read."""
        return self._stream.bytes_taken

    def deepened(self, codestream: bytes) -> bytes | None:
        """An 8-bit XYB codestream that asks for 12 bits, whose frames decode alike. None for other depths."""
        start, shift = divmod(self._depth_position, 8)
        word = int.from_bytes(codestream[start : start + 2], "little")
        if word >> shift & 0b111:  # Zero is the code for 8-bit integers.
            return None
        self.bits = 12
        return codestream[:start] + (word | 0b100 << shift).to_bytes(2, "little") + codestream[start + 2 :]

    def read_durations_s(self) -> list[float] | None:
        """Each shown frame's duration. None where entropy-coded data stands in the way. Call it once."""
        if self.has_icc or self._has_preview:
            return None
        durations_s, is_last = [], False
        while not is_last:
            self._stream.align()
            ticks, is_last, sections = self._frame()
            if self._stream.take():  # The sections are permuted.
                return None
            self._stream.align()
            choices = (10, 0), (14, 1024), (22, 17408), (30, 4211712)
            frame_bytes = sum(self._stream.number(*choices) for _ in range(sections))
            self._stream.align()
            self._stream.skip(8 * frame_bytes)
            if ticks or is_last:
                durations_s.append(ticks * (self.tick_s or 0))
        return durations_s

    def _size(self, *, is_preview: bool = False) -> tuple[int, int]:
        bits = self._stream
        in_blocks = bits.take()

        def side() -> int:
            if not is_preview:
                return 8 * bits.take(5) + 8 if in_blocks else bits.number((9, 1), (13, 1), (18, 1), (30, 1))
            if in_blocks:
                return 8 * bits.number(16, 32, (5, 1), (9, 33))
            return bits.number((6, 1), (8, 65), (10, 321), (12, 1345))

        height, ratio = side(), bits.take(3)
        return height * _RATIOS[ratio - 1][0] // _RATIOS[ratio - 1][1] if ratio else side(), height

    def _depth(self) -> int:
        if not self._stream.take():
            return self._stream.number(8, 10, 12, (6, 1))
        float_bits = self._stream.number(32, 16, 24, (6, 1))
        self._stream.skip(4)
        return float_bits

    def _read_metadata(self) -> None:
        bits = self._stream
        if has_extra_fields := bits.take():
            self.orientation = bits.take(3) + 1
            if bits.take():
                self._size()
            if bits.take():
                self._has_preview = bool(self._size(is_preview=True))
            if bits.take():
                ticks = bits.number(100, 1000, (10, 1), (30, 1))
                self.tick_s = bits.number(1, 1001, (8, 1), (10, 1)) / ticks
                self.plays = bits.number(0, (3, 0), (16, 0), (32, 0))
                self._has_timecodes = bool(bits.take())
        self._depth_position = bits.position
        self.bits = self._depth()
        bits.skip(1)
        for _ in range(bits.number(0, 1, (4, 2), (12, 1))):
            self.extra_channels.append(ALPHA if bits.take() else self._extra_channel())
        self.is_xyb = bool(bits.take())
        colour = None if bits.take() else self._colour()
        peak_nits = None
        if has_extra_fields and not bits.take():
            (peak_nits,) = struct.unpack("<e", bits.take(16).to_bytes(2, "little"))
            bits.skip(33)
        bits.skip_extensions()
        if colour:
            xy, gamma, transfer = colour
            self.colour_space = ColourSpace.from_chromaticities(
                xy, self.colour_space.origin, gamma=gamma, transfer=transfer, peak_nits=peak_nits
            )

    def _extra_channel(self) -> int:
        bits = self._stream
        kind = bits.enum()
        self._depth()
        bits.number(0, 3, 4, (3, 1))
        bits.skip_name()
        if kind == ALPHA and bits.take() and ALPHA not in self.extra_channels:
            self.is_premultiplied = True
        elif kind == _SPOT_COLOUR:
            bits.skip(4 * 16)
        elif kind == _FILTER_ARRAY:
            bits.number(1, (2, 0), (4, 3), (8, 19))
        return kind

    def _colour(self) -> tuple[tuple[float, ...], float | None, int | None] | None:
        """Chromaticities, then a gamma or a CICP transfer code."""
        bits = self._stream

        def custom(count: int) -> tuple[float, ...]:
            choices = (19, 0), (19, 1 << 19), (20, 1 << 20), (21, 1 << 21)
            return tuple(bits.signed(*choices) / 1e6 for _ in range(count))

        self.has_icc, model = bool(bits.take()), bits.enum()
        self.is_grey = model == _GREY
        if self.has_icc:
            return None
        if model == _XYB:
            bits.enum()
            return None
        white = custom(2) if (code := bits.enum()) == _CUSTOM else _WHITES[code]
        code = 1 if self.is_grey else bits.enum()
        primaries = custom(6) if code == _CUSTOM else _PRIMARIES[code]
        gamma, transfer = (1e7 / bits.take(24), None) if bits.take() else (None, bits.enum())
        bits.enum()
        # CICP's DCI curve has a scale factor, which JPEG XL's lacks.
        return (primaries + white, 2.6, None) if transfer == _DCI else (primaries + white, gamma, transfer)

    def _frame(self) -> tuple[int, bool, int]:
        """A frame's duration in ticks, whether it is the last, and how many sections it has."""
        bits, extras = self._stream, len(self.extra_channels)
        if bits.take():
            return 0, True, _sections(self.width, self.height, 256, 1)
        kind, is_modular, flags = bits.take(2), bits.take(), bits.long_number()
        is_ycbcr, scale = not self.is_xyb and bits.take(), 1
        if not flags & _USES_LOW_FREQUENCY_FRAME:
            bits.skip(6 * is_ycbcr)
            scale = 1 << bits.take(2)
            bits.skip(2 * extras)
        group = 128 << bits.take(2) if is_modular else 256
        bits.skip(6 * (self.is_xyb and not is_modular))
        passes = 1 if kind == _REFERENCE_ONLY else bits.number(1, 2, 3, (3, 4))
        if passes > 1:
            reductions = bits.number(0, 1, 2, (1, 3))
            bits.skip(2 * (passes - 1 + reductions))
            for _ in range(reductions):
                bits.number(0, 1, 2, (3, 0))
        x, y, width, height = 0, 0, self.width, self.height
        if kind == _LOW_FREQUENCY:
            scale *= 8 ** (bits.take(2) + 1)
        elif bits.take():
            choices = (8, 0), (11, 256), (14, 2304), (30, 18688)
            if kind != _REFERENCE_ONLY:
                x, y = bits.signed(*choices), bits.signed(*choices)
            width, height = bits.number(*choices), bits.number(*choices)
        covers = x <= 0 and y <= 0 and x + width >= self.width and y + height >= self.height
        ticks, is_last, replaces = 0, False, False
        if kind in (_REGULAR, _SKIP_PROGRESSIVE):
            replaces, *_ = [self._blending(covers) for _ in range(1 + extras)]
            if self.tick_s:
                ticks = bits.number(0, 1, (8, 0), (32, 0))
                bits.skip(32 * self._has_timecodes)
            is_last = bool(bits.take())
        if kind != _LOW_FREQUENCY and not is_last:
            slot = bits.take(2)
            bits.skip(kind == _REFERENCE_ONLY or (replaces and bool(slot or not ticks)))
        bits.skip_name()
        if not bits.take():
            self._skip_restoration(is_modular)
        bits.skip_extensions()
        return ticks, is_last, _sections(-(-width // scale), -(-height // scale), group, passes)

    def _blending(self, covers: bool) -> bool:
        """Whether the frame replaces the whole canvas."""
        bits = self._stream
        mode = bits.number(0, 1, 2, (2, 3))
        if uses_alpha := bool(self.extra_channels) and mode in (_BLEND, _WEIGHTED_ADD):
            bits.number(0, 1, 2, (3, 3))
        replaces = mode == _REPLACE and covers
        bits.skip((uses_alpha or mode == _MULTIPLY) + 2 * (not replaces))
        return replaces

    def _skip_restoration(self, is_modular: int) -> None:
        bits = self._stream
        if bits.take():
            bits.skip_halves_if_set(6)
        if bits.take(2):
            for count in (5, 3) if is_modular else (8, 5, 4):
                bits.skip_halves_if_set(count)
            bits.skip(16 * is_modular)
        bits.skip_extensions()


def _sections(width: int, height: int, group: int, passes: int) -> int:
    groups, large_groups = (-(-width // side) * -(-height // side) for side in (group, 8 * group))
    return 1 if groups == passes == 1 else 2 + large_groups + groups * passes

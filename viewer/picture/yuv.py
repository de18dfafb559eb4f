"""Frames as planes of stored samples, YUV or a sensor's mosaic: how they lie in memory, and their colours."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
import numpy.typing as npt

from viewer.base.geometry import Affine, Point, Rect, Size
from viewer.picture.pixels import PixelFormat

Matrix = Literal["601", "709", "2020"]
Range = Literal["limited", "full"]
Plane = Literal["Y", "U", "V"]
Field = Literal["top", "bottom"]
Planes = tuple[npt.NDArray[Any], ...]

MATRICES: tuple[Matrix, ...] = get_args(Matrix)
RANGES: tuple[Range, ...] = get_args(Range)
PLANES: tuple[Plane, ...] = get_args(Plane)

# Where a chroma sample lies among the luma samples that share it: 0 on the first, 1 on the last.
LEFT: Point = (0.0, 0.5)
CENTRE: Point = (0.5, 0.5)
TOP_LEFT: Point = (0.0, 0.0)

_RED_AND_BLUE_IN_LUMA = {"601": (0.299, 0.114), "709": (0.2126, 0.0722), "2020": (0.2627, 0.0593)}
_HDR_TRANSFERS = (16, 18)
_LINEAR_TRANSFER = 8
_WIDE_PRIMARIES = range(8, 13)
UNSPECIFIED = 2
"""H.273's code for primaries or a transfer that are not stated."""


class Component(NamedTuple):
    """Where Y, U, V or alpha is: in which plane, from which sample of a row, and every how many."""

    plane: int
    offset: int = 0
    step: int = 1


class Mosaic(NamedTuple):
    """A Bayer filter over a sensor, and the corrections to its samples."""

    pattern: str
    """The colours of the top left 2×2 samples, row by row, such as `RGGB`."""
    black: int = 0
    """The code of no light."""
    gains: tuple[float, ...] = (1.0, 1.0, 1.0)
    """For red, green and blue, applied after `black` is taken off."""


_PLANAR = Component(0), Component(1), Component(2), Component(3)
_SEMI_PLANAR = Component(0), Component(1, 0, 2), Component(1, 1, 2)


@dataclass(frozen=True)
class YuvLayout:
    name: str
    ffmpeg_name: str | None
    components: tuple[Component, ...]
    """Y, U, V and perhaps alpha; or a single component, for grey or a mosaic."""
    block: Size
    """The luma samples that share a chroma sample."""
    bits: int = 8
    spare_bits: int = 0
    """Unused bits below the value, in a little-endian 16-bit sample."""
    mosaic: Mosaic | None = None
    packed_samples: int = 0
    """MIPI's packing: a byte for the high bits of each of so many samples, then a byte of their low bits."""

    @property
    def is_grey(self) -> bool:
        """Whether the layout has a single component, as a mosaic also has."""
        return len(self.components) == 1

    @property
    def has_alpha(self) -> bool:
        return len(self.components) == 4

    @property
    def sample_bytes(self) -> int:
        return 1 if self.bits == 8 else 2

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of a plane's array."""
        return np.dtype(f"<u{1 if self.packed_samples else self.sample_bytes}")

    def block_of(self, component: int) -> Size:
        return self.block if component in (1, 2) else Size(1, 1)

    def size_of(self, component: int, picture: Size) -> Size:
        return picture.divided(*self.block_of(component))

    def plane_sizes(self, picture: Size, strides_bytes: tuple[int, ...] = ()) -> list[Size]:
        """Each plane's array: items to a row, and rows.

        A lone stride is the first plane's, and sets the others in proportion. Of several, the last repeats.
        """
        item_bytes = self.dtype.itemsize
        if group := self.packed_samples:
            picture = Size(-(-picture.width // group) * (group + 1), picture.height)
        if strides_bytes:
            picture = Size(strides_bytes[0] // item_bytes // self.components[0].step, picture.height)
        sizes = {}
        for index, (plane, _, step) in enumerate(self.components):
            width, height = self.size_of(index, picture)
            given = strides_bytes[: plane + 1][-1] // item_bytes if len(strides_bytes) > 1 else 0
            sizes[plane] = Size(given or width * step, height)
        return [sizes[plane] for plane in sorted(sizes)]

    def frame_bytes(self, picture: Size, strides_bytes: tuple[int, ...] = ()) -> int:
        return sum(size.area for size in self.plane_sizes(picture, strides_bytes)) * self.dtype.itemsize

    def split(
        self, data: npt.NDArray[np.uint8], picture: Size, strides_bytes: tuple[int, ...] = ()
    ) -> Planes:
        """The planes of a frame's bytes, as views."""
        samples, planes = data.view(self.dtype), []
        for size in self.plane_sizes(picture, strides_bytes):
            planes.append(samples[: size.area].reshape(size.height, size.width))
            samples = samples[size.area :]
        return tuple(planes)

    def as_planar(self) -> YuvLayout:
        """The same samples but for alpha, with a plane to each component."""
        return planar_layout(None if self.is_grey else self.block, self.bits)

    def with_alpha(self) -> YuvLayout:
        """The same samples and alpha, with a plane to each component."""
        name = str(planar_layout(self.block, self.bits).ffmpeg_name).replace("yuv", "yuva")
        return YuvLayout(name, name, _PLANAR, self.block, self.bits)


_BLOCKS = {"420": Size(2, 2), "422": Size(2, 1), "444": Size(1, 1)}
_BLOCKS |= {"440": Size(1, 2), "411": Size(4, 1), "410": Size(4, 4)}
_DEPTHS = (8, 9, 10, 12, 14, 16)


def planar_layout(block: Size | None, bits: int = 8) -> YuvLayout:
    """The layout with a plane to each component; grey if there is no `block`."""
    depth = f"{bits}le" if bits > 8 else ""
    if block is None:
        return YuvLayout(f"gray{depth}" if depth else "grey", f"gray{depth}", _PLANAR[:1], Size(1, 1), bits)
    digits = next(digits for digits, known in _BLOCKS.items() if known == block)
    ffmpeg_name = f"yuv{digits}p{depth}"
    return YuvLayout(ffmpeg_name if depth else f"I{digits}", ffmpeg_name, _PLANAR[:3], block, bits)


def _bayer_layout(pattern: str, bits: int, packed_samples: int = 0) -> YuvLayout:
    name = f"{pattern}{bits}{'P' if packed_samples else ''}"
    return YuvLayout(name, None, _PLANAR[:1], Size(1, 1), bits, 0, Mosaic(pattern), packed_samples)


I420 = planar_layout(Size(2, 2))
BAYER_PATTERNS = ("RGGB", "BGGR", "GRBG", "GBRG")
_LAYOUTS = (
    *(_bayer_layout(pattern, bits) for pattern in BAYER_PATTERNS for bits in range(8, 17)),
    *(_bayer_layout(pattern, *packing) for pattern in BAYER_PATTERNS for packing in ((10, 4), (12, 2))),
    *(
        planar_layout(_BLOCKS[digits], bits).with_alpha()
        for bits in _DEPTHS
        for digits in ("420", "422", "444")
    ),
    *(planar_layout(block, bits) for bits in _DEPTHS for block in (*_BLOCKS.values(), None)),
    YuvLayout("YV12", None, (Component(0), Component(2), Component(1)), Size(2, 2)),
    YuvLayout("NV12", "nv12", _SEMI_PLANAR, Size(2, 2)),
    YuvLayout("NV21", "nv21", (Component(0), Component(1, 1, 2), Component(1, 0, 2)), Size(2, 2)),
    YuvLayout("NV16", "nv16", _SEMI_PLANAR, Size(2, 1)),
    YuvLayout("YUY2", "yuyv422", (Component(0, 0, 2), Component(0, 1, 4), Component(0, 3, 4)), Size(2, 1)),
    YuvLayout("UYVY", "uyvy422", (Component(0, 1, 2), Component(0, 0, 4), Component(0, 2, 4)), Size(2, 1)),
    YuvLayout("P010", "p010le", _SEMI_PLANAR, Size(2, 2), bits=10, spare_bits=6),
    YuvLayout("P016", "p016le", _SEMI_PLANAR, Size(2, 2), bits=16),
)
_BY_NAME = {name.lower(): each for each in _LAYOUTS for name in (each.name, each.ffmpeg_name) if name}
_ALIASES = {"yu12": "i420", "iyuv": "i420", "yuyv": "yuy2", "y800": "gray", "y8": "gray", "i400": "gray"}
_ALIASES |= {"i010": "yuv420p10le", "i210": "yuv422p10le", "i410": "yuv444p10le"}

LAYOUT_NAMES = (
    *("I420", "YV12", "NV12", "NV21", "I422", "I444", "YUY2", "UYVY", "grey", "P010"),
    *("yuv420p10le", "yuv422p10le", "yuv444p10le", "RGGB8", "BGGR12", "GRBG10P"),
)
"""The usual layouts, for help and messages."""


def find_layout(name: str) -> YuvLayout | None:
    """The layout with this four-character code or FFmpeg name, in any letter case."""
    name = re.sub("^yuvj", "yuv", name.lower())
    if bayer := re.fullmatch(r"(?:s|bayer_)?([rgb]{4})(\d+p?)?(?:le)?", name):  # V4L2's and FFmpeg's names.
        name = bayer[1] + (bayer[2] or "8")
    return _BY_NAME.get(_ALIASES.get(name, name)) or _BY_NAME.get(f"{name}le")


@dataclass(frozen=True)
class YuvColour:
    matrix: Matrix
    range: Range
    siting: Point = LEFT
    primaries: int = UNSPECIFIED
    """`primaries` and `transfer` are H.273 codes, from which a frame's colour space is made."""
    transfer: int = UNSPECIFIED

    @classmethod
    def usual(cls, layout: YuvLayout, size: Size) -> YuvColour:
        """What an untagged picture most likely is: BT.709 if it is larger than standard definition."""
        is_large = size.width >= 1280 or size.height > 576
        return cls("709" if is_large else "601", "full" if layout.is_grey else "limited")

    @property
    def is_hdr(self) -> bool:
        return self.transfer in _HDR_TRANSFERS

    @property
    def needs_tags(self) -> bool:
        """Whether the colours are far from those that a player assumes of video with no tags."""
        return self.is_hdr or self.transfer == _LINEAR_TRANSFER or self.primaries in _WIDE_PRIMARIES

    def overridden(self, matrix: str | None, range: str | None) -> YuvColour:
        if not (matrix or range):
            return self
        return replace(
            self,
            matrix=MATRICES[MATRICES.index(matrix or self.matrix)],
            range=RANGES[RANGES.index(range or self.range)],
        )

    def codes_from_rgb(self, bits: int) -> npt.NDArray[np.float64]:
        """The 4×4 matrix that takes the column (R, G, B, 1), with white at 1, to (Y, U, V, 1) as stored."""
        red, blue = _RED_AND_BLUE_IN_LUMA[self.matrix]
        luma = np.array([red, 1 - red - blue, blue])
        unit, top = 1 << (bits - 8), (1 << bits) - 1
        black, luma_span, chroma_span = (
            (0, top, top) if self.range == "full" else np.array([16, 219, 224]) * unit
        )
        return np.array(
            [
                [*luma * luma_span, black],
                [*((0, 0, 1) - luma) * chroma_span / (2 - 2 * blue), 128 * unit],
                [*((1, 0, 0) - luma) * chroma_span / (2 - 2 * red), 128 * unit],
                [0, 0, 0, 1],
            ]
        )


@dataclass(frozen=True, eq=False)
class YuvFrame:
    """Samples as the decoder left them, which nobody changes, and how to show them."""

    planes: Planes
    """Contiguous rows of samples, padding and all."""
    layout: YuvLayout
    stored_size: Size
    colour: YuvColour
    pixel_aspect: Fraction = Fraction(1)
    """A stored pixel's width over its height."""
    orientation: Affine = Affine()  # noqa: RUF009 (a tuple)
    """The quarter turns and flips that take stored directions to upright ones."""
    aperture: Rect | None = None
    """The stored pixels that are the picture, where the container crops the frame."""
    first_field: Field | None = None
    """Which field of an interlaced frame was taken first. None for a progressive frame."""
    previous: Planes | None = None
    """Set on a frame that is to be deinterlaced: the planes of the frame before, or () if there is none."""

    @property
    def is_woven(self) -> bool:
        """Whether the picture shows two fields as they are stored."""
        return self.first_field is not None and self.previous is None

    @property
    def shown_rect(self) -> Rect:
        return self.aperture or self.stored_size.rect

    @property
    def size(self) -> Size:
        """The size upright, with square pixels. A side is stretched, never squeezed, so no detail is lost."""
        width, height = self.shown_rect.size
        if self.pixel_aspect != 1:
            width, height = (
                max(width, round(width * self.pixel_aspect)),
                max(height, round(height / self.pixel_aspect)),
            )
        return Size(width, height) if self.orientation.xx else Size(height, width)

    @property
    def format(self) -> PixelFormat:
        channels = 3 if self.layout.mosaic else len(self.layout.components)
        return PixelFormat(channels, "uint8" if self.layout.bits == 8 else "uint16")

    @property
    def stored_from_upright(self) -> Affine:
        upright, shown = self.size, self.shown_rect
        width, height = upright if self.orientation.xx else upright[::-1]
        squeeze = Affine.scale(shown.width / width, shown.height / height)
        centred = Affine.shift(-upright.width / 2, -upright.height / 2)
        return Affine.shift(*shown.centre) @ squeeze @ self.orientation.inverse() @ centred

    @property
    def description(self) -> str:
        """The layout and colour in words, such as "NV12, BT.709 limited"."""
        if self.layout.mosaic:
            return f"{self.layout.name}, demosaiced"
        matrix = "" if self.layout.is_grey else f"BT.{self.colour.matrix} "
        fields = f", {self.first_field} field first" if self.first_field else ""
        return f"{self.layout.name}, {matrix}{self.colour.range}{fields}"

    def with_colour(self, matrix: str | None = None, range: str | None = None) -> YuvFrame:
        """The same planes, read another way. None keeps the present choice."""
        colour = self.colour.overridden(matrix, range)
        return self if colour == self.colour else replace(self, colour=colour)

    def codes_at(self, x: int, y: int) -> tuple[int, ...]:
        """The stored value of each component at the stored pixel `(x, y)`."""
        if group := self.layout.packed_samples:
            data, low_bits = self.planes[0][y, x // group * (group + 1) :], 8 // group
            low = int(data[group]) >> x % group * low_bits & (1 << low_bits) - 1
            return (int(data[x % group]) << low_bits | low,)
        codes = []
        for index, (plane, offset, step) in enumerate(self.layout.components):
            block = self.layout.block_of(index)
            sample = self.planes[plane][y // block.height, offset + x // block.width * step]
            codes.append(int(sample) >> self.layout.spare_bits)
        return tuple(codes)

"""What a raw file holds, which only `--raw` or its name can say."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import PurePath

from viewer.base.errors import UsageError, suggest
from viewer.base.geometry import Size
from viewer.base.values import as_integer, as_number
from viewer.picture.yuv import I420, LAYOUT_NAMES, YuvLayout, find_layout, planar_layout

RAW_SUFFIXES = frozenset(
    f".{name}"
    for name in (
        *("yuv", "i420", "iyuv", "yu12", "yv12", "nv12", "nv21", "nv16", "i422", "i444", "yuy2", "yuyv"),
        *("uyvy", "grey", "gray", "y800", "p010", "p016", "i010", "i210", "i410"),
    )
)

NAMED_SIZES = {
    "sqcif": Size(128, 96),
    "qcif": Size(176, 144),
    "qvga": Size(320, 240),
    "sif": Size(352, 240),
    "cif": Size(352, 288),
    "360p": Size(640, 360),
    "vga": Size(640, 480),
    "4cif": Size(704, 576),
    "540p": Size(960, 540),
    "720p": Size(1280, 720),
    "1080p": Size(1920, 1080),
    "1440p": Size(2560, 1440),
    "2160p": Size(3840, 2160),
    "uhd": Size(3840, 2160),
    "4320p": Size(7680, 4320),
}
MOST_GAIN = 1024

_OPTION = re.compile(
    r"(\d{1,9})[x×](\d{1,9}):([^:]+)(?::(\d{1,9}(?:,\d{1,9})*))?((?::\w+=[^:]*)*)", re.ASCII | re.IGNORECASE
)
_SIZE_IN_NAME = re.compile(r"(?<!\d)([1-9]\d{0,5})[x×]([1-9]\d{0,5})(?!\d)", re.ASCII)
_RATE_IN_NAME = re.compile(
    r"(?<!\d)([1-9]\d{0,3}(?:\.\d{1,3})?)[ _-]?(?:fps|hz)"
    r"|(?:\dx\d+[_@p]|\d{3}p)(24|25|30|50|60|100|120)(?![\da-z])",
    re.ASCII,
)


@dataclass(frozen=True)
class RawFormat:
    size: Size
    layout: YuvLayout
    strides_bytes: tuple[int, ...] = ()
    """From one row to the next: of the first plane, or of each."""
    rows: int | None = None
    """The rows that the first plane is padded to."""
    count: int | None = None
    """The frames to read, whatever follows them in the file."""
    is_full_range: bool = False
    """True for FFmpeg's `yuvj` names."""

    @classmethod
    def parse(cls, text: str) -> RawFormat:
        """From `WxH:LAYOUT[:STRIDES]`, then any of `:rows=N`, `:count=N`, `:black=N` and `:gains=R,G,B`."""
        match = _OPTION.fullmatch("".join(text.split()))
        if not match or not (size := Size(int(match[1]), int(match[2]))).area:
            raise UsageError(f"--raw is WxH:LAYOUT[:STRIDES], such as 1920x1080:NV12, not {text[:60]!r}")
        if not (layout := find_layout(match[3])):
            names = (name.lower() for name in LAYOUT_NAMES)
            raise UsageError(f"--raw: there is no layout {match[3][:60]!r}; {suggest(match[3], names)}")
        strides_bytes = tuple(map(int, match[4].split(","))) if match[4] else ()
        format = cls(size, layout, strides_bytes, is_full_range=match[3].lower().startswith("yuvj"))
        format._check_strides()
        for setting in match[5].lower().split(":")[1:]:
            format = format._with_setting(*setting.split("=", 1))
        return format

    @property
    def padded_size(self) -> Size:
        return Size(self.size.width, self.rows or self.size.height)

    @property
    def frame_bytes(self) -> int:
        return self.layout.frame_bytes(self.padded_size, self.strides_bytes)

    def within(self, length: int) -> RawFormat:
        """This format, with a `count` if that is needed to read the whole frames of `length` bytes."""
        count, rest = divmod(length, self.frame_bytes)
        if not count:
            raise UsageError(f"a frame of {replace(self, count=None)} is longer than the file")
        return replace(self, count=count if rest else None)

    def __str__(self) -> str:
        name = self.layout.name
        if self.is_full_range:
            name = (self.layout.ffmpeg_name or name).replace("yuv", "yuvj")
        parts = [
            str(self.size),
            name,
            ",".join(map(str, self.strides_bytes)),
            self.rows and f"rows={self.rows}",
        ]
        parts.append(self.count and f"count={self.count}")
        if mosaic := self.layout.mosaic:
            gains = ",".join(f"{gain:g}" for gain in mosaic.gains)
            parts += [mosaic.black and f"black={mosaic.black}", f"gains={gains}" * (gains != "1,1,1")]
        return ":".join(map(str, filter(None, parts)))

    def _check_strides(self) -> None:
        layout, strides, name = self.layout, self.strides_bytes, f"{self.size}:{self.layout.name}"
        sizes = layout.plane_sizes(self.size)
        if len(strides) > len(sizes):
            planes = f"{len(sizes)} plane{'s' * (len(sizes) > 1)}"
            raise UsageError(f"--raw: {layout.name} has {planes}, so it cannot take {len(strides)} strides")
        for plane, size in enumerate(sizes if len(strides) > 1 else sizes[: len(strides)]):
            stride, least = strides[: plane + 1][-1], size.width * layout.dtype.itemsize
            unit = max(part.step for part in layout.components if part.plane == plane) * layout.dtype.itemsize
            if stride < least or stride % unit:
                multiple = f" and a multiple of {unit}" if unit > 1 else ""
                subject = f"plane {plane + 1} of {name}" if plane else name
                raise UsageError(
                    f"--raw: the stride of {subject} is in bytes, at least {least}{multiple}, not {stride}"
                )

    def _with_setting(self, key: str, value: str) -> RawFormat:
        if key == "rows":
            if (rows := as_integer(value, "--raw's rows")) < self.size.height:
                raise UsageError(f"--raw: rows counts the padding too, so it is at least {self.size.height}")
            return replace(self, rows=rows)
        if key == "count":
            if (count := as_integer(value, "--raw's count")) < 1:
                raise UsageError(f"--raw: count is the number of frames, from 1, not {count}")
            return replace(self, count=count)
        if key not in ("black", "gains"):
            known = suggest(key, ("rows", "count", "black", "gains"))
            raise UsageError(f"--raw: there is no setting {key[:60]!r}; {known}")
        if not (mosaic := self.layout.mosaic):
            raise UsageError(f"--raw: {key} is for a Bayer layout, not for {self.layout.name}")
        if key == "black":
            mosaic = mosaic._replace(black=as_integer(value, "--raw's black"))
        else:
            mosaic = mosaic._replace(
                gains=tuple(as_number(each, "--raw's gains") for each in value.split(","))
            )
        if not 0 <= mosaic.black < (white := (1 << self.layout.bits) - 1):
            raise UsageError(f"--raw: black is a code from 0 to {white - 1}, not {value[:60]}")
        if len(mosaic.gains) != 3 or not all(0 < gain <= MOST_GAIN for gain in mosaic.gains):
            raise UsageError(f"--raw: gains is R,G,B, each over 0 and up to {MOST_GAIN}, not {value[:60]}")
        return replace(self, layout=replace(self.layout, mosaic=mosaic))


def is_raw_name(path: PurePath) -> bool:
    return path.suffix.lower() in RAW_SUFFIXES or find_layout(path.suffix[1:]) is not None


def format_in_name(path: PurePath) -> RawFormat | None:
    size = _size_in_name(path)
    layout = layout_in_name(path) or I420
    return size and RawFormat(size, layout, is_full_range="yuvj4" in path.name.lower())


def _size_in_name(path: PurePath) -> Size | None:
    """The last size in the name, since an export's name tends to begin with its source's."""
    if sizes := _SIZE_IN_NAME.findall(path.name.lower()):
        return Size(*map(int, sizes[-1]))
    named = (NAMED_SIZES.get(re.sub(r"(?<=\dp)\d+$", "", word)) for word in _words(path))
    return next(filter(None, named), None)


def layout_in_name(path: PurePath) -> YuvLayout | None:
    """The layout from the suffix, else from a word such as `nv12`, or words such as `422` and `10bit`."""
    words = _words(path)
    # "grey" in a stem is more often about the scene.
    stem_words = [word for word in words[1:] if word not in ("grey", "gray")]
    layout = next(filter(None, map(find_layout, words[:1] + stem_words)), None)
    if layout and (layout.bits > 8 or layout != layout.as_planar()):
        return layout
    if not layout and (digits := _first_match(r"(?:yuv|p)?(420|422|444)p?", stem_words)):
        layout = find_layout(f"i{digits}")
    if bits := _first_match(r"(10|12|16)(?:bits?|b|bpc)", stem_words):
        return planar_layout(None if layout and layout.is_grey else (layout or I420).block, int(bits))
    return layout


def rate_in_name(path: PurePath) -> Fraction | None:
    match = _RATE_IN_NAME.search(path.name.lower())
    return Fraction(match[1] or match[2]) if match else None


def _words(path: PurePath) -> list[str]:
    """The words of the file's name, last first."""
    return re.findall(r"[a-z0-9]+", path.name.lower())[::-1]


def _first_match(pattern: str, words: list[str]) -> str | None:
    return next((match[1] for word in words if (match := re.fullmatch(pattern, word))), None)

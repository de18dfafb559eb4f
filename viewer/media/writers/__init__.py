"""The still formats that clview writes. A new one is a module here with a `write(job)`, and a row below."""

from __future__ import annotations

import importlib
from typing import Literal, NamedTuple

from viewer.media.writers.job import Job
from viewer.picture.pixels import PixelFormat, Sample


class Writer(NamedTuple):
    """A format, and what its files can hold."""

    name: str
    """As in the table of readers."""
    suffixes: str
    module: str
    """In this package. The module is imported when a file needs it."""
    samples: tuple[Sample, ...]
    colour_tags: tuple[Literal["icc", "cicp", "chromaticities"], ...] | None
    """How a file names its colour space. None is for bare numbers, which are never converted."""
    holds: tuple[str, ...] = ()
    """The kinds of metadata that it keeps, as `metadata.carrying` names them."""
    sequence: Literal["animation", "pages"] | None = None
    takes_quality: bool = False
    takes_any_primaries: bool = False
    """A file can name any primaries and gamma, beside its `colour_tags`."""
    has_alpha: bool = True
    has_grey: bool = True
    most_pixels_a_side: int = 2**31 - 1

    def stored_format(self, format: PixelFormat) -> PixelFormat:
        """The nearest pixels to `format` that a file holds."""
        colours = 1 if format.is_grey and self.has_grey else 3
        sample = format.sample if format.sample in self.samples else self.samples[-1]
        return PixelFormat(colours + (format.has_alpha and self.has_alpha), sample)

    def for_job(self, is_sequence: bool, quality: int | None) -> Writer:
        """The writer, narrowed to what its library can do with such a file."""
        if self.name == "AVIF" and is_sequence:
            return self._replace(samples=_8, colour_tags=("icc",))
        if self.name == "JPEG XL" and quality not in (None, 100):
            return self._replace(samples=_8, colour_tags=(), takes_any_primaries=False)
        return self

    def write(self, job: Job) -> None:
        importlib.import_module(f"{__name__}.{self.module}").write(job)


_8: tuple[Sample, ...] = ("uint8",)
_8_16: tuple[Sample, ...] = ("uint8", "uint16")
_ANY: tuple[Sample, ...] = ("uint8", "uint16", "float32")
_CAPTIONS = ("exif", "xmp", "iptc", "resolution")
_CREDITS = ("text:Copyright", "text:Description")
_SCIENCE = ("georeference", "no_data", "text:GDAL metadata", "text:ImageJ calibration")

WRITERS = (
    Writer("PNG", ".png", "png", _8_16, ("icc", "cicp"), (*_CAPTIONS, "texts"), "animation"),
    Writer(
        "JPEG", ".jpg .jpeg", "jpeg", _8, ("icc",), (*_CAPTIONS, "text:Comment"),
        takes_quality=True, has_alpha=False, most_pixels_a_side=65500,
    ),
    Writer("TIFF", ".tif .tiff", "tiff", _ANY, ("icc",), (*_CAPTIONS, *_SCIENCE), "pages"),
    Writer(
        "WebP", ".webp", "webp", _8, ("icc",), ("exif", "xmp"), "animation",
        takes_quality=True, has_grey=False, most_pixels_a_side=16383,
    ),
    Writer("NumPy", ".npy", "npy", _ANY, None, (), "pages"),
    Writer(
        "GIF", ".gif", "gif", _8, (), ("xmp", "text:Comment"), "animation",
        has_grey=False, most_pixels_a_side=65535,
    ),
    Writer(
        "AVIF", ".avif", "avif", _8_16, ("icc", "cicp"), ("exif", "xmp"), "animation",
        takes_quality=True, most_pixels_a_side=32768,
    ),
    Writer(
        "JPEG XL", ".jxl", "jpeg_xl", _ANY, ("cicp", "icc"), ("exif", "xmp"),
        takes_quality=True, takes_any_primaries=True,
    ),
    Writer("EXR", ".exr", "exr", ("float32",), ("chromaticities",), ("resolution", *_CREDITS)),
    Writer("BMP", ".bmp", "bmp", _8, ("icc",), ("resolution",), has_grey=False),
)  # fmt: skip

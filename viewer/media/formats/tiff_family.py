"""Files that begin as TIFF does: plain pages, scientific stacks, and cameras' raw data."""

from __future__ import annotations

from pathlib import PurePath
from typing import Any, BinaryIO

from viewer.media.formats import FORMATS
from viewer.media.formats.decoder import CutOffError, Decoder, UnsupportedError
from viewer.media.formats.tiff import Tiff
from viewer.media.libraries import required
from viewer.media.read_options import ReadOptions

_RAW_SUFFIXES = next(format for format in FORMATS if format.name == "camera raw").suffixes.split()
_COLOUR_FILTER_ARRAY = 32803
_MOST_SUB_PICTURES = 8


def open_tiff(file: BinaryIO, name: str, options: ReadOptions | None = None) -> Decoder:
    file.seek(0)
    tiff = open_alone(file)
    if not tiff.pages:
        return Tiff(file, name, options)
    first, has_raw_name = tiff.pages.first, PurePath(name).suffix.lower() in _RAW_SUFFIXES
    if "DNGVersion" in first.tags or ("Make" in first.tags and (has_raw_name or _has_mosaic(first))):
        if "DNGVersion" in first.tags and any(_ends_early(page) for page in _with_sub_pictures(first)):
            raise CutOffError  # LibRaw would leave the missing tiles as whatever was in memory.
        from viewer.media.formats.camera_raw import CameraRaw

        try:
            return CameraRaw(file, name, options)
        except UnsupportedError:
            # A developed TIFF may keep its camera's tags. Any other first page would be only a thumbnail.
            if has_raw_name or first.is_reduced or first.subifds:
                raise
    is_asked = options is not None and {"axes", "at", "layer"} & options.given.keys()
    if is_asked or first.is_ome or first.is_imagej or first.is_shaped or first.imagedepth > 1:
        from viewer.media.formats.tiff_stack import TiffStack

        file.seek(0)
        return TiffStack(file, name, options, open_alone(file))
    return Tiff(file, name, options)


def open_alone(file: BinaryIO) -> Any:
    """The file in tifffile, kept from the flavours for which it would open other files."""
    return required("tifffile").TiffFile(
        file, name="picture", _multifile=False, is_mmstack=False, is_ndtiff=False
    )


def _with_sub_pictures(first: Any) -> list[Any]:
    return [first, *(first.pages[:_MOST_SUB_PICTURES] if first.subifds else ())]


def _has_mosaic(first: Any) -> bool:
    pages = _with_sub_pictures(first)
    return any(page.photometric == _COLOUR_FILTER_ARRAY or "CFAPattern" in page.tags for page in pages)


def _ends_early(page: Any) -> bool:
    """Only where each piece starts is trusted, since writers overstate lengths."""
    return bool(max(page.dataoffsets, default=0) >= page.parent.filehandle.size)

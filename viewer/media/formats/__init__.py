"""The still formats: how each is recognised, and which module decodes it."""

from __future__ import annotations

import importlib
import re
from collections.abc import Callable
from typing import BinaryIO, NamedTuple

from viewer.media.formats.decoder import Decoder
from viewer.media.read_options import ReadOptions


class Format(NamedTuple):
    name: str
    suffixes: str
    decoder: str
    """The decoder's class or factory, as `module.name` in this package, imported on first use."""
    matches: Callable[[bytes], object]

    def open(self, file: BinaryIO, name: str, options: ReadOptions | None = None) -> Decoder:
        module, _, attribute = self.decoder.partition(".")
        make = getattr(importlib.import_module(f"{__name__}.{module}"), attribute)
        decoder: Decoder = make(file, name, options)
        return decoder


def _starts_with(pattern: bytes) -> Callable[[bytes], object]:
    return lambda head: re.match(pattern, head, re.DOTALL)


def _has_brand(*wanted: bytes) -> Callable[[bytes], bool]:
    def matches(head: bytes) -> bool:
        end = min(int.from_bytes(head[:4]), len(head))
        return head[4:8] == b"ftyp" and any(head[at : at + 4] in wanted for at in range(8, end, 4))

    return matches


def _is_tga(head: bytes) -> bool:
    """TGA has no signature, so every field of its header must make sense."""
    if len(head) < 18 or head[12:14] == b"\0\0" or head[14:16] == b"\0\0":
        return False
    has_map, kind, map_bits, bits, flags = head[1], head[2], head[7], head[16], head[17]
    colour_bits = (15, 16, 24, 32)
    if has_map == 1:
        map_is_sound = head[5:7] != b"\0\0" and map_bits in colour_bits
    else:
        map_is_sound = has_map == 0 and not any(head[3:7]) and map_bits in (0, *colour_bits)
    depths = {1: (8,) if has_map else (), 2: colour_bits, 3: (1, 8, 16)}.get(kind & ~8, ())
    return map_is_sound and bits in depths and flags & ~0x30 in (0, 1, 8)


def _is_ico(head: bytes) -> bool:
    """MP4 and MPEG can begin with ICO's four bytes, so the first entry must point past the directory."""
    count, offset = int.from_bytes(head[4:6], "little"), int.from_bytes(head[18:22], "little")
    return head[:4] == b"\0\0\1\0" and 0 < count < 256 and 6 + 16 * count <= offset < 1 << 24


# The first match wins. DICOM and CR2 can begin as TIFF does, and TGA has no signature.
FORMATS = (
    Format("DICOM", ".dcm .dicom", "dicom.Dicom", _starts_with(rb".{128}DICM\x02\0")),
    Format(
        "camera raw",
        ".3fr .arw .cr2 .cr3 .crw .dcr .dng .erf .iiq .kdc .mef .mos .mrw .nef .nrw .orf .pef .raf .rw2 .rwl "
        ".sr2 .srf .srw .x3f",
        "camera_raw.CameraRaw",
        _starts_with(
            rb"II\*\0....(CR\x02|IIII)|....ftypcrx |II....HEAPCCDR|FUJIFILMCCD-RAW|IIR[OS]\x08\0|MMOR\0\0"
            rb"|IIU\0[\x08\x18]\0\0\0|\0MRM\0|FOVb"
        ),
    ),
    Format("JPEG", ".jpg .jpeg .jpe .jfif .mpo", "jpeg.Jpeg", _starts_with(rb"\xff\xd8\xff")),
    Format("PNG", ".png .apng", "png.Png", _starts_with(rb"\x89PNG")),
    Format("TIFF", ".tif .tiff .btf .tf8", "tiff_family.open_tiff", _starts_with(rb"II[*+]\0|MM\0[*+]")),
    Format("WebP", ".webp", "pillow.WebP", _starts_with(rb"RIFF....WEBP")),
    Format("GIF", ".gif", "pillow.Gif", _starts_with(rb"GIF8[79]a")),
    Format("AVIF", ".avif .avifs", "heif.Avif", _has_brand(b"avif", b"avis")),
    Format("HEIC", ".heic .heif .hif", "heif.Heic", _has_brand(b"heic", b"heix", b"heim", b"heis", b"mif1")),
    Format("EXR", ".exr", "exr.Exr", _starts_with(rb"v/1\x01")),
    Format("Radiance HDR", ".hdr .rgbe", "radiance.Radiance", _starts_with(rb"#\?(RADIANCE|RGBE|AUTOPANO)")),
    Format("NumPy", ".npy", "npy.Npy", _starts_with(rb"\x93NUMPY")),
    Format("NumPy archive", ".npz", "npy.Npz", _starts_with(rb"PK\x03\x04.{26}[^\0]{1,255}\.npy")),
    Format("JPEG XL", ".jxl", "jpeg_xl.JpegXl", _starts_with(rb"\xff\x0a|\0\0\0\x0cJXL \r\n\x87\n")),
    Format(
        "JPEG 2000",
        ".jp2 .j2k .j2c .jpc .jpf .jpx .jph .jhc",
        "jpeg_2000.Jpeg2000",
        _starts_with(rb"\xff\x4f\xff\x51|\0\0\0\x0cjP  \r\n\x87\n"),
    ),
    Format("QOI", ".qoi", "qoi.Qoi", _starts_with(rb"qoif.{8}[\x03\x04]")),
    Format("DDS", ".dds", "dds.Dds", _starts_with(rb"DDS \x7c\0\0\0")),
    Format("PSD", ".psd .psb", "psd.Psd", _starts_with(rb"8BPS\0[\x01\x02]")),
    Format("FITS", ".fits .fit .fts .fz", "fits.Fits", _starts_with(rb"SIMPLE  = +[TF]")),
    Format("ICO", ".ico", "ico.Ico", _is_ico),
    Format("ICNS", ".icns", "by_imageio.ByImageio", _starts_with(rb"icns\0")),
    Format(
        "PCX",
        ".pcx",
        "by_imageio.ByImageio",
        _starts_with(rb"\x0a[\0\x02\x03\x05]\x01[\x01\x08].{61}[\x01-\x04]"),
    ),
    Format("SGI", ".sgi .bw", "by_imageio.Sgi", _starts_with(rb"\x01\xda[\0\x01][\x01\x02]\0[\x01-\x03]")),
    Format("Sun raster", ".ras .sun", "by_imageio.ByImageio", _starts_with(rb"\x59\xa6\x6a\x95")),
    Format("XPM", ".xpm", "by_imageio.ByImageio", _starts_with(rb"/\* XPM \*/")),
    Format("BMP", ".bmp", "bitmap.Bmp", _starts_with(rb"BM.{12}[\x0c-\x7c]\0\0\0")),
    Format(
        "PNM",
        ".pbm .pgm .ppm .pnm .pam .pfm",
        "pnm.Pnm",
        _starts_with(rb"P[1-6Ff](\s|#[^\r\n]*+)++\d+[\s#]|P7\s+(#|[A-Z]{5})"),
    ),
    Format("TGA", ".tga", "bitmap.Tga", _is_tga),
)


def format_of(head: bytes) -> Format | None:
    return next((format for format in FORMATS if format.matches(head)), None)

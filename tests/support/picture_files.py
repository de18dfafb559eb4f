"""Small picture files, made in memory by encoders other than ours."""

import io
import struct
import zlib

import imagecodecs
import numpy as np
import OpenEXR
import pillow_heif
import tifffile
from PIL import Image, PngImagePlugin

SRGB_PRIMARIES = (0.64, 0.33, 1, 0.30, 0.60, 1, 0.15, 0.06, 1)
P3_PRIMARIES = (0.68, 0.32, 1, 0.265, 0.69, 1, 0.15, 0.06, 1)
D65 = (0.3127, 0.329, 1)


def noise(*shape, dtype=np.uint8, top=None, seed=0):
    rng = np.random.default_rng(seed)
    if np.dtype(dtype).kind == "f":
        return rng.random(shape).astype(dtype)
    return rng.integers(0, top or np.iinfo(dtype).max, shape, dtype, endpoint=True)


def ramps(height=32, width=48):
    """8-bit RGB that survives lossy formats, and looks different under every turn and flip."""
    y, x = np.mgrid[:height, :width]
    return np.dstack([40 + x * 160 // width, 40 + y * 160 // height, np.full_like(x, 90)]).astype(np.uint8)


def rgb_profile(primaries=P3_PRIMARIES, gamma=2.2):
    return imagecodecs.cms_profile("rgb", whitepoint=D65, primaries=primaries, gamma=gamma)


def camera_exif(orientation=1):
    exif = Image.Exif()
    exif.update({271: "Maker", 274: orientation})
    exif[34665] = {36867: "2020:01:02 03:04:05", 33434: 0.125, 40962: 999, 40963: 888}
    exif[34853] = {1: "N", 2: (51.0, 30.0, 0.5)}
    return exif.tobytes()


def xmp(attributes="", elements=""):
    spaces = {
        "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
        "dc": "http://purl.org/dc/elements/1.1/",
        "xmp": "http://ns.adobe.com/xap/1.0/",
        "hdrgm": "http://ns.adobe.com/hdr-gain-map/1.0/",
        **{name: f"http://ns.adobe.com/{name}/1.0/" for name in ("exif", "tiff", "photoshop", "other")},
    }
    declared = " ".join(f'xmlns:{prefix}="{name}"' for prefix, name in spaces.items())
    description = f'<rdf:Description rdf:about="" {attributes}>{elements}</rdf:Description>'
    body = f"<rdf:RDF {declared}>{description}</rdf:RDF>"
    return f'<x:xmpmeta xmlns:x="adobe:ns:meta/">{body}</x:xmpmeta>'.encode()


def png_texts(texts):
    info = PngImagePlugin.PngInfo()
    for keyword, text in texts.items():
        (info.add_itxt if keyword.startswith("XML") else info.add_text)(keyword, text)
    return info


def jpeg_segment(marker, body):
    return struct.pack(">BBH", 0xFF, marker, len(body) + 2) + body


def by_pillow(pixels, format, **options):
    file = io.BytesIO()
    image = pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)
    image.save(file, format, **options)
    return file.getvalue()


def tiff(samples, **options):
    file = io.BytesIO()
    tifffile.imwrite(file, samples, metadata=None, **options)
    return file.getvalue()


def bare_tiff(data, width, height, bits, photometric=1, samples=1, order="<", more=()):
    """One strip of `data` exactly as given, under tags that each hold one or two shorts."""
    tags = {256: width, 257: height, 258: bits, 262: photometric, 273: 8, 277: samples, 279: len(data)}
    tags = {tag: np.atleast_1d(value) for tag, value in sorted((tags | dict(more)).items())}
    entries = [struct.pack(order + "HHI2H", tag, 3, len(v), *[*v, 0][:2]) for tag, v in tags.items()]
    head = (b"II*\0" if order == "<" else b"MM\0*") + struct.pack(order + "I", 8 + len(data))
    return head + data + struct.pack(order + "H", len(tags)) + b"".join(entries) + bytes(4)


def heic(*pictures, **options):
    heif, file = pillow_heif.HeifFile(), io.BytesIO()
    for pixels in pictures:
        heif.add_frombytes("RGB" if pixels.itemsize == 1 else "RGB;16", pixels.shape[1::-1], pixels.tobytes())
    heif.save(file, quality=95, **options)
    return file.getvalue()


def exr(channels, **header):
    file = io.BytesIO()
    OpenEXR.File({"type": OpenEXR.scanlineimage, **header}, dict(channels)).write(file)
    return file.getvalue()


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def png_chunk(kind, body=b""):
    return len(body).to_bytes(4) + kind + body + zlib.crc32(kind + body).to_bytes(4)


def png_rows(rows):
    return zlib.compress(b"".join(b"\0" + bytes(row) for row in rows))


def png(width, height, bits, colour_type, *chunks):
    header = png_chunk(b"IHDR", struct.pack(">II5B", width, height, bits, colour_type, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + b"".join(png_chunk(*c) for c in chunks) + png_chunk(b"IEND")


def bmp(width, height, bits, data, compression=0, masks=(), palette=b""):
    header = struct.pack(
        "<IiiHHI12xI4x", 56 if masks else 40, width, height, 1, bits, compression, len(palette) // 4
    )
    header += struct.pack(f"<{len(masks)}I", *masks) + palette
    return b"BM" + struct.pack("<I4xI", 14 + len(header) + len(data), 14 + len(header)) + header + data


def tga(width, height, bits, data, flags=0x20, kind=2):
    return struct.pack("<2xB9xHHBB", kind, width, height, bits, flags) + data


def one_of_each():
    """The same picture in every format, by the name that `identify` gives it."""
    pixels = ramps()
    light = (pixels / 255).astype(np.float32)
    plain = {name: by_pillow(pixels, name) for name in ("PNG", "JPEG", "GIF", "BMP", "TGA", "AVIF")}
    return plain | {
        "WebP": by_pillow(pixels, "WebP", lossless=True),
        "PNM": by_pillow(pixels, "PPM"),
        "TIFF": tiff(pixels, compression="lzw"),
        "HEIC": heic(pixels),
        "EXR": exr({"RGB": light}),
        "Radiance HDR": bytes(imagecodecs.rgbe_encode(light)),
        "NumPy": npy(pixels),
    }

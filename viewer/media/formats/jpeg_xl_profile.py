"""The ICC profile in a JPEG XL codestream, which imagecodecs neither passes on nor takes."""

from __future__ import annotations

import ctypes
import struct

from viewer.media.libraries import required

_COLOUR_ENCODING_EVENT, _ORIGINAL_PROFILE = 0x100, 0
_MOST_PROFILE_BYTES = 16 << 20
_HEADER_BYTES, _INSERT = 128, 1
_D50 = struct.pack(">3I", 0xF6D6, 0x10000, 0xD32D)
# The letters of a platform's name that a decoder expects, after those that it has seen.
_PLATFORMS = {b"A": b"PPL", b"M": b"SFT", b"SG": b"I ", b"SU": b"NW"}


def read(data: bytes) -> bytes | None:
    """By the libjxl that imagecodecs has loaded. None on Windows, where its functions are not exported."""
    library = ctypes.CDLL(required("imagecodecs._jpegxl").__file__)
    if not hasattr(library, "JxlDecoderCreate"):
        return None
    library.JxlDecoderCreate.restype = ctypes.c_void_p
    decoder, size = ctypes.c_void_p(library.JxlDecoderCreate(None)), ctypes.c_size_t()
    if not decoder:
        raise MemoryError
    try:
        library.JxlDecoderSubscribeEvents(decoder, _COLOUR_ENCODING_EVENT)
        library.JxlDecoderSetInput(decoder, data, ctypes.c_size_t(len(data)))
        if (
            library.JxlDecoderProcessInput(decoder) != _COLOUR_ENCODING_EVENT
            or library.JxlDecoderGetICCProfileSize(decoder, _ORIGINAL_PROFILE, ctypes.byref(size))
            or size.value > _MOST_PROFILE_BYTES
        ):
            return None
        profile = ctypes.create_string_buffer(size.value)
        failed = library.JxlDecoderGetColorAsICCProfile(decoder, _ORIGINAL_PROFILE, profile, size)
        return None if failed else profile.raw
    finally:
        library.JxlDecoderDestroy(decoder)


def as_commands(profile: bytes) -> bytes:
    """The profile as ISO 18181-1 has it before entropy coding: the header predicted, the rest inserted."""
    expected = bytearray(_HEADER_BYTES)
    expected[:4], expected[8], expected[12:24] = len(profile).to_bytes(4), 4, b"mntrRGB XYZ "
    expected[36:40], expected[68:84] = b"acsp", _D50 + profile[4:8]
    for start, rest in _PLATFORMS.items():
        if profile.startswith(start, 40):
            expected[40 + len(start) : 44] = rest
    header = bytes((byte - guess) % 256 for byte, guess in zip(profile, expected, strict=False))
    commands = bytes([0, _INSERT]) + _varint(len(profile) - _HEADER_BYTES)  # The 0 is for no list of tags.
    return _varint(len(profile)) + _varint(len(commands)) + commands + header + profile[_HEADER_BYTES:]


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([128 | number % 128]) + _varint(number >> 7)

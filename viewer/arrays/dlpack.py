"""Reads the description of an array from a DLPack capsule."""

from __future__ import annotations

import ctypes
from ctypes import POINTER, c_char_p, c_int32, c_int64, c_uint8, c_uint16, c_uint64, c_void_p, py_object

from viewer.arrays.strided import Strided, sample_bytes

CUDA_DEVICE_TYPES = 2, 13
"""A card's own memory, and managed memory."""

_KINDS = {0: "int", 1: "uint", 2: "float", 4: "bfloat", 5: "complex"}
_BOOL = 6
_capsule_pointer = ctypes.PYFUNCTYPE(c_void_p, py_object, c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class _Tensor(ctypes.Structure):
    _fields_ = (
        ("data", c_uint64),
        ("device", c_int32 * 2),
        ("ndim", c_int32),
        ("code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_uint64),
    )


def layout_of(capsule: object) -> Strided:
    """The memory stays valid for as long as the caller keeps `capsule`, which is not consumed."""
    tensor = _Tensor.from_address(_capsule_pointer(capsule, b"dltensor"))
    dtype = "bool" if tensor.code == _BOOL else f"{_KINDS.get(tensor.code, 'packed float')}{tensor.bits}"
    dtype += f"x{tensor.lanes}" if tensor.lanes > 1 else ""
    start, shape = tensor.data + tensor.byte_offset, tuple(tensor.shape[: tensor.ndim])
    if not tensor.strides:
        return Strided.dense(start, shape, dtype)
    # CuPy divides a negative stride as if it had no sign. Wrapping the product to 64 bits undoes that.
    strides = (c_int64(stride * sample_bytes(dtype)).value for stride in tensor.strides[: tensor.ndim])
    return Strided(start, shape, tuple(strides), dtype)

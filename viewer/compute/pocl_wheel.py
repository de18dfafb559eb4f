"""What the embedded driver, PoCL's wheel, needs in order to work."""

from __future__ import annotations

import ctypes
import importlib.resources
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # `driver` must be the first to import it.
    import pyopencl as cl

# The offset of `llvm_cpu` in `struct _cl_device_id` holds for this one build, whose hash is in its name.
_LIBRARY = ".libs/libpocl-21062cec.so"
_PLATFORM = "OpenCL 3.0 PoCL 3.0-rc2  Linux, Release, RELOC, LLVM 14.0.6, SLEEF, DISTRO, POCL_DEBUG"
_CPU_NAME_OFFSET = 0x280
# PoCL picks its library of built-in functions by these features, and the name must agree with it.
_CPU_WITH = {"avx512f": b"skylake-avx512", "avx2": b"haswell"}
# Where its Clang has the linker look.
_LINKED = {
    "libgcc.a": ("usr/lib*/gcc*/*/*", "usr/lib/*/gcc/*/*", "opt/rh/*/root/usr/lib/gcc/*/*"),
    "libc.so": ("usr/lib*", "usr/lib/x86_64-*"),
}


def missing_library(root: Path = Path("/")) -> str | None:
    """One that it links every kernel with, and the system lacks."""
    for name, folders in _LINKED.items():
        if not any(any(root.glob(f"{folder}/{name}")) for folder in folders):
            return name
    return None


def name_unknown_cpu(device: cl.Device) -> None:
    """Its LLVM 14 calls a newer processor, such as AMD's Zen 5, "generic", and then refuses every kernel.

    PoCL 3.0 has no setting for that, so the name is replaced in the driver's own record of the device.
    """
    if not (device.version.endswith("-generic") and device.platform.version == _PLATFORM):
        return
    if not importlib.resources.files("pyopencl").joinpath(_LIBRARY).is_file():
        return
    field = ctypes.c_char_p.from_address(device.int_ptr + _CPU_NAME_OFFSET)
    if field.value == b"generic" and (name := nearest_cpu(Path("/proc/cpuinfo").read_text())):
        strdup = ctypes.CDLL(None).strdup  # PoCL frees it.
        strdup.restype = ctypes.c_void_p
        field.value = strdup(name)


def nearest_cpu(cpuinfo: str) -> bytes | None:
    words = set(cpuinfo.split())
    return next((name for feature, name in _CPU_WITH.items() if feature in words), None)

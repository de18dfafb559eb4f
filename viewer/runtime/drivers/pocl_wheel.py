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
# PoCL links the first library of built-in functions whose features the processor has. Beside each is the
# processor that the library was compiled for, in LLVM's words; the features are in NumPy's.
_TARGETS = {
    b"skylake-avx512": {"AVX512F"},
    b"haswell": {"AVX", "AVX2", "F16C", "FMA3"},
    b"bdver1": {"AVX", "XOP", "FMA4"},
    b"ivybridge": {"AVX", "F16C"},
    b"sandybridge": {"AVX"},
    b"penryn": {"SSE41"},
    b"core2": {"SSSE3"},
    b"x86-64": set(),
}
# The folders in which PoCL's Clang has the linker look for each library.
_LINKED = {
    "libgcc.a": ("usr/lib*/gcc*/*/*", "usr/lib/*/gcc/*/*", "opt/rh/*/root/usr/lib/gcc/*/*"),
    "libc.so": ("usr/lib*", "usr/lib/x86_64-*"),
}


def missing_library(root: Path = Path("/")) -> str | None:
    """The first library that PoCL needs for linking kernels and cannot find, or None."""
    for name, folders in _LINKED.items():
        if not any(any(root.glob(f"{folder}/{name}")) for folder in folders):
            return name
    return None


def retarget(device: cl.Device) -> None:
    """Make the compiler's target agree with the library that PoCL links, whatever LLVM 14 calls this CPU.

    LLVM goes by family and model, so it calls Zen 4 "znver3", which lacks AVX-512, and Zen 5 "generic"; and
    it names features that a virtual machine hides. Kernels then crash or are refused. PoCL 3.0 has no
    setting for the target, so the name is replaced in the driver's own record of the device.
    """
    is_known_build = importlib.resources.files("pyopencl").joinpath(_LIBRARY).is_file()
    if not (is_known_build and device.platform.version == _PLATFORM):
        return
    field = ctypes.c_char_p.from_address(device.int_ptr + _CPU_NAME_OFFSET)
    target = target_for(cpu_features())
    # The device's version ends with LLVM's name, which shows that the field is the right one.
    if field.value and field.value != target and device.version.endswith(f"-{field.value.decode()}"):
        strdup = ctypes.CDLL(None).strdup  # PoCL frees it.
        strdup.restype = ctypes.c_void_p
        field.value = strdup(target)


def target_for(features: set[str]) -> bytes:
    return next(name for name, needed in _TARGETS.items() if needed <= features)


def cpu_features() -> set[str]:
    """From the CPUID instruction, as LLVM has them. Under emulation, /proc/cpuinfo describes the host."""
    from numpy._core._multiarray_umath import __cpu_features__

    return {name for name, is_present in __cpu_features__.items() if is_present}

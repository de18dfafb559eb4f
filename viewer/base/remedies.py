"""The command that mends a missing part, on this system."""

from __future__ import annotations

import platform
import shutil
import sys

_PACKAGES = {
    "apt-get": ("install", "pocl-opencl-icd", "gcc libc6-dev", "libgl1 libegl1 libgl1-mesa-dri libglx-mesa0"),
    "dnf": ("install", "pocl", "gcc glibc-devel", "mesa-libGL mesa-libEGL mesa-dri-drivers libglvnd-opengl"),
    "pacman": ("-S", "pocl", "gcc", "mesa libglvnd"),
    "zypper": ("install", "pocl", "gcc glibc-devel", "Mesa-libGL1 Mesa-libEGL1 Mesa-dri"),
    "apk": ("add", "pocl", "gcc musl-dev", "mesa-gl mesa-egl mesa-dri-gallium"),
}
_WINDOWS_DRIVER = "install your graphics card's driver from NVIDIA, AMD or Intel"
_CPU_EXTRA = 'run in a clone of clview: pip install ".[cpu]"'


def opencl_driver() -> str:
    if sys.platform == "win32":
        return _or_cpu_extra(_WINDOWS_DRIVER)
    if sys.platform == "darwin":
        return "OpenCL is part of macOS, but a virtual machine may lack a device"
    import resource

    if 0 < resource.getrlimit(resource.RLIMIT_AS)[0] < 4 << 30:
        return "a driver may have had too little memory to load: raise 'ulimit -v'"
    return _or_cpu_extra(_install(1, "your graphics card's OpenCL driver, or PoCL"))


def intel_wheel() -> str:
    """For Intel's CPU driver, when it is installed and a library that it needs is not."""
    if sys.platform == "win32":
        return f"install Microsoft's Visual C++ Redistributable, and {_CPU_EXTRA}"
    return _CPU_EXTRA


def linker() -> str:
    return "run: xcode-select --install" if sys.platform == "darwin" else _install(2, "GCC, which brings it")


def opengl() -> str:
    if sys.platform == "win32":
        return _WINDOWS_DRIVER
    if sys.platform == "darwin":
        return "run clview from a logged-in desktop session"
    return _install(3, "Mesa's OpenGL and EGL")


def _or_cpu_extra(remedy: str) -> str:
    has_wheels = platform.machine() in ("x86_64", "AMD64")
    return f"{remedy}; or, to work on the CPU with Intel's driver, {_CPU_EXTRA}" if has_wheels else remedy


def _install(column: int, otherwise: str) -> str:
    for manager, row in _PACKAGES.items():
        if shutil.which(manager):
            return f"run: sudo {manager} {row[0]} {row[column]}"
    return f"install {otherwise}"

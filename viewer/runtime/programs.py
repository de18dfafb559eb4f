"""Builds OpenCL programs, and keeps the builds on disk."""

from __future__ import annotations

import contextlib
import functools
import hashlib
import json
import os
import subprocess
import sys
import threading
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any, cast

from viewer.base import resources
from viewer.base.errors import DeviceError, KernelError
from viewer.runtime.child import answer_stream, cause_of_death, has_crashed, run_apart
from viewer.runtime.drivers import pocl_needs
from viewer.runtime.drivers.opencl import all_devices, cl, describe, fingerprint, is_pocl
from viewer.runtime.kernel_text import read_kernel_text, with_own_places

Defines = Mapping[str, int | str]

_OPTIONS = ["-cl-std=CL1.2", "-w"]
_BUILDS_KEPT = 2000
_BUILD_TIMEOUT_S = 300
_DIGEST_BYTES = 32

# Intel's compiler always writes a log, and `catch_warnings` lets this through when two threads build at once.
# What PYOPENCL_COMPILER_OUTPUT asks for has other words, and still shows.
warnings.filterwarnings("ignore", "Non-empty compiler output", cl.CompilerWarning)


class BuildError(KernelError):
    """The compiler refused a program."""

    def __init__(self, log: str) -> None:
        lines = [line.strip() for line in log.splitlines() if line.strip()]
        errors = [line for line in lines if "error" in line.lower()]
        super().__init__(f"a kernel does not compile: {(errors or lines or ['no reason was given'])[0]}")
        self.log = log


@functools.cache
def library_code(file: str) -> str:
    """One of our own files under `kernels/`, ready to compile."""
    return read_kernel_text(resources.KERNELS / file).code


def with_defines(code: str, defines: Defines) -> str:
    lines = (
        f"#define {name} {int(value) if isinstance(value, bool) else value}\n"
        for name, value in defines.items()
    )
    return "".join(lines) + code


def cached_program(context: cl.Context, device: cl.Device, code: str) -> cl.Program | None:
    """The program, if it can be had with no compiling."""
    try:
        data = _cache_path(device, code).read_bytes()
    except OSError:
        return None
    digest, binary = data[:_DIGEST_BYTES], data[_DIGEST_BYTES:]
    return _load(context, device, binary) if hashlib.sha256(binary).digest() == digest else None


def build_program(context: cl.Context, device: cl.Device, code: str, *, apart: bool = False) -> cl.Program:
    """Compile `code`. With `apart`, other threads can launch kernels meanwhile."""
    pocl_needs.check_linker(device)
    # PoCL and NVIDIA launch no kernel while they generate code, for seconds. So it takes another process.
    binary = _build_in_child(device, code) if apart else None
    program = _load(context, device, binary) if binary else None
    if program is None:
        program = compile_program(context, device, code)
        binary = _binary(program, device)
    if binary:
        _store(_cache_path(device, code), binary)
    return program


def compile_program(context: cl.Context, device: cl.Device, code: str) -> cl.Program:
    """Compile `code` in this process, with no cache."""
    pocl_needs.check_room_to_compile(device)
    program: Any = cl.Program(context, code)
    try:
        with warnings.catch_warnings(action="ignore", category=cl.CompilerWarning):
            return cast(cl.Program, program.build(_OPTIONS, devices=[device]))
    except cl.RuntimeError as error:
        if error.code != cl.status_code.BUILD_PROGRAM_FAILURE:
            raise
        try:
            with warnings.catch_warnings(action="ignore"):
                log = str(program.get_build_info(device, cl.program_build_info.LOG))
        except cl.Error:
            log = ""
        if is_pocl(device) and log.startswith("error: unknown target CPU"):
            raise DeviceError(
                f"{describe(device)} is too old for this processor; update it, or use another --device"
            ) from error
        raise BuildError(with_own_places(log.strip(), code) or str(error)) from error


def _binary(program: cl.Program, device: cl.Device) -> bytes:
    return bytes(program.binaries[program.devices.index(device)])


def _load(context: cl.Context, device: cl.Device, binary: bytes) -> cl.Program | None:
    pocl_needs.check_room_to_load(device, binary)
    try:
        with warnings.catch_warnings(action="ignore", category=cl.CompilerWarning):
            return cast(cl.Program, cl.Program(context, [device], [binary]).build(_OPTIONS, devices=[device]))
    except cl.Error:
        return None


def _cache_path(device: cl.Device, code: str) -> Path:
    key = "\0".join([fingerprint(device), *_OPTIONS, code])
    return resources.cache_folder() / "programs" / hashlib.sha256(key.encode()).hexdigest()


def _store(path: Path, binary: bytes) -> None:
    with contextlib.suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(f".{os.getpid()}-{threading.get_ident()}")
        partial.write_bytes(hashlib.sha256(binary).digest() + binary)
        partial.replace(path)
        if len(kept := list(path.parent.iterdir())) > _BUILDS_KEPT:
            for oldest in sorted(kept, key=lambda file: file.stat().st_atime)[: _BUILDS_KEPT // 4]:
                oldest.unlink()


def _build_in_child(device: cl.Device, code: str) -> bytes | None:
    request = json.dumps({"device": all_devices().index(device), "code": code}).encode()
    try:
        child = run_apart(_serve_parent, request, _BUILD_TIMEOUT_S)
    except subprocess.TimeoutExpired as error:
        raise BuildError(f"the compiler did not finish in {_BUILD_TIMEOUT_S} s") from error
    except OSError:
        return None
    if child.returncode == 0 and child.stdout.startswith(b"-"):
        raise BuildError(child.stdout[1:].decode())
    if has_crashed(child.returncode):
        raise BuildError(f"the compiler crashed ({cause_of_death(child.returncode)})")
    return child.stdout[1:] if child.returncode == 0 else None


def _serve_parent() -> None:
    """Answers `+` and the binary, or `-` and the compiler's log."""
    request = json.load(sys.stdin)
    with answer_stream() as answer:
        device = all_devices()[request["device"]]
        try:
            answer.write(
                b"+" + _binary(compile_program(cl.Context([device]), device, request["code"]), device)
            )
        except BuildError as error:
            answer.write(b"-" + error.log.encode())

"""Proves that a driver can build and run kernels, in a child process, and keeps the verdict on disk."""

from __future__ import annotations

import contextlib
import hashlib
import json
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np

from viewer.base import resources
from viewer.base.errors import DeviceError, ViewerError
from viewer.runtime import programs
from viewer.runtime.child import answer_stream, cause_of_death, run_apart
from viewer.runtime.drivers import pocl_needs
from viewer.runtime.drivers.opencl import (
    OutOfMemoryError,
    all_devices,
    cl,
    driver_errors,
    enqueue_copy,
    fingerprint,
)

_TIMEOUT_S = 60
_STARTED = b"started\n"
_PASSED = "passed"
# A child that was stopped from outside, or for lack of memory, says nothing about its driver.
_STOPPED = {-getattr(signal, name, 1) for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGKILL")}

_verdicts: dict[Path, str] = {}


def fault(device: cl.Device, *, again: bool = False) -> str | None:
    """How the device failed its test, such as "crashed (illegal instruction)", or None if it did not.

    The test runs once for each driver and processor, unless `again`. A lack that the user can mend, such as
    of a linker or of memory, is raised as a `DeviceError` and not kept.
    """
    record = resources.cache_folder() / "drivers" / hashlib.sha256(fingerprint(device).encode()).hexdigest()
    if not again and record not in _verdicts:
        with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
            _verdicts[record] = str(json.loads(record.read_bytes())["verdict"])
    if again or record not in _verdicts:
        pocl_needs.check_linker(device)
        verdict = _test_in_child(device)
        _verdicts[record] = verdict or _PASSED
        if verdict:
            with contextlib.suppress(OSError):
                record.parent.mkdir(parents=True, exist_ok=True)
                record.write_text(json.dumps({"verdict": verdict}))
    return None if _verdicts[record] == _PASSED else _verdicts[record]


def _test_in_child(device: cl.Device) -> str | None:
    """The verdict, or None if the test could not be run, as in a program that has no Python to start."""
    try:
        child = run_apart(_serve_parent, str(all_devices().index(device)).encode(), _TIMEOUT_S)
    except subprocess.TimeoutExpired:
        return f"did not finish in {_TIMEOUT_S} s"
    except OSError:
        return None
    if not child.stdout.startswith(_STARTED) or child.returncode in _STOPPED:
        return None
    if not (answer := child.stdout.removeprefix(_STARTED)):
        return f"crashed ({cause_of_death(child.returncode)})"
    outcome = json.loads(answer)
    if "lack" in outcome:
        raise DeviceError(outcome["lack"])
    return str(outcome["verdict"])


def _serve_parent() -> None:
    with answer_stream() as answer:
        device = all_devices()[int(sys.stdin.read())]
        answer.write(_STARTED)
        answer.flush()
        try:
            with driver_errors():
                outcome = {"verdict": _PASSED if _gives_right_answers(device) else "gave a wrong result"}
        except (pocl_needs.UnmetNeedError, OutOfMemoryError) as error:
            outcome = {"lack": str(error)}
        except ViewerError as error:
            outcome = {"verdict": f"failed ({str(error).partition(';')[0]})"}
        answer.write(json.dumps(outcome).encode())


def _gives_right_answers(device: cl.Device) -> bool:
    context = cl.Context([device])
    queue = cl.CommandQueue(context)
    program = programs.compile_program(context, device, programs.library_code("self_test.cl"))
    given = np.arange(256, dtype=np.uint8).reshape(16, 16).T.copy()
    result, total = np.zeros_like(given), np.zeros(1, np.int32)
    flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
    source = cl.Buffer(context, flags, hostbuf=given)
    group = min(16, device.max_work_item_sizes[0])
    for name, items, side, answer in (("vectors", 16, 1, result), ("groups", 256, group, total)):
        destination = cl.Buffer(context, flags, hostbuf=answer)
        cl.Kernel(program, name)(queue, (items,), (side,), source, destination)
        enqueue_copy(queue, answer, destination)
    levels = np.minimum(given, 200).astype(int)
    terms = np.hstack([np.floor(np.sqrt(levels[:, :8] + 0.5)), 2 ** (levels[:, 8:] % 7)])
    return np.array_equal(result, np.minimum(2 * terms + levels // 2, 255)) and total[0] == given.sum()

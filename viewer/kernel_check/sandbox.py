"""A process of its own for a kernel that may crash or never end. This is no barrier to malice."""

from __future__ import annotations

import contextlib
import logging
import os
import pickle
import queue
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Literal

from viewer.base.errors import DeviceError, KernelError, ViewerError
from viewer.runtime import programs
from viewer.runtime.child import answer_stream, cause_of_death, invocation
from viewer.runtime.device import Device
from viewer.runtime.drivers.opencl import all_devices, cl, driver_errors, is_pocl

# For all but the user's launches: starting, compiling and comparing.
_PATIENCE_S = 300.0


class DiedError(KernelError):
    """The kernel took its process down, or was still running when its time was up."""

    def __init__(self, kind: Literal["crash", "hang"], what: str, subject: str | None) -> None:
        """`subject` is None if no kernel was running."""
        super().__init__(f"{subject or 'the compiler'} {what}")
        self.kind = kind
        self.in_kernel = subject is not None


@dataclass(frozen=True)
class _Phase:
    limit_s: float | None
    """For a launch of the user's kernel; None when the launch is over."""
    subject: str = "it"


class Cell:
    """The child's end of a sandbox: a job's device, and its way to the parent."""

    def __init__(self, device: Device, answers: IO[bytes], printed: IO[bytes]) -> None:
        self.device = device
        self.keeps_memory = False
        """Idle device memory is kept for the next job, so that every job finds its buffers in one place."""
        self._answers = answers
        self._printed = printed

    def send(self, value: object) -> None:
        pickle.dump(value, self._answers)
        self._answers.flush()

    @contextlib.contextmanager
    def limited(self, limit_s: float, subject: str = "it") -> Iterator[None]:
        """What is enqueued in the block must finish in `limit_s`. `subject` is blamed if it does not."""
        self.device.finish()
        self.send(_Phase(limit_s, subject))
        yield
        self.device.finish()
        self.send(_Phase(None, subject))

    def take_printed(self) -> bytes:
        """What kernels have printed since the last call."""
        self._printed.seek(0)
        text = self._printed.read()
        self._printed.seek(0)
        self._printed.truncate()
        return text


class Sandbox:
    """A child process for one job at a time. It starts its driver at once, and if `warm` its compiler."""

    def __init__(self, device: Device, *, warm: bool = False) -> None:
        try:
            self._child = subprocess.Popen(
                **invocation(serve), stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
            )
        except OSError as error:
            raise DeviceError(f"cannot start a process to try the kernel in: {error.strerror}") from error
        self.kind = all_devices().index(device.info), device.like_gpu
        self.jobs_done = 0
        self._send((*self.kind, warm))

    @property
    def is_alive(self) -> bool:
        return self._child.poll() is None

    def run(self, job: Callable[..., None], *arguments: object) -> Iterator[Any]:
        """Call `job(cell, *arguments)` in the child, yield all that it sends, and raise what it raises.

        After a job that ends well the child waits for another; the caller then closes the sandbox.
        """
        answers: queue.SimpleQueue[Any] = queue.SimpleQueue()
        reader = threading.Thread(target=self._read, args=(answers,), name="clview sandbox", daemon=True)
        reader.start()
        limit_s, subject, has_ended_well = None, None, False
        try:
            self._send((job, arguments))
            while (answer := answers.get(timeout=limit_s or _PATIENCE_S)) is not None:
                if answer is EOFError:
                    raise DiedError("crash", f"crashed ({self._cause_of_death()})", subject)
                if isinstance(answer, DeviceError) and limit_s:  # How a GPU's driver tells of a crash.
                    raise DiedError("crash", f"crashed ({str(answer).partition(';')[0]})", subject)
                if isinstance(answer, ViewerError):
                    raise answer
                if isinstance(answer, _Phase):
                    limit_s, subject = answer.limit_s, answer.subject
                else:
                    yield answer
            has_ended_well = True
            self.jobs_done += 1
        except queue.Empty:
            what = f"did not finish in {limit_s or _PATIENCE_S:g} s"
            raise DiedError("hang", what, subject if limit_s else None) from None
        finally:
            if not has_ended_well:
                self.kill()
                reader.join()
                self.close()

    def kill(self) -> None:
        """Any thread may call this; `run` then ends as it would after a crash."""
        self._child.kill()

    def close(self) -> None:
        """Ends a sandbox that is not running a job."""
        self.kill()
        with contextlib.suppress(OSError), self._child:
            pass

    def _send(self, value: object) -> None:
        assert self._child.stdin
        with contextlib.suppress(OSError):  # The reader finds out why.
            pickle.dump(value, self._child.stdin)
            self._child.stdin.flush()

    def _read(self, answers: queue.SimpleQueue[Any]) -> None:
        assert self._child.stdout
        try:
            while (answer := pickle.load(self._child.stdout)) is not None:
                answers.put(answer)
            answers.put(None)
        except Exception:  # A process that dies can leave a message of any shape.
            answers.put(EOFError)

    def _cause_of_death(self) -> str:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._child.wait(5)
        return cause_of_death(self._child.returncode or 0)


def _warm_compiler(device: Device) -> None:
    """PoCL's first compile takes a second more than the rest. A new kernel name avoids PoCL's cache."""
    if is_pocl(device.info):
        code = programs.with_defines(programs.library_code("probe.cl"), {"probe": f"probe_{os.getpid()}"})
        with contextlib.suppress(cl.Error):
            cl.Program(device.context, code).build()


def _request_stream() -> IO[bytes]:
    """In the child: the pipe from the parent, moved off standard input so that a thread may wait on it.

    On Windows a waiting read holds up every other use of its pipe, and a DLL examines standard input as it
    loads. So loading the compiler would wait for ever.
    """
    requests = os.fdopen(os.dup(0), "rb")
    with Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    return requests


def _receive(requests: IO[bytes], jobs: queue.SimpleQueue[Any]) -> None:
    """Ends the child once its parent has gone, even while a kernel that never ends is running."""
    try:
        while True:
            jobs.put(pickle.load(requests))
    finally:
        os._exit(1)


def serve() -> None:
    """The child process's entry point."""
    requests = _request_stream()
    with answer_stream() as answers, tempfile.TemporaryFile(buffering=0) as printed:
        os.dup2(printed.fileno(), 1)  # For a kernel's printf.
        logging.disable()
        if sys.platform != "win32":
            import resource

            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        index, like_gpu, warm = pickle.load(requests)
        outcome: ViewerError | None = None
        try:
            with driver_errors():
                cell = Cell(Device(all_devices()[index], like_gpu=like_gpu, profile=True), answers, printed)
                if warm:
                    _warm_compiler(cell.device)
                jobs: queue.SimpleQueue[Any] = queue.SimpleQueue()
                threading.Thread(target=_receive, args=(requests, jobs), daemon=True).start()
                while True:
                    job, arguments = jobs.get()
                    job(cell, *arguments)
                    cell.take_printed()
                    if not cell.keeps_memory:
                        cell.device.free_idle_memory()
                    cell.send(None)
        except ViewerError as error:
            outcome = KernelError(str(error)) if isinstance(error, KernelError) else error
        except Exception as error:
            outcome = ViewerError(f"internal error while trying the kernel: {error!r}")
        pickle.dump(outcome, answers)
    os._exit(0)

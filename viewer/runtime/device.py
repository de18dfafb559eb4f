"""One OpenCL device: its queue, its memory, its programs and what it is good at."""

from __future__ import annotations

import contextlib
import ctypes
import functools
import struct
import threading
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace
from typing import Any, TypeVar, cast

import numpy as np

from viewer.base.errors import LimitError
from viewer.base.geometry import Rect, Size
from viewer.picture.pixels import PixelFormat
from viewer.runtime import programs
from viewer.runtime.capacity import Capacity
from viewer.runtime.drivers.opencl import (
    cl,
    describe,
    driver_errors,
    is_embedded,
    is_gpu,
    new_context,
    profiling_tick_ns,
)
from viewer.runtime.memory import Block, Pool
from viewer.runtime.pinned_results import unpin_all
from viewer.runtime.priority import Busy, Priority
from viewer.runtime.recording import Launch, Recording, Slot
from viewer.runtime.selection import choose_device
from viewer.runtime.stopwatch import Stopwatch
from viewer.runtime.surface import Surface
from viewer.runtime.throttle import Throttle
from viewer.runtime.work_groups import GroupLimits

T = TypeVar("T")

Argument = (
    Surface
    | Block
    | cl.MemoryObjectHolder
    | cl.Sampler
    | cl.LocalMemory
    | int
    | float
    | bytes
    | np.generic
    | None
)
"""A Python int goes as `int`, a float as `float`, and a surface as its buffer. Pack vectors as bytes."""

_INT, _FLOAT = struct.Struct("=i").pack, struct.Struct("=f").pack
# set_arg tries bytes last, after C++ exceptions that cost 16 µs an argument: more than many kernels take.
_set_bytes = getattr(cl.Kernel, "_set_arg_buf", cl.Kernel.set_arg)
_KERNELS_KEPT = 512
# With one row to a work-item, a GPU spends as long starting work-groups as running them.
ROWS_EACH = 8
_SMALLEST_TILE_PIXELS = 1 << 16
_MIB = 1 << 20


class NotBuilt(Busy):
    """The foreground needs a program that has yet to be compiled. Call `build` on another thread."""

    def __init__(self, build: Callable[[], object]) -> None:
        self.build = build


class _Observers(threading.local):
    """What follows the commands of the current thread."""

    watch: Stopwatch | None = None
    recording: Recording | None = None


class Device:
    """Owns the queue and all that is made on it. Any thread may use it.

    `like_gpu` forces one family of kernels, so that the GPU's can be tested on a CPU.
    """

    def __init__(
        self,
        info: cl.Device,
        context: cl.Context | None = None,
        *,
        like_gpu: bool | None = None,
        profile: bool = False,
    ) -> None:
        self.info = info
        self.name = describe(info)
        self.like_gpu = is_gpu(info) if like_gpu is None else like_gpu
        """Kernels take a pixel or a few to a work-item, and sample images. Otherwise they vectorise rows."""
        self.on_host = not self.like_gpu and bool(info.type & cl.device_type.CPU)
        """Kernels can work on the host's arrays where they lie."""
        self.needs_mapping = not (self.on_host and is_embedded(info))
        """The driver may keep its own copy of the host's memory. The embedded driver is known not to."""
        self.run_width = 1 if self.like_gpu else 16 if info.native_vector_width_float >= 16 else 8
        """The pixels to a vector, in kernels written with wide.h."""
        self.capacity = Capacity.of(info)
        self.host_bytes = 0
        """Picture data moved between host and device, in all."""
        self.priority = Priority()
        self.is_watched = False
        """A window is showing its pictures, so a build must not hold up other launches."""
        with driver_errors():
            self.context = context or (new_context(info) if is_gpu(info) else cl.Context([info]))
            properties: Any = cl.command_queue_properties.PROFILING_ENABLE if profile else 0
            self.queue = cl.CommandQueue(self.context, info, properties)
        self.throttle = Throttle(self.queue)
        idle_limit_bytes = 96 * _MIB if self.on_host else min(info.global_mem_size // 8, 4096 * _MIB)
        self.pool = Pool(self.context, on_host=self.on_host, idle_limit_bytes=idle_limit_bytes)
        self._kernels: dict[Hashable, cl.Kernel] = {}
        self.constants: dict[int, tuple[object, Block]] = {}
        """Tables that `transfer.constant` has uploaded, by the identity of the array, which is held too."""
        self._attachments: dict[Hashable, Any] = {}
        self._attach_lock = threading.Lock()
        self._programs: dict[str, cl.Program] = {}
        self._launch_lock = threading.Lock()
        self._build_lock = threading.Lock()
        self._profile = profile
        self._tick_ns = profiling_tick_ns(info)
        self._observers = _Observers()

    def close(self) -> None:
        """Finish, and let go of everything. Calling it twice is harmless."""
        if hasattr(self, "queue"):
            self.constants.clear()
            with contextlib.suppress(cl.Error):
                self.pool.finish(self.queue, drop_idle=True)
                self._attachments.clear()
                self.queue.finish()  # Dropping pinned memory enqueues its unmapping.
            self._kernels.clear()
            self._programs.clear()
            # pyopencl releases a queue and a context only when their objects die.
            del self.pool, self.throttle, self.queue, self.context

    def kernel(
        self, file: str, name: str, pixel: PixelFormat | None = None, **defines: int | str
    ) -> cl.Kernel:
        """Kernel `name` of `kernels/<file>`, with `defines`, and pixel.h set up for `pixel`."""
        key = file, name, pixel, *defines.items()
        return self._kernels.get(key) or self._make_kernel(
            key, programs.library_code(file), name, pixel, defines
        )

    def kernel_from(self, code: str, name: str, pixel: PixelFormat | None = None) -> cl.Kernel:
        """The same, from code that is a user's or generated. Pass the same string each time."""
        key = code, name, pixel
        return self._kernels.get(key) or self._make_kernel(key, code, name, pixel, {})

    def launch(
        self,
        kernel: cl.Kernel,
        grid: Sequence[int],
        group: Sequence[int] | None,
        *arguments: Argument,
        offset: tuple[int, ...] | None = None,
    ) -> None:
        """Enqueue `kernel`. With a `group`, `grid` is rounded up to whole groups."""
        if group is not None:
            grid = [count + -count % side for count, side in zip(grid, group, strict=True)]
        self._launch((kernel, tuple(grid), tuple(group) if group else None, offset), arguments)

    def launch_pixels(self, kernel: cl.Kernel, size: Size, *arguments: Argument) -> None:
        """A work-item to each pixel, and some beyond, which the kernel must leave alone."""
        group = (32, 8) if self.like_gpu else (64, 4)
        self.launch(kernel, size, self.fit_group(kernel, *group), *arguments)

    def launch_runs(
        self,
        kernel: cl.Kernel,
        size: tuple[int, int],
        *arguments: Argument,
        group: tuple[int, int] = (8, 16),
        rows_each: int = ROWS_EACH,
    ) -> None:
        """For a kernel that loops with wide.h's FOR_EACH_RUN.

        On a GPU, `group` is the shape wanted, and `rows_each` the ROWS_EACH that the kernel was built with.
        """
        width, height = size
        if self.run_width == 1:
            across, down = group = self.fit_group(kernel, *group)
            grid = width + -width % across, -(-height // (rows_each * down)) * down
        else:
            grid, group = (-(-width // 128), -(-height // 64)), (1, 1)
        self._launch((kernel, grid, group, None), arguments)

    def fit_group(self, kernel: cl.Kernel, width: int, height: int = 1) -> tuple[int, int]:
        """A work-group of this shape, or a smaller one if the device or `kernel` allows no such size."""
        return self.group_limits.fit(kernel, width, height)

    def submit(self, enqueue: Callable[[], cl.Event]) -> cl.Event:
        """Every command that takes time goes through here, to be timed and to take its turn."""
        if recording := self._observers.recording:
            recording.is_complete = False
        return self._take_turn(enqueue)

    @contextlib.contextmanager
    def recording(self, recording: Recording | None) -> Iterator[None]:
        """Add this thread's commands to `recording`, as well as running them. None pauses an outer one."""
        outer, self._observers.recording = self._observers.recording, recording
        try:
            yield
        finally:
            self._observers.recording = outer

    def replay(self, recording: Recording, inputs: Iterator[Block]) -> list[Block]:
        """Enqueue the launches again, on new `inputs`. Returns the buffers that stood in the slots."""
        slots = [self.pool.buffer(nbytes) if nbytes else next(inputs) for nbytes in recording.slot_bytes]
        for launch, arguments in recording.launches:
            self._take_turn(self._enqueue, launch, arguments, slots)
        return slots

    def _launch(self, launch: Launch, arguments: Sequence[Argument]) -> None:
        values = [each.block if isinstance(each, Surface) else each for each in arguments]
        if recording := self._observers.recording:
            recording.add_launch(launch, values)
        self._take_turn(self._enqueue, launch, values, ())

    def _enqueue(self, launch: Launch, arguments: Sequence[Any], slots: Sequence[Block]) -> cl.Event:
        with self._launch_lock:
            _set_arguments(launch[0], arguments, slots)
            return cl.enqueue_nd_range_kernel(self.queue, *launch)

    def _take_turn(self, enqueue: Callable[..., cl.Event], *arguments: object) -> cl.Event:
        if self.priority.in_background:
            with self.priority.background_launch():
                event = enqueue(*arguments)
                event.wait()
        else:
            event = enqueue(*arguments)
        if self._profile and (watch := self._observers.watch):
            watch.add(event, self._tick_ns)
        return event

    @contextlib.contextmanager
    def timing(self, watch: Stopwatch | None) -> Iterator[None]:
        """Time this thread's commands, if the device profiles. An inner watch takes over."""
        outer, self._observers.watch = self._observers.watch, watch
        try:
            yield
        finally:
            self._observers.watch = outer

    def finish(self) -> None:
        self.pool.finish(self.queue)
        self.throttle.note_idle()

    def free_idle_memory(self) -> None:
        self.pool.finish(self.queue, drop_idle=True)

    def economise(self) -> bool:
        """After running out of memory: free what is idle, and take on less at once. False if we cannot."""
        self.free_idle_memory()
        unpin_all()
        old = self.capacity
        if old.tile_pixels <= _SMALLEST_TILE_PIXELS:
            return False
        self.capacity = replace(old, tile_pixels=old.tile_pixels // 4, resident_bytes=old.resident_bytes // 4)
        return True

    def attached(self, key: Hashable, make: Callable[[], T]) -> T:
        """An object that lasts until the device is closed. `make` is called the first time for each `key`."""
        with self._attach_lock:
            if key not in self._attachments:
                self._attachments[key] = make()
            return cast(T, self._attachments[key])

    def check_allocation(self, nbytes: int) -> None:
        if nbytes > self.capacity.allocation_bytes:
            raise LimitError(
                f"{nbytes:,} bytes in one piece is over this device's limit of "
                f"{self.capacity.allocation_bytes:,}; use a smaller picture or another --device"
            )

    def buffer(self, nbytes: int) -> Block:
        self.check_allocation(nbytes)
        block = self.pool.buffer(nbytes)
        if recording := self._observers.recording:
            recording.add_lease(block)
        return block

    def surface(self, rect: Rect, pixel: PixelFormat, reserve_pixels: int = 0) -> Surface:
        """Uninitialised. Surfaces that reserve the same amount can use each other's memory in turn."""
        return Surface(rect, pixel, self.buffer(max(rect.area, reserve_pixels) * pixel.device_bytes))

    @functools.cached_property
    def image_formats(self) -> set[tuple[int, int]]:
        """The channel orders and types that kernels can read."""
        if not self.info.image_support:
            return set()
        found = cl.get_supported_image_formats(
            self.context, cl.mem_flags.READ_WRITE, cl.mem_object_type.IMAGE2D
        )
        return {(each.channel_order, each.channel_data_type) for each in found}

    @functools.cached_property
    def group_limits(self) -> GroupLimits:
        return GroupLimits.of(self.info)

    def _make_kernel(
        self, key: Hashable, code: str, name: str, pixel: PixelFormat | None, defines: programs.Defines
    ) -> cl.Kernel:
        if "CLVIEW_PIXEL_H" in code and pixel:
            defines = {"CHANNELS": pixel.channels, "BITS": 8 * pixel.sample_bytes, **defines}
        if "CLVIEW_WIDE_H" in code:
            defines = {"RUN_WIDTH": self.run_width, "ROWS_EACH": ROWS_EACH, **defines}
            defines["EMBEDDED_POCL"] = is_embedded(self.info)
        kernel = cl.Kernel(self._program(programs.with_defines(code, defines)), name)
        if len(self._kernels) >= _KERNELS_KEPT:
            self._kernels.clear()
            self._programs.clear()
        self._kernels[key] = kernel
        return kernel

    def _program(self, code: str) -> cl.Program:
        program = self._programs.get(code) or programs.cached_program(self.context, self.info, code)
        if program is None:
            if self.priority.in_foreground:
                raise NotBuilt(lambda: self._program(code))
            with self._build_lock:
                apart = self.priority.in_background and self.is_watched
                program = self._programs.get(code) or programs.build_program(
                    self.context, self.info, code, apart=apart
                )
        self._programs[code] = program
        return program


def _set_arguments(kernel: cl.Kernel, arguments: Sequence[Any], slots: Sequence[Block]) -> None:
    for index, argument in enumerate(arguments):
        kind = type(argument)
        if kind is Block:
            kernel.set_arg(index, argument.memory)
        elif kind is Slot:
            kernel.set_arg(index, slots[argument].memory)
        elif kind is bytes:
            _set_bytes(kernel, index, argument)
        elif kind is int or kind is bool:
            _set_bytes(kernel, index, _INT(argument))
        elif kind is float:
            _set_bytes(kernel, index, _FLOAT(argument))
        else:
            kernel.set_arg(index, argument)


def ints(*values: int) -> bytes:
    """An `int2`, `int4`... argument."""
    return struct.pack(f"={len(values)}i", *values)


def floats(*values: float) -> bytes:
    """A `float2`, `float4`... argument."""
    return struct.pack(f"={len(values)}f", *values)


@functools.cache
def shared_device(wanted: int | str | None = None) -> Device:
    """One device for all work outside windows, so that programs are loaded once."""
    return _shared(choose_device(wanted))


@functools.cache
def _shared(info: cl.Device) -> Device:
    device = Device(info)
    # It must outlive the interpreter: after Ctrl+C, a kernel may still be writing to the pool's arrays.
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(device))
    return device

"""The part of a check that runs the kernel, and therefore runs in a sandbox."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from viewer.base.geometry import Rect, Size
from viewer.filters.binding.call import FilterCall
from viewer.filters.binding.harness import Harness
from viewer.filters.binding.launching import plan
from viewer.kernel_check.faults import Fault
from viewer.kernel_check.inspection import inspect, painted
from viewer.kernel_check.sandbox import Cell
from viewer.picture.pixels import PixelFormat, Pixels
from viewer.pipeline.chain import Stage
from viewer.runtime import transfer
from viewer.runtime.device import Device, Stopwatch
from viewer.runtime.surface import Surface

# Smaller than any window, prime, and just past a power of two.
_AWKWARD_SIZES = tuple(
    Size(*sides) for sides in [(67, 31), (17, 129), (257, 3), (2, 2), (7, 1), (1, 7), (1, 1)]
)
_SHOWN_ROLES = ("source", "destination", "width", "height", "output_width", "output_height", "elements")
_TIMED_RUNS = 3
_EXTRA_MARGIN_BYTES = 1 << 18


@dataclass(frozen=True)
class Subject:
    stage: Stage
    """Without its pictures, which cannot leave the process that they were loaded in."""
    pixels: Pixels
    pictures: Mapping[str, Pixels]
    limit_s: float

    @property
    def size(self) -> Size:
        return Size(self.pixels.shape[1], self.pixels.shape[0])

    def sizes(self) -> list[Size]:
        """Its own comes first. How a given `output` relates to other sizes is anyone's guess."""
        return [self.size, *(size for size in _AWKWARD_SIZES if size != self.size and not self.stage.output)]

    def call(self, device: Device, rect: Rect) -> FilterCall:
        """On that part of the picture, which is repeated where it is too small."""

        def part(pixels: Pixels) -> Surface:
            if pixels.shape[:2] == self.pixels.shape[:2] and rect != self.size.rect:
                rows, columns = np.arange(rect.y, rect.bottom), np.arange(rect.x, rect.right)
                pixels = pixels.take(rows, 0, mode="wrap").take(columns, 1, mode="wrap")
            return transfer.upload(device, pixels)

        stage, pictures = self.stage, {name: part(pixels) for name, pixels in self.pictures.items()}
        return FilterCall(stage.declaration, stage.step.params, part(self.pixels), pictures, stage.output)


@dataclass(frozen=True)
class Outcome:
    """Of the run on the input itself."""

    result: Pixels
    marked: Pixels
    device_ms: float


def examine(cell: Cell, subject: Subject) -> None:
    """Sends the launch in words, each `Size` as it starts on it, each `Fault`, and one `Outcome`."""
    device = cell.device
    harness = Harness(
        device,
        reports_strays=True,
        extra_margin_bytes=_EXTRA_MARGIN_BYTES,
        launching=lambda: cell.limited(subject.limit_s),
    )
    # A kernel is not to blame for passing on what it was given.
    is_finite = all(np.isfinite(pixels).all() for pixels in (subject.pixels, *subject.pictures.values()))
    for size in subject.sizes():
        cell.send(size)
        middle = size.rect.moved(
            (subject.size.width - size.width) // 2, (subject.size.height - size.height) // 2
        )
        call = subject.call(device, middle)
        if size == subject.size:
            cell.send(_launch_in_words(harness, call))
        cell.take_printed()
        inspection = inspect(harness, call, allow_not_finite=not is_finite)
        faults = [*inspection.faults, *_image_strays(cell.take_printed(), size)]
        for fault in faults:
            cell.send(fault)
        if size == subject.size:
            result, device_ms = _timed(cell, replace(harness, extra_margin_bytes=0), call, subject.limit_s)
            marked = painted(device, transfer.upload(device, result), inspection.marks)
            cell.send(Outcome(result, transfer.download(device, marked), device_ms))
            if not faults and (wrong_reach := _reach_fault(harness, subject, result)):
                cell.send(wrong_reach)


def _launch_in_words(harness: Harness, call: FilterCall) -> str:
    """Much of it is inferred, and a wrong guess would look like a fault of the kernel's."""
    declaration, launch, size = call.declaration, call.declaration.launch, call.result_rect.size
    kernel = harness.kernel(declaration, call.source.format)
    wanted = launch.items(size)
    items, words = wanted, [launch.wording]
    first, *others = plan(harness.device, kernel, launch, size)
    if not others:
        items = tuple(span.items for span in first[: len(wanted)])
        words.append(f"in groups of {'x'.join(str(span.group) for span in first[: len(wanted)])}")
    if items != wanted:
        words.append(f"rounded up from {'x'.join(map(str, wanted))}")
    roles = (
        f"{a.name} as {role.replace('_', ' ')}" for a, role in declaration.arguments if role in _SHOWN_ROLES
    )
    return f"{'x'.join(map(str, items))} work-items, {', '.join(words)}; {', '.join(roles)}"


def _timed(cell: Cell, harness: Harness, call: FilterCall, limit_s: float) -> tuple[Pixels, float]:
    """The result of ordinary use, and the best time of the kernel's own launches."""
    watches: list[Stopwatch] = []

    @contextlib.contextmanager
    def launching() -> Iterator[None]:
        with cell.limited(limit_s), cell.device.timing(watches[-1]):
            yield

    for _ in range(_TIMED_RUNS):
        watches.append(Stopwatch())
        result = replace(harness, launching=launching).run(call)
    return transfer.download(cell.device, result), min(watch.elapsed_ms for watch in watches)


def _image_strays(printed: bytes, size: Size) -> Iterator[Fault]:
    places = {(int(y), int(x)) for x, y in re.findall(rb"clview-stray (-?\d+) (-?\d+)\n", printed)}
    if places:
        y, x = min(places)
        yield Fault("stray-write", len(places), (x, y), size, "outside the image")


def _reach_fault(harness: Harness, subject: Subject, whole: Pixels) -> Fault | None:
    """A tile, run with a rim of the declared reach, must give the pixels that the whole picture gave."""
    halo_px, size = subject.stage.halo_px, subject.size
    if halo_px is None or min(size) < 3:
        return None
    tile = Rect(size.width // 3, size.height // 3, size.width // 3, size.height // 3)
    grown = tile.grown(halo_px).clipped(size.rect)
    result = transfer.download(harness.device, harness.run(subject.call(harness.device, grown)))
    part = result[tile.moved(-grown.x, -grown.y).slices]
    # Normalised coordinates round differently on a tile.
    slack = 1e-4 if PixelFormat.of(whole).is_float else 1
    differs = np.zeros(whole.shape[:2], bool)
    agrees = np.isclose(part.astype(np.float32), whole[tile.slices], 1e-4, slack, equal_nan=True)
    differs[tile.slices] = ~np.atleast_3d(agrees).all(axis=2)
    return Fault.among("reach", differs, size) if differs.any() else None

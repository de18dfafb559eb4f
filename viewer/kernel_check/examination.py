"""The part of a check that runs the kernel, and therefore runs in a sandbox."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from viewer.base.errors import UsageError
from viewer.base.geometry import Rect, Size
from viewer.filters.binding.call import FilterCall
from viewer.filters.binding.launching import grid_of
from viewer.kernel_check.conditions import FILLS, REPORT_STRAYS, Conditions
from viewer.kernel_check.faults import Fault
from viewer.kernel_check.inspection import inspect, painted
from viewer.kernel_check.sandbox import Cell
from viewer.kernel_check.symptoms import find_symptoms, run_once
from viewer.picture.pixels import PixelFormat, Pixels
from viewer.pipeline.chain import Stage
from viewer.runtime import transfer
from viewer.runtime.device import Device
from viewer.runtime.surface import Surface

# Smaller than any window, prime, and just past a power of two.
_AWKWARD_SIZES = tuple(
    Size(*sides) for sides in [(67, 31), (17, 129), (257, 3), (2, 2), (7, 1), (1, 7), (1, 1)]
)
_SHOWN_ROLES = (
    "source",
    "destination",
    "previous",
    "scratch",
    "width",
    "height",
    "output_width",
    "output_height",
    "elements",
)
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
        """The input's size comes first. How a given `output` relates to other sizes is anyone's guess."""
        return [self.size, *(size for size in _AWKWARD_SIZES if size != self.size and not self.stage.output)]

    def call(self, device: Device, rect: Rect) -> FilterCall:
        """The call on the part `rect` of the picture, which is repeated where it is too small."""

        def part(pixels: Pixels) -> Surface:
            if pixels.shape[:2] == self.pixels.shape[:2] and rect != self.size.rect:
                rows, columns = np.arange(rect.y, rect.bottom), np.arange(rect.x, rect.right)
                pixels = pixels.take(rows, 0, mode="wrap").take(columns, 1, mode="wrap")
            return transfer.upload(device, pixels)

        return self.stage.call(part(self.pixels), {name: part(each) for name, each in self.pictures.items()})


@dataclass(frozen=True)
class PassReport:
    kernel: str
    launch: str
    """In words. Much of a launch is inferred, and a wrong guess would look like a fault of the kernel's."""
    device_ms: float


@dataclass(frozen=True)
class Outcome:
    """What the run on the input itself gave."""

    result: Pixels
    marked: Pixels
    passes: tuple[PassReport, ...]

    @property
    def device_ms(self) -> float:
        return sum(each.device_ms for each in self.passes)


def examine(cell: Cell, subject: Subject) -> None:
    """Sends each `Size` as it starts on that size, each `Fault`, each warning's text, and one `Outcome`."""
    device = cell.device
    ordinary = Conditions(
        device, preamble=REPORT_STRAYS, limiter=lambda who: cell.limited(subject.limit_s, who)
    )
    conditions = replace(ordinary, extra_margin_bytes=_EXTRA_MARGIN_BYTES)
    # A kernel is not to blame for passing on what it was given.
    is_finite = all(np.isfinite(pixels).all() for pixels in (subject.pixels, *subject.pictures.values()))
    for size in subject.sizes():
        cell.send(size)
        middle = size.rect.moved(
            (subject.size.width - size.width) // 2, (subject.size.height - size.height) // 2
        )
        call = subject.call(device, middle)
        cell.take_printed()
        try:
            inspection = inspect(conditions, call, allow_not_finite=not is_finite)
        except UsageError:  # An expression such as width-2 has no use on a tiny picture, and says so itself.
            if size == subject.size:
                raise
            continue
        faults = [*inspection.faults, *_image_strays(cell.take_printed(), size)]
        for fault in faults:
            cell.send(fault)
        if size == subject.size:
            result, passes = _timed(ordinary, call)
            marked = painted(device, transfer.upload(device, result), inspection.marks)
            cell.send(Outcome(result, transfer.download(device, marked), passes))
            if not faults and (wrong_reach := _reach_fault(ordinary, subject, result)):
                cell.send(wrong_reach)
            disturbed = replace(conditions, margin_fill=FILLS[1], is_shuffled=True)
            for symptom in find_symptoms(disturbed, run_once(disturbed, call)[1], call, has_alpha=True):
                cell.send(symptom)


def _timed(ordinary: Conditions, call: FilterCall) -> tuple[Pixels, tuple[PassReport, ...]]:
    """The result of ordinary use, and the best time of each pass's own launches."""
    runs = [replace(ordinary) for _ in range(_TIMED_RUNS)]
    *_, result = (run.run(call) for run in runs)
    pixels = transfer.download(ordinary.device, result)
    return pixels, tuple(
        PassReport(
            call.declaration.passes[index].kernel,
            _launch_in_words(runs[0], call, index),
            min(run.watches[index].elapsed_ms for run in runs),
        )
        for index in runs[0].pieces
    )


def _launch_in_words(run: Conditions, call: FilterCall, index: int) -> str:
    each, forms, (first, *others) = call.declaration.passes[index], run.forms(call), run.pieces[index]
    sides = {"group_width": first[0].group, "group_height": first[1].group if first[1:] else 1}
    items = wanted = grid_of(call, each, forms, run.names(call, forms) | sides)
    words = ["as given" if each.setting.launch else each.launch.wording]
    if not others:
        items = tuple(span.items for span in first[: len(wanted)])
        words.append(f"in groups of {'x'.join(str(span.group) for span in first[: len(wanted)])}")
    if items != wanted:
        words.append(f"rounded up from {'x'.join(map(str, wanted))}")
    roles = [
        f"{b.argument.name} as {b.role.replace('_', ' ')}" for b in each.bindings if b.role in _SHOWN_ROLES
    ]
    layouts = " to ".join(dict.fromkeys(form.layout for form in (forms.source, forms.result)))
    return f"{'x'.join(map(str, items))} work-items, {', '.join(words)}; {', '.join(roles)}; layout {layouts}"


def _image_strays(printed: bytes, size: Size) -> Iterator[Fault]:
    places = {(int(y), int(x)) for x, y in re.findall(rb"clview-stray (-?\d+) (-?\d+)\n", printed)}
    if places:
        y, x = min(places)
        yield Fault("stray-write", len(places), (x, y), size, "outside the image")


def _reach_fault(ordinary: Conditions, subject: Subject, whole: Pixels) -> Fault | None:
    """A tile, run with a rim of the declared reach, must give the pixels that the whole picture gave."""
    halo_px, size = subject.stage.halo_px, subject.size
    if halo_px is None or min(size) < 3:
        return None
    tile = Rect(size.width // 3, size.height // 3, size.width // 3, size.height // 3)
    grown = tile.grown(halo_px).clipped(size.rect)
    result = transfer.download(ordinary.device, replace(ordinary).run(subject.call(ordinary.device, grown)))
    part = result[tile.moved(-grown.x, -grown.y).slices]
    # Normalised coordinates round differently on a tile.
    slack = 1e-4 if PixelFormat.of(whole).is_float else 1
    differs = np.zeros(whole.shape[:2], bool)
    agrees = np.isclose(part.astype(np.float32), whole[tile.slices], 1e-4, slack, equal_nan=True)
    differs[tile.slices] = ~np.atleast_3d(agrees).all(axis=2)
    return Fault.among("reach", differs, size) if differs.any() else None

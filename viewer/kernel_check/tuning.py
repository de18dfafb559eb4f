"""`clview check --tune`: times a filter with other work-group sizes and other values of its macros."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from viewer.base.errors import KernelError, LimitError, UsageError
from viewer.filters.binding import packing
from viewer.filters.binding.call import FilterCall
from viewer.filters.declaration import Declaration
from viewer.filters.expression import names_in
from viewer.filters.passes import Pass
from viewer.kernel_check.conditions import Conditions
from viewer.kernel_check.examination import Subject
from viewer.kernel_check.sandbox import Cell, Sandbox
from viewer.picture.pixels import Pixels
from viewer.pipeline.chain import Stage
from viewer.runtime import transfer
from viewer.runtime.device import Device
from viewer.runtime.drivers.opencl import cl, is_gpu
from viewer.runtime.stopwatch import Stopwatch

Group = tuple[int, ...]
Groups = tuple[Group | None, ...]
"""For each pass, a work-group, or None to leave the pass as it is."""

_QUICK_RUNS, _CAREFUL_RUNS = 6, 15
_FINALISTS = 10
# A run that takes longer than this is steadier, and counts for several.
_ENOUGH_MS = 3
_FEWEST_ITEMS = 1024


class Measured(NamedTuple):
    groups: tuple[Group, ...]
    """The work-group that each pass ran in."""
    times_ms: tuple[float, ...]
    is_same: bool
    """The result is that of the first measurement, to within a level, or 0.0001 for floats."""
    most_items: tuple[int, ...]
    """For each pass, the largest work-group allowed; 0 if the pass's group cannot be chosen."""

    @property
    def device_ms(self) -> float:
        return sum(self.times_ms)

    @property
    def chosen_groups(self) -> Groups:
        return tuple(
            group if most else None for group, most in zip(self.groups, self.most_items, strict=True)
        )


class Row(NamedTuple):
    defines: Mapping[str, str]
    measured: Measured


@dataclass(frozen=True)
class Tuning:
    rows: list[Row]
    """Fastest first."""
    first: Row
    """The filter as it stands, with which the other results are compared."""
    failures: list[tuple[Mapping[str, str], str]]
    kernels: list[str]
    moved_bytes: int
    """The source and the result together, as the kernel has them."""
    copy_ms: float
    """The time of a plain copy that moves as many bytes."""

    def gb_per_s(self, device_ms: float) -> float:
        return self.moved_bytes / 1e6 / max(device_ms, 1e-6)


class Tuner:
    """Measures in one sandbox, which is started again only if a variant ends it."""

    def __init__(self, device: Device, subject: Subject) -> None:
        self._device, self._subject = device, subject
        self._sandbox: Sandbox | None = None
        self.moved_bytes, self.copy_ms = 0, 0.0

    def measure(self, stage: Stage, groups: Groups = (), runs: int = _QUICK_RUNS) -> Measured:
        if not (self._sandbox and self._sandbox.is_alive):
            self._sandbox = Sandbox(self._device)
            ((self.moved_bytes, self.copy_ms),) = self._sandbox.run(_start, self._subject)
        (answer,) = self._sandbox.run(_measure, replace(stage, pictures=()), groups, runs)
        if isinstance(answer, Exception):
            raise answer
        measured: Measured = answer
        return measured

    def side_by_side(self, variants: Sequence[tuple[Stage, Groups]]) -> list[Measured]:
        """Each variant's median over several rounds, in which they take turns: a card's clock drifts."""
        rounds = [[self.measure(*variant, _CAREFUL_RUNS) for variant in variants]]
        is_quick = all(measured.device_ms < _ENOUGH_MS for measured in rounds[0]) and is_gpu(
            self._device.info
        )
        rounds += [
            [self.measure(*variant, _CAREFUL_RUNS) for variant in variants] for _ in range(4 * is_quick)
        ]
        return [sorted(own, key=lambda m: m.device_ms)[len(own) // 2] for own in zip(*rounds, strict=True)]

    def tune(self, variants: Iterable[tuple[Mapping[str, str], Stage | str]]) -> Tuning:
        """Each variant is a set of macros, with its stage or the reason why it has none."""
        first = Row({}, self.measure(self._subject.stage, (), _CAREFUL_RUNS))
        rows: list[tuple[Row, Stage]] = []
        failures = []
        for defines, stage in variants:
            try:
                if isinstance(stage, str):
                    raise KernelError(stage)
                rows += [(Row(defines, measured), stage) for measured in self._search(stage)]
            except (KernelError, LimitError, UsageError) as error:
                failures.append((defines, str(error)))
        # The best of many quick timings is partly luck, so the leaders are timed again with more care.
        rows.sort(key=lambda pair: (not pair[0].measured.is_same, pair[0].measured.device_ms))
        finalists = [
            (stage, row.measured.chosen_groups)
            for row, stage in rows[: _FINALISTS if is_gpu(self._device.info) else 3]
        ]
        for index, careful in enumerate(self.side_by_side(finalists)):
            rows[index] = Row(rows[index][0].defines, careful), rows[index][1]
        ranked = sorted((row for row, _ in rows), key=lambda row: row.measured.device_ms)
        kernels = [each.kernel for each in self._subject.stage.declaration.passes]
        return Tuning(ranked, first, failures, kernels, self.moved_bytes, self.copy_ms)

    def close(self) -> None:
        if self._sandbox:
            self._sandbox.close()

    def _search(self, stage: Stage) -> list[Measured]:
        """Powers of two, then the neighbours of each pass's best, then each pass's best together."""
        plain = self.measure(stage)
        found = {plain.groups: plain}
        free = [index for index, most in enumerate(plain.most_items) if most]
        on_gpu = is_gpu(self._device.info)

        def attempt(choices: Mapping[int, Sequence[Group]]) -> None:
            # Each pass is timed by itself, so one run can try a new group in every pass.
            for chosen in itertools.zip_longest(*choices.values()):
                groups = tuple(
                    dict(zip(choices, chosen, strict=True)).get(at) for at in range(len(plain.groups))
                )
                if tuple(group or own for group, own in zip(groups, plain.groups, strict=True)) not in found:
                    try:
                        measured = self.measure(stage, groups)
                    except (KernelError, LimitError):  # Too large for the device, or fatal to the kernel.
                        continue
                    found[measured.groups] = measured

        def best(index: int, count: int) -> list[Group]:
            same = sorted(
                (m for m in found.values() if m.is_same == plain.is_same), key=lambda m: m.times_ms[index]
            )
            return list(dict.fromkeys(measured.groups[index] for measured in same))[:count]

        attempt({at: coarse_groups(len(plain.groups[at]), plain.most_items[at], on_gpu) for at in free})
        for _ in range(2 * on_gpu):
            attempt({at: _neighbours(best(at, 3), plain.most_items[at]) for at in free})
        attempt({at: best(at, 1) for at in free})
        return list(found.values())


def coarse_groups(dimensions: int, most: int, on_gpu: bool) -> list[Group]:
    """A CPU driver compiles a kernel anew for each size, and cares less, so it is given fewer."""
    counts = [
        count for count in ((32, 64, 128, 256, 512, 1024) if on_gpu else (64, 512)) if count <= most
    ] or [most]
    if dimensions == 1:
        return [(count,) for count in counts]
    widths = [1 << power for power in (range(11) if on_gpu else (3, 6, 9))]
    return [(w, count // w, *[1] * (dimensions - 2)) for count in counts for w in widths if w <= count]


def _neighbours(groups: Sequence[Group], most: int) -> list[Group]:
    def near(group: Group) -> Iterator[Group]:
        for axis, side in enumerate(group[:2]):
            steps = (-32, 32, -side // 4, side // 2) if axis == 0 else (-1, 1, side // 2, side)
            yield from ((*group[:axis], side + step, *group[axis + 1 :]) for step in steps if side + step > 0)

    return list(dict.fromkeys(each for group in groups for each in near(group) if math.prod(each) <= most))


@dataclass
class _Bench:
    """What a sandbox keeps from one measurement to the next."""

    call: FilterCall
    limit_s: float
    first: Pixels


_benches: list[_Bench] = []


def _start(cell: Cell, subject: Subject) -> None:
    """Sends the bytes that the filter must move, and the time of a plain copy that moves as many."""
    device, call = cell.device, subject.call(cell.device, subject.size.rect)
    conditions = Conditions(device, limiter=lambda who: cell.limited(subject.limit_s, who))
    cell.keeps_memory = True
    _benches[:] = [_Bench(call, subject.limit_s, transfer.download(device, conditions.run(call)))]
    forms, planes = conditions.run_passes(call)
    has_source = call.declaration.is_in_place or call.declaration.binding("source")
    nbytes = forms.result.nbytes(call.result_rect.size) + bool(has_source) * forms.source.nbytes(
        call.source.size
    )
    half = max(nbytes // 2, 1)
    blocks, watches = [device.buffer(half) for _ in range(2)], [Stopwatch() for _ in range(_CAREFUL_RUNS)]
    for watch in watches:
        with device.timing(watch):
            for _ in planes:
                packing.copy_bytes(device, blocks[0], blocks[1], half)
    device.finish()
    cell.send((nbytes * len(planes), min(watch.elapsed_ms for watch in watches)))


def _measure(cell: Cell, stage: Stage, groups: Groups, runs: int) -> None:
    """Sends a `Measured`, or the error that leaves the sandbox fit for more."""
    bench, device = _benches[0], cell.device
    declaration = _with_groups(stage.declaration, groups)
    call = replace(bench.call, declaration=declaration, values=bench.call.values | stage.values)  # type: ignore[operator]
    every = [
        Conditions(device, limiter=lambda who: cell.limited(bench.limit_s, who)) for _ in range(runs + 1)
    ]
    try:
        result = transfer.download(device, every[0].run(call))  # This run also warms the kernel up.
    except (KernelError, LimitError, UsageError) as error:
        cell.send(KernelError(str(error)))
        return
    spent_ms = 0.0
    for done, conditions in enumerate(every[1:], 1):
        conditions.run_passes(call)
        if (
            spent_ms := spent_ms + sum(w.elapsed_ms for w in conditions.watches.values())
        ) > runs * _ENOUGH_MS:
            every = every[: done + 1]
            break
    passes, slack = range(len(declaration.passes)), 1e-4 if result.dtype.kind == "f" else 1
    is_same = np.array_equal(result, bench.first) or np.allclose(
        result.astype(np.float32), bench.first, 1e-4 * (slack < 1), slack, equal_nan=True
    )
    cell.send(
        Measured(
            tuple(
                tuple(span.group for span in every[0].pieces[at][0]) if at in every[0].pieces else ()
                for at in passes
            ),
            tuple(min(c.watches.get(at, Stopwatch()).elapsed_ms for c in every[1:]) for at in passes),
            bool(is_same),
            tuple(_most_items(every[0], stage.declaration, at, call) for at in passes),
        )
    )


def _with_groups(declaration: Declaration, groups: Groups) -> Declaration:
    passes = (
        replace(each, setting=replace(each.setting, group=tuple(map(str, group)))) if group else each
        for each, group in itertools.zip_longest(declaration.passes, groups)
    )
    return replace(declaration, passes=tuple(passes))


def _most_items(conditions: Conditions, declaration: Declaration, index: int, call: FilterCall) -> int:
    each, device = declaration.passes[index], conditions.device
    kernel = conditions.kernel(declaration, each, call.source.format)
    is_required = any(
        kernel.get_work_group_info(cl.kernel_work_group_info.COMPILE_WORK_GROUP_SIZE, device.info)
    )
    items = sum(math.prod(span.items for span in piece) for piece in conditions.pieces.get(index, ()))
    is_small = each.setting.launch and items < _FEWEST_ITEMS
    return (
        0 if is_required or is_small or not items or _is_tied(each) else device.group_limits.items_for(kernel)
    )


def _is_tied(each: Pass) -> bool:
    """Whether the code counts on one size of group, which then changes only with its macros."""
    is_named = any(names_in(side) for side in each.setting.group)
    return is_named or (each.usage.needs_groups and not each.binding("local"))

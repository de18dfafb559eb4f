"""Packs a strided array into a staging buffer with the two-dimensional copies that CUDA's driver has."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

from viewer.arrays.strided import Strided, sample_bytes

# What starting a copy costs, and what a row costs however short, as the bytes that would take as long.
_CALL_BYTES, _LEAST_ROW_BYTES = 4 << 20, 64


class CopyPlan(NamedTuple):
    """Each copy moves `height` rows of `width_bytes`, which lie `pitch_bytes` apart in the array."""

    width_bytes: int
    height: int
    pitch_bytes: int
    lowest: int
    """The array's lowest address."""
    repeats: tuple[tuple[int, int], ...]
    """The length and stride of each axis that takes a copy for each index, outermost first."""
    staged: Strided
    """The same picture, as it lies in the staging buffer."""

    @classmethod
    def of(cls, picture: Strided, *, may_take_gaps: bool) -> CopyPlan:
        """The cheapest plan. A read `may_take_gaps` between samples along; a write must leave them alone."""
        plan = cls._from_address_0(picture._replace(start=0), may_take_gaps)
        return plan._replace(lowest=picture.start + plan.lowest)

    @classmethod
    @functools.lru_cache(maxsize=32)  # Planning takes as long as the copy.
    def _from_address_0(cls, picture: Strided, may_take_gaps: bool) -> CopyPlan:
        shape, strides = picture.shape, picture.strides
        axes = sorted((a for a in range(3) if shape[a] > 1 and strides[a]), key=lambda a: abs(strides[a]))
        lowest = sum((shape[a] - 1) * min(strides[a], 0) for a in axes)
        plans, width = [], sample_bytes(picture.dtype)
        for count in range(len(axes) + 1):
            # The first `count` axes lie within a row.
            height, pitch = (shape[axes[count]], abs(strides[axes[count]])) if axes[count:] else (1, width)
            if pitch >= width:
                steps, step = list(strides), width
                for axis in axes[count:]:
                    steps[axis], step = int(math.copysign(step, strides[axis])), step * shape[axis]
                start = -sum((shape[a] - 1) * min(steps[a], 0) for a in axes)
                repeats = tuple((shape[a], abs(strides[a])) for a in reversed(axes[count + 1 :]))
                staged = picture._replace(start=start, strides=tuple(steps))
                plans.append(cls(width, height, pitch, lowest, repeats, staged))
            if pitch != width and not may_take_gaps:
                break
            width += (height - 1) * pitch
        return min(plans, key=lambda plan: (plan.cost_bytes, plan.height))

    @property
    def copy_count(self) -> int:
        return math.prod(length for length, _ in self.repeats)

    @property
    def staged_bytes(self) -> int:
        return self.copy_count * self.height * self.width_bytes

    @property
    def cost_bytes(self) -> int:
        return self.copy_count * (_CALL_BYTES + self.height * max(self.width_bytes, _LEAST_ROW_BYTES))

    def copies(self) -> Iterator[tuple[int, int]]:
        """Where each copy starts: the address in the array, and the offset in the staging buffer."""
        offsets = itertools.product(*(range(0, length * stride, stride) for length, stride in self.repeats))
        for index, parts in enumerate(offsets):
            yield self.lowest + sum(parts), index * self.height * self.width_bytes

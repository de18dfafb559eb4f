"""The steps that kernels/colour/colour_transform.h runs, and the same steps on the host for a few colours.

Every curve is a table, so one kernel serves all of them, and PQ costs no more than sRGB.
"""

from __future__ import annotations

import itertools
import struct
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property

import numpy as np
import numpy.typing as npt

from viewer.picture.primaries import Matrix
from viewer.picture.transfer_curve import Values

_NODE_BITS = np.arange(103 << 23, (151 << 23) + 1, 1 << 14, dtype=np.int32)
NODES: Values = _NODE_BITS.view(np.float32).astype(float) - 2.0**-24
"""Where curves are sampled: 512 floats to each doubling from 2**-24 to 2**24, shifted to start at 0.

A float's bits so give its place in a table, with no logarithm.
"""
_STEP = struct.Struct("=5i12f12x")


class Kind(IntEnum):
    CURVES = 1
    MATRIX = 2
    CLIP = 3
    """To the range from 0 to 1."""
    TETRAHEDRAL = 4
    TRILINEAR = 5
    GAIN = 6
    """A factor that depends on the luminance, as HLG's display gamma does."""
    EXPOSURE = 7
    TONE_MAP = 8
    """Desaturates a colour into the gamut, and then applies a factor that depends on its largest channel."""


@dataclass(frozen=True, eq=False)
class Step:
    kind: Kind
    table: Values = field(default_factory=lambda: np.zeros(0))
    """A row of values at `NODES` for each channel, one such row of factors, or a cube indexed [r][g][b]."""
    terms: Values = field(default_factory=lambda: np.zeros(0))
    """A matrix with a fourth column of offsets, or the weights of red, green and blue in the luminance."""

    @classmethod
    def curves(cls, rows: Values) -> Step:
        return cls(Kind.CURVES, np.broadcast_to(rows, (3, len(NODES))))

    @classmethod
    def matrix(cls, matrix: Matrix, offsets: npt.ArrayLike = 0.0) -> Step:
        return cls(Kind.MATRIX, terms=np.column_stack([matrix, np.broadcast_to(offsets, 3)]))

    def __call__(self, rgb: Values) -> Values:
        """For `(N, 3)` colours. Only the kernel applies an exposure, and only the kernel maps tones."""
        assert self.kind != Kind.TONE_MAP
        match self.kind:
            case Kind.CURVES:
                return np.transpose(list(map(_on_curve, rgb.T, self.table)))
            case Kind.MATRIX:
                mixed: Values = rgb @ self.terms[:, :3].T
                return mixed + self.terms[:, 3]
            case Kind.CLIP:
                return rgb.clip(0, 1)
            case Kind.TETRAHEDRAL | Kind.TRILINEAR:
                return self._through_cube(rgb)
            case Kind.GAIN:
                return np.asarray(rgb * np.interp(abs(rgb @ self.terms), NODES, self.table)[:, None])
        return rgb

    def _through_cube(self, rgb: Values) -> Values:
        last = np.subtract(self.table.shape[:3], 1)
        position = np.nan_to_num(rgb).clip(0, 1) * last
        cell = np.minimum(position.astype(int), last - 1)
        share, total = position - cell, np.zeros(rgb.shape)
        for corner in itertools.product((0, 1), repeat=3):
            if self.kind == Kind.TRILINEAR:
                weight = np.where(corner, share, 1 - share).prod(axis=1)
            else:
                weight = (
                    np.where(corner, share, 1).min(axis=1) - np.where(corner, 0, share).max(axis=1)
                ).clip(0)
            total += weight[:, None] * self.table[tuple((cell + corner).T)]
        return total


@dataclass(frozen=True, eq=False)
class ColourTransform:
    steps: Sequence[Step] = ()

    @cached_property
    def packed(self) -> npt.NDArray[np.float32]:
        """The kernel's `colour_step` structures, one of zeros to end them, and then their tables."""
        headers, tables = b"", []
        place = (len(self.steps) + 1) * _STEP.size // 4
        for step in self.steps:
            is_cube = step.table.ndim == 4
            table = np.pad(step.table, [(0, 0)] * 3 + [(0, 1)]) if is_cube else step.table
            terms = np.pad(step.terms.ravel(), (0, 12 - step.terms.size))
            headers += _STEP.pack(step.kind, place, *(table.shape[:3] if is_cube else (0, 0, 0)), *terms)
            # A cube's entries are read as vectors, so every table starts on a multiple of 16 bytes.
            values = np.pad(np.nan_to_num(table).clip(-3e38, 3e38).ravel(), (0, -table.size % 4))
            tables.append(values.astype(np.float32))
            place += values.size
        return np.concatenate([np.frombuffer(headers + bytes(_STEP.size), np.float32), *tables])

    def __call__(self, colours: npt.ArrayLike) -> Values:
        """On the host, for colours along the last axis: a background, or a pixel that is inspected."""
        rgb = np.array(colours, float).reshape(-1, 3)
        for step in self.steps:
            rgb = step(rgb)
        return rgb.reshape(np.shape(colours))


def cube_nodes(side: int) -> Values:
    """The colours at the nodes of a cube, indexed [r][g][b]."""
    return np.stack(np.meshgrid(*[np.linspace(0, 1, side)] * 3, indexing="ij"), axis=-1)


def _on_curve(values: Values, curve: Values) -> Values:
    found = np.interp(abs(values), NODES, curve)
    return np.where(values < 0, curve[0] if curve[0] > 0 else -found, found)

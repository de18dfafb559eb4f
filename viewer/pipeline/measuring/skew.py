"""`--rotate auto`: the angle that levels a page's lines of text, by projection profiles."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import numpy.typing as npt

from viewer.base import notices
from viewer.base.geometry import Affine, Rect, Size
from viewer.editing.edit import Edit
from viewer.editing.layout import Layout
from viewer.editing.sampling import Sampling
from viewer.picture.pixels import PixelFormat
from viewer.pipeline.chain import Stage, filtered
from viewer.pipeline.resample import from_level, halved
from viewer.pipeline.source import Resident, Source
from viewer.runtime import transfer

NO_LINES = "no lines of text were found within 15° of level, so the picture is not turned"

_GREY = PixelFormat(1, "float32")
_PAGE_PIXELS, _PAGE_SIDE_PX, _SMALLEST_SIDE_PX = 1 << 22, 4096, 24
_COARSE_DEG, _FINE_DEG = np.linspace(-17, 17, 69), np.linspace(-1.5, 1.5, 61)
# How far the best angle's score must stand above the rest. Noise and shapes stay under these; a line passes.
_LEAST_COARSE_PEAK, _LEAST_FINE_PEAK = 1.2, 1.25
# Grain scores 1.5, since neighbouring strips overlap.
_LEAST_COHERENCE = 3
# A line's upper and lower edges are looked for within this many blocks of 8 rows.
_LINE_BLOCKS = 7
# A smaller turn is within the error of the measurement, and would only blur a page that is level.
_SMALLEST_TURN_DEG = 0.04


class _Scores(NamedTuple):
    variation: npt.NDArray[Any]
    """For each angle. A lone edge, such as a scanner's border, adds the same at every angle."""
    energy: npt.NDArray[Any]
    """For each angle. Its peak is sharper, and only edges with an opposite edge nearby add to it."""
    coherence: float
    """The best energy over what unrelated strips would give."""


def levelled(source: Source, stages: Sequence[Stage], edit: Edit, subject: str = "") -> Edit:
    """`edit` with an angle in place of `rotate="auto"`. `stages` are the edit's active filters.

    `subject` names the page in the warning that it has no lines.
    """
    if not edit.auto_rotate:
        return edit
    if (angle_deg := levelling_angle_deg(source, stages, edit)) is None:
        notices.warn(f"{subject}: {NO_LINES}" if subject else NO_LINES)
    return edit.replace(rotate=angle_deg or 0)


def levelling_angle_deg(
    source: Source, stages: Sequence[Stage], edit: Edit, quarter_turns: int = 0
) -> float | None:
    """The `rotate` that levels the page after `edit`'s perspective and flip. None if the page has no lines.

    The angle is looked for near that of the `quarter_turns`. Call this off the window's thread.
    """
    # No built-in filter moves a line, so the usual edit is spared running its filters twice.
    if not all(stage.declaration.is_built_in for stage in stages):
        source = filtered(source, stages, linear=edit.linear)
    page = _small_grey(source, Edit(perspective=edit.perspective, flip=edit.flip, rotate=90 * quarter_turns))
    if min(page.size) < _SMALLEST_SIDE_PX:
        return None

    row_px = max(math.sqrt(4 * page.size.area / _PAGE_PIXELS), 1)
    coarse = _scores(page, 0, _COARSE_DEG, row_px=row_px, strip_px=6 * row_px, bands=4)
    near_deg = _peak(_COARSE_DEG, coarse.variation, _LEAST_COARSE_PEAK)
    if near_deg is None or coarse.coherence < _LEAST_COHERENCE:
        return None
    # Wider bands are more precise, and two still keep two columns of text apart.
    fine = _scores(page, near_deg, _FINE_DEG, row_px=1, strip_px=8 * row_px, bands=2)
    if (angle_deg := _peak(near_deg + _FINE_DEG, fine.energy, _LEAST_FINE_PEAK)) is None:
        return None
    return 90 * quarter_turns + (round(angle_deg, 2) if abs(angle_deg) >= _SMALLEST_TURN_DEG else 0.0)


def _small_grey(source: Source, geometry: Edit) -> Source:
    device, layout = source.device, Layout.of(geometry, source.size)
    most_pixels = min(_PAGE_PIXELS, device.capacity.tile_pixels)
    scale = min(math.sqrt(most_pixels / layout.output.area), _PAGE_SIDE_PX / max(layout.output), 1)
    size = Size(*(max(round(side * scale), 1) for side in layout.output))
    # Both axes take the same scale, whatever the sides round to, so that angles are kept.
    mapping = layout.source_from_output @ Affine.scale(1 / scale, 1 / scale)
    sampling = Sampling(mapping, size, source.format, "linear", least_shrink=1)
    small = from_level(halved(source, sampling.level), sampling).read_exactly(size.rect)
    grey = device.surface(size.rect, _GREY)
    device.launch_pixels(
        device.kernel("measuring/skew.cl", "brightness", small.format), size, small, grey, *size
    )
    return Resident(device, grey)


def _scores(
    page: Source,
    middle_deg: float,
    offsets_deg: npt.NDArray[Any],
    *,
    row_px: float,
    strip_px: float,
    bands: int,
) -> _Scores:
    device, (width, height) = page.device, page.size
    bands = min(bands, max(round(width / strip_px / 16), 1))
    strips_to_band = max(round(width / strip_px / bands), 2)
    strip_px, shear = width / (strips_to_band * bands), math.tan(math.radians(middle_deg))
    slopes = (np.tan(np.radians(middle_deg + offsets_deg)) - shear) * strip_px / row_px
    margin = math.ceil(np.abs(slopes).max() * strips_to_band / 2) + 2
    blocks = math.ceil((height + abs(shear) * width) / row_px / 8)

    # The resample averages across each strip, along the middle angle, and lays each strip out as a row.
    top = -margin * row_px - max(shear, 0) * width
    mapping = Affine(xx=0, xy=strip_px, yx=row_px, yy=strip_px * shear, ty=top)
    size = Size(8 * blocks + 2 * margin, strips_to_band * bands)
    strips = from_level(page, Sampling(mapping, size, _GREY, "linear")).read_exactly(size.rect)

    scores = device.surface(Rect(0, 0, bands * blocks, len(slopes)), PixelFormat(4, "float32"))
    kernel = device.kernel("measuring/skew.cl", "score_slopes", _GREY)
    listed = transfer.upload_bytes(device, slopes.astype(np.float32))
    group = *device.fit_group(kernel, 32), 1
    arguments = strips, size.width, strips_to_band, margin, listed, scores, blocks
    device.launch(kernel, (blocks, bands, len(slopes)), group, *arguments)
    by_block = transfer.download(device, scores).astype(np.float64)
    variation, _, _, power = by_block.sum(axis=1).T
    rise, fall = (np.convolve(by_block[..., i].mean(axis=0), np.ones(_LINE_BLOCKS)) for i in (1, 2))
    balance = 4 * rise * fall / np.maximum((rise + fall) ** 2, 1e-200)
    energy = by_block[..., 1:3].sum(axis=-1) @ balance[_LINE_BLOCKS // 2 :][: bands * blocks]
    return _Scores(variation, energy, float(energy.max() / (power.mean() or 1)))


def _peak(angles_deg: npt.NDArray[Any], scores: npt.NDArray[Any], least_ratio: float) -> float | None:
    """The top of a parabola through the best score and its neighbours. None unless that is a clear peak."""
    best = int(scores.argmax())
    if not (0 < best < len(scores) - 1 and scores[best] > least_ratio * np.quantile(scores, 0.25)):
        return None
    before, top, after = scores[best - 1 : best + 2]
    steps = 0.5 * (after - before) / (2 * top - before - after)
    return float(angles_deg[best] + steps * (angles_deg[1] - angles_deg[0]))

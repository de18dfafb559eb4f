"""Signs, from runs on noise, that a kernel expects something other than what it is given.

Each is a warning that names the setting to try. A kernel may have meant any of them, so none is a refusal.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import numpy.typing as npt

from viewer.filters.binding.call import FilterCall
from viewer.filters.binding.form import Form
from viewer.filters.source.argument import STRUCT_CODES
from viewer.kernel_check.conditions import FILLS, Conditions, overwritten, read_bytes

_Samples = npt.NDArray[Any]
_LAYOUT_HINT = "if the channels are interleaved set @layout; if a work-item is not one pixel give the @launch"
_SMALLEST_TELLING_SIDE_PX = 8
# No ordinary gain takes a picture this far beyond white, but levels of 0 to 255 are far beyond it.
_FAR_BEYOND_WHITE = 16


def run_once(conditions: Conditions, call: FilterCall) -> tuple[Form, _Samples]:
    """The destination's form, and its samples as `(H, W, C)`, in the order red, green, blue, alpha."""
    forms, planes = conditions.run_passes(call)
    form, size = forms.result, call.result_rect.size
    pixel, row, lane = (stride * form.sample_bytes for stride in form.strides(size))
    channels = call.source.format.channels if form.layout == "native" else form.channels
    order = [2, 1, 0, 3][:channels] if form.layout.startswith("bgr") else slice(None)
    arrays = []
    for held in planes:
        data = read_bytes(conditions.device, held.block, form.nbytes(size))
        shape, corner = (size.height, size.width, channels), form.pad_px * (pixel + row)
        kind = np.dtype({"long": "i8", "ulong": "u8"}.get(form.scalar, STRUCT_CODES[form.scalar]))
        arrays.append(np.ndarray(shape, kind, data, corner, (row, pixel, lane))[..., order])
    return form, np.concatenate(arrays, axis=2)


def find_symptoms(
    fenced_run: Conditions, disturbed: _Samples, call: FilterCall, *, has_alpha: bool
) -> Iterator[str]:
    """`disturbed` is what `fenced_run` gave, with its margins filled and its work-items shuffled."""
    device, declaration = fenced_run.device, call.declaration
    settings = declaration.settings
    plain = replace(fenced_run, margin_fill=0, is_shuffled=False, extra_margin_bytes=0)
    form, samples = run_once(plain, call)
    strayed = next((f.extent.name for f in fenced_run.fenced if len(overwritten(device, f))), None)
    if strayed:
        remedy = f"give @buffer {strayed} more elements" if settings.scratch(strayed) else _LAYOUT_HINT
        yield f"writes beyond the ends of {strayed!r}; {remedy}; or test for the picture's edge"
    elif _differ(samples, disturbed).any():
        yield (
            "reads beyond its buffers, or depends on the order of its work-items; if it expects a border "
            f"round the source set @pad=N; {_LAYOUT_HINT}; 'clview check' finds the pixels"
        )
    if min(call.result_rect.size) < _SMALLEST_TELLING_SIDE_PX:
        return

    colour = samples[..., :3]
    # Packed rows that are written into aligned ones fall short of the last pixel.
    is_short = (
        form.row_bytes(call.result_rect.size)
        > colour.shape[1] * form.strides(call.result_rect.size)[0] * form.sample_bytes
        and not colour[-1, -1].any()
    )
    if not declaration.is_in_place and (is_short or np.mean(colour == 0) > 0.25):
        refilled = run_once(replace(plain, destination_fill=FILLS[0]), call)[1][..., :3]
        fill = np.frombuffer(bytes([FILLS[0]]) * form.sample_bytes, samples.dtype)[0]
        is_unwritten = (colour == 0) & (refilled == fill)
        if is_short and is_unwritten[-1, -1].all() and not is_unwritten[0].any():
            yield "leaves its result's end unwritten; if only the source is aligned, set '@align=N 1'"
        if (share := np.mean(is_unwritten)) > 0.25:
            yield f"leaves {share:.0%} of its result unwritten; {_LAYOUT_HINT}"
            return
    if form.has_alpha and colour.any():
        if not (settings.layout or colour[..., 1:].any()):
            yield (
                "writes its first channel alone; if it is for one-channel pictures set @layout=gray or "
                "@layout=planes, or else @layout=rgba"
            )
        elif has_alpha and np.mean(samples[..., 3] < form.white / 200) > 0.9:
            layout = f"{form.layout[:3]}x" if settings.layout else form.layout[:3]
            yield f"leaves alpha at 0, so the picture vanishes; set @layout={layout} to keep the source's"
    if settings.white or call.pictures or call.source.format.is_float or form.layout == "native":
        return
    with np.errstate(invalid="ignore"):
        is_beyond = np.mean(np.abs(colour.astype(np.float32)) > _FAR_BEYOND_WHITE * form.white) > 0.01
    if form.is_float and is_beyond:
        yield "gives values far beyond white, which is 1; if it works from 0 to 255 set @white=255"
    elif not np.ptp(colour, axis=(0, 1)).any() and _may_expect_levels(fenced_run, call):
        yield "gives one flat colour where white is 1; if it works from 0 to 255 set @white=255"


def _differ(a: _Samples, b: _Samples) -> _Samples:
    return ~np.isclose(a, b, 1e-5, 1e-6, equal_nan=True) if a.dtype.kind == "f" else np.asarray(a != b)


def _may_expect_levels(conditions: Conditions, call: FilterCall) -> bool:
    """Whether the kernel reads floats from 0 to 1, and has no parameter at 0 to explain a flat result."""
    declaration, source = call.declaration, conditions.forms(call).source
    has_source = declaration.binding("source") or declaration.is_in_place
    counts = {binding.name for binding in declaration.bindings if binding.role == "elements"}
    is_off = any(
        call.values[p.name] == 0 for p in declaration.parameters if p.is_number and p.name not in counts
    )
    is_off |= not declaration.context.isdisjoint(["time", "frame", "mouse"])  # These are 0 in a trial.
    return bool(has_source) and (source.is_float or source.access == "f") and not is_off

"""CLAHE of 8-bit pictures."""

from __future__ import annotations

from collections.abc import Mapping

from viewer.filters.parameter import Value, number
from viewer.runtime.device import Device, floats
from viewer.runtime.surface import Surface

_TABLE_BYTES = 4 * 256
# Enough work-groups to fill a large card while counting, or a CPU's cores.
_GROUPS_ON_GPU, _GROUPS_ON_CPU = 1024, 64


def run(device: Device, source: Surface, values: Mapping[str, Value]) -> Surface | None:
    pixel, (width, height), tiles = source.format, source.size, int(number(values, "tiles"))
    if pixel.sample != "uint8":
        return None
    extra_px = bool(width % tiles or height % tiles)
    in_words = device.like_gpu and pixel.channels == 1 and not (extra_px or width % (4 * tiles))
    count, make_tables, equalise = (
        device.kernel("tone/clahe.cl", name, CHANNELS=pixel.channels, BITS=8, IN_WORDS=in_words)
        for name in ("count", "make_tables", "equalise")
    )
    groups, items = (_GROUPS_ON_GPU, 256) if device.like_gpu else (_GROUPS_ON_CPU, 1)
    bands = max(min(groups // tiles**2, height // tiles // 8), 1)
    counts, cells = (device.buffer(n * _TABLE_BYTES) for n in (tiles**2 * bands, (tiles + 1) ** 2))
    result = device.surface(source.rect, pixel)

    group = device.fit_group(count, items)
    device.launch(
        count, (tiles * group[0], tiles * bands), group, source, counts, width, height, tiles, bands
    )
    group, clip = device.fit_group(make_tables, items), number(values, "clip")
    device.launch(
        make_tables, (tiles * group[0], tiles), group, counts, cells, width, height, tiles, bands, clip
    )
    tiles_per_px = floats(1 / (width // tiles + extra_px), 1 / (height // tiles + extra_px))
    arguments = source, result, cells, width, height, tiles, tiles_per_px
    device.launch_runs(equalise, source.size.divided(4 if in_words else 1, 1), *arguments, group=(64, 4))
    return result

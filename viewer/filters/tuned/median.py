"""The median: sorting networks for small windows, and histograms for the rest."""

from __future__ import annotations

import functools
from collections.abc import Mapping

from viewer.base.geometry import Size
from viewer.filters.parameter import Value
from viewer.filters.tuned import median_histograms
from viewer.filters.tuned.networks import median_code
from viewer.picture.pixels import PixelFormat
from viewer.runtime import transfer
from viewer.runtime.device import Device
from viewer.runtime.drivers.opencl import cl
from viewer.runtime.surface import Surface

# By the window's size. Larger tiles share more work, but need more registers and take longer to compile.
GPU_TILES = {size: Size(4 if size in (5, 7) else 2, 4) for size in range(3, 17, 2)}
CPU_TILES = {size: Size(1, 8 if size in (5, 7, 9) else 4) for size in range(3, 17, 2)}

_GROUP = (64, 2)
_BAND_HEIGHT = 16
_WIDEST_VECTOR_BYTES = 64


def run(device: Device, source: Surface, values: Mapping[str, Value]) -> Surface:
    size = values["size"]
    assert isinstance(size, int)
    if size in CPU_TILES and not device.like_gpu:
        return _run_on_cpu(device, source, size)
    result = device.surface(source.rect, source.format)
    (_run_on_gpu if size in GPU_TILES else median_histograms.run)(device, source, result, size)
    return result


def _run_on_gpu(device: Device, source: Surface, result: Surface, size: int) -> None:
    pixel, tile, (width, height) = source.format, GPU_TILES[size], source.size
    units = _units(pixel, size)
    pairs = _paired_instructions(device.info, pixel.sample_bytes)
    defines = _network_defines(pixel, pixel.lanes, size, tile)
    kernel = device.kernel("rank/network_gpu.cl", "median", None, UNITS=units, **defines, **pairs)
    stacked_tiles = 2 if pixel.lanes == 1 and not pixel.is_float else 1
    grid = -(-width // tile.width) * units, -(-height // (tile.height * stacked_tiles))
    device.launch(kernel, grid, device.fit_group(kernel, *_GROUP), source, result, width, height)


def _run_on_cpu(device: Device, source: Surface, size: int) -> Surface:
    pixel, tile, (samples, lanes) = source.format, CPU_TILES[size], source.samples
    kernel = device.kernel(
        "rank/network_cpu.cl", "median", None, **_network_defines(pixel, lanes, size, tile)
    )
    result = transfer.blank_like(device, source, lanes)
    bands = -(-source.size.height // _BAND_HEIGHT)
    # Enough for each row that the network reads or writes.
    patch_bytes = (2 * tile.height + size) * (_WIDEST_VECTOR_BYTES + size * pixel.device_bytes)
    patches = device.buffer(bands * patch_bytes)
    device.launch(
        kernel, (bands,), (1,), samples, result.samples[0], *source.size, _BAND_HEIGHT, patches, patch_bytes
    )
    return result


@functools.cache
def _network_defines(pixel: PixelFormat, lanes: int, size: int, tile: Size) -> Mapping[str, int | str]:
    return {
        "BITS": 8 * pixel.sample_bytes,
        "LANES": lanes,
        "SIZE": size,
        "TILE_WIDTH": tile.width,
        "TILE_HEIGHT": tile.height,
        "NETWORK": median_code(size, tile),
    }


def _units(pixel: PixelFormat, size: int) -> int:
    """How many work-items of a GPU share a pixel."""
    if pixel.is_float:
        return pixel.lanes
    return 1 if pixel.lanes < 4 or (pixel.sample == "uint8" and size == 3) else 2


@functools.cache
def _paired_instructions(device: cl.Device, sample_bytes: int) -> Mapping[str, str]:
    """How an NVIDIA card can compare two samples at once. Bytes, read as tiny halves, keep their order."""
    if "cl_nv_device_attribute_query" not in device.extensions:
        return {}
    if device.compute_capability_major_nv >= 9:
        return {"PTX_PAIR": '"u16x2"'}
    return {"PTX_PAIR": '"f16x2"'} if device.compute_capability_major_nv == 8 and sample_bytes == 1 else {}

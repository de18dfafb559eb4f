"""The median: sorting networks for small windows, and histograms for the rest."""

from __future__ import annotations

from collections.abc import Mapping

from viewer.compute.device import Device
from viewer.compute.driver import cl
from viewer.compute.surface import Surface
from viewer.compute.tuned import median_histograms
from viewer.compute.tuned.networks import median_code
from viewer.model.geometry import Size
from viewer.model.parameter import Value
from viewer.model.pixels import PixelFormat

# By the window's size. Larger tiles share more work, but need more registers and take longer to compile.
GPU_TILES = {3: Size(1, 8)} | dict.fromkeys(range(5, 17, 2), Size(2, 4))
CPU_TILES = {size: Size(1, 8 if size in (5, 7, 9) else 4) for size in range(3, 17, 2)}
_GROUP = (64, 2)
_BAND_HEIGHT = 16
_WIDEST_VECTOR_BYTES = 64


def run(device: Device, source: Surface, values: Mapping[str, Value]) -> Surface:
    size = values["size"]
    assert isinstance(size, int)
    result = device.surface(source.rect, source.format)
    if size not in (GPU_TILES if device.like_gpu else CPU_TILES):
        median_histograms.run(device, source, result, size)
    elif device.like_gpu:
        _run_on_gpu(device, source, result, size)
    else:
        _run_on_cpu(device, source, result, size)
    return result


def _run_on_gpu(device: Device, source: Surface, result: Surface, size: int) -> None:
    pixel, tile, (width, height) = source.format, GPU_TILES[size], source.size
    kernel = _kernel(device, "rank/network_gpu.cl", pixel, size, tile, **_paired_instructions(device, pixel))
    units = pixel.lanes if pixel.is_float else max(pixel.lanes // 2, 1)
    rows = tile.height * (2 if pixel.lanes == 1 and not pixel.is_float else 1)
    grid = -(-width // tile.width) * units, -(-height // rows)
    device.launch(kernel, grid, device.fit_group(*_GROUP), source, result, width, height)


def _run_on_cpu(device: Device, source: Surface, result: Surface, size: int) -> None:
    pixel, tile = source.format, CPU_TILES[size]
    kernel = _kernel(device, "rank/network_cpu.cl", pixel, size, tile)
    bands = -(-source.size.height // _BAND_HEIGHT)
    patch_bytes = (2 * tile.height + size) * (_WIDEST_VECTOR_BYTES + size * pixel.device_bytes)
    patches = device.buffer(bands * patch_bytes)
    device.launch(kernel, (bands,), (1,), source, result, *source.size, _BAND_HEIGHT, patches, patch_bytes)


def _kernel(
    device: Device, file: str, pixel: PixelFormat, size: int, tile: Size, **defines: str
) -> cl.Kernel:
    return device.kernel(
        file,
        "median",
        None,
        BITS=8 * pixel.sample_bytes,
        LANES=pixel.lanes,
        SIZE=size,
        TILE_WIDTH=tile.width,
        TILE_HEIGHT=tile.height,
        NETWORK=median_code(size, tile),
        **defines,
    )


def _paired_instructions(device: Device, pixel: PixelFormat) -> dict[str, str]:
    """How an NVIDIA card can compare two samples at once. Bytes, read as tiny halves, keep their order."""
    if pixel.is_float or "cl_nv_device_attribute_query" not in device.info.extensions:
        return {}
    generation = device.info.compute_capability_major_nv
    if generation >= 9:
        return {"PTX_PAIR": '"u16x2"'}
    return {"PTX_PAIR": '"f16x2"'} if generation == 8 and pixel.sample == "uint8" else {}

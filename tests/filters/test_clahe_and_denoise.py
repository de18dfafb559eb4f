"""Against NumPy versions of OpenCV's two algorithms. `python -m benchmarks` compares with OpenCV itself."""

import numpy as np
import pytest
from scipy import ndimage

from tests.support.blurs import joined, split
from tests.support.pictures import GREY8, RGB8, RGBA8, largest_difference, noise
from tests.support.rendering import capacity, render_on
from viewer.filters.tuned import clahe, denoise
from viewer.picture.pixels import PixelFormat
from viewer.runtime.device import Device

GREY16, GREY_FLOAT = PixelFormat(1, "uint16"), PixelFormat(1, "float32")


def scene(width, height, pixel):
    """Shading, an edge and a little grain."""
    y, x = np.indices((height, width))
    shade = 0.2 + 0.4 * (x > width / 2) + 0.2 * np.sin(y / 9)
    grain = np.atleast_3d(noise(width, height, pixel)) / pixel.full_scale
    values = (shade[..., None] + 0.08 * grain).reshape(pixel.shape(width, height))
    return (values * pixel.full_scale).astype(pixel.sample)


def equalised(grey, clip, tiles):
    levels, (height, width) = np.iinfo(grey.dtype).max + 1, grey.shape
    is_even = height % tiles == width % tiles == 0
    padded = grey if is_even else np.pad(grey, [(0, tiles - side % tiles) for side in grey.shape], "reflect")
    tile_h, tile_w = (side // tiles for side in padded.shape)
    tables = np.empty((tiles, tiles, levels))
    for j, i in np.ndindex(tiles, tiles):
        tile = padded[j * tile_h :, i * tile_w :][:tile_h, :tile_w]
        counts = np.bincount(tile.ravel(), minlength=levels)
        if clip:
            counts = np.minimum(counts, max(int(clip * tile.size / levels), 1))
            share, rest = divmod(tile.size - counts.sum(), levels)
            counts += share
            counts[:: levels // max(rest, 1)][:rest] += 1
        tables[j, i] = np.rint(
            counts.cumsum().astype(np.float32) * (np.float32(levels - 1) / np.float32(tile.size))
        )
    y, x = np.indices(grey.shape)
    return ndimage.map_coordinates(
        tables, [y / tile_h - 0.5, x / tile_w - 0.5, grey], order=1, mode="nearest"
    )


@pytest.mark.parametrize(("pixel", "is_tuned"), [(GREY8, True), (GREY8, False), (GREY16, False)], ids=str)
@pytest.mark.parametrize(
    ("size", "clip", "tiles"), [((160, 96), 2, 4), ((131, 96), 3.5, 3), ((70, 41), 0, 1), ((3, 1), 2, 5)]
)
def test_clahe_is_opencvs(each_device, monkeypatch, pixel, is_tuned, size, clip, tiles):
    if not is_tuned:
        monkeypatch.setattr(clahe, "run", lambda *_: None)
    pixels = scene(*size, pixel)
    result = render_on(each_device, pixels, filters=[f"clahe:clip={clip},tiles={tiles}"])
    assert largest_difference(result, equalised(pixels, clip, tiles)) <= 0.52


def test_clahe_gives_each_channel_what_the_luma_gains(each_device):
    pixels = scene(131, 70, RGBA8)
    luma = np.floor(pixels[..., :3] @ [13933, 46871, 4732] / 65536 + 0.5).astype(np.uint8)
    expected = pixels + (equalised(luma, 2, 8) - luma)[..., None] * (1, 1, 1, 0)
    assert (
        largest_difference(render_on(each_device, pixels, filters=["clahe"]), expected.clip(0, 255)) <= 0.52
    )


def test_clahe_takes_floats_from_0_to_1_as_16_bits(device):
    deep = scene(64, 48, GREY16)
    result = render_on(device, (deep / 65535).astype(np.float32), filters=["clahe:tiles=2"])
    assert largest_difference(result * 65535, equalised(deep, 2, 2)) <= 0.52


def non_local_means(pixels, strength, patch, search):
    colour, alpha = split(pixels)
    halo, reach = patch // 2 + search // 2, search // 2
    padded = np.pad(np.dstack([colour * alpha, alpha]), [(halo, halo), (halo, halo), (0, 0)], "edge")
    total = 0
    for shift in np.ndindex(search, search):
        other = np.roll(padded, np.subtract(shift, reach), (0, 1))
        unlike = ndimage.uniform_filter(((other - padded)[..., :-1] ** 2).mean(axis=2), patch)
        likeness = np.exp(-unlike / (strength / 255) ** 2)
        total = total + (32 * likeness - 0.0315).clip(0, likeness)[..., None] * other
    total = total[halo:-halo, halo:-halo]
    return joined(np.where(alpha == 0, colour, total[..., :-1] / total[..., -1:].clip(1e-30)), alpha, pixels)


@pytest.mark.parametrize(
    ("pixel", "patch", "search"),
    [(RGB8, 7, 21), (PixelFormat(2, "uint16"), 3, 35), (GREY_FLOAT, 9, 3)],
    ids=str,
)
def test_denoise_is_non_local_means(each_device, pixel, patch, search):
    for size in (1, 1), (131, 19):
        pixels = scene(*size, pixel)
        if pixel.has_alpha:
            pixels[5:9, 5:9, -1] = 0
        result = render_on(each_device, pixels, filters=[f"denoise:patch={patch},search={search}"])
        # A float sum of 35 x 35 terms is off by about a third of a 16-bit level, before the rounding.
        tolerance = {"uint8": 0.51, "uint16": 1, "float32": 2e-6}[pixel.sample]
        assert largest_difference(result, non_local_means(pixels, 8, patch, search)) <= tolerance


def test_the_plain_denoise_kernel_is_the_same(device, monkeypatch):
    monkeypatch.setattr(denoise, "run", lambda *_: None)
    pixels = scene(30, 19, RGBA8)
    result = render_on(device, pixels, filters=["denoise:search=7"])
    assert largest_difference(result, non_local_means(pixels, 8, 7, 7)) <= 0.51


def test_denoise_removes_grain_and_keeps_an_edge(device):
    clean = np.tile(np.repeat([60, 180], 30)[:, None], (40, 1, 3))
    grainy = (clean + np.random.default_rng(0).normal(0, 8, clean.shape)).round().astype(np.uint8)
    assert (render_on(device, grainy, filters=["denoise"]) - clean).std() < 2
    np.testing.assert_array_equal(render_on(device, grainy, filters=["denoise:strength=0"]), grainy)


@pytest.mark.parametrize(
    ("option", "pixel"),
    [
        ("denoise:patch=9,search=5", GREY_FLOAT),
        ("clahe", GREY8),
        ("adjust:contrast=0.5", PixelFormat(4, "float32")),
        ("curves:red=0 1 1 0", RGB8),
    ],
    ids=str,
)
def test_tiles_give_the_pixels_of_the_whole(each_device, option, pixel):
    pixels = scene(150, 70, pixel)
    whole = render_on(each_device, pixels, filters=[option])
    with capacity(each_device, tile_pixels=2500):
        np.testing.assert_array_equal(render_on(each_device, pixels, filters=[option]), whole)


@pytest.mark.parametrize("option", ["denoise:patch=9,search=5", "clahe", "adjust:contrast=0.5"])
def test_the_vector_width_that_this_machine_does_not_use(device, other_device, option):
    usual = other_device if device.like_gpu else device
    other, pixels = Device(usual.info, like_gpu=False), scene(131, 40, RGB8)
    other.run_width = 24 - other.run_width
    results = (render_on(each, pixels, filters=[option]) for each in (usual, other))
    assert largest_difference(*results) <= 1

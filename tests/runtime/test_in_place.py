"""A CPU's kernels read a program's array where it lies, so they must touch nothing on either side of it."""

import ctypes
import mmap

import numpy as np
import pytest

from tests.support import blurs
from tests.support.pictures import GREY8, RGB8, RGBA8, largest_difference, noise
from tests.support.rendering import render_on
from viewer.editing.edit import EDGES, Edit
from viewer.engine.stages import FilterLibrary
from viewer.picture.pixels import PixelFormat
from viewer.pipeline.download import to_array
from viewer.pipeline.export import edited
from viewer.pipeline.source import Resident
from viewer.runtime import transfer
from viewer.runtime.device import Device

TURNS = [
    {"rotate": angle, "interp": "linear", "edge": edge, "canvas": "same"}
    for angle in (0.1, 30, 179.9)
    for edge in EDGES
]
FILTERS = [
    {"filters": [option]}
    for option in ("median", "erode:size=5", "erode:size=21", "box:size=5", "box:size=31", "gaussian:sigma=2")
]
CASES = [
    (RGB8, [*TURNS, *FILTERS, {"flip": "hv"}]),
    (GREY8, TURNS + FILTERS),
    (RGBA8, FILTERS),
    (PixelFormat(3, "uint16"), TURNS),
    (PixelFormat(3, "float32"), [*TURNS, FILTERS[-1]]),
]


def fenced(pixels):
    """A copy that fills whole pages, between two pages that cannot be read."""
    page = mmap.PAGESIZE
    assert pixels.nbytes % page == 0
    memory = np.frombuffer(mmap.mmap(-1, pixels.nbytes + 2 * page), np.uint8)
    for fence in memory[:page], memory[-page:]:
        assert ctypes.CDLL(None).mprotect(ctypes.c_void_p(fence.ctypes.data), ctypes.c_size_t(page), 0) == 0
    copy = memory[page:-page].view(pixels.dtype).reshape(pixels.shape)
    copy[...] = pixels
    return copy


@pytest.fixture(scope="module")
def cpu(device, other_device):
    return other_device if device.like_gpu else device


@pytest.fixture(scope="module")
def other_width(cpu):
    other = Device(cpu.info, like_gpu=False)
    other.run_width = 24 - other.run_width
    return other


def assert_same_as_padded(device, pixels, edits):
    """The reference is resident, and so padded if it is RGB."""
    padded = Resident(device, transfer.upload(device, pixels))
    for options in edits:
        edit = Edit(**options)
        expected = to_array(edited(padded, FilterLibrary(device).stages(edit), edit))
        np.testing.assert_array_equal(render_on(device, pixels, **options), expected, str(options))


@pytest.mark.parametrize(("pixel", "edits"), CASES, ids=[str(pixel) for pixel, _ in CASES])
def test_an_array_between_unreadable_pages(cpu, pixel, edits):
    for width, height in (256, mmap.PAGESIZE // 256), (1, mmap.PAGESIZE), (67, mmap.PAGESIZE):
        assert_same_as_padded(cpu, fenced(noise(width, height, pixel)), edits)


def test_packed_rgb_with_the_other_width_of_vector(other_width):
    pixels = fenced(noise(256, mmap.PAGESIZE // 256, RGB8))
    assert_same_as_padded(other_width, pixels, [TURNS[4], FILTERS[-1]])


@pytest.mark.parametrize("pixel", [RGB8, RGBA8, PixelFormat(2, "uint8")], ids=str)
@pytest.mark.parametrize("size", [3, 17, 101])
def test_running_sums_with_each_number_of_samples_to_a_pixel(cpu, pixel, size):
    for pixels in noise(133, 70, pixel), noise(3, 5, pixel):
        result = render_on(cpu, pixels, filters=[f"box:size={size}"])
        assert largest_difference(result, blurs.box(pixels, size)) <= 0.501


@pytest.mark.parametrize("pixel", [RGB8, PixelFormat(3, "float32")], ids=str)
def test_blurs_of_packed_rgb_round_as_those_of_padded_rgb(cpu, pixel):
    options = "gaussian:sigma=0.3", "gaussian:sigma=5", "unsharp:sigma=100", "box:size=7"
    for width, height in (1, 1), (2, 3), (2900, 9):
        assert_same_as_padded(cpu, noise(width, height, pixel), [{"filters": [each]} for each in options])

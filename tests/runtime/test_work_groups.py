"""Every built-in kernel gives the same pixels where work-groups must be small."""

import math
import os
import pickle
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from numpy.testing import assert_allclose, assert_array_equal

from benchmarks.built_ins import JOBS, filtered, noise
from tests.support.pictures import RGB8, RGBA8
from tests.support.regions import plain_copy
from viewer.picture.pixels import PixelFormat
from viewer.runtime.device import Device
from viewer.runtime.drivers.opencl import cl
from viewer.runtime.selection import choose_device

LIMIT = 64
# RGB is repacked on the way, and a large median sorts deep samples first.
CASES = [*((name, RGBA8) for name in JOBS), ("invert", RGB8), ("median:size=17", PixelFormat(1, "uint16"))]
FAMILIES = pytest.mark.parametrize("like_gpu", [False, True], ids=["cpu kernels", "gpu kernels"])
POCL = "Portable Computing Language"


def results(device):
    return [JOBS[name](device, noise(pixel)) for name, pixel in CASES]


def assert_same(got, expected):
    for (name, pixel), ours, theirs in zip(CASES, got, expected, strict=True):
        if name == "difference":  # Its floats are summed in an order that follows the groups.
            assert_allclose(ours, theirs, rtol=1e-6)
        else:
            assert_array_equal(ours, theirs, f"{name}, {pixel}")


@pytest.fixture
def gpu_kernels(device, other_device):
    """The device that runs the GPU's family, whose kernels have their groups' widths compiled in."""
    return device if device.like_gpu else other_device


def refuse_groups(monkeypatch, is_refused):
    """A double of a driver that refuses a launch if `is_refused(kernel, group)`."""
    enqueue = cl.enqueue_nd_range_kernel

    def checked(queue, kernel, grid, group, *rest):
        assert not is_refused(kernel, group), f"{kernel.function_name} was launched in groups of {group}"
        return enqueue(queue, kernel, grid, group, *rest)

    monkeypatch.setattr(cl, "enqueue_nd_range_kernel", checked)


def limit_kernels(monkeypatch, limit_of):
    """A double of a driver whose built kernels allow only `limit_of(kernel)` work-items to a group."""
    ask = cl.Kernel.get_work_group_info

    def answer(kernel, question, device):
        is_limit = question == cl.kernel_work_group_info.WORK_GROUP_SIZE
        return limit_of(kernel) if is_limit else ask(kernel, question, device)

    monkeypatch.setattr(cl.Kernel, "get_work_group_info", answer)
    refuse_groups(monkeypatch, lambda kernel, group: math.prod(group) > limit_of(kernel))


@FAMILIES
def test_a_device_that_allows_64(like_gpu, tmp_path):
    expected = results(Device(choose_device(POCL), like_gpu=like_gpu))
    subprocess.run(
        [sys.executable, "-m", "tests.runtime.test_work_groups", tmp_path / "results", str(like_gpu)],
        cwd=Path(__file__).parents[2],
        env=os.environ | {"POCL_MAX_WORK_GROUP_SIZE": str(LIMIT)},
        check=True,
        timeout=300,
    )
    limit, got = pickle.loads((tmp_path / "results").read_bytes())
    assert limit == LIMIT
    assert_same(got, expected)


def test_kernels_that_allow_less_than_their_device(each_device, monkeypatch):
    assert each_device.info.max_work_group_size > LIMIT
    expected = results(each_device)
    limit_kernels(monkeypatch, lambda _: LIMIT)
    assert_same(results(each_device), expected)


@pytest.mark.parametrize(
    ("option", "name", "limit"),
    [
        ("erode", "along_rows", 96),
        ("erode", "down_columns", 96),
        ("gaussian", "blur_at_once", 96),
        ("median:size=17", "find_medians", 48),
    ],
)
def test_one_kernel_of_a_program_with_an_odd_limit(gpu_kernels, monkeypatch, option, name, limit):
    expected = filtered(option, gpu_kernels, noise(RGBA8))
    limit_kernels(monkeypatch, lambda kernel: limit if kernel.function_name == name else 256)
    assert_array_equal(filtered(option, gpu_kernels, noise(RGBA8)), expected)


def test_a_device_whose_groups_are_one_row(each_device, monkeypatch, tmp_path):
    users_filter = str(plain_copy("sobel", tmp_path))
    expected, users_expected = results(each_device), filtered(users_filter, each_device, noise(RGBA8))
    monkeypatch.setattr(each_device, "group_limits", replace(each_device.group_limits, sides=(LIMIT, 1, 1)))
    refuse_groups(monkeypatch, lambda _, group: group[0] > LIMIT or math.prod(group[1:]) > 1)
    assert_same(results(each_device), expected)
    assert_array_equal(filtered(users_filter, each_device, noise(RGBA8)), users_expected)


@pytest.mark.parametrize("option", ["gaussian", "median:size=17"])
def test_a_device_with_16_kib_of_local_memory(gpu_kernels, monkeypatch, option):
    def needs_more(kernel, _):
        used_bytes = kernel.get_work_group_info(cl.kernel_work_group_info.LOCAL_MEM_SIZE, gpu_kernels.info)
        return used_bytes > 16 << 10

    expected = filtered(option, gpu_kernels, noise(RGBA8))
    monkeypatch.setattr(gpu_kernels, "group_limits", replace(gpu_kernels.group_limits, local_bytes=16 << 10))
    refuse_groups(monkeypatch, needs_more)
    assert_array_equal(filtered(option, gpu_kernels, noise(RGBA8)), expected)


if __name__ == "__main__":
    pocl = Device(choose_device(POCL), like_gpu=sys.argv[2] == "True")
    Path(sys.argv[1]).write_bytes(pickle.dumps((pocl.info.max_work_group_size, results(pocl))))

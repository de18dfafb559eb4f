"""A program's own arrays. CUDA's driver is a double over host memory; test_cuda.py has the real one."""

import ctypes
import gc
import itertools
import struct

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import viewer
from tests.support.pictures import RGB8, noise
from viewer.arrays import cuda_arrays, dlpack
from viewer.arrays.copy_plan import CopyPlan
from viewer.arrays.strided import Strided
from viewer.base import notices
from viewer.runtime import transfer
from viewer.runtime.device import shared_device
from viewer.runtime.drivers import cuda
from viewer.runtime.drivers.opencl import cl

EDIT = viewer.Edit(rotate=90, filters=["median"])
PIXELS = noise(13, 9, RGB8)


def layout_of(array):
    return Strided(array.ctypes.data, array.shape, array.strides, array.dtype.name)


class HostCuda:
    def __getattr__(self, name):
        return lambda *arguments: 0

    def cuMemcpy(self, destination, source, count):  # noqa: N802
        ctypes.memmove(destination.value, source.value, count.value)
        return 0

    def cuMemcpy2DUnaligned_v2(self, packed):  # noqa: N802
        source, source_pitch, destination, pitch, width, height = struct.unpack("=32xQ8xQ32xQ8x3Q", packed)
        assert min(source_pitch, pitch) >= width
        for row in range(height):
            ctypes.memmove(destination + row * pitch, source + row * source_pitch, width)
        return 0


class ByInterface:
    def __init__(self, array):
        self.array, self.__cuda_array_interface__ = array, array.__array_interface__

    def __array__(self):
        pytest.fail("it was fetched")


class ByDlpack:
    def __init__(self, array):
        self.array, self.__dlpack__ = array, array.__dlpack__

    def __dlpack_device__(self):
        return 2, 0

    __array__ = ByInterface.__array__


@pytest.fixture
def host_cuda(monkeypatch):
    monkeypatch.setattr(cuda, "library", HostCuda)
    monkeypatch.setattr(cuda, "is_same_card", lambda ordinal, device: False)
    shared_device(None)._attachments.clear()
    yield
    shared_device(None)._attachments.clear()
    cuda.primary_context.cache_clear()
    cuda_arrays._device_on.cache_clear()


@settings(max_examples=300)
@given(
    order=st.permutations(range(3)),
    steps=st.tuples(*[st.sampled_from([1, 1, -1, 2, -3])] * 3),
    lengths=st.tuples(st.integers(1, 5), st.integers(1, 5), st.integers(1, 4)),
    margin=st.sampled_from([0, 0, 1]),
    may_take_gaps=st.booleans(),
)
def test_a_copy_plan_moves_every_sample_and_a_write_moves_no_other(
    order, steps, lengths, margin, may_take_gaps
):
    shape = [length * abs(step) + margin for length, step in zip(lengths, steps, strict=True)]
    whole = np.arange(np.prod(shape), dtype=np.uint16).reshape([shape[axis] for axis in order])
    view = whole.transpose(np.argsort(order))[:: steps[0], :: steps[1], :: steps[2]][
        tuple(map(slice, lengths))
    ]
    plan = CopyPlan.of(layout_of(view), may_take_gaps=may_take_gaps)
    staged = np.zeros(plan.staged_bytes, np.uint8)
    for (address, offset), row in itertools.product(plan.copies(), range(plan.height)):
        assert 0 <= address + row * plan.pitch_bytes - whole.ctypes.data <= whole.nbytes - plan.width_bytes
        to = staged.ctypes.data + offset + row * plan.width_bytes
        ctypes.memmove(to, address + row * plan.pitch_bytes, plan.width_bytes)
    assert_array_equal(
        np.ndarray(view.shape, np.uint16, staged, plan.staged.start, plan.staged.strides), view
    )
    assert may_take_gaps or plan.staged_bytes == view.nbytes


def test_a_dense_picture_takes_one_copy_and_a_plane_of_a_volume_leaves_the_volume():
    for picture in Strided.dense(0, (3, 2160, 3840), "uint8").as_picture("CYX"), layout_of(PIXELS[::-1]):
        plan = CopyPlan.of(picture, may_take_gaps=False)
        assert (plan.copy_count, plan.height) == (1, 1)
    plane = Strided.dense(0, (2000, 2000, 2000), "float32").as_picture("YXZ", {"Z": 7})
    assert CopyPlan.of(plane, may_take_gaps=True).staged_bytes == 2000 * 2000 * 4


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int32", "float16", "float64"])
def test_dlpack_describes_numpys_own_arrays(dtype):
    view = np.zeros((5, 6, 3), dtype)[1:, ::-2]
    assert dlpack.layout_of(view.__dlpack__()) == layout_of(view)


@pytest.mark.parametrize("kind", [ByInterface, ByDlpack])
def test_cuda_arrays_go_through_the_host_where_nothing_is_shared_and_say_so_once(host_cuda, kind):
    heard, expected = [], viewer.render(PIXELS, EDIT)
    with notices.Audience(heard.append).listening():
        flipped = PIXELS[::-1, :, ::-1].copy()
        assert_array_equal(viewer.render(kind(flipped[::-1, :, ::-1]), EDIT), expected, strict=True)
        whole = np.full((3, 20, 20), 7, np.uint8)
        out = kind(whole[:, 2:15, 18:0:-2])
        assert viewer.render(kind(PIXELS.transpose(2, 0, 1).copy()), EDIT, axes="CHW", out=out) is out
    assert_array_equal(out.array, expected.transpose(2, 0, 1))
    out.array[:] = 7
    assert (whole == 7).all()
    assert ["through the host" in notice.text for notice in heard] == [True]


def test_an_immutable_array_is_refused_as_out_though_dlpack_cannot_say_so(host_cuda):
    out = ByDlpack(np.zeros_like(PIXELS))
    out.__cuda_array_interface__ = {"data": (out.array.ctypes.data, True)}
    with pytest.raises(viewer.UsageError, match="read-only"):
        viewer.render(PIXELS, out=out)
    assert not out.array.any()


def test_bfloat16_is_read_exactly_and_written_to_the_nearest(host_cuda, monkeypatch):
    def as_bfloat16(interface):
        return layout._replace(start=interface["data"][0], dtype="bfloat16")

    bits = np.uint16([[0x3F80, 0xC2F7, 0x7F80, 0x0000, 0x7FC0]])
    layout = layout_of(bits)
    monkeypatch.setattr(cuda_arrays, "_from_interface", as_bfloat16)
    assert_array_equal(viewer.render(ByInterface(bits)), np.float32([[1, -123.5, np.inf, 0, np.nan]]))
    exact = np.uint32([[0x3F808000, 0x3F818000, 0x3F808001, 0xFF800000, 0x7FFFFFFF]]).view(np.float32)
    viewer.render(exact, out=ByInterface(bits))
    assert bits.tolist() == [[0x3F80, 0x3F82, 0x3F81, 0xFF80, 0x7FC0]]


def test_a_pyopencl_array_comes_back_on_its_own_queue(device):
    import pyopencl.array

    queue, expected = cl.CommandQueue(cl.Context([device.info])), viewer.render(PIXELS, EDIT)
    planes = pyopencl.array.to_device(queue, PIXELS.transpose(2, 0, 1).copy())
    result = viewer.render(planes, EDIT, axes="chw")
    assert result.queue == queue
    assert_array_equal(result.get(), expected.transpose(2, 0, 1), strict=True)
    assert_array_equal(viewer.render(planes, EDIT, axes="CHW", at={"c": 1}).get(), expected[..., 1])
    assert_array_equal(viewer.render(planes[None], EDIT, axes="NCHW").get(), result.get()[None], strict=True)
    out = pyopencl.array.zeros(queue, expected.shape, np.uint8)
    assert viewer.render(PIXELS, EDIT, out=out) is out
    assert_array_equal(out.get(), expected)
    with pytest.raises(viewer.UsageError, match="axes='CHW'"):
        viewer.render(planes)
    with pytest.raises(viewer.UsageError, match="at='z=0'"):
        viewer.render(planes, axes="ZYX")


def test_numpy_takes_out_and_axes():
    pixels = noise(400, 300, RGB8)
    planes = pixels.transpose(2, 0, 1).copy()
    assert_array_equal(viewer.render(planes, flip="v", axes="CHW"), planes[:, ::-1], strict=True)
    assert viewer.render(planes[:1], axes="CHW").shape == (1, 300, 400)
    batch = planes[None].copy()
    assert viewer.render(batch, axes="NCHW").shape == batch.shape
    assert_array_equal(viewer.render(batch, flip="v", axes="NCHW", out=batch), planes[None, :, ::-1])
    out = pixels.copy()
    assert viewer.render(out, flip="h", out=out) is out
    assert_array_equal(out, pixels[:, ::-1])
    half = viewer.render(np.float32([[0.5, 3]]), out=np.empty((1, 2, 1), np.float16))
    assert half.tolist() == [[[0.5], [3]]]


@pytest.mark.parametrize(
    ("out", "message"),
    [
        (np.empty((9, 13), np.uint8), r"shape, \(9, 13, 3\)"),
        (np.empty((9, 13, 3), np.float32), "must hold uint8"),
        (np.broadcast_to(np.uint8(0), (9, 13, 3)), "read-only"),
        (np.lib.stride_tricks.as_strided(np.empty(40, np.uint8), (9, 13, 3), (0, 3, 1)), "broadcast"),
        ([], "must be an array"),
    ],
)
def test_a_wrong_out_is_refused(out, message):
    with pytest.raises(viewer.UsageError, match=message):
        viewer.render(PIXELS, out=out)


def test_large_arrays_of_any_strides_go_up_and_down_unchanged(each_device):
    pixels = np.random.default_rng(0).integers(0, 65536, (3, 1201, 1400), np.uint16).transpose(1, 2, 0)[::-1]
    surface = transfer.upload(each_device, pixels)
    assert_array_equal(transfer.download(each_device, surface), pixels)
    assert_array_equal(transfer.download(each_device, surface, out=np.empty_like(pixels)), pixels)


def test_a_steady_loop_allocates_nothing_and_spares_the_results_that_are_kept(each_device):
    def flipped(pixels):
        surface = transfer.copied(each_device, transfer.upload(each_device, pixels[::-1]))
        return transfer.download(each_device, surface, consume=True)

    pixels, other = noise(640, 480), noise(640, 480, seed=1)
    kept = flipped(pixels)[1:]
    gc.collect()
    addresses = {flipped(other).ctypes.data for _ in range(4)}
    allocations = each_device.pool.allocations
    assert {flipped(other).ctypes.data for _ in range(8)} <= addresses
    assert each_device.pool.allocations == allocations
    assert_array_equal(kept, pixels[::-1][1:])

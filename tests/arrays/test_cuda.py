"""CuPy's and PyTorch's arrays, on NVIDIA's own driver."""

import gc
import os
import subprocess

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import viewer
from tests.support.pictures import RGB8, noise
from viewer.runtime.device import shared_device
from viewer.runtime.drivers import external_memory

pytestmark = pytest.mark.gpu

EDIT = viewer.Edit(rotate=30, filters=["median"])
PIXELS = noise(641, 479, RGB8)
VIEWS = [
    np.s_[:],
    np.s_[::-1, ::-1, ::-1],
    np.s_[5:200, 7:300],
    np.s_[::2, ::3],
    np.s_[..., 1],
    np.s_[:1, :1],
]


@pytest.fixture(scope="module")
def cupy():
    return pytest.importorskip("cupy")


@pytest.fixture(scope="module")
def torch():
    torch = pytest.importorskip("torch")
    if not torch.cuda.is_available():
        pytest.skip("PyTorch finds no card")
    return torch


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "int32", "float16", "float32", "float64", "bool"])
def test_cupy_arrays_of_any_strides_give_numpys_pixels_and_stay_on_the_card(cupy, dtype):
    pixels, device = PIXELS.astype(dtype), shared_device(None)
    for view in VIEWS:
        expected, before = viewer.render(pixels[view], EDIT), device.host_bytes
        result = viewer.render(cupy.asarray(pixels)[view], EDIT)
        assert device.host_bytes == before
        assert_array_equal(result.get(), expected, strict=True)


@pytest.mark.parametrize("view", VIEWS)
def test_out_is_written_and_its_gaps_are_not(cupy, view):
    whole, expected = cupy.full(PIXELS.shape, 7, np.uint8), np.full_like(PIXELS, 7)
    viewer.render(cupy.asarray(PIXELS)[view], flip="h", out=whole[view])
    expected[view] = PIXELS[view][:, ::-1]
    assert_array_equal(whole.get(), expected)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32"])
def test_a_tensor_with_channels_first_that_requires_grad(torch, dtype):
    tensor = torch.rand(3, 120, 161, device="cuda").to(getattr(torch, dtype)).requires_grad_()
    expected = viewer.render(tensor.detach().float().cpu().numpy(), EDIT, axes="CHW")
    result = viewer.render(tensor, EDIT, axes="CHW")
    assert (result.device, result.requires_grad, result.is_contiguous()) == (tensor.device, False, True)
    assert_array_equal(result.cpu().numpy(), expected, strict=True)
    out = viewer.render(tensor, EDIT, axes="CHW", out=torch.empty_like(result, dtype=tensor.dtype))
    assert torch.equal(out, result.to(tensor.dtype))
    assert_array_equal(viewer.render(tensor.cpu(), EDIT, axes="CHW"), expected, strict=True)


@pytest.mark.parametrize("is_current", [True, False])
def test_a_slow_producer_on_a_side_stream_is_waited_for(torch, is_current):
    tensor, side = torch.zeros(1080, 1920, device="cuda"), torch.cuda.Stream()
    viewer.render(tensor.add_(0), flip="h")  # Loading a kernel for the first time would wait for the stream.
    with torch.cuda.stream(side):
        torch.cuda._sleep(500_000_000)
        tensor += 1
    assert not side.query()
    with torch.cuda.stream(side if is_current else None):
        result = viewer.render(tensor, flip="h")
    with torch.cuda.stream(torch.cuda.Stream()):
        assert result.min().item() == 1


def test_an_array_of_an_unknown_library_comes_back_on_the_card(cupy):
    class Unknown:
        array = cupy.asarray(PIXELS)[::-1]
        __cuda_array_interface__ = array.__cuda_array_interface__

    assert_array_equal(cupy.asarray(viewer.render(Unknown(), flip="v")).get(), PIXELS)


def test_a_driver_that_cannot_import_memory_gives_the_same_pixels_through_the_host(cupy, caplog, monkeypatch):
    monkeypatch.setattr(external_memory, "_HANDLE_OPAQUE_FD", 0x7777)
    monkeypatch.setattr(shared_device(None), "_attachments", {})
    whole, expected = cupy.zeros(PIXELS.shape, np.uint8), np.zeros_like(PIXELS)
    for view in VIEWS:
        viewer.render(cupy.asarray(PIXELS)[view], flip="v", out=whole[view])
        expected[view] = PIXELS[view][::-1]
        assert_array_equal(whole.get(), expected)
    assert caplog.text.count("through the host") == 1


def test_a_window_shows_a_cuda_array_with_no_bytes_through_the_host(cupy):
    frame = cupy.asarray(PIXELS)
    with viewer.Window(headless=True, bare=True, size=PIXELS.shape[1::-1], backend="shared") as window:
        for _ in range(5):
            frame[:] = 255 - frame
            window.update(frame)
        assert_array_equal(window.screenshot(), 255 - PIXELS)
        assert window.report()["host_bytes_per_frame"] == 0


def test_windows_and_growing_arrays_leave_no_memory_or_descriptor_behind(cupy):
    def held():
        gc.collect()
        # The card's free memory would count other processes' too.
        query = ["nvidia-smi", "--query-compute-apps=pid,used_memory", "--format=csv,noheader,nounits"]
        mib_by_process = dict(
            line.split(",") for line in subprocess.check_output(query, text=True).splitlines()
        )
        return len(os.listdir("/proc/self/fd")), int(mib_by_process[str(os.getpid())])  # noqa: PTH208

    def show_all():
        with viewer.Window(headless=True, bare=True, size=(64, 64)) as window:
            for rows in range(1024, 4097, 1024):
                window.update(frame[:rows])

    frame = cupy.zeros((4096, 4096, 4), np.uint8)
    show_all()
    descriptors, used_mib = held()
    assert used_mib > frame.nbytes >> 20
    for _ in range(4):
        show_all()
    assert held()[0] <= descriptors
    assert held()[1] < used_mib + 64


def test_cuda_reads_a_result_that_opencl_has_pinned(cupy):
    pixels = noise(1200, 1000, RGB8)
    for count in range(8):
        assert_array_equal(
            cupy.asarray(viewer.render(pixels + count, flip="h")).get(), pixels[:, ::-1] + count
        )

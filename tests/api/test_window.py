import functools
import gc
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

import viewer
from tests.support import kernels
from tests.support.pictures import GREY8, RGB8, largest_difference, noise
from viewer.arrays.opencl_arrays import OpenclArray, read_image
from viewer.picture.pixels import as_pixels
from viewer.runtime import transfer
from viewer.runtime.drivers.opencl import cl

SIZE = 48, 32
HIDDEN = {"headless": True, "bare": True, "size": SIZE}


def from_array(device, value):
    array = OpenclArray(value)
    return array.read(device, array.layout.as_picture())


def to_device(queue, array):
    import pyopencl.array

    return pyopencl.array.to_device(queue, array)


def to_image(context, array, order, kind):
    flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
    image_format = cl.ImageFormat(getattr(cl.channel_order, order), getattr(cl.channel_type, kind))
    return cl.create_image(context, flags, image_format, shape=array.shape[1::-1], hostbuf=array)


@pytest.fixture
def window():
    with viewer.Window(**HIDDEN) as opened:
        yield opened


def test_a_buffer_may_be_reused_at_once(window):
    frame = np.empty((32, 48, 3), np.uint8)
    for seed in range(3):
        frame[:] = noise(*SIZE, RGB8, seed)
        window.update(frame)
        frame[:] = 0
        assert np.array_equal(window.screenshot(), noise(*SIZE, RGB8, seed))
    assert window.report()["frames"] >= 3


def test_frames_may_change_their_size_and_type_while_the_edit_stays(window):
    window.edit = viewer.Edit(flip="h", filters=["invert"])
    window.update(noise(7, 5))
    grey = noise(*SIZE, GREY8)
    window.update(Image.fromarray(grey))
    assert np.array_equal(window.screenshot()[..., 1], 255 - grey[:, ::-1])
    assert window.edit == viewer.Edit(flip="h", filters=["invert"])


def test_value_range():
    with viewer.Window(value_range=(100, 610), **HIDDEN) as window:
        window.update(np.full((32, 48), 300, np.int32))
        assert (window.screenshot() == 100).all()


@pytest.mark.parametrize("kind", ["array", "image"])
def test_a_device_picture_never_visits_the_host(kind):
    pixels = noise(*SIZE) | np.uint8([0, 0, 0, 255])
    with viewer.Window(**HIDDEN) as window:
        frame = (
            to_device(window.queue, pixels)
            if kind == "array"
            else to_image(window.context, pixels, "RGBA", "UNORM_INT8")
        )
        for _ in range(9):
            window.update(frame)
        assert np.array_equal(window.screenshot(), pixels[..., :3])
    # Without sharing, the finished frame still goes to GL by way of the host.
    report = window.report()
    assert report["host_bytes_per_frame"] == (0 if report["backend"] == "shared" else pixels.nbytes)


@pytest.mark.parametrize("dtype", ["bool", "uint8", "uint16", "int32", "float16", "float32", "float64"])
def test_device_arrays_become_what_host_arrays_do(device, dtype):
    whole = (noise(12, 9) % (2 if dtype == "bool" else 255)).astype(dtype)
    on_device = to_device(device.queue, whole)
    views = [np.s_[:], np.s_[2:], np.s_[..., 1], np.s_[..., :2], np.s_[1::2, ::-1, 2::-1], np.s_[..., 3:]]
    for view in views:
        before = device.host_bytes
        surface = from_array(device, on_device[view])
        assert device.host_bytes == before
        result, expected = transfer.download(device, surface), as_pixels(whole[view])
        assert result.dtype == expected.dtype
        assert np.array_equal(result, expected)
    transposed = from_array(device, on_device.transpose((1, 0, 2)))
    assert np.array_equal(transfer.download(device, transposed), as_pixels(whole.transpose(1, 0, 2)))


@pytest.mark.parametrize("channels", [2, 3, 4])
def test_arrays_of_vectors(device, channels):
    from pyopencl import cltypes

    lanes = np.ascontiguousarray(noise(6, 4)[..., : 2 if channels == 2 else 4], np.float32)
    vectors = lanes.view(getattr(cltypes, f"float{channels}"))[..., 0]
    surface = from_array(device, to_device(device.queue, vectors))
    assert np.array_equal(transfer.download(device, surface), lanes[..., :channels])


@pytest.mark.parametrize(
    ("order", "kind", "dtype", "channels"),
    [
        ("BGRA", "UNORM_INT8", "uint8", [2, 1, 0, 3]),
        ("RGBA", "UNSIGNED_INT16", "uint16", [0, 1, 2, 3]),
        ("RGBA", "SIGNED_INT32", "int32", [0, 1, 2, 3]),
        ("R", "FLOAT", "float32", 0),
    ],
)
def test_device_images(device, order, kind, dtype, channels):
    stored = np.ascontiguousarray(noise(6, 4)[..., : len(order)], dtype)
    surface = read_image(device, to_image(device.context, stored, order, kind))
    assert np.array_equal(transfer.download(device, surface), as_pixels(stored[..., channels]))


def test_work_on_another_queue_is_waited_for(window):
    other, gate = cl.CommandQueue(window.context), cl.UserEvent(window.context)
    frame = to_device(other, np.zeros((32, 48), np.uint8))
    cl.enqueue_fill_buffer(other, frame.data, np.uint8(77), 0, frame.nbytes, wait_for=[gate])
    threading.Timer(0.2, gate.set_status, [cl.command_execution_status.COMPLETE]).start()
    window.update(frame)
    assert (window.screenshot() == 77).all()


def test_an_array_of_another_context_is_shown_through_the_host_with_its_channels_first(device, caplog):
    planes = np.random.default_rng(0).integers(0, 256, (3, 48, 64), np.uint8)
    with viewer.Window(headless=True, bare=True, size=(64, 48)) as window:
        for _ in range(2):
            window.update(to_device(device.queue, planes), axes="CHW")
        assert np.array_equal(window.screenshot(), planes.transpose(1, 2, 0))
    assert caplog.text.count("through the host") == 1
    assert viewer.show(to_device(device.queue, planes), axes="CHW", headless=True, keys="h").flip == "h"


def test_wrong_frames_are_explained_and_the_window_goes_on(window):
    for frame, message in [
        (np.zeros((3, 8, 8)), "--axes"),
        (to_device(window.queue, np.zeros(8, np.uint8)), r"shape is \(H, W\)"),
        (to_device(window.queue, np.zeros((8, 8), np.complex64)), "real numbers"),
        (cl.Buffer(window.context, cl.mem_flags.READ_WRITE, 64), "a buffer has no shape"),
    ]:
        with pytest.raises(viewer.UsageError, match=message):
            window.update(frame)
    with ThreadPoolExecutor(1) as pool, pytest.raises(viewer.UsageError, match="thread that made it"):
        pool.submit(window.update, noise(4, 4)).result()
    window.update(np.ones((32, 48), bool))
    assert (window.screenshot() == 255).all()


@pytest.mark.parametrize(
    "options",
    [{"size": 5}, {"backend": "fast"}, {"rotat": 3}, {"value_range": (1, 1)}, {"device": "none such"}],
)
def test_wrong_options(options):
    with pytest.raises(viewer.UsageError):
        viewer.Window(**HIDDEN | options)


def test_after_closing(window):
    window.update(noise(*SIZE))
    window.edit = window.edit.replace(rotate=5)
    assert window.is_open
    window.close()
    window.close()
    assert not window.is_open
    assert window.edit.rotate == window.report()["edit"]["rotate"] == 5
    with pytest.raises(viewer.UsageError, match="closed"):
        window.update(noise(*SIZE))


@pytest.mark.parametrize("bare", [True, False])
def test_two_at_once(bare):
    options = {"headless": True, "bare": bare, "size": (640, 480)}
    with viewer.Window(**options) as first:
        with viewer.Window(**options) as second:
            for level in (10, 20):
                first.update(np.full((480, 640), level, np.uint8))
                second.update(np.full((480, 640), 10 * level, np.uint8))
            assert [first.screenshot()[240, 160, 0], second.screenshot()[240, 160, 0]] == [20, 200]
        first.update(np.full((480, 640), 30, np.uint8))
        assert first.screenshot()[240, 160, 0] == 30


def test_a_warning_goes_to_whoever_asked(tmp_path, caplog):
    kernel = tmp_path / "shallow.cl"
    kernel.write_text(
        "kernel void copy(global const uchar *src, global uchar *dst, int width) {\n"
        "    const int i = get_global_id(1) * width + get_global_id(0);\n    dst[i] = src[i];\n}"
    )
    deep = np.zeros((8, 8), np.uint16)
    with viewer.Window(filters=[kernel], **HIDDEN) as asker, viewer.Window(**HIDDEN) as bystander:
        bystander.update(deep)
        viewer.render(deep, filters=[kernel])
        assert caplog.text.count("loses depth") == 1
        asker.update(deep)
        asker.wait()
        heard = [[each.text for each in w._app.messages.recent] for w in (asker, bystander)]
    assert ["loses depth" in " ".join(texts) for texts in heard] == [True, False]


def test_a_hidden_window_raises_what_render_would(tmp_path):
    Image.new("L", (3, 3)).save(tmp_path / "small.png")
    for name, kind in (("missing.png", viewer.FileError), ("small.png", viewer.UsageError)):
        for call in (viewer.render, functools.partial(viewer.show, **HIDDEN)):
            with pytest.raises(kind):
                call(noise(*SIZE), filters=[f"blend:with={tmp_path / name}"])


@pytest.mark.parametrize(
    ("call", "options", "message"),
    [
        ("show", {"titel": "a"}, "mean 'title'"),
        ("show", {"keys": ["a"]}, "one string"),
        ("render", {"frme": 1}, "mean 'frame'"),
    ],
)
def test_a_wrong_keyword_gets_its_remedy(call, options, message):
    with pytest.raises(viewer.UsageError, match=message):
        getattr(viewer, call)(noise(*SIZE), **options)


def test_many_in_turn_leave_nothing_behind():
    threads, devices = set(threading.enumerate()), []
    for _ in range(6):
        with viewer.Window(filters=["invert"], **HIDDEN) as window:
            window.update(noise(*SIZE))
            devices.append(weakref.ref(window._app.pane.device))
    gc.collect()
    assert not any(reference() for reference in devices)
    assert set(threading.enumerate()) <= threads


def test_show_returns_the_edit_made_in_it(tmp_path):
    pixels = noise(*SIZE, RGB8)
    edit = viewer.show(pixels, rotate=30, keys="a*2", **HIDDEN)
    assert edit == viewer.Edit(rotate=32)
    Image.fromarray(pixels).save(tmp_path / "a.png")
    assert viewer.show(tmp_path / "a.png", edit, keys="d q", **HIDDEN) == viewer.Edit(rotate=31)
    assert viewer.show(str(tmp_path / "a.png"), flip="v", **HIDDEN) == viewer.Edit(flip="v")
    with pytest.raises(viewer.FileError, match=r"b\.png"):
        viewer.show(tmp_path / "b.png", **HIDDEN)
    with pytest.raises(viewer.UsageError, match="outside the canvas"):
        viewer.show(pixels, crop=(0, 0, 99, 99), **HIDDEN)


def test_users_kernels_in_a_hidden_window(tmp_path):
    pixels = noise(*SIZE, RGB8)
    with viewer.Window(filters=[kernels.saved(tmp_path, kernels.INVERT)], **HIDDEN) as window:
        window.update(pixels)
        assert largest_difference(window.screenshot(), 255 - pixels) == 0
    with pytest.raises(viewer.KernelError, match=r"mine\.cl:4"):
        viewer.show(pixels, filters=[kernels.saved(tmp_path, kernels.BROKEN)], **HIDDEN)


def test_show_reads_only_the_planes_of_a_stack_that_are_looked_at():
    class Volume:
        shape, read = (10**6, 30, 40), set()

        def __getitem__(self, key):
            self.read.add(key[0])
            return np.full((30, 40), key[0] % 256, np.uint8)

    assert viewer.show(Volume(), keys="PageDown . . h", **HIDDEN) == viewer.Edit(flip="h")
    assert {0, 100_002} <= Volume.read <= {*range(12), *range(100_000, 100_014)}
    Volume.read.clear()
    viewer.show(Volume(), at="z=500", keys="", **HIDDEN)
    assert Volume.read == {500}


def test_show_takes_new_in_place_of_a_picture():
    assert viewer.show(None, new="8x6", keys="c ctrl+shift+Left Enter", **HIDDEN).crop == (0, 0, 7, 6)

"""docs/python.md: every name, argument, attribute and error class."""

import inspect
import json
import logging
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import viewer

RAMP = np.arange(6 * 8 * 4, dtype=np.uint8).reshape(6, 8, 4)
HIDDEN = {"headless": True, "bare": True, "size": (80, 60)}
FIELDS = ("flip", "rotate", "canvas", "resize", "interp", "edge", "background", "linear")
EVERYTHING = {
    "filters": ["median:size=5", {"name": "gaussian", "params": {"sigma": 1}, "enabled": False}],
    "flip": "h",
    "rotate": 12.5,
    "canvas": "same",
    "crop": (1, 2, 20, 12),
    "resize": "150%",
    "interp": "linear",
    "edge": "border",
    "background": "#336699",
    "linear": True,
}
ARRAYS = {
    "(H, W)": RAMP[..., 0],
    **{f"(H, W, {count})": RAMP[..., :count].copy() for count in (1, 2, 3, 4)},
    "strided": RAMP[::-1, ::2, 2::-1],
    "Fortran order": np.asfortranarray(RAMP),
    "broadcast": np.broadcast_to(RAMP[:1], RAMP.shape),
    "uint16": RAMP.astype(np.uint16) * 300,
    "float32": RAMP.astype(np.float32) - 7.5,
    "bool": RAMP[..., 0] % 3 == 0,
    **{kind: RAMP[..., 0].astype(kind) - 99 for kind in ("int16", "int64", "float16", "float64")},
}
# Each case is a picture and keywords for `render`, with a tolerance in levels.
CALLS = {
    "everything": ("rgb.png", EVERYTHING, 1),
    "a Path": (Path("rgb.png"), {"rotate": 90, "crop": (1, 2, 8, 6)}, 0),
    "a size": ("rgb.png", {"resize": "12x10"}, 1),
    "rgb background": ("rgb.png", {"rotate": 30, "background": (255, 128, 0)}, 1),
    "rgba background": ("rgb.png", {"rotate": 30, "background": (255, 128, 0, 64)}, 1),
    "a kernel's Path": ("grey.png", {"filters": [Path("kernels/uchar.cl")]}, 0),
    "a list": ("rgb.png", {"filters": [{"name": "convolve", "params": {"weights": [1] + [0] * 8}}]}, 0),
    "recipe": ("rgb.png", {"recipe": "recipes/nulls.json", "flip": "v"}, 0),
    "trust_kernels": ("grey.png", {"recipe": Path("recipes/kernel.json"), "trust_kernels": True}, 0),
    "frame": ("formats/pages.tif", {"frame": 2}, 0),
    "raw": ("clips/named_16x12.nv12", {"raw": "12x16:NV21", "matrix": 709, "range": "full"}, 1),
    "matrix as text": ("clips/short.y4m", {"matrix": "2020", "device": None}, 1),
}
FAILURES = {
    "an unknown keyword": lambda: viewer.render(RAMP, no_such_keyword=1),
    "a bad value": lambda: viewer.Edit(flip="sideways"),
    "an unknown filter": lambda: viewer.Edit(filters=["no-such-filter"]),
    "an empty array": lambda: viewer.render(np.zeros((0, 4), np.uint8)),
    "a missing file": lambda: viewer.render("missing.png"),
    "a damaged file": lambda: viewer.render("broken.png"),
    "a missing recipe": lambda: viewer.load_recipe("missing.json"),
    "an untrusted kernel": lambda: viewer.load_recipe("recipes/kernel.json"),
    "an existing recipe": lambda: viewer.save_recipe(viewer.Edit(), "recipes/full.json"),
    "too many pixels": lambda: viewer.render(RAMP, resize="60000x60000"),
    "too many filters": lambda: viewer.Edit(filters=["invert"] * 101),
    "a compiler's error": lambda: viewer.render(RAMP, filters=["kernels/unfinished.cl"]),
    "an unknown device": lambda: viewer.render(RAMP, device="no-such-device"),
    "a window's unknown device": lambda: viewer.Window(device="no-such-device", **HIDDEN),
    "show with a missing file": lambda: viewer.show("missing.png", **HIDDEN),
}
ERRORS = ("UsageError", "FileError", "LimitError", "KernelError", "DeviceError", "DisplayError")


def fields(edit):
    crop = edit.crop and [edit.crop.x, edit.crop.y, edit.crop.width, edit.crop.height]
    filters = [
        {"name": Path(f.name).name, "params": dict(f.params), "enabled": f.enabled} for f in edit.filters
    ]
    return {name: getattr(edit, name) for name in FIELDS} | {"crop": crop, "filters": filters}


@pytest.mark.parametrize("case", ARRAYS)
def test_array(case, released):
    source = ARRAYS[case]
    before = source.copy()
    released.pixels("turned", viewer.render(source, rotate=90))
    assert not np.shares_memory(viewer.render(source), source)
    np.testing.assert_array_equal(source, before)


@pytest.mark.parametrize("case", ["1", "L", "LA", "P", "RGB", "RGBA", "CMYK", "I", "I;16", "F"])
def test_pillow_mode(case, released):
    size = len(Image.new(case, (8, 3)).tobytes())
    data = RAMP[:3, :, 0].astype(np.float32).tobytes() if case == "F" else RAMP.tobytes()[:size]
    image = Image.frombytes(case, (8, 3), data)
    if case == "P":
        image.putpalette([(5 * index) % 256 for index in range(768)])
    released.pixels("result", viewer.render(image, flip="h"), 1 if case == "CMYK" else 0)


@pytest.mark.parametrize("case", CALLS)
def test_render(case, released):
    picture, options, levels = CALLS[case]
    released.pixels("result", viewer.render(picture, **options), levels)


def test_render_takes_an_edit_by_position_or_name_and_keywords_override_it():
    edit = viewer.Edit(rotate=90, flip="h")
    np.testing.assert_array_equal(viewer.render(RAMP, edit), np.rot90(RAMP[:, ::-1]))
    np.testing.assert_array_equal(viewer.render(picture=RAMP, edit=edit, flip=None), np.rot90(RAMP))
    np.testing.assert_array_equal(viewer.render(RAMP, None), RAMP)


def test_any_thread_may_render():
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda turns: viewer.render(RAMP, rotate=90 * turns), range(8)))
    for turns, result in enumerate(results):
        np.testing.assert_array_equal(result, np.rot90(RAMP, turns))


def test_an_edit_has_ten_fields_and_is_immutable(released):
    edit = viewer.Edit(**EVERYTHING)
    released.value("default", fields(viewer.Edit()))
    released.value("replaced", fields(edit.replace(rotate=-3, crop=None, filters=["invert"])))
    released.value("everything", fields(edit))
    assert isinstance(viewer.Edit(background=(1, 2, 3)).background, str)
    assert edit == viewer.Edit(**EVERYTHING) != viewer.Edit()
    assert edit == viewer.Edit(**{name: getattr(edit, name) for name in EVERYTHING})
    with pytest.raises(AttributeError):
        edit.rotate = 1


@pytest.mark.parametrize("case", ["empty", "full", "nulls", "windows"])
def test_load_recipe(case, released):
    released.value("edit", fields(viewer.load_recipe(f"recipes/{case}.json")))


def test_recipes_by_position_and_by_name(released):
    edit = viewer.Edit(**EVERYTHING)
    viewer.save_recipe(edit, "look.json")
    released.file("look.json")
    assert viewer.load_recipe(Path("look.json")) == edit
    kernels = viewer.load_recipe(path="recipes/kernel.json", trust_kernels=True)
    viewer.save_recipe(edit=kernels, path=Path("look.json"), force=True)
    released.value("kernels", json.loads(Path("look.json").read_bytes()))


@pytest.mark.parametrize("case", FAILURES)
def test_error(case, released):
    with pytest.raises(viewer.ViewerError) as caught:
        FAILURES[case]()
    released.value(
        "classes", {name: True for name in ERRORS if isinstance(caught.value, getattr(viewer, name))}
    )


def test_error_classes():
    assert all(issubclass(getattr(viewer, name), viewer.ViewerError) for name in ERRORS)
    assert issubclass(viewer.ViewerError, Exception)
    assert issubclass(viewer.UsageError, ValueError)


def test_warnings_go_to_the_viewer_logger():
    records, handler, log = [], logging.Handler(logging.WARNING), logging.getLogger("viewer")
    handler.emit = records.append
    log.addHandler(handler)
    try:
        # The kernel's name is new to this process, in case a warning is given only once.
        Path("shallow.cl").write_bytes(Path("kernels/uchar.cl").read_bytes())
        viewer.render("deep.png", filters=["shallow.cl"])
    finally:
        log.removeHandler(handler)
    assert records


def test_the_package_is_typed():
    assert Path(viewer.__file__).with_name("py.typed").exists()


def test_importing_starts_no_driver_and_render_loads_no_opengl(python, monkeypatch):
    program = """if True:
        import os, sys, viewer
        assert not {"pyopencl", "OpenGL", "glfw"} & set(sys.modules)
        viewer.render("grey.png")
        assert not {"OpenGL", "glfw"} & set(sys.modules)
        assert os.environ["POCL_WORK_GROUP_SPECIALIZATION"] == "0"
        assert os.environ["PYOPENCL_NO_CACHE"] == "1"
        assert os.environ["POCL_CACHE_DIR"]
        assert os.environ["POCL_AFFINITY"] == "0"
    """
    for name in ("DISPLAY", "PYOPENCL_NO_CACHE", "POCL_CACHE_DIR", "POCL_WORK_GROUP_SPECIALIZATION"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("POCL_AFFINITY", "0")
    done = python("-c", program)
    assert done.returncode == 0, done.stderr


def test_show_returns_the_edit_made_in_it(released):
    edit = viewer.show(
        RAMP, viewer.Edit(flip="h"), keys="a*3 Tab*8", title="ramp", value_range=(0, 99), **HIDDEN
    )
    assert isinstance(edit, viewer.Edit)
    released.value("array", fields(edit))
    edit = viewer.show(picture="rgb.png", edit=None, backend="copy", device=None, **EVERYTHING, **HIDDEN)
    assert edit == viewer.Edit(**EVERYTHING)
    reading = {"frame": 0, "raw": "16x12:NV21", "matrix": 709, "range": "full"}
    recipe = {"recipe": "recipes/nulls.json", "trust_kernels": True}
    assert viewer.show(Path("clips/named_16x12.nv12"), keys="a", **reading, **recipe, **HIDDEN).rotate == 91
    assert viewer.show(Image.fromarray(RAMP), **HIDDEN) == viewer.Edit()


def test_a_window_from_opening_to_closing(released):
    frame = viewer.render("rgb.png")
    with viewer.Window(viewer.Edit(flip="h"), title="loop", backend="copy", device=None, **HIDDEN) as window:
        assert window.is_open
        window.update(frame)
        frame[:] = 0
        window.wait()
        released.pixels("flipped", window.screenshot())
        window.edit = window.edit.replace(filters=["invert"])
        window.update(frame=Image.fromarray(viewer.render("other.png")))
        released.pixels("inverted", window.screenshot())
        assert window.report()["backend"] == "copy"
    assert not window.is_open
    assert window.edit == viewer.Edit(flip="h", filters=["invert"])
    assert window.report()["host_bytes_per_frame"] >= 0
    released.value("edit", window.report()["edit"])


def test_windows_take_edit_keywords_and_may_be_open_together():
    first = viewer.Window(**EVERYTHING, **HIDDEN)
    second = viewer.Window(edit=None, recipe="recipes/nulls.json", trust_kernels=False, **HIDDEN)
    for window in (first, second):
        window.update(viewer.render("rgb.png"))
    assert (first.edit, second.edit.rotate) == (viewer.Edit(**EVERYTHING), 90)
    first.close()
    assert (first.is_open, second.is_open) == (False, True)
    assert second.screenshot().shape == (60, 80, 3)
    second.close()


@pytest.mark.parametrize("case", [(20, 120), None])
def test_value_range(case, released):
    with viewer.Window(value_range=case, **HIDDEN) as window:
        window.update(RAMP[..., 0].astype(np.float32))
        released.pixels("shot", window.screenshot(), 1)


def test_frames_on_the_device(released):
    with viewer.Window(**HIDDEN) as window:
        import pyopencl as cl
        import pyopencl.array
        import pyopencl.cltypes

        assert window.queue.context == window.context
        opaque = np.dstack([RAMP[..., :3], np.full((6, 8), 255, np.uint8)])
        kind = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.UNORM_INT8)
        flags = cl.mem_flags.READ_ONLY | cl.mem_flags.COPY_HOST_PTR
        frames = {
            "float": cl.array.to_device(window.queue, RAMP[..., 0] / np.float32(255)),
            "strided": cl.array.to_device(cl.CommandQueue(window.context), RAMP)[1:, ::2, :3],
            "uchar4": cl.array.to_device(window.queue, opaque.view(cl.cltypes.uchar4)[..., 0]),
            "image": cl.create_image(window.context, flags, kind, (8, 6), hostbuf=opaque),
        }
        for name, frame in frames.items():
            window.update(frame)
            released.pixels(name, window.screenshot(), 1)
        del frames, frame


def test_a_headless_window_raises_a_failed_filter():
    with viewer.Window(filters=["kernels/unfinished.cl"], **HIDDEN) as window:
        window.update(RAMP)
        for call in (window.screenshot, window.wait):
            with pytest.raises(viewer.KernelError):
                call()


def test_sharing_keeps_its_names_and_arguments():
    """Sharing itself needs a GPU's driver, so this holds the calls' forms alone."""
    from viewer.sharing import SharedTexture, SharingError, create_shared_queue

    import pyopencl

    assert viewer.sharing.SharedTexture is SharedTexture
    assert issubclass(SharingError, viewer.DisplayError)
    for call, names, required in [
        (create_shared_queue, ["device"], 0),
        (SharedTexture, ["queue", "texture", "flags"], 2),
    ]:
        signature = inspect.signature(call)
        assert list(signature.bind(*names).arguments) == names
        signature.bind(**dict.fromkeys(names))
        signature.bind(*names[:required])
    assert inspect.signature(SharedTexture).parameters["flags"].default == pyopencl.mem_flags.WRITE_ONLY
    for method in ("acquired", "close", "__enter__"):
        inspect.signature(getattr(SharedTexture, method)).bind("self")
    assert callable(SharedTexture.__exit__)
    # A new thread has no GL context current.
    with ThreadPoolExecutor(1) as pool, pytest.raises(SharingError):
        pool.submit(create_shared_queue).result()

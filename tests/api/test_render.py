import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

import viewer
from tests.support import kernels
from tests.support.display import environment
from tests.support.pictures import GREY8, RGB8, largest_difference, noise
from viewer.runtime.device import shared_device
from viewer.runtime.drivers.opencl import cl


def test_importing_starts_no_driver_and_rendering_loads_no_gl():
    script = """if True:
        import sys, viewer
        viewer.Edit(rotate=3, filters=["median"]), viewer.load_recipe
        assert not {"pyopencl", "OpenGL", "glfw"} & set(sys.modules)
        viewer.render([[0.5]])
        assert not {"OpenGL", "glfw", "av"} & set(sys.modules)
        assert all(getattr(viewer, name) for name in viewer.__all__)"""
    subprocess.run([sys.executable, "-c", script], env=environment(), check=True, timeout=120)


def test_arrays_as_people_have_them():
    whole = noise(12, 10)
    frozen = whole.copy()
    frozen.flags.writeable = False
    for array in (whole[::2, ::-1], whole[..., 2::-1], np.asfortranarray(whole), frozen, whole[..., 0]):
        result = viewer.render(array)
        assert np.array_equal(result, array)
        assert result.flags.writeable
        assert not np.shares_memory(result, array)
    for array, expected in [
        (np.array([[True, False]]), np.uint8([[255, 0]])),
        (np.array([[-3, 70000]]), np.float32([[-3, 70000]])),
        (np.array([[0.25, 9.0]]), np.float32([[0.25, 9]])),
        (np.array([[1, 258]], ">u2"), np.uint16([[1, 258]])),
        ([[1, 2]], np.float32([[1, 2]])),
    ]:
        result = viewer.render(array)
        assert (result.dtype, result.tolist()) == (expected.dtype, expected.tolist())


@pytest.mark.parametrize("mode", Image.MODES)
def test_pil_images_in_every_mode(mode):
    colour, alpha = (255, 0, 0), 255
    if mode.startswith(("I", "F")):
        image, expected = Image.new(mode, (3, 2), 258), [258]
    elif mode in ("1", "L", "LA", "La"):
        image, expected = Image.new(mode, (3, 2), (255, alpha)[: len(mode)]), [255, alpha][: len(mode)]
    else:
        image = Image.new("RGB", (3, 2), colour)
        image = image.convert("RGBA").convert(mode) if mode == "RGBa" else image.convert(mode)
        expected = [*colour, alpha] if mode in ("PA", "RGBA", "RGBa") else colour
    result = np.atleast_3d(viewer.render(image))
    # Eight bits of Lab or YCbCr do not quite hold pure red.
    assert largest_difference(result, np.full((2, 3, len(expected)), expected)) <= 8 * (
        mode in ("LAB", "YCbCr")
    )


def test_a_palette_keeps_its_transparency():
    image = Image.new("P", (2, 1))
    image.putpalette([9, 8, 7, 1, 2, 3])
    image.putpixel((1, 0), 1)
    image.info["transparency"] = 0
    assert viewer.render(image).tolist() == [[[9, 8, 7, 0], [1, 2, 3, 255]]]


def test_files_are_read_as_the_options_say(tmp_path):
    frames = [noise(4, 2, GREY8, seed) for seed in range(2)]
    (tmp_path / "clip.bin").write_bytes(b"".join(frame.tobytes() + bytes([128] * 4) for frame in frames))
    result = viewer.render(tmp_path / "clip.bin", raw="4x2:nv12", frame=1, matrix=709, range="full")
    assert np.array_equal(result, np.dstack([frames[1]] * 3))


def test_recipes(tmp_path):
    pixels, path = noise(6, 4, RGB8), tmp_path / "edit.json"
    edit = viewer.Edit(flip="h", filters=[kernels.saved(tmp_path, kernels.INVERT)])
    viewer.save_recipe(edit, path)
    assert json.loads(path.read_text())["filters"][0]["name"] == "mine.cl"
    with pytest.raises(viewer.FileError, match=r"already exists.*force=True"):
        viewer.save_recipe(viewer.Edit(), path)
    with pytest.raises(viewer.FileError, match="trust_kernels=True"):
        viewer.render(pixels, recipe=path)
    assert viewer.load_recipe(str(path), trust_kernels=True) == edit
    assert np.array_equal(
        viewer.render(pixels, recipe=path, trust_kernels=True, flip="v"), 255 - pixels[::-1]
    )
    assert np.array_equal(viewer.render(pixels, recipe=path, filters=[]), pixels[:, ::-1])


@pytest.mark.parametrize(
    ("picture", "options", "error", "message"),
    [
        (np.zeros(5), {}, viewer.UsageError, r"not \(5,\)"),
        (np.zeros((0, 5)), {}, viewer.UsageError, "at least one pixel"),
        (np.zeros((2, 2), complex), {}, viewer.UsageError, "real numbers"),
        (None, {}, viewer.UsageError, "NoneType"),
        ([[1], [2, 3]], {}, viewer.UsageError, "not a picture"),
        ("no such.png", {}, viewer.FileError, r"no such\.png"),
        ("a\0b", {}, viewer.UsageError, "path"),
        (np.broadcast_to(0.0, (10**6, 10**6)), {}, viewer.LimitError, "limit"),
        ([[1]], {"resize": "99999x99999"}, viewer.LimitError, "limit"),
        ([[1]], {"rotation": 3}, viewer.UsageError, "did you mean 'rotate'"),
        ([[1]], {"edit": 30}, viewer.UsageError, "as keywords"),
        ([[1]], {"edit": viewer.Edit(), "recipe": "a.json"}, viewer.UsageError, "not both"),
        ([[1]], {"frame": 1}, viewer.UsageError, "how to read a file"),
        ([[1]], {"device": [0]}, viewer.UsageError, "device"),
    ],
)
def test_errors_are_clear(picture, options, error, message):
    with pytest.raises(error, match=message):
        viewer.render(picture, **options)


def test_a_kernel_that_crashes_is_an_error_like_any_other(tmp_path):
    with pytest.raises(viewer.KernelError, match="crashed"):
        viewer.render(noise(8, 8), filters=[kernels.saved(tmp_path, kernels.CRASH)])


def test_threads_get_their_own_results(tmp_path):
    kernel = kernels.saved(tmp_path, kernels.INVERT)

    def work(seed):
        return viewer.render(noise(60 + seed % 3, 40, seed=seed), rotate=seed, filters=["median", kernel])

    expected = [work(seed) for seed in range(40)]
    with ThreadPoolExecutor(4) as pool:
        assert all(map(np.array_equal, pool.map(work, range(40)), expected))


def test_a_users_kernel_in_a_loop_makes_and_releases_no_buffer(tmp_path, monkeypatch):
    kernel, pixels, made = kernels.saved(tmp_path, kernels.INVERT), noise(60, 40), []
    for _ in range(8):
        expected = viewer.render(pixels, filters=["median", kernel])
    pool, get_sub_region = shared_device(None).pool, cl.Buffer.get_sub_region
    monkeypatch.setattr(cl.Buffer, "get_sub_region", lambda *given: made.append(1) or get_sub_region(*given))
    before = pool.allocations
    for _ in range(8):
        assert np.array_equal(viewer.render(pixels, filters=["median", kernel]), expected)
    assert (made, pool.allocations) == ([], before)


def test_a_range_of_frames_gives_its_first_and_says_so(caplog):
    assert viewer.render(None, new="8x4", frames="1:3").shape == (4, 8, 3)
    assert "the first of frames='1:3'" in caplog.text

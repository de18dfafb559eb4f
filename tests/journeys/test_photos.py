import json
from pathlib import Path

import numpy as np
import OpenEXR
import pillow_heif
import tifffile
from numpy.testing import assert_array_equal
from pictures import gaussian, largest_difference, median_3, middle, read
from PIL import Image


def test_a_photo_is_cleaned_turned_and_saved(clview, photo):
    clview("render", "photo.jpg", "-o", "clean.png", "--filter", "median:size=3", "--rotate", "90")
    assert_array_equal(read("clean.png"), np.rot90(median_3(photo)))


def test_a_picture_is_straightened_and_shrunk(clview):
    # Any sound resampling keeps a ramp a ramp, so each pixel tells where it came from.
    y, x = np.mgrid[:200, :200]
    Image.fromarray(np.dstack([x, y, 255 - x]).astype(np.uint8)).save("ramps.png")
    clview("render", "ramps.png", "-o", "small.png", "--rotate", "30", "--canvas", "same", "--resize", "50%")
    down, across = (np.mgrid[20:80, 20:80] + 0.5) * 2 - 100
    cos, sin = np.cos(np.radians(30)), np.sin(np.radians(30))
    x, y = 99.5 + across * cos - down * sin, 99.5 + across * sin + down * cos
    assert read("small.png").shape == (100, 100, 3)
    assert largest_difference(read("small.png")[20:80, 20:80], np.dstack([x, y, 255 - x])) < 1


def test_a_folder_of_many_formats_is_converted(clview, photo):
    deep, light = photo.astype(np.uint16) * 251, photo / np.float32(100)
    Path("in").mkdir()
    tifffile.imwrite("in/scan.tif", deep, photometric="rgb", compression="lzw")
    Image.fromarray(photo).save("in/web.webp", lossless=True)
    pillow_heif.from_pillow(Image.fromarray(photo)).save("in/phone.heic")
    OpenEXR.File({"type": OpenEXR.scanlineimage}, {"RGB": np.ascontiguousarray(light)}).write("in/light.exr")
    phone = np.asarray(pillow_heif.open_heif("in/phone.heic"))
    clview("render", "in", "-o", "out/", "--format", "tif", "--flip", "v")
    for name, pixels in {"scan": deep, "web": photo, "phone": phone, "light": light}.items():
        assert_array_equal(tifffile.imread(f"out/{name}.tif"), pixels[::-1], name, strict=True)


def test_a_program_renders_a_photo_and_shows_an_array(python, photo):
    python("""
import numpy as np
import viewer

soft = viewer.render("photo.jpg", filters=["gaussian:sigma=2"], rotate=180)
with viewer.Window(size=(200, 150), bare=True) as window:
    window.update(soft)
    np.savez("results.npz", soft=soft, screenshot=window.screenshot())
""")
    with np.load("results.npz") as results:
        assert largest_difference(results["soft"], np.rot90(gaussian(photo, 2), 2)) < 1
        scale = len(results["screenshot"]) // 150  # On Wayland a window's size is in points.
        assert_array_equal(results["screenshot"][::scale, ::scale], results["soft"])


def test_a_photo_is_turned_and_saved_in_the_window(clview, photo):
    Image.fromarray(photo).save("photo.png")
    window = ["--bare", "--size", "400x300", "--screenshot", "screenshot.png", "--report", "report.json"]
    clview("photo.png", "--filter", "median:size=3", "--keys", "] h 1 ctrl+s", *window)
    expected = np.rot90(median_3(photo), -1)[:, ::-1]
    assert_array_equal(read("photo-edit.png"), expected)
    assert_array_equal(middle(read("screenshot.png"), expected), expected)
    assert json.loads(Path("report.json").read_text())["errors"] == []


def test_the_sample_opens_with_its_panel_and_turns(clview):
    clview("--size", "800x500", "--keys", "a*3", "--screenshot", "shot.png", "--report", "report.json")
    report = json.loads(Path("report.json").read_text())
    assert (report["edit"]["rotate"], report["errors"]) == (3, [])
    assert len(np.unique(read("shot.png").reshape(-1, 3), axis=0)) > 1000


def test_a_cut_off_photo_gets_a_short_message(clview, photo):
    Path("cut.jpg").write_bytes(Path("photo.jpg").read_bytes()[:5000])
    (message,) = clview("render", "cut.jpg", "-o", "out.png", status=1).stderr.splitlines()
    assert "cut.jpg" in message
    assert not Path("out.png").exists()

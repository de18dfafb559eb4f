from fractions import Fraction

import av
import numpy as np
import pytest

from tests.support.pictures import RGB8, largest_difference, noise
from tests.support.rendering import render_on
from viewer.base.errors import FileError, LimitError
from viewer.filters.cube import read_cube
from viewer.picture.pixels import PixelFormat

RGB_FLOAT = PixelFormat(3, "float32")
CLEAN = "LUT_3D_SIZE 2\n" + "".join(f"{n % 2 / 2} {n // 2 % 2 / 4} {n // 4 - 0.125}\n" for n in range(8))


def written(path, header, entries):
    np.savetxt(path, entries, "%.7f", header=header, comments="")
    return path


def through(device, pixels, path, **params):
    return render_on(device, pixels, filters=[{"name": "lut", "params": {"file": path, **params}}])


def by_ffmpeg(pixels, name, path):
    graph, (height, width) = av.filter.Graph(), pixels.shape[:2]
    source = graph.add_buffer(width=width, height=height, format="gbrpf32le", time_base=Fraction(1))
    graph.link_nodes(source, graph.add(name, file=str(path)), graph.add("buffersink")).configure()
    graph.vpush(av.VideoFrame.from_ndarray(pixels, "gbrpf32le"))
    return graph.vpull().to_ndarray()


@pytest.mark.parametrize(("dimensions", "size"), [(1, 11), (3, 2), (3, 7)])
def test_a_table_gives_what_ffmpeg_gives(each_device, tmp_path, dimensions, size):
    entries = np.random.default_rng(0).random((size**dimensions, 3))
    path = written(tmp_path / "look.cube", f"LUT_{dimensions}D_SIZE {size}", entries)
    levels = noise(64, 16, RGB8)
    levels[0] = 85 * np.indices((4, 4, 4)).reshape(3, -1).T  # The corners, and ties between fractions.
    floats = (levels / 255).astype(np.float32)
    expected = by_ffmpeg(floats, f"lut{dimensions}d", path)
    assert largest_difference(through(each_device, floats, path), expected) < 2e-6
    assert largest_difference(through(each_device, levels, path), 255 * expected) < 0.501
    assert (
        largest_difference(through(each_device, floats, path, amount=0.25), 0.75 * floats + expected / 4)
        < 2e-6
    )


def test_domains_and_a_shaper_before_the_cube(device, tmp_path):
    identity, pixels = np.indices((2, 2, 2)).reshape(3, -1)[::-1].T, 6 * noise(9, 9, RGB_FLOAT) - 1
    header = "LUT_3D_SIZE 2\nDOMAIN_MIN 0 -1 1\nDOMAIN_MAX 4 1 2"
    result = through(device, pixels, written(tmp_path / "a.cube", header, identity))
    np.testing.assert_allclose(result, ((pixels - (0, -1, 1)) / (4, 2, 1)).clip(0, 1), atol=1e-6)

    header = "LUT_1D_SIZE 3\nLUT_1D_INPUT_RANGE 0 4\nLUT_3D_SIZE 2\nLUT_3D_INPUT_RANGE 0 2"
    entries = [[0] * 3, [1.5] * 3, [2] * 3, *(1 - identity)]
    result = through(device, pixels, written(tmp_path / "b.cube", header, entries))
    np.testing.assert_allclose(result, 1 - np.interp(pixels, (0, 2, 4), (0, 0.75, 1)), atol=1e-6)


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.encode("utf-16"),
        CLEAN.lower().replace(" ", "\t").replace("\n", " \n\n  ").encode(),
        f'# © 2020, café\nTITLE "n° 1.5"\n{CLEAN}'.replace("0.875", "8.75E-01 # top").encode("cp1252"),
        CLEAN.replace(".", ",").encode(),
        CLEAN.replace(" ", ", ").encode(),
        CLEAN.rstrip().encode() + b"\0",
    ],
    ids=["Notepad", "old Mac", "UTF-16", "spacing", "comments", "decimal commas", "commas", "no last line"],
)
def test_a_file_as_people_save_it(tmp_path, data):
    (tmp_path / "clean.cube").write_text(CLEAN)
    (tmp_path / "saved.CUBE").write_bytes(data)
    np.testing.assert_array_equal(read_cube(tmp_path / "saved.CUBE"), read_cube(tmp_path / "clean.cube"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "neither LUT_3D_SIZE nor LUT_1D_SIZE"),
        ("LUT_3D_SIZE 2\n", "needs 8 rows of numbers, and it has 0"),
        (CLEAN + "0 0 0\n", "needs 8 rows of numbers, and it has 9"),
        (CLEAN[:-6], "line 9 must be three numbers"),
        (CLEAN.replace("0.875", "nan", 1), "line 6 must be three numbers"),
        (CLEAN.replace("0.875", "1e99", 1), "too large"),
        ("LUT_3D_SIZE 5000\n", "from 2 to 256"),
        (f"DOMAIN_MAX 1 0 1\n{CLEAN}", "lowest input must be under its highest"),
        (f"DOMAIN_MAX 1\n{CLEAN}", "DOMAIN_MAX must be 3 numbers"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, text, message):
    (tmp_path / "bad.cube").write_text(text)
    with pytest.raises(FileError, match=f"bad.cube: .*{message}"):
        read_cube(tmp_path / "bad.cube")


def test_the_limit_a_changed_file_and_a_flag_that_is_not_applied(tmp_path, monkeypatch, caplog):
    (path := tmp_path / "look.cube").write_text(CLEAN)
    first = read_cube(path)
    path.write_text("LUT_IN_VIDEO_RANGE\n" + CLEAN.replace("0.875", "1"))
    assert largest_difference(read_cube(path), first) == 0.125
    assert "white as 1, whatever LUT_IN_VIDEO_RANGE may say" in caplog.text
    monkeypatch.setenv("CLVIEW_MAX_CUBE_BYTES", "100")
    with pytest.raises(LimitError, match="CLVIEW_MAX_CUBE_BYTES"):
        read_cube(path)

"""The tool that measures a line or a box."""

import csv

import numpy as np
import pytest
import tifffile

from tests.support.display import run_until
from tests.support.interface import on_screen, using
from viewer.app.files.navigation import Files
from viewer.app.measure.selection import Selection


def copied(user):
    return list(csv.DictReader(user.app.screen.clipboard.splitlines()))


def test_a_line_and_a_box_by_mouse_in_the_files_own_units():
    pixels = np.random.default_rng(0).normal(300, 40, (100, 200)).astype(np.float32)
    pixels[20, 30] = np.nan
    with using(pixels) as user:
        user.click("Compare and measure")
        user.click("Measure")
        user.drag(on_screen(user, 10.5, 5.5), on_screen(user, 90.5, 5.5))
        user.click("Copy CSV")
        assert [np.float32(row["Y"]) for row in copied(user)] == list(pixels[5, 10:91])

        user.click("Box")
        user.drag(on_screen(user, 90.5, 5.5), on_screen(user, 60.5, 40.5))
        user.click("Copy CSV")
        (row,), inside = copied(user), pixels[5:41, 10:61].astype(np.float64)
        figures = [float(row[key]) for key in ("samples", "mean", "deviation", "minimum", "maximum")]
        expected = [each(inside) for each in (np.nanmean, np.nanstd, np.nanmin, np.nanmax)]
        assert figures == pytest.approx([inside.size - 1, *expected], rel=1e-6)
        assert f"{expected[0]:.7g}" in user.words()
        assert "left out" in user.words()


def test_by_keys_the_stored_codes_of_a_clip_as_it_plays(tmp_path):
    planes = [np.repeat([500 + index, 300, 700], [256, 64, 64]).astype("<u2") for index in range(12)]
    data = b"".join(b"FRAME\n" + each.tobytes() for each in planes)
    (path := tmp_path / "clip.y4m").write_bytes(b"YUV4MPEG2 W16 H16 F25:1 C420p10\n" + data)
    with using() as user:
        user.workspace.get(Files).open([path])
        user.keys("m m ctrl+Left ctrl+shift+Down ctrl+c")
        assert [(row["channel"], row["mean"]) for row in copied(user)] == [
            ("Y", "500"),
            ("U", "300"),
            ("V", "700"),
        ]
        assert [copied(user)[0][key] for key in ("x", "y", "width", "height")] == ["3", "4", "9", "10"]

        query = user.workspace.get(Selection).query
        user.app.press(["Space"])
        run_until(user.app, lambda: query.answer.frame > 0)
        assert query.answer.statistics[0].maximum == 500 + query.answer.frame
        user.keys("Escape")
        assert user.pane.tool is None


@pytest.mark.parametrize(("sample", "no_data"), [("float32", -9999), ("uint16", 65535)])
def test_a_maps_no_data_value_is_left_out(tmp_path, sample, no_data):
    heights = np.random.default_rng(0).integers(100, 900, (12, 16)).astype(sample)
    heights[3:6] = no_data
    tifffile.imwrite(path := tmp_path / "map.tif", heights, extratags=[(42113, "s", 0, str(no_data), False)])
    with using() as user:
        user.workspace.get(Files).open([path])
        user.keys("m ctrl+c")
        assert [row["Y"] == "nan" for row in copied(user)] == [int(row["y"]) < 6 for row in copied(user)]
        user.keys("m ctrl+c")
        (row,), inside = copied(user), heights[6:10, 4:13]
        assert (int(row["samples"]), float(row["mean"])) == (inside.size, pytest.approx(inside.mean()))

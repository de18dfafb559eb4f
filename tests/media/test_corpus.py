"""Public test files, against what independent decoders agree that they hold.

CLVIEW_CORPUS lists folders, as PATH does, each with files and their expected.json. When it is unset, there
are no tests. An entry with `args` describes the result of `clview render`, and any other the file itself.
"""

import json
import os
from pathlib import Path

import numpy as np
import pytest

from viewer.cli.main import main
from viewer.media.picture_file import PictureFile
from viewer.media.reading import STILL_SUFFIXES, identify, read_picture
from viewer.picture.pixels import PixelFormat

FOLDERS = [Path(name) for name in os.environ.get("CLVIEW_CORPUS", "").split(os.pathsep) if name]
ENTRIES = [
    pytest.param(folder / name, expected, id=name)
    for folder in FOLDERS
    for name, expected in json.loads((folder / "expected.json").read_text())["files"].items()
]
RENDERED = [entry for entry in ENTRIES if "args" in entry.values[1]]
FILES = [entry for entry in ENTRIES if "args" not in entry.values[1]]


def as_rgba(pixels):
    format = PixelFormat.of(pixels)
    values = np.atleast_3d(pixels) / np.float32(format.full_scale)
    rgba = np.ones((*pixels.shape[:2], 4), np.float32)
    rgba[..., :3] = values[..., : 1 if format.is_grey else 3]
    if format.has_alpha:
        rgba[..., 3] = values[..., -1]
    return rgba


def cell_means(rgba):
    height, width = rgba.shape[:2]
    cells = 4 if min(height, width) >= 4 else 1
    rows = np.split(rgba, [i * height // cells for i in range(1, cells)])
    columns = [i * width // cells for i in range(1, cells)]
    return [[cell.mean((0, 1), np.float64) for cell in np.split(row, columns, axis=1)] for row in rows]


if FILES:

    @pytest.mark.parametrize(("path", "expected"), FILES)
    def test_a_public_file_is_read_as_expected(path, expected, capfd, caplog):
        if "yuv" in expected:
            assert identify(path.read_bytes()[:4096]) is None
            return
        picture = read_picture(path)
        format = PixelFormat.of(picture.pixels)
        assert path.suffix in STILL_SUFFIXES
        assert picture.pixels.shape[:2] == (expected["height"], expected["width"])
        assert picture.pixels.flags.c_contiguous
        with PictureFile(path) as file:
            assert file.frame_count == expected["frames"]
        assert format.has_alpha == expected["has_alpha"]
        assert format.is_grey == (expected["colour_model"] == "grey")
        assert format.is_float == expected["is_float"]
        if not format.is_float:
            assert format.sample_bytes == (2 if expected["bit_depth"] > 8 else 1)
        assert (picture.colour_space.icc is not None) == expected["has_icc"]

        rgba = as_rgba(picture.pixels)
        exact = expected.get("pixels", {"points": {}})
        for point in exact["points"].values():
            found = rgba[point["y"], point["x"]].copy()
            if "premultiplied" in exact["layout"]:
                found[:3] *= found[3]
            value = np.divide(point["value"], exact["max"] or 1)
            np.testing.assert_allclose(found, value, rtol=1e-6, atol=0.51 / 65535)
        if expected["compare"] == "grid_premultiplied":
            rgba[..., :3] *= rgba[..., 3:]
        np.testing.assert_allclose(
            cell_means(rgba), expected[expected["compare"]], rtol=0, atol=expected["tolerance"]
        )

        if expected["frames"] > 1:
            with PictureFile(path) as source:
                assert source.is_animation
                for index in range(expected["frames"]):
                    in_turn, alone = source.read(index), read_picture(path, frame=index)
                    assert np.array_equal(in_turn.pixels, alone.pixels)
        assert capfd.readouterr() == ("", "")
        assert not caplog.records


if RENDERED:

    @pytest.mark.parametrize(("path", "expected"), RENDERED)
    def test_a_public_file_is_rendered_as_expected(path, expected, tmp_path):
        assert path.suffix in STILL_SUFFIXES
        assert main(["render", str(path), "-o", str(tmp_path / "out.npy"), *expected["args"]]) == 0
        rgba = as_rgba(np.load(tmp_path / "out.npy"))
        assert rgba.shape[:2] == (expected["height"], expected["width"])
        rgba[..., :3] *= rgba[..., 3:]
        np.testing.assert_allclose(
            cell_means(rgba), expected["grid_premultiplied"], rtol=0, atol=expected["tolerance"]
        )

"""Holds the table of docs/editing.md: what each built-in filter does with NaN and infinity."""

import numpy as np
import pytest

from tests.support.display import ROOT
from tests.support.rendering import render_on
from viewer.filters import catalog

# How many pixels are not finite afterwards, from one NaN and from one infinity.
COUNTS = {
    **dict.fromkeys(["invert", "levels:gamma=2", "curves", "gray", "matrix", "adjust:contrast=1"], (1, 1)),
    **dict.fromkeys(["clahe:tiles=1", "bilateral:sigma=1", "denoise:patch=9,search=3"], (1, 1)),
    **dict.fromkeys(["threshold", "median", "erode"], (0, 0)),
    **dict.fromkeys(["dilate", "box:size=3", "gaussian:sigma=0.3", "unsharp:sigma=0.3"], (9, 9)),
    "sobel": (8, 8),
    "convolve": (5, 5),
    "blend:with={folder}/other.npy": (1, 1),
    "lut:file={folder}/same.cube": (1, 0),
}


@pytest.mark.parametrize("option", COUNTS)
def test_how_far_nan_and_infinity_spread(device, tmp_path, option):
    pixels = np.full((15, 15), 0.6, np.float32)
    np.save(tmp_path / "other.npy", pixels)
    (tmp_path / "same.cube").write_text("LUT_1D_SIZE 2\n0 0 0\n1 1 1")
    for pixels[7, 7], count in zip((np.nan, np.inf), COUNTS[option], strict=True):
        result = render_on(device, pixels, filters=[option.format(folder=tmp_path)])
        assert np.count_nonzero(~np.isfinite(result)) == count


def test_every_filter_is_in_the_table():
    table = (ROOT / "docs" / "editing.md").read_text("utf-8").partition("## NaN and infinity")[2]
    assert {option.partition(":")[0] for option in COUNTS} == set(catalog.filter_files())
    assert not [name for name in catalog.filter_files() if f"`{name}`" not in table]

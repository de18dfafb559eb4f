import io

import numpy as np
import pytest

from tests.support import picture_files as make
from tests.support.decoding import labels, opened, read
from viewer.base.errors import FileError
from viewer.picture.colour import NAMED_SPACES


def test_exr_layers_and_channels_can_be_chosen():
    names = [
        "R",
        "G",
        "B",
        "diffuse.R",
        "diffuse.G",
        "diffuse.B",
        "N.X",
        "N.Y",
        "N.Z",
        "depth.Z",
        "flow.u",
        "flow.v",
    ]
    data = make.exr({name: np.full((2, 2), value, np.float32) for value, name in enumerate(names, 1)})
    cases = {None: [1, 2, 3], "Diffuse": [4, 5, 6], "N": [7, 8, 9], "depth": 10, "flow": [11, 12, 0], "G": 2}
    assert {layer: read(data, layer=layer)[0, 0].tolist() for layer in cases} == cases
    assert "9 other channels" in labels(data)
    with pytest.raises(FileError, match=r"no layer 'sheen'.*diffuse"):
        read(data, layer="sheen")


def test_exr_parts_can_be_chosen_by_name():
    import OpenEXR

    parts = [OpenEXR.Part({}, {"Y": np.full((2, 2), i, np.float32)}, name) for i, name in enumerate("ab")]
    OpenEXR.File(parts).write(file := io.BytesIO())
    assert read(file.getvalue(), layer="b")[0, 0] == 1


def test_exr_chromaticities_name_its_primaries():
    rec2020 = NAMED_SPACES["rec2020"]
    data = make.exr({"RGB": np.ones((2, 2, 3), np.float32)}, chromaticities=rec2020.chromaticities)
    space = opened(data).read().colour_space
    assert (space.primaries, space.is_linear) == (rec2020.primaries, True)

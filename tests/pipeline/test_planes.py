"""The kernels that prepare stored planes: demosaicing, unpacking and deinterlacing."""

from dataclasses import replace

import numpy as np
import pytest

from tests.support.clips import y4m_bytes
from tests.support.pictures import largest_difference
from tests.support.yuv import frame_of, planes_of, random_planes
from viewer.base.geometry import Affine, Size
from viewer.editing.plane_move import PlaneMove
from viewer.engine.frames import frame_source, yuv_at
from viewer.media.opening import open_input
from viewer.media.read_options import ReadOptions
from viewer.picture.frame import Frame
from viewer.picture.yuv import YuvColour, YuvFrame, find_layout
from viewer.pipeline.download import to_array
from viewer.pipeline.source import HostSource
from viewer.pipeline.yuv import yuv_export

# Figure 2 of Malvar, He and Cutler (2004), in eighths.
GREEN_AT_COLOUR = [[0, 0, -1, 0, 0], [0, 0, 2, 0, 0], [-1, 2, 4, 2, -1], [0, 0, 2, 0, 0], [0, 0, -1, 0, 0]]
ALONG_THE_ROW = [
    [0, 0, 0.5, 0, 0],
    [0, -1, 0, -1, 0],
    [-1, 4, 5, 4, -1],
    [0, -1, 0, -1, 0],
    [0, 0, 0.5, 0, 0],
]
FROM_CORNERS = [
    [0, 0, -1.5, 0, 0],
    [0, 2, 0, 2, 0],
    [-1.5, 0, 6, 0, -1.5],
    [0, 2, 0, 2, 0],
    [0, 0, -1.5, 0, 0],
]


def reference_demosaic(codes, pattern, bits, black, gains):
    height, width = codes.shape
    colour = np.tile(np.reshape(["RGB".index(letter) for letter in pattern], (2, 2)), codes.shape)[
        : height + 1, : width + 1
    ]
    own, beside, below = colour[:-1, :-1], colour[:-1, 1:], colour[1:, :-1]
    light = np.minimum((codes - float(black)) / (2**bits - 1 - black) * np.take(gains, own), 1)
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(light, 2, "reflect"), (5, 5))
    green, row, column, corners = (
        np.einsum("yxij,ij->yx", windows, np.array(each) / 8)
        for each in (GREEN_AT_COLOUR, ALONG_THE_ROW, np.transpose(ALONG_THE_ROW), FROM_CORNERS)
    )
    red, blue = (
        np.select([own == c, beside == c, below == c], [light, row, column], corners) for c in (0, 2)
    )
    return np.dstack([red, np.where(own == 1, light, green), blue]).clip(0, 1) * (255 if bits == 8 else 65535)


def mipi(codes, bits):
    """Rows packed as MIPI CSI-2 has them, with the first sample's low bits lowest."""
    low_bits = bits - 8
    groups = np.pad(codes, [(0, 0), (0, -codes.shape[1] % (8 // low_bits))]).reshape(
        len(codes), -1, 8 // low_bits
    )
    low = ((groups % 2**low_bits) << np.arange(0, 8, low_bits)).sum(2)
    return np.dstack([groups >> low_bits, low]).reshape(len(codes), -1).astype(np.uint8)


@pytest.mark.parametrize(
    ("layout", "bits", "size"),
    [("RGGB8", 8, (70, 9)), ("BGGR16", 16, (2, 3)), ("GRBG10P", 10, (53, 12)), ("GBRG12P", 12, (37, 6))],
)
def test_a_mosaic_is_demosaiced_as_the_paper_says(each_device, tmp_path, layout, bits, size):
    codes = np.random.default_rng(0).integers(0, 2**bits, size[::-1])
    rows = mipi(codes, bits) if "P" in layout else codes.astype(f"<u{bits // 8}")
    (tmp_path / "sensor.raw").write_bytes(np.pad(rows, [(0, 2), (0, 4)]).tobytes())
    padding = f"{(rows.shape[1] + 4) * rows.itemsize}:rows={size[1] + 2}"
    raw = f"{size[0]}x{size[1]}:{layout}:{padding}:black=16:gains=1.5,1,1.25"
    with open_input(tmp_path / "sensor.raw", ReadOptions(raw=raw)) as opened:
        expected = reference_demosaic(codes, layout[:4], bits, 16, (1.5, 1, 1.25))
        assert largest_difference(to_array(frame_source(each_device, opened.frame)), expected) <= 0.53
        assert [yuv_at(opened.frame, x, 1)[0] for x in range(size[0])] == codes[1].tolist()


def deinterlaced(device, name, planes, previous, first_field="top"):
    content = frame_of(name, planes, first_field=first_field).content
    content = replace(content, previous=frame_of(name, previous).content.planes if previous else ())
    move = PlaneMove(Affine(), content.stored_size)
    blank = replace(move.blank_after(content), layout=content.layout.as_planar())
    return planes_of(Frame(yuv_export.moved(device, content, move, blank)))


@pytest.mark.parametrize("name", ["I420", "P010", "UYVY"])
def test_deinterlacing_leaves_a_still_scene_exact(each_device, name):
    planes = random_planes(name, 50, 14)
    assert all(map(np.array_equal, deinterlaced(each_device, name, planes, planes), planes))


@pytest.mark.parametrize("first_field", ["top", "bottom"])
@pytest.mark.parametrize("has_previous", [False, True])
def test_deinterlacing_shows_a_moving_bar_where_the_first_field_has_it(
    each_device, first_field, has_previous
):
    def scene(moment):
        plane = np.full((12, 70), 30, np.uint8)
        plane[:, 10 + 6 * moment : 30 + 6 * moment] = 220
        return plane

    def woven(moment):
        plane, second = scene(moment), int(first_field == "top")
        plane[second::2] = scene(moment + 1)[second::2]
        return [plane] * 3

    result = deinterlaced(each_device, "I444", woven(2), woven(0) if has_previous else None, first_field)
    assert all(np.array_equal(plane, scene(2)) for plane in result)


def test_only_the_window_deinterlaces_unasked_and_a_seek_changes_nothing(tmp_path):
    (path := tmp_path / "a.y4m").write_bytes(y4m_bytes(9, "W4 H2 Ib"))
    (progressive := tmp_path / "p.y4m").write_bytes(y4m_bytes(9))

    def earlier_codes(path, deinterlace=None, **keywords):
        with open_input(path, ReadOptions(deinterlace=deinterlace), **keywords) as opened:
            return [(planes := opened.read(index).yuv.previous) and planes[0][0, 0] for index in (0, 7, 8, 3)]

    assert earlier_codes(path, for_window=True) == earlier_codes(progressive, True) == [(), 6, 7, 2]
    assert earlier_codes(path) == earlier_codes(path, False, for_window=True) == [None] * 4
    assert earlier_codes(progressive, for_window=True) == [None] * 4


def test_alpha_has_a_plane_of_its_own_and_leaves_colour_alone(each_device):
    rgba = np.random.default_rng(0).integers(0, 256, (5, 37, 4), np.uint8)
    blank = YuvFrame((), find_layout("yuva444p"), Size(37, 5), YuvColour("709", "full"))
    frame = Frame(yuv_export.from_picture(HostSource(each_device, rgba), blank))
    assert np.array_equal(planes_of(frame)[3], rgba[..., 3])
    assert largest_difference(to_array(frame_source(each_device, frame)), rgba) <= 1

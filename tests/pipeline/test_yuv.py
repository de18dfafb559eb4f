import itertools
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

from tests.support.pictures import largest_difference, noise
from tests.support.yuv import LAYOUTS, frame_of, packed, random_planes, reference_rgb, reference_yuv
from viewer.base.geometry import Affine, Rect, Size
from viewer.editing.edit import Edit
from viewer.editing.plane_move import PlaneMove
from viewer.engine.frames import frame_source, yuv_at
from viewer.picture.frame import Frame
from viewer.picture.pixels import PixelFormat
from viewer.picture.yuv import CENTRE, LEFT, MATRICES, RANGES, TOP_LEFT, YuvColour, YuvFrame, find_layout
from viewer.pipeline.download import to_array
from viewer.pipeline.source import HostSource
from viewer.pipeline.yuv import yuv_export
from viewer.runtime import transfer

# Rounding, and a little for float32.
ROUNDING = 0.53


def shown(device, frame, plane=None):
    return to_array(frame_source(device, frame, plane))


def bytes_of(content):
    return b"".join(plane.tobytes() for plane in content.planes)


@pytest.mark.parametrize("name", LAYOUTS)
def test_every_matrix_and_range_follows_the_standards(each_device, name):
    planes = random_planes(name, 151, 19)
    for matrix, range in itertools.product(MATRICES, RANGES):
        got = shown(each_device, frame_of(name, planes).with_colour(matrix, range))
        assert got.dtype == planes[0].dtype
        assert largest_difference(got, reference_rgb(name, planes, matrix, range)) <= ROUNDING


@pytest.mark.parametrize("siting", [LEFT, CENTRE, TOP_LEFT, (1, 1)])
@pytest.mark.parametrize("size", [(1, 1), (2, 2), (3, 5), (32, 4), (130, 18)])
def test_chroma_is_interpolated_from_where_it_lies(each_device, siting, size):
    planes = random_planes("NV12", *size)
    got = shown(each_device, frame_of("NV12", planes, siting=siting))
    assert largest_difference(got, reference_rgb("NV12", planes, siting=siting)) <= ROUNDING


def test_a_colour_bar_has_its_published_codes(device):
    red = [np.full((2, 2), code, np.uint8) for code in (51, 109, 212)]
    assert largest_difference(shown(device, frame_of("I444", red, "709"))[0, 0], np.array([191, 0, 0])) <= 1


@pytest.mark.parametrize(("name", "stride"), [("I420", 64), ("NV12", 56), ("YUY2", 112), ("P010", 60)])
def test_padding_is_skipped(each_device, name, stride):
    planes = random_planes(name, 51, 7)
    frame = frame_of(name, planes)
    layout, data = frame.content.layout, np.frombuffer(packed(name, *planes, stride), np.uint8)
    padded = replace(frame.content, planes=layout.split(data, frame.size, (stride * layout.sample_bytes,)))
    assert np.array_equal(shown(each_device, Frame(padded)), shown(each_device, frame))


def test_regions_match_the_whole_and_the_planes_are_uploaded_once(each_device):
    frame = frame_of("NV12", random_planes("NV12", 150, 20))
    whole, source, before = (
        shown(each_device, frame),
        frame_source(each_device, frame),
        each_device.host_bytes,
    )
    rects = [Rect(33, 5, 90, 9), Rect(149, 19, 1, 1), Rect(0, 1, 17, 2)]
    surfaces = [source.read_exactly(rect) for rect in rects]
    assert each_device.host_bytes - before == 150 * 20 * 3 // 2
    for rect, surface in zip(rects, surfaces, strict=True):
        assert np.array_equal(transfer.download(each_device, surface), whole[rect.slices])


def test_grey_stays_grey_in_either_range(each_device):
    y = random_planes("I444", 70, 5)[0]
    assert np.array_equal(shown(each_device, frame_of("grey", [y], range="full")), y)
    expected = ((y - 16.0) * 255 / 219).clip(0, 255)
    assert largest_difference(shown(each_device, frame_of("grey", [y])), expected) <= ROUNDING
    assert (shown(each_device, frame_of("grey", [y]), "U") == 128).all()


@pytest.mark.parametrize("name", ["NV21", "P010"])
def test_a_plane_alone_and_the_inspector_show_stored_values(each_device, name):
    planes = random_planes(name, 37, 9)
    frame, scale = frame_of(name, planes), 1 if name == "NV21" else 65535 / 1023
    for label, plane in zip("YUV", planes, strict=True):
        full = plane if label == "Y" else plane.repeat(2, 0).repeat(2, 1)[:9, :37]
        assert largest_difference(shown(each_device, frame, label), full * scale) <= ROUNDING
    assert yuv_at(frame, 36, 5) == (planes[0][5, 36], planes[1][2, 18], planes[2][2, 18])
    assert yuv_at(frame, 37, 5) is None
    assert yuv_at(Frame(noise(3, 3)), 0, 0) is None


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_rotation_tag_turns_the_picture_exactly(device, turns):
    planes = random_planes("I420", 21, 10)
    turned = frame_of("I420", planes, orientation=Affine.turn(90 * turns))
    assert np.array_equal(shown(device, turned), np.rot90(shown(device, frame_of("I420", planes)), turns))
    assert yuv_at(turned, 3, 7)[0] == np.rot90(planes[0], turns)[7, 3]


def test_wide_pixels_are_stretched_before_they_are_turned(device):
    planes = random_planes("I420", 20, 10)
    frame = frame_of("I420", planes, pixel_aspect=Fraction(2), orientation=Affine.turn(90))
    assert frame.size == (10, 40)
    assert np.array_equal(shown(device, frame, "Y"), np.rot90(planes[0].repeat(2, 1)))
    assert frame_of("I420", planes, pixel_aspect=Fraction(2, 3)).size == (20, 15)


def unpacked(content):
    layout = content.layout
    sizes = [layout.size_of(index, content.stored_size) for index in range(3)]
    return [
        content.planes[plane][:, offset::step][:, : size.width] >> layout.spare_bits
        for (plane, offset, step), size in zip(layout.components, sizes, strict=True)
    ]


@pytest.mark.parametrize("name", ["I420", "YV12", "NV21", "UYVY", "I444", "P010", "yuv422p10le"])
def test_rgb_becomes_yuv_by_the_standards(each_device, name):
    rgb = noise(139, 9, PixelFormat(3, "uint8"))
    for matrix, range, siting in itertools.product(MATRICES, RANGES, [LEFT, CENTRE]):
        blank = YuvFrame((), find_layout(name), Size(139, 9), YuvColour(matrix, range, siting))
        got = unpacked(yuv_export.from_picture(HostSource(each_device, rgb), blank))
        expected = reference_yuv(name, rgb / 255, matrix, range, siting)
        assert max(map(largest_difference, got, expected)) <= ROUNDING


def test_floats_are_clipped_alpha_is_black_and_padding_repeats_the_edge(device):
    rgba = noise(41, 5, PixelFormat(4, "float32")) * 1.4 - 0.2
    blank = YuvFrame((), find_layout("I420"), Size(42, 6), YuvColour("709", "limited"))
    flat = np.pad(rgba[..., :3].clip(0, 1) * rgba[..., 3:].clip(0, 1), [(0, 1), (0, 1), (0, 0)], "edge")
    got = yuv_export.from_picture(HostSource(device, rgba), blank).planes
    assert max(map(largest_difference, got, reference_yuv("I420", flat, "709"))) <= ROUNDING


@pytest.mark.parametrize("name", ["I420", "NV12", "YUY2", "P010"])
@pytest.mark.parametrize("size", [(150, 134), (37, 21)])
def test_right_angles_and_flips_change_no_value(each_device, name, size):
    planes = random_planes(name, *size)
    content = frame_of(name, planes).content
    for turns, flip in itertools.product(range(4), [None, "h", "v"]):
        move = PlaneMove.of(Edit(rotate=90 * turns, flip=flip), content)
        got = yuv_export.moved(each_device, content, move, move.blank_after(content))
        expected = [np.rot90(np.flip(plane, "vh".index(flip)) if flip else plane, turns) for plane in planes]
        if name == "YUY2" and turns % 2:
            expected[1:] = [plane.repeat(2, 0)[: size[0]] for plane in expected[1:]]
        assert bytes_of(got) == packed("I444" if name == "YUY2" and turns % 2 else name, *expected)


def test_an_even_crop_changes_no_value_even_into_another_layout(each_device):
    y, u, v = planes = random_planes("I420", 70, 36)
    content = frame_of("I420", planes).content
    move = PlaneMove.of(Edit(rotate=90, crop=(4, 6, 21, 40)), content)
    got = yuv_export.moved(
        each_device, content, move, replace(move.blank_after(content), layout=find_layout("NV21"))
    )
    assert bytes_of(got) == packed(
        "NV21", np.rot90(y)[6:46, 4:25], *(np.rot90(p)[3:23, 2:13] for p in (u, v))
    )

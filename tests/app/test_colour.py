"""What the window shows of colour spaces, HDR, ranges and colour maps."""

import numpy as np
import pyopencl.array
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import viewer
from tests.support import colour as science
from tests.support.display import opened, picture_on_screen, show, viewing
from tests.support.interface import using
from tests.support.picture_files import noise, rgb_profile
from viewer.app.measure.result import Result
from viewer.app.viewing.monitor import VARIABLE
from viewer.editing.edit import Edit
from viewer.editing.view import Look, View
from viewer.picture.colour import LINEAR, SRGB, ColourSpace
from viewer.picture.frame import Frame
from viewer.picture.metadata import Metadata
from viewer.pipeline.download import to_array
from viewer.pipeline.export import edited
from viewer.pipeline.source import HostSource

PQ = ColourSpace.from_cicp(9, 16)
HIDDEN = {"headless": True, "bare": True, "size": (4, 1)}


@pytest.fixture(scope="module")
def app():
    with opened(size=(64, 64)) as app:
        yield app


def shown(app, pixels, space, look=None, **edit):
    app.screen.make_current()
    show(app, pixels, space)
    app.pane.apply(Edit(**edit))
    app.pane.view, app.pane.look = View(1.0), look or Look()
    return picture_on_screen(app).astype(int)


@pytest.mark.parametrize(
    "edit",
    [{}, {"colour_space": "srgb", "depth": 8, "rotate": 20, "background": "#3080ff"}],
    ids=["as is", "edited"],
)
def test_hdr_on_screen_is_its_export_to_srgb(app, edit):
    pixels = noise(30, 40, 3, dtype=np.uint16)
    export = edited(
        HostSource(app.pane.device, pixels, PQ), (), Edit(**{"colour_space": "srgb", "depth": 8, **edit})
    )
    found = shown(app, pixels, PQ, **edit)
    assert_array_equal(found, to_array(export))
    if edit:
        assert_allclose(found[0, 0], [0x30, 0x80, 0xFF], atol=1)


def test_less_exposure_reveals_highlights(app):
    highlights = np.uint16(65535 * science.pq_encoded([[[1500] * 3, [4000] * 3]]))
    assert (shown(app, highlights, PQ) == 255).all()
    expected = 255 * science.srgb_encoded(np.array([1500, 4000]) / 64 / 203)
    assert_allclose(shown(app, highlights, PQ, Look(exposure_stops=-6))[0, :, 1], expected, atol=0.6)


def test_clipping_is_painted(app):
    pixels = np.uint16([[[65535, 0, 0], [0, 0, 0], [65534, 257, 0]]])
    assert shown(app, pixels, SRGB, Look(shows_clipping=True))[0].tolist() == [
        [255, 0, 0],
        [0, 96, 255],
        [255, 1, 0],
    ]


def test_heights_with_a_no_data_value_show_as_a_ramp(app):
    heights = np.float32([[-9999, 40, 120, 200]])
    show(app, heights, LINEAR)
    app.pane.document.frame = Frame(heights, metadata=Metadata(no_data=-9999))
    app.pane.view, app.pane.look = View(1.0), Look()
    assert picture_on_screen(app)[0, :, 0].tolist() == [0, 51, 153, 255]


@pytest.mark.parametrize(
    ("zoom", "edit"),
    [(0.3, {}), (1.0, {"rotate": 20}), (0.3, {"filters": ["box"], "linear": True})],
    ids=["zoomed out", "turned", "filtered"],
)
def test_the_window_never_blends_a_no_data_value_into_its_neighbours(app, zoom, edit):
    heights = np.full((40, 40), 200, np.float32)
    heights[9:22, 13:30] = 9999
    show(app, heights, LINEAR)
    app.pane.document.frame = Frame(heights, metadata=Metadata(no_data=9999))
    app.pane.apply(Edit(interp="linear", **edit))
    app.pane.view, app.pane.look = View(zoom), Look(range=(0, 500))
    found = picture_on_screen(app)
    assert (found.min(), found.max()) == (0, 102)
    result = Result.of(app.pane)
    assert set(to_array(result.picture).round(2).flat) == {200, 9999}


def test_an_array_on_a_device_keeps_its_full_scale_unless_a_range_is_asked_for():
    frame = np.float32([[0, 0.2, 1, 5]])
    for value_range, expected in (None, [0, 51, 255, 255]), ("0%:100%", [0, 10, 51, 255]):
        with viewer.Window(**HIDDEN, value_range=value_range) as window:
            window.update(pyopencl.array.to_device(window.queue, frame))
            assert window.screenshot()[0, :, 0].tolist() == expected


def test_the_range_follows_a_simulation_from_zeros_and_does_not_flicker():
    ramp = np.float32([[0, 1, 3, 5]])
    with viewer.Window(**HIDDEN) as window:
        for scale, expected in (0, 0), (100, 255), (80, 204), (1000, 255), (0.2, 255), (1e-4, 0):
            window.update(ramp * scale)
            assert_allclose(window.screenshot()[0, :, 0], ramp[0] / 5 * expected, atol=0.5)


def test_percentiles_and_a_colour_map_are_those_of_render():
    options = {"colormap": "magma", "value_range": "0%:70%"}
    with viewer.Window(**HIDDEN, **options) as window:
        for frame in np.float32([[[5, 6, 7, 1e9]], [[np.nan, -3, -2.5, -2]]]):
            window.update(frame)
            assert_array_equal(window.screenshot(), viewer.render(frame, **options))


def test_the_monitors_profile_comes_from_a_variable(tmp_path, monkeypatch):
    (path := tmp_path / "wide.ICC").write_bytes(rgb_profile())
    pixels = np.uint8([[[255, 0, 0], [0, 255, 0], [30, 60, 200], [128, 128, 128]]])
    monkeypatch.setenv(VARIABLE, str(path))
    with viewer.Window(**HIDDEN) as window:
        window.update(pixels)
        expected = 255 * science.by_littlecms(pixels, science.SRGB_PROFILE, rgb_profile())
        assert_allclose(window.screenshot(), expected, atol=0.6)
    monkeypatch.setenv(VARIABLE, "p4")
    with pytest.raises(viewer.UsageError, match=VARIABLE):
        viewer.Window(**HIDDEN)


def test_the_panel_chooses_a_map_and_percentiles_and_counts_what_is_not_a_number():
    data = np.arange(101 + 3, dtype=np.float32).reshape(8, 13)
    data[-1, -3:] = np.nan, np.nan, -np.inf
    with using(data) as user:
        assert {"Automatic range 0 to 100", "2 NaN, in magenta", "1 infinite, in cyan"} <= set(
            user.words().splitlines()
        )
        user.click("percentiles")
        user.click("##colour map")
        user.click("viridis")
        user.click("reverse")
        assert user.pane.look.colormap == "viridis_r"
        assert {"Range 1 to 99 (1% to 99%)", "25.5", "74.5"} <= set(user.words().splitlines())
        user.click("fixed")
        assert user.pane.look.range == (1, 99)


def test_the_inspector_gives_nits():
    with using() as user:
        show(user.app, np.full((8, 8, 3), round(65535 * science.pq_encoded(412)), np.uint16), PQ)
        user.keys("i")
        assert "412 nits" in user.words().splitlines()


def test_each_slice_of_a_stack_gets_its_range(tmp_path):
    np.save(tmp_path / "stack.npy", np.uint16([np.full((8, 8), peak) for peak in (0, 200, 3000, 200, 0)]))
    with viewing(tmp_path / "stack.npy") as app:
        for white in 255, 4095, 255, 65535:
            app.press(".")
            app.settle()
            assert app.pane.shown_range == (0, white / 65535)


def test_a_tag_alone_changes_how_the_next_picture_is_shown(app):
    pixels, look = np.full((4, 4), 2, np.float32), Look(range=(0.0, 4.0))
    as_data, as_light = (
        shown(app, pixels, space, look)[0, 0, 0] for space in (LINEAR, LINEAR.tagged("a test"))
    )
    assert (as_data, as_light) == (128, 188)

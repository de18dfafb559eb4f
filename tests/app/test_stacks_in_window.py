"""Stacks and layers in the window."""

import contextlib
import csv

import numpy as np
import OpenEXR
import pytest
import tifffile

import viewer
from tests.support.albums import said
from tests.support.interface import on_screen, using
from viewer.app.compare.pair import Comparison
from viewer.app.files.navigation import Files
from viewer.app.files.saving import Saver
from viewer.app.measure.inspector import Inspector
from viewer.app.stacks.stacks import Stacks
from viewer.app.stacks.view import Tint
from viewer.media.opening import open_input
from viewer.media.write_options import WriteOptions

DATA = np.random.default_rng(0).integers(100, 4000, (3, 5, 2, 12, 16), np.uint16)


@pytest.fixture
def hyperstack(tmp_path):
    names = {"Channel": {"Name": ["DAPI", "GFP"]}}
    tifffile.imwrite(path := tmp_path / "cells.ome.tif", DATA, metadata={"axes": "TZCYX", **names})
    return path


@contextlib.contextmanager
def viewing(path):
    with using() as user:
        user.workspace.get(Files).open([path])
        user.app.settle()
        yield user


def assert_shown(user, expected):
    np.testing.assert_allclose(user.pane.document.frame.pixels, expected, rtol=1e-6)


def assert_command_reads(user, expected):
    """The options that a copied command or a save would use give the plane on show."""
    document = user.pane.document
    with open_input(document.path, document.reading.options) as opened:
        np.testing.assert_array_equal(opened.frame.pixels, expected)


def test_a_slider_for_each_axis_and_frames_along_any(hyperstack):
    with viewing(hyperstack) as user:
        user.keys(".")
        assert_shown(user, DATA[0, 0, 1])
        user.click("##axis Z", along=0.7)
        user.click("##axis T", along=0.5)
        assert_shown(user, DATA[1, 3, 1])
        assert "t=1,z=3,c=1  ·  GFP" in user.words()

        user.keys("j .")
        assert_shown(user, DATA[2, 3, 1])
        user.keys("j , ,")
        user.click("##axis C", along=0.1)
        assert_shown(user, DATA[2, 1, 0])
        assert_command_reads(user, DATA[2, 1, 0])


def test_projections_and_a_composite(hyperstack):
    with viewing(hyperstack) as user:
        user.keys("J .")
        assert_shown(user, DATA[0, :, 1].max(0))
        user.click("mean")
        user.click("t##projected axis")
        assert_shown(user, DATA[:, 0, 1].mean(0))

        user.click("z##projected axis")
        user.keys("J J U .")
        first, planes = DATA[0].max(0).astype(float), DATA[1].max(0)
        both = np.dstack([first, planes])
        low, high = both.min((1, 2), keepdims=True), both.max((1, 2), keepdims=True)
        red, green = ((planes - low) / (high - low)).clip(0, 1) * 65535
        assert np.abs(user.pane.document.frame.pixels - np.dstack([red, green, 0 * red])).max() <= 0.51

        user.keys("m m ctrl+c Escape")
        rows = list(csv.DictReader(user.app.screen.clipboard.splitlines()))
        inside = planes[:, 3:10, 4:13].reshape(2, -1)
        assert [(row["channel"], int(row["maximum"])) for row in rows] == [
            ("DAPI", inside[0].max()),
            ("GFP", inside[1].max()),
        ]

        user.keys("i")
        user.point_at(on_screen(user, 9.5, 4.5))
        assert f"DAPI\n{planes[0, 4, 9]}\nGFP\n{planes[1, 4, 9]}" in user.words()

        user.click("##colour 0")
        user.click("cyan")
        stacks = user.workspace.get(Stacks)
        stacks.set_tint(1, Tint((0, 1, 0), (5000, 6000)))
        user.app.settle()
        assert np.abs(user.pane.document.frame.pixels - np.dstack([0 * red, red, red])).max() <= 0.51

        user.keys("U J J")
        assert_command_reads(user, DATA[1, 0, 1])


def test_a_composites_automatic_ranges_clip_no_later_plane_and_no_projection(tmp_path):
    rising = DATA[0] // 8 * np.arange(1, 6, dtype=np.uint16)[:, None, None, None]
    tifffile.imwrite(path := tmp_path / "rising.ome.tif", rising, metadata={"axes": "ZCYX"})
    with viewing(path) as user:
        for keys, planes in (("U End", rising[-1]), ("J", rising.max(0))):
            user.keys(keys)
            red = user.pane.document.frame.pixels[..., 0]
            np.testing.assert_array_equal(red == 65535, planes[0] == planes[0].max())


def test_a_projection_is_saved_beside_its_stack_and_never_over_it(hyperstack):
    original = hyperstack.read_bytes()
    with viewing(hyperstack) as user:
        user.keys("J ctrl+s ctrl+c")
        saved = tifffile.imread(hyperstack.with_name("cells.ome-edit.tif"))
        np.testing.assert_array_equal(saved, DATA[0, :, 0].max(0))
        assert ("(frame 0 alone)" in said(user), "No command makes" in said(user)) == (True, True)
        user.workspace.get(Saver).save_as(hyperstack, user.pane.edit, WriteOptions(force=True), None)
        user.keys("*")
        assert "is the original" in said(user)
        assert user.workspace.get(Files).catalogue.is_flagged(hyperstack)
    assert hyperstack.read_bytes() == original


def test_a_copy_has_every_plane_whichever_axis_is_played_along(hyperstack):
    with viewing(hyperstack) as user:
        user.keys("j h ctrl+s ctrl+e")
        assert "only the planes at z=0,c=0" in user.words()
    saved = tifffile.imread(hyperstack.with_name("cells.ome-edit.tif"))
    np.testing.assert_array_equal(saved.reshape(DATA.shape), DATA[..., ::-1])


def test_the_histogram_follows_the_range_of_the_plane_on_show(tmp_path):
    np.save(path := tmp_path / "rising.npy", np.float32([gain * DATA[0, 0, 0] for gain in (1, 10, 1, 1, 1)]))
    with viewing(path) as user:
        user.keys(". i")
        assert user.workspace.get(Inspector).histogram.answer.ends[1] == 10 * DATA[0, 0, 0].max()


def test_a_second_stack_follows_to_the_same_planes(hyperstack):
    with viewing(hyperstack) as user:
        user.workspace.get(Comparison).start(open_input(hyperstack))
        user.keys(". j . j .")
        np.testing.assert_array_equal(user.workspace.get(Comparison).frame.pixels, DATA[1, 1, 1])
        assert "Identical" in user.words()
        user.keys("J")
        assert "is not compared with the planes" in user.words()
        assert "largest error" not in user.words()


def test_a_lazy_array_from_python_is_read_only_where_it_is_shown():
    class Lazy:
        shape, read = (10_000, 2, 12, 16), set()

        def __getitem__(self, key):
            self.read.add(key[0])
            return np.full((12, 16), 10 * key[1] + key[0] % 10, np.uint8)

    with viewer.Window(headless=True, bare=True, size=(16, 12)) as window:
        window.update(Lazy(), axes="ZTYX")
        window._app.press([".", "j", "End"])
        assert (window.screenshot() == 19).all()
        window.update(Lazy(), axes="ZTYX")
        assert (window.screenshot() == 19).all()
    assert len(Lazy.read) < 30


def test_layers_by_mouse_and_by_key(tmp_path):
    values = {"R": 0.1, "G": 0.2, "B": 0.3, "depth.Z": 7, "normal.X": 0.5}
    channels = {name: np.full((4, 6), value, np.float32) for name, value in values.items()}
    OpenEXR.File({"type": OpenEXR.scanlineimage}, channels).write(str(path := tmp_path / "passes.exr"))
    with viewing(path) as user:
        user.click("##layer")
        user.click("depth")
        assert_shown(user, np.full((4, 6), 7))
        user.keys("ctrl+j")
        assert user.pane.document.opened.layer == "normal"
        assert_command_reads(user, np.full((4, 6), 0.5))

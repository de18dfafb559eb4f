import numpy as np
import pytest

import viewer
from tests.support.interface import noise, on_screen, using
from viewer.app.files.navigation import Files
from viewer.app.measure.inspector import Inspector
from viewer.app.playback.playback import Playback
from viewer.pipeline.measuring.histogram import histogram
from viewer.pipeline.source import HostSource


@pytest.mark.parametrize("shape", [(1, 1), (401, 397, 3)])
def test_the_histogram_counts_every_pixel(each_device, shape):
    pixels = np.random.default_rng(1).integers(0, 256, shape, np.uint8)
    planes = pixels.reshape(shape[0] * shape[1], -1).T
    expected = [np.bincount(plane, minlength=256) for plane in planes]
    assert np.array_equal(histogram(HostSource(each_device, pixels)).counts, expected)


def test_the_end_bins_take_what_is_beyond_and_none_takes_nan(device):
    pixels = np.array([[-np.inf, -9, 0, 2, 9, np.inf, np.nan]], np.float32)
    (counts,) = histogram(HostSource(device, pixels), (-2.0, 2.0)).counts
    assert {int(index): int(counts[index]) for index in np.flatnonzero(counts)} == {0: 2, 128: 1, 255: 3}


@pytest.mark.parametrize("pixels", [noise(), noise()[..., 0] * np.float32(1.2345)], ids=["uint8", "float32"])
def test_the_values_under_the_cursor_are_the_files_and_the_exports(pixels):
    exported = viewer.render(pixels, flip="h", rotate=0.25, canvas="same")
    with using(pixels, flip="h", rotate=0.25, canvas="same") as user:
        user.keys("i")
        user.point_at(on_screen(user, 110.5, 60.5))
        probe = user.workspace.get(Inspector).probe.answer
        assert (probe.result_at, probe.source_at) == ((110, 60), (89, 60))
        assert probe.source.dtype == probe.result.dtype == pixels.dtype
        assert np.array_equal(probe.source, pixels[60, 89].ravel())
        assert np.array_equal(probe.result, exported[60, 110].ravel())
        words = user.words()
        assert f"\n{probe.result[0]!s}\n" in words
        assert user.workspace.get(Inspector).histogram.answer.counts[0].sum() == 200 * 100


def test_a_clip_shows_its_planes_and_takes_another_range(tmp_path):
    frames = (b"FRAME\n" + bytes([60 + index]) * 256 + b"\x64" * 64 + b"\x96" * 64 for index in range(9))
    (path := tmp_path / "clip.y4m").write_bytes(b"YUV4MPEG2 W16 H16 F25:1 C420jpeg\n" + b"".join(frames))
    with using() as user:
        user.app.workspace.get(Files).open([path])
        user.keys("i .")
        probe = user.workspace.get(Inspector).probe
        assert probe.answer.yuv == (61, 100, 150)
        user.click("##seek", along=0.99)
        assert probe.answer.yuv == (68, 100, 150)
        user.keys("Home PageDown")
        limited = probe.answer.result
        user.click("full")
        assert list(limited) == [88, 45, 0]
        assert list(probe.answer.result) == [92, 55, 11]
        user.click("V")
        assert "V plane alone" in user.words()
        user.click("Loop")
        assert not user.app.workspace.get(Playback).player.loop


def test_an_automatic_range_has_a_standing_sign(tmp_path):
    np.save(tmp_path / "dim.npy", np.full((8, 8), 1000, np.uint16))
    with using() as user:
        user.app.workspace.get(Files).open([tmp_path / "dim.npy"])
        user.keys("Escape )")
        assert {"Automatic range 0 to 1023", "Exposure +0.5 stops"} <= set(user.words().splitlines())

"""Two clips in one window."""

import contextlib

import numpy as np
import pytest

import viewer
from tests.support.display import run_until
from tests.support.interface import using
from viewer.app.compare.metrics import Metrics
from viewer.app.compare.pair import Comparison
from viewer.app.files.navigation import Files
from viewer.app.playback.playback import Playback
from viewer.cli.main import main
from viewer.media.opening import open_input

COUNT = 30


def frames(first=0, count=COUNT):
    """Grey noise, unlike from frame to frame, on a constant U and V."""
    return [
        np.random.default_rng(index).integers(60, 200, (16, 32), np.uint8)
        for index in range(first, first + count)
    ]


def y4m(lumas):
    return b"YUV4MPEG2 W32 H16 F25:1 C420\n" + b"".join(
        b"FRAME\n" + luma.tobytes() + b"\x64" * 128 + b"\x96" * 128 for luma in lumas
    )


@pytest.fixture
def clip(tmp_path):
    def write(name, lumas):
        (tmp_path / name).write_bytes(y4m(lumas))
        return tmp_path / name

    return write


@contextlib.contextmanager
def comparing(first, second, **options):
    with using(**options) as user:
        user.workspace.get(Files).open([first])
        user.app.settle()
        user.workspace.get(Comparison).start(open_input(second))
        user.app.settle()
        yield user


def halves(user):
    return np.hsplit(user.app.screenshot(), 2)


def test_a_clip_is_identical_to_itself_on_every_frame_and_in_every_plane(clip):
    path = clip("a.y4m", frames())
    with comparing(path, path) as user:
        user.keys(". " * 20)
        assert "Identical\nStored 8-bit YUV, frame 20 against 20" in user.words()
        user.keys("X Y Y i")
        words = user.words()
        assert "Identical" in words
        assert words.count("\nU\n100") == 4
        assert "\nY\n100" not in words
        user.keys("i h")
        assert "Identical\nThe result of plane U" in user.words()


def test_no_frame_is_shown_beside_the_wrong_partner(clip):
    path = clip("a.y4m", frames())
    with comparing(path, path, size=(64, 16), bare=True) as user:
        user.keys("V")
        player, seen = user.workspace.get(Playback).player, set()
        player.unpaced, player.loop = True, False
        user.app.press(["Space"])

        def has_ended():
            pane, second = user.pane, user.workspace.get(Comparison).frame
            assert second.index == pane.document.frame.index
            seen.add(second.index)
            return second.index == COUNT - 1

        run_until(user.app, has_ended)
        assert len(seen) > COUNT / 2
        user.keys("PageUp , Home PageDown")
        for half in halves(user):
            np.testing.assert_array_equal(half, viewer.render(path, frame=3))


def test_the_offset_is_nudged_and_a_missing_frame_is_said(clip):
    with comparing(clip("a.y4m", frames(2)), clip("b.y4m", frames(count=10))) as user:
        assert "the lengths differ, 30 and 10 frames" in user.words()
        user.keys("} .")
        assert "Identical" not in user.words()
        user.click("Compare and measure")
        user.click("+##offset")
        assert "Offset +2\nIdentical\nStored 8-bit YUV, frame 1 against 3" in user.words()
        user.keys("End S")
        assert "b.y4m has no frame here" in user.words()
        assert "Identical" not in user.words()


def test_the_graph_agrees_with_the_command_and_leads_to_frames(clip):
    damaged = [
        luma + (index == 17) * np.uint8(9) + (index == 4) * np.uint8(5) + 1
        for index, luma in enumerate(frames())
    ]
    paths = clip("a.y4m", frames()), clip("b.y4m", damaged)
    with comparing(*paths) as user:
        expected = [each["psnr"]["y"] for each in viewer.compare(*paths)["frames"]]
        np.testing.assert_allclose(
            user.workspace.get(Metrics).graph.values("PSNR")[:, 0], expected, rtol=1e-6
        )
        user.keys("W")
        assert user.pane.document.frame.index == 17
        assert f"Y   {expected[17]:.2f} dB" in user.words()
        user.click("Worst frame")
        assert user.pane.document.frame.index == 4
        user.drag((user.find("##seek", along=25.5 / COUNT)[0], user.find("PSNR")[1]))
        assert user.pane.document.frame.index == 25


def test_a_pipe_keeps_step_and_can_be_nudged_back(clip, pipe):
    pipe.write(y4m(frames(1)))
    pipe.close()
    with comparing(clip("a.y4m", frames()), None) as user:
        user.keys(". . . { .")
        assert "Identical\nStored 8-bit YUV, frame 4 against 3" in user.words()
        assert list(np.isinf(user.workspace.get(Metrics).graph.values("PSNR")[:, 0])) == [0, 0, 0, 1, 1]


def test_a_held_edit_beside_the_present_edit_and_flicker():
    pixels = np.random.default_rng(0).integers(0, 256, (16, 32, 3), np.uint8)
    with using(pixels, (64, 16), bare=True, filters=["invert"], flip="h") as user:
        user.keys("Q Backspace h V")
        np.testing.assert_array_equal(user.app.screenshot(), np.hstack([pixels, 255 - pixels[:, ::-1]]))

        user.app.press(["F"])
        for wanted in (pixels, 255 - pixels[:, ::-1]):
            run_until(user.app, lambda wanted=wanted: np.array_equal(user.app.screenshot()[:, 16:48], wanted))
        user.keys("S")
        assert (user.pane.look.split, len(user.workspace.panes)) == (0.5, 1)


def test_the_command_line_takes_an_offset_only_for_a_clip(clip, tmp_path, capsys):
    first, second, shot = clip("a.y4m", frames(2)), clip("b.y4m", frames()), tmp_path / "shot.npy"
    words = [str(first), "--headless", "--bare", "--size", "64x16", "--offset", "2"]
    assert main([*words, "--compare", str(second), "--keys", "V . .", "--screenshot", str(shot)]) == 0
    np.testing.assert_array_equal(np.load(shot), np.tile(viewer.render(first, frame=2), (1, 2, 1)))
    assert main(words) == 2
    assert "needs --compare CLIP" in capsys.readouterr().err


def test_a_second_file_is_measured_again_when_it_is_encoded_again(clip):
    with comparing(clip("a.y4m", frames()), second := clip("b.y4m", frames(1))) as user:
        user.keys("{ . . S")
        comparison = user.workspace.get(Comparison)
        assert ("Identical" in user.words(), comparison.mode) == (True, "off")
        old = comparison.second
        clip("new.y4m", [luma + 2 for luma in frames(1)]).replace(second)
        run_until(user.app, lambda: comparison.second is not old)
        user.app.settle()
        assert ("largest error 2" in user.words(), comparison.mode, comparison.offset) == (True, "off", -1)
        assert user.workspace.get(Metrics).graph.values("PSNR")[5, 0] == pytest.approx(20 * np.log10(255 / 2))

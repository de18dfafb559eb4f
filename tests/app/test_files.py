"""Moving between files, reloading, saving and playing."""

import contextlib
import json

import numpy as np
import pytest
from PIL import Image

from tests.support.clips import y4m_bytes
from tests.support.display import clview, picture_on_screen, run_until, viewing
from tests.support.pictures import RGB8, noise
from viewer.app.application import Application
from viewer.app.files.navigation import Files
from viewer.app.files.saving import unsaved_commands
from viewer.app.playback import actions
from viewer.app.playback.playback import Playback
from viewer.app.workspace import Settings
from viewer.base.geometry import Size
from viewer.display.events import Drop
from viewer.editing.recipe import read_recipe
from viewer.engine import loading
from viewer.media.read_options import ReadOptions

PICTURES = {name: noise(40, 30, RGB8, seed) for seed, name in enumerate(["1.png", "2.png", "10.png"])}


@pytest.fixture
def folder(tmp_path):
    for name, pixels in PICTURES.items():
        Image.fromarray(pixels).save(tmp_path / name)
    return tmp_path


def test_files_come_in_natural_order_past_a_bad_one_each_with_its_own_edit(folder):
    (folder / "3.png").write_text("not a picture")
    with viewing(folder / "1.png") as app:
        app.press(["Right", "h", "Right"])
        np.testing.assert_array_equal(picture_on_screen(app), PICTURES["10.png"])
        assert any("3.png" in message.text and message.is_error for message in app.messages.recent)
        app.press(["Left"])
        np.testing.assert_array_equal(picture_on_screen(app), PICTURES["2.png"][:, ::-1])


@pytest.mark.parametrize(("budget", "expected"), [(None, ["1.png", "10.png", "2.png"]), ("100", ["1.png"])])
def test_neighbours_are_decoded_ahead_within_the_budget(folder, monkeypatch, budget, expected):
    decoded, real = [], loading.open_input
    monkeypatch.setattr(
        loading, "open_input", lambda path, *a, **k: decoded.append(path.name) or real(path, *a, **k)
    )
    monkeypatch.setenv("CLVIEW_DECODE_AHEAD_BYTES", budget or "")
    with viewing(folder / "1.png") as app:
        run_until(app, lambda: app.workspace.get(Files).position and len(decoded) >= len(expected))
        assert sorted(decoded) == expected
        app.press(["Right"])
        assert decoded.count("2.png") == 1


def test_a_file_that_is_half_written_deleted_and_replaced_keeps_its_edit(folder):
    path = folder / "1.png"
    with viewing(path) as app:
        app.press("v")
        for damage in (lambda: path.write_bytes(path.read_bytes()[:500]), path.unlink):
            app.messages.recent.clear()
            damage()
            run_until(app, lambda: any("last good picture stays" in m.text for m in app.messages.recent))
            np.testing.assert_array_equal(picture_on_screen(app), PICTURES["1.png"][::-1])
        document = app.pane.document
        (folder / "2.png").rename(path)
        run_until(app, lambda: app.pane.document is not document)
        np.testing.assert_array_equal(picture_on_screen(app), PICTURES["2.png"][::-1])
        assert not any(message.is_error for message in app.messages.recent)


def test_copies_and_recipes_take_free_names(folder):
    with viewing(folder / "1.png") as app:
        app.press(["h", "ctrl+s", "[", "ctrl+s", "ctrl+shift+s"])
        assert str(folder / "1-edit-2.png") in [m.text.removeprefix("saved ") for m in app.messages.recent]
        assert read_recipe(folder / "1-edit.json", bool) == app.pane.edit
    flipped = PICTURES["1.png"][:, ::-1]
    np.testing.assert_array_equal(Image.open(folder / "1-edit.png"), flipped)
    np.testing.assert_array_equal(Image.open(folder / "1-edit-2.png"), np.rot90(flipped))


def test_quitting_prints_a_command_for_each_unsaved_edit(folder):
    done = clview(folder, "--headless", "--bare", "--keys", "h Right v ctrl+s Right a q", DISPLAY=None)
    assert [line.split()[2:3] + line.split()[5:] for line in done.stdout.splitlines()] == [
        [str(folder / "1.png"), "--flip", "h"],
        [str(folder / "10.png"), "--rotate", "1"],
    ]


def test_a_clip_steps_and_plays_with_the_edit_applied(tmp_path):
    frames = [np.full((30, 40, 3), 40 * n, np.uint8) for n in range(6)]
    first, *rest = map(Image.fromarray, frames)
    first.save(tmp_path / "clip.png", save_all=True, append_images=rest, duration=20)
    keys = ["--keys", ". . . ,", "--filter", "invert", "--screenshot", "s.npy", "--report", "r.json"]
    assert clview("clip.png", "--headless", "--bare", "--size", "40x30", *keys, cwd=tmp_path).returncode == 0
    np.testing.assert_array_equal(np.load(tmp_path / "s.npy"), 255 - frames[2])
    assert json.loads((tmp_path / "r.json").read_text())["frame"] == 2
    with viewing(tmp_path / "clip.png") as app:
        app.press(["Space"])
        run_until(app, lambda: app.pane.document.frame.index >= 3)
        np.testing.assert_array_equal(picture_on_screen(app), frames[app.pane.document.frame.index])


@contextlib.contextmanager
def started(path, **reading):
    """As from a command line with options for reading."""
    options = ReadOptions(**reading)
    settings = Settings(reading=options, size=Size(40, 30), bare=True, headless=True, is_scripted=True)
    with Application(settings) as app:
        app.workspace.get(Files).start([path], loading.Load(path, options))
        app.settle()
        yield app


def rewrite(app, path, data):
    document = app.pane.document
    path.with_suffix(".partial").write_bytes(data)
    path.with_suffix(".partial").rename(path)
    run_until(app, lambda: app.pane.document is not document)
    app.press([])
    return app.pane.document


def test_a_reloaded_clip_keeps_its_frame_plane_colour_and_pause(tmp_path):
    (path := tmp_path / "clip.y4m").write_bytes(y4m_bytes(9))
    with started(path) as app:
        app.press([".", ".", ".", "Y", "L"])
        actions.override_colour(app.pane, "matrix", "2020")
        document = rewrite(app, path, y4m_bytes(9).replace(bytes([3]) * 12, bytes([77]) * 12))
        player = app.workspace.get(Playback).player
        assert (player.index, player.is_playing, player.loop) == (3, False, False)
        assert document.frame.content.colour.matrix == "2020"
        assert np.unique(picture_on_screen(app)).tolist() == [77]
        assert rewrite(app, path, y4m_bytes(2)).frame.index == 1


def test_a_clip_that_is_reloaded_as_it_plays_goes_on_from_there(tmp_path):
    (path := tmp_path / "clip.y4m").write_bytes(data := y4m_bytes(5000))
    with started(path) as app:
        app.press(["PageDown", "Space"])
        assert rewrite(app, path, data).frame.index >= 500
        assert app.workspace.get(Playback).player.is_playing


def test_the_first_files_frame_option_is_not_for_reloading_others(folder):
    (folder / "0.y4m").write_bytes(y4m_bytes(9))
    with started(folder / "0.y4m", frame=5) as app:
        app.press(["Right"])
        rewrite(app, folder / "1.png", (folder / "2.png").read_bytes())
        np.testing.assert_array_equal(picture_on_screen(app), PICTURES["2.png"])


def test_a_file_that_was_left_keeps_how_it_is_read(folder):
    (raw := folder / "capture.bin").write_bytes(bytes(36))
    with started(raw, raw="4x2:I420") as app:
        app.press([".", "h"])
        actions.override_colour(app.pane, "range", "full")
        app.screen.post(Drop((folder / "1.png",)))
        app.settle()
        assert unsaved_commands(app.pane.document, app.workspace.get(Files).histories) == [
            f"clview render {raw} -o {folder}/capture-edit.png --frame 1 --raw 4x2:I420 --range full --flip h"
        ]
        app.screen.post(Drop((raw,)))
        app.settle()
        assert app.pane.document.frame.content.colour.range == "full"


def test_next_finds_new_files_and_passes_over_deleted_ones_and_saved_copies(folder):
    with viewing(folder / "1.png") as app:
        app.press(["h", "ctrl+s", "Right"])
        assert app.pane.document.path.name == "2.png"
        (folder / "2.png").rename(folder / "3.png")
        app.press(["Right"])
        assert app.pane.document.path.name == "3.png"
        app.press(["Left"])
        assert (app.pane.document.path.name, app.workspace.get(Files).position) == ("1.png", (1, 3))


def test_the_printed_crop_fits_a_picture_that_has_shrunk(folder):
    with viewing(path := folder / "1.png") as app:
        app.press(["c", "shift+Left", "Enter"])
        Image.fromarray(noise(13, 30, RGB8)).save(small := folder / "small.png")
        document = rewrite(app, path, small.read_bytes())
        [command] = unsaved_commands(document, app.workspace.get(Files).histories)
        assert command.endswith("--crop 13x10+0+10")

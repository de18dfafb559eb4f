"""Copies, Save As, exports and recipes, from the window."""

import json
import threading

import numpy as np
import pytest
from PIL import Image, ImageSequence

from tests.support.albums import album_picture, browsing, make_album, read, said
from tests.support.clips import decoded, write_video, y4m_bytes
from tests.support.display import run_until, show
from tests.support.kernels import image_kernel
from tests.support.more_files import dng
from viewer.app.files import jobs
from viewer.app.files.saving import Saver
from viewer.display.events import Drop, KeyDown, MouseButton, MouseMove
from viewer.editing.edit import Edit
from viewer.engine import loading


@pytest.fixture
def album(tmp_path):
    return make_album(tmp_path / "album")


@pytest.fixture
def held(monkeypatch):
    """Each job stops at its first report of progress until this is set."""
    go_on, progress = threading.Event(), jobs.Job.progress
    monkeypatch.setattr(jobs.Job, "progress", lambda job, *counts: go_on.wait(30) and progress(job, *counts))
    yield go_on
    go_on.set()


def press_now(user, *keys):
    """With no wait for the jobs."""
    for key in keys:
        user.app.screen.post(KeyDown(key))
        user.app.step(0)


@pytest.mark.parametrize(("name", "copy"), [("a.tif", "a-edit.tif"), ("100%d.gif", "100%d-edit.png")])
def test_a_copy_keeps_every_page_or_frame(tmp_path, name, copy):
    first, *rest = (Image.fromarray(album_picture(number)) for number in (1, 2, 3))
    first.save(tmp_path / name, save_all=True, append_images=rest, duration=[30, 50, 70])
    with browsing(tmp_path / name, bare=True) as user:
        user.keys(". h ctrl+s")
    with Image.open(tmp_path / copy) as saved:
        frames = [(np.array(f.convert("RGB")), f.info.get("duration")) for f in ImageSequence.Iterator(saved)]
    np.testing.assert_array_equal([f for f, _ in frames], [album_picture(n)[:, ::-1] for n in (1, 2, 3)])
    assert name == "a.tif" or [duration for _, duration in frames] == [30, 50, 70]


def test_a_save_names_what_is_only_on_screen_and_a_handed_over_picture_is_saved(album, monkeypatch):
    monkeypatch.chdir(album)
    with browsing(album / "1.png", bare=True) as user:
        user.keys("ctrl+s")
        assert not any(message.is_warning for message in user.messages.recent)
        show(user.app, album_picture(7))
        user.keys(") G h ctrl+s")
        [warning] = [message.text for message in user.messages.recent if message.is_warning]
        assert all(words in warning for words in ("not in the file", "exposure of +", "channel G"))
    np.testing.assert_array_equal(read(album / "picture-edit.png"), album_picture(7)[:, ::-1])


def test_a_saved_frame_of_a_video_names_its_tags_but_not_its_sound(tmp_path):
    def name_it(video):
        video.container.metadata["title"] = "Summer"

    with browsing(write_video(tmp_path / "a.mp4", audio="aac", prepare=name_it), bare=True) as user:
        user.keys(". ctrl+s")
        [warning] = [message.text for message in user.messages.recent if message.is_warning]
    assert warning.endswith("left out the tag title")


def test_save_as_by_mouse_sets_format_quality_size_colour_space_and_metadata(tmp_path):
    (exif := Image.Exif())[315] = "Ann"
    exif.get_ifd(0x8825)[1] = "N"
    rgba = np.dstack([album_picture(1), np.full((40, 60), 128, np.uint8)])
    Image.fromarray(rgba).save(tmp_path / "a.png", exif=exif)
    (tmp_path / "out").mkdir()
    with browsing(tmp_path / "a.png") as user:
        for label in ("More...", "Save as...", "JPEG", "100", "50%", "Display P3", "without the location"):
            user.click(label)
        for label in ("Choose...", "##entry 1", "Choose##dialog", "Save##dialog"):
            user.click(label)
        assert "alpha was flattened" in user.words()
        assert user.pane.edit == Edit()
    with Image.open(tmp_path / "out" / "a-edit.jpg") as saved:
        assert (saved.size, set(saved.quantization[0])) == ((30, 20), {1})
        assert (saved.getexif()[315], saved.getexif().get_ifd(0x8825)) == ("Ann", {})
        assert saved.info["icc_profile"]


def test_save_as_replaces_a_file_only_when_told_and_the_original_never(album):
    original = (album / "1.png").read_bytes()
    with browsing(album / "1.png") as user:
        user.keys("h ctrl+e")
        user.type("2.png")
        user.keys("Enter")
        assert "exists already" in user.words()
        user.keys("Up Right Enter ctrl+e")
        np.testing.assert_array_equal(read(album / "2.png"), album_picture(1)[:, ::-1])
        user.type("1.png")
        user.keys("Enter")
        assert "is the original" in user.words()
    assert (album / "1.png").read_bytes() == original


def test_a_range_of_a_clip_is_exported_and_an_export_can_be_cancelled(tmp_path, held):
    (path := tmp_path / "clip.y4m").write_bytes(y4m_bytes(9))
    with browsing(path) as user:
        saver = user.workspace.get(Saver)
        user.keys(". . ctrl+e Down*4 Right Down Right Escape .*3 ctrl+e Down*6 Right")
        press_now(user, "Enter")
        point = user.find("Cancel##job")
        for event in (MouseMove(point), MouseButton("left", True, point), MouseButton("left", False, point)):
            user.app.screen.post(event)
            user.app.step(0)
        held.set()
        run_until(user.app, lambda: not saver.jobs)
        assert (list(tmp_path.iterdir()), "cancelled" in said(user)) == ([path], True)
        user.keys("ctrl+e Enter")
    assert [bytes(frame.planes[0])[0] for frame in decoded(tmp_path / "clip-edit.y4m")] == [2, 3, 4, 5]


def test_the_flagged_are_exported_each_with_its_own_edit_and_no_original_is_replaced(album):
    Image.fromarray(album_picture(3, 20, 60)).save(album / "3.png")
    with browsing(album) as user:
        user.keys("h * Right Right * Right * Left Left")
        user.files.catalogue.set_edits({album / "3.png": Edit(crop=(30, 0, 20, 10))})
        (album / "4.png").write_text("not a picture")
        user.keys("ctrl+shift+e Down*4")
        user.type("30")
        user.keys("Enter")
        assert all(words in said(user) for words in ("exported 2 of 3", "4.png: is not a picture"))
        first, third = (read(path) for path in sorted((album / "export").iterdir()))
        np.testing.assert_array_equal(first[5, [2, -3]], album_picture(1)[5, [-1, 0]])
        assert (first.shape, third.shape) == ((20, 30, 3), (10, 20, 3))

        originals = {path: path.read_bytes() for path in album.glob("*.png")}
        user.keys("ctrl+shift+e Left Up Right Down Down")
        user.type(str(album))
        user.keys("Enter")
        assert {path: path.read_bytes() for path in originals} == originals
        assert {path.name for path in album.glob("*-2.png")} == {"1-2.png", "2-2.png", "3-2.png"}


@pytest.mark.parametrize("is_cancelled", [False, True])
def test_quitting_waits_for_an_export_with_a_live_window_and_again_cancels_it(album, held, is_cancelled):
    with browsing(album) as user:
        user.keys("ctrl+shift+e")
        press_now(user, "Enter", "q")
        assert "Closing when the export ends" in user.words()
        assert not user.app.screen.is_closing
        press_now(user, *["q"] * is_cancelled)
        held.set()
        run_until(user.app, lambda: user.app.screen.is_closing)
    assert len(list((album / "export").iterdir())) == (0 if is_cancelled else 4)


def test_a_first_signal_lets_a_save_finish_that_has_yet_to_use_the_device(album, held):
    with browsing(album / "1.png", bare=True) as user:
        press_now(user, "h", "ctrl+s")
        user.workspace.get(Saver).abandon()
        held.set()
    np.testing.assert_array_equal(read(album / "1-edit.png"), album_picture(1)[:, ::-1])


def test_a_save_during_a_raw_files_preview_waits_for_its_picture(album, monkeypatch):
    (album / "1a.dng").write_bytes(dng((2000, 100, 100), (1, 1, 1)))
    go_on, real = threading.Event(), loading.open_input
    monkeypatch.setenv("CLVIEW_DECODE_AHEAD_BYTES", "0")
    with browsing(album / "1.png", bare=True) as user:
        monkeypatch.setattr(loading, "open_input", lambda *a, **k: go_on.wait(30) and real(*a, **k))
        press_now(user, "Right")
        run_until(user.app, lambda: user.pane.placeholder and user.pane.renderer.is_current)
        assert user.app.screenshot()[30, 45].tolist() == [0, 0, 200]
        press_now(user, "*", "ctrl+s")
        go_on.set()
        user.app.settle()
        assert user.files.listing.flagged == [album / "1a.dng"]
    [copy] = album.glob("*-edit.*")
    assert (copy.name, read(copy).shape, read(copy)[9, 9].argmax()) == ("1a-edit.png", (64, 96, 3), 0)


def test_opening_a_recipe_applies_it_and_asks_before_a_kernel(album):
    (album / "look.json").write_text(json.dumps({"version": 1, "flip": "v"}))
    (album / "k.cl").write_text(image_kernel("write_imagef(dst, at, c);"))
    (album / "code.JSON").write_text(
        json.dumps({"version": 1, "filters": [{"name": "k.cl", "enabled": False}]})
    )
    with browsing(album / "1.png") as user:
        user.keys("ctrl+o l o o k Enter")
        assert user.pane.edit == Edit(flip="v")
        user.post(Drop((album / "code.JSON",)))
        assert str(album / "k.cl") in user.messages.offer.text
        user.keys("Escape")
        assert user.pane.edit == Edit(flip="v")
        user.post(Drop((album / "code.JSON",)))
        user.keys("y")
        assert [step.label for step in user.pane.edit.filters] == ["k.cl"]

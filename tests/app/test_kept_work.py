"""Edits, flags and recent files that last from one run to the next."""

import contextlib
import json
import os
import sqlite3

import numpy as np
import pytest
from PIL import Image

import viewer
from tests.support.albums import album_picture, browsing, make_album, name_on_screen, read, said
from tests.support.display import ROOT, RealWindow
from viewer.base import resources
from viewer.cli.main import main
from viewer.editing.edit import Edit


@pytest.fixture
def album(tmp_path):
    return make_album(tmp_path.resolve() / "album")


@pytest.fixture(autouse=True)
def store(tmp_path, monkeypatch):
    monkeypatch.setattr(resources, "state_folder", lambda: tmp_path / "state" / "clview")
    resources.state_folder().mkdir(parents=True)
    return resources.state_folder() / "work.db"


def edits(album, **edit):
    with browsing(album, bare=True, keeps_work=True, **edit) as user:
        return [user.files.catalogue.edit_of(album / f"{number}.png") for number in (1, 2, 3, 4)]


def test_a_real_window_keeps_edits_that_no_script_picks_up_or_changes(album, display, store, tmp_path):
    originals = {path: path.read_bytes() for path in album.iterdir()}
    with RealWindow(
        display, tmp_path, album / "1.png", "--bare", XDG_STATE_HOME=tmp_path / "state"
    ) as window:
        window.keys("h", "asterisk")
        window.quit()
    assert edits(album)[0] == Edit(flip="h")
    kept, path, report = store.read_bytes(), str(album / "1.png"), tmp_path / "script.json"
    assert main([path, "--headless", "--bare", "--keys", "] * ctrl+shift+f", "--report", str(report)]) == 0
    assert json.loads(report.read_text())["edit"]["flip"] is None
    assert main(["render", path, "-o", str(tmp_path / "out.png")]) == 0
    np.testing.assert_array_equal(read(tmp_path / "out.png"), album_picture(1))
    with viewer.Window(size=(60, 40), headless=True, bare=True) as python:
        assert not python._app.workspace.settings.keeps_work
    assert store.read_bytes() == kept
    assert {path: path.read_bytes() for path in album.iterdir()} == originals


def test_each_edit_and_flag_comes_back_with_a_notice_and_one_key_drops_it(album, tmp_path):
    with browsing(album, bare=True, keeps_work=True) as user:
        user.keys("h Right * Right ] ctrl+s Right v")
    (album / "3-edit.png").unlink()
    with browsing(album / "1.png", keeps_work=True) as user:
        assert user.pane.edit == Edit(flip="h")
        assert "kept from last time. r" in user.words()
        user.keys("r")
        assert "kept from last time" not in user.words()
        user.keys("Right")
        assert "Flagged" in user.words()
        user.keys("ctrl+r")
        assert str(album / "4.png")[-20:] in user.words()
        user.keys("4 . p Enter")
        assert (name_on_screen(user), user.pane.edit) == ("4.png", Edit(flip="v"))
    assert edits(album) == [Edit(), Edit(), Edit(rotate=-90), Edit(flip="v")]


def test_the_command_lines_edit_hides_a_kept_edit_and_leaves_it_alone(album):
    with browsing(album, bare=True, keeps_work=True) as user:
        user.keys("h")
    with browsing(album, bare=True, keeps_work=True, rotate=90) as user:
        assert (user.pane.edit, "has a kept edit" in said(user)) == (Edit(rotate=90), True)
        user.keys("v Right Left ctrl+z Right Right ]")
    assert edits(album) == [Edit(flip="h"), Edit(), Edit(), Edit()]


def test_two_windows_keep_each_others_work(album):
    with browsing(album, bare=True, keeps_work=True) as first:
        with browsing(album, bare=True, keeps_work=True) as second:
            second.keys("h")
        first.keys("*")
    with browsing(album, bare=True, keeps_work=True) as user:
        assert (user.pane.edit, user.files.listing.flagged) == (Edit(flip="h"), [album / "1.png"])


def test_a_crash_does_not_keep_the_open_files_edit(album):
    with contextlib.suppress(ZeroDivisionError), browsing(album, bare=True, keeps_work=True) as user:
        user.keys("h Right v")
        raise ZeroDivisionError
    assert edits(album)[:2] == [Edit(flip="h"), Edit()]


def write_version_1(store, album, *statements):
    with contextlib.closing(sqlite3.connect(store)) as database, database:
        database.executescript((ROOT / "tests/fixtures/work-version-1.sql").read_text("utf-8"))
        database.execute("UPDATE files SET folder = ?", [os.fsencode(album)])
        for statement in statements:
            database.execute(statement)


def test_version_1_opens(album, store):
    write_version_1(store, album)
    with browsing(album, bare=True, keeps_work=True) as user:
        assert user.pane.edit == Edit(filters=["invert"], flip="h", crop=(1, 2, 20, 12))
        assert user.files.listing.flagged == [album / "2.png"]
        assert "/album/1.png" in [path.as_posix() for path in user.files.catalogue.store.recent()]


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        ("PRAGMA user_version = 2", "a newer clview"),
        ("DROP TABLE files", "no such table"),
        ("UPDATE files SET recipe = replace(recipe, 'invert', 'gone.cl')", "its kept edit cannot be used"),
    ],
)
def test_a_store_that_cannot_be_used_is_named_and_keeps_its_rows(album, store, damage, words):
    def rows():
        with contextlib.closing(sqlite3.connect(store)) as database:
            return [line for line in database.iterdump() if "files" in line]

    write_version_1(store, album, damage)
    before = rows()
    with browsing(album, bare=True, keeps_work=True) as user:
        assert (user.pane.edit, words in said(user)) == (Edit(), True)
    assert rows() == before


def test_a_pasted_perspective_is_fitted_to_each_picture_whenever_that_is_read(album):
    for number in (2, 3, 4):
        Image.fromarray(album_picture(number, 120, 80)).save(album / f"{number}.png")
    drawn = Edit(perspective=(10, 5, 50, 5, 55, 35, 5, 35), crop=(5, 5, 20, 10))
    doubled = Edit(perspective=(20, 10, 100, 10, 110, 70, 10, 70), crop=(10, 10, 40, 20))

    def assert_doubled(edit):
        assert edit.perspective == doubled.perspective
        np.testing.assert_allclose(edit.crop, doubled.crop, atol=1)

    with browsing(album, keeps_work=True) as user:
        user.pane.apply(drawn)
        user.keys("E Right ctrl+shift+a Down Right Enter")
        assert_doubled(user.pane.edit)
        user.keys("ctrl+z ctrl+shift+a Right Right Down Right Enter")
        assert_doubled(user.pane.edit)
        user.keys("Right")
        assert_doubled(user.pane.edit)
        user.keys("ctrl+z ctrl+z")
        assert [user.files.catalogue.edit_of(album / f"{n}.png") for n in (2, 3, 4)] == [Edit()] * 3
        user.keys("ctrl+shift+a Right Right Down Right Enter")
    with browsing(album, keeps_work=True) as user:
        user.keys("ctrl+shift+e Enter ctrl+End")
        assert_doubled(edit := user.pane.edit)
        expected = viewer.render(album / "4.png", perspective=edit.perspective, crop=edit.crop)
        np.testing.assert_array_equal(read(album / "export" / "4.png"), expected)


def test_a_window_shows_an_edit_that_another_has_kept_since_it_opened(album):
    with browsing(album, bare=True, keeps_work=True) as first:
        with browsing(album, bare=True, keeps_work=True) as second:
            second.keys("Right v")
        first.keys("Right")
        assert first.pane.edit == Edit(flip="v")

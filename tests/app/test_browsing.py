"""The filmstrip, flags, the trash, pasted edits, and the files that are made ready ahead."""

import os
import threading

import numpy as np
import pytest
from PIL import Image

from tests.support.albums import album_picture, browsing, make_album, name_on_screen, read, said
from tests.support.display import picture_on_screen, run_until
from tests.support.pages import scan
from viewer.app import application, startup
from viewer.app.browsing import thumbnail, thumbnails
from viewer.app.browsing.thumbnails import Thumbnails
from viewer.app.files.navigation import Files
from viewer.base.geometry import Rect
from viewer.cli.main import main
from viewer.display.events import Drop, KeyDown, KeyUp
from viewer.editing.edit import Edit
from viewer.engine import inputs, loading
from viewer.media.read_options import ReadOptions
from viewer.preview.pyramid import Pyramid


@pytest.fixture
def album(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    return make_album(tmp_path / "album")


def halves(user, place):
    """The colours on the left and on the right of a cell's thumbnail."""
    (x, y), shot = user.find(f"##file {place}"), user.app.screenshot()
    return shot[y + 5, x - 15].tolist(), shot[y + 5, x + 15].tolist()


def colours(number):
    return album_picture(number)[0, 0].tolist(), [255] * 3


def test_the_filmstrip_shows_each_files_edit_and_marks_and_works_by_mouse_alone(album):
    with browsing(album) as user:
        assert [halves(user, place) for place in range(4)] == [colours(number) for number in (1, 2, 3, 4)]
        user.click("##file 2")
        assert name_on_screen(user) == "3.png"
        user.click("Flip H")
        assert halves(user, 2) == colours(3)[::-1]
        unflagged = user.app.screenshot()
        user.click("Flag")
        x, y = user.find("##file 2")
        assert (user.app.screenshot() != unflagged)[y - 35 : y - 12, x - 50 : x - 25].any()
        user.click("##file 0")
        user.click("Flag")
        user.click("Show...")
        user.click("Only the flagged (2)")
        assert [halves(user, place) for place in range(2)] == [colours(1), colours(3)[::-1]]
        user.click("Next")
        assert (name_on_screen(user), user.files.position) == ("3.png", (2, 2))
        user.click("Trash")
        assert (name_on_screen(user), (album / "3.png").exists()) == ("1.png", False)
        user.click("Undo")
        assert (name_on_screen(user), user.pane.edit.flip) == ("3.png", "h")

        Image.fromarray(album_picture(9)).save(album / "1.png")
        user.click("##file 0")
        assert halves(user, 0) == colours(9)


def test_of_a_large_folder_only_files_in_view_are_read_and_few_are_held(album, monkeypatch):
    for number in range(5, 1001):
        os.link(album / "1.png", album / f"{number}.png")
    (album / "2.png").write_text("not a picture")
    read_by, decoded = {}, thumbnail.decoded
    monkeypatch.setattr(thumbnails, "MOST_THUMBNAILS", 8)
    monkeypatch.setattr(
        thumbnail,
        "decoded",
        lambda path, *rest: (
            read_by.update({int(path.stem): threading.current_thread()}) or decoded(path, *rest)
        ),
    )
    with browsing(album) as user:
        made = user.workspace.get(Thumbnails).made
        assert user.files.position == (1, 1000)
        assert "not a picture" in made[album / "2.png"].problem
        user.keys("g 7 0 0 Enter")
        assert name_on_screen(user) == "700.png"
        user.wheel(-3, user.find("##file 699"))
        user.click("##file 705")
        assert name_on_screen(user) == "706.png"
        user.keys("ctrl+End")
        assert name_on_screen(user) == "1000.png"
        assert len(made) == 8
    assert all(number < 8 or 695 < number < 712 or number > 993 for number in read_by)
    assert threading.current_thread() not in read_by.values()


def test_a_large_folders_first_picture_is_the_listings(tmp_path):
    names = [f"IMG_{number}.JPG" for number in range(9, 300)] + ["IMG_9-edit.jpg", ".a.png", "a.txt", "Z.png"]
    for name in names:
        (tmp_path / name).touch()
    (tmp_path / "a.png").mkdir()
    assert inputs.first_of_large_folder([tmp_path]) == inputs.expand([tmp_path])[0] == tmp_path / "IMG_9.JPG"


def test_a_thumbnail_starts_from_a_jpegs_reduced_copy_unless_the_edit_counts_pixels(tmp_path):
    (exif := Image.Exif())[274] = 6
    Image.fromarray(album_picture(3, 1600, 1200)).save(path := tmp_path / "a.jpg", exif=exif)
    small = thumbnail.decoded(path, ReadOptions(), Edit(flip="h", filters=["invert"]))
    assert small.size == (300, 400)
    np.testing.assert_allclose(small.pixels[[10, -10], 150], colours(3), atol=2)
    for edit in (Edit(crop=(0, 0, 9, 9)), Edit(filters=["gaussian"])):
        assert thumbnail.decoded(path, ReadOptions(), edit).size == (1200, 1600)


def test_quick_keys_flag_the_file_that_they_stepped_to(album):
    with browsing(album / "1.png", bare=True) as user:
        for key in ["Right", "*", "Right", "Right", "*"]:
            user.app.screen.post(KeyDown(key))
            user.app.screen.post(KeyUp(key))
        user.app.settle()
        assert user.files.listing.flagged == [album / "2.png", album / "4.png"]


@pytest.mark.posix
@pytest.mark.parametrize("is_folder", [True, False])
def test_trash_and_edits_are_undone_in_the_order_that_they_were_done(album, tmp_path, is_folder):
    (link := tmp_path / "link").symlink_to(album)
    with browsing(link if is_folder else link / "1.png", bare=True) as user:
        user.keys("Right ctrl+Delete h Right ctrl+Delete")
        assert (name_on_screen(user), sorted(os.listdir(album))) == ("3.png", ["1.png", "3.png"])  # noqa: PTH208
        assert {path.name for path in (tmp_path / "data/Trash/files").iterdir()} == {"2.png", "4.png"}
        user.keys("ctrl+z")
        assert name_on_screen(user) == "4.png"
        user.keys("Left ctrl+z")
        assert (name_on_screen(user), user.pane.edit, (album / "2.png").exists()) == ("3.png", Edit(), False)
        user.keys("ctrl+z")
        assert name_on_screen(user) == "2.png"
        user.keys("ctrl+Delete*4")
        assert (user.pane.document, list(album.iterdir()), user.app.screenshot().any()) == (None, [], False)
        (album / "1.png").write_text("new")
        user.keys("ctrl+z*2")
        assert "another file has its name" in said(user)
        assert (album / "1.png").read_text() == "new"
        np.testing.assert_array_equal(read(album / name_on_screen(user)), album_picture(4))


@pytest.mark.posix
def test_a_new_file_with_a_trashed_files_name_opens(album):
    with browsing(album / "1.png", bare=True) as user:
        for key in ("Left", None):
            user.keys("ctrl+Delete")
            Image.fromarray(album_picture(9)).save(album / "1.png")
            user.keys(key) if key else user.post(Drop((album / "1.png",)))
            assert name_on_screen(user) == "1.png"


@pytest.mark.posix
def test_a_file_that_cannot_be_trashed_stays_open(album, tmp_path):
    (tmp_path / "data").write_text("in the way")
    with browsing(album, bare=True) as user:
        user.keys("ctrl+Delete")
        assert (name_on_screen(user), user.files.position) == ("1.png", (1, 4))
        assert "cannot move" in said(user)


def test_an_edit_is_pasted_with_or_without_its_geometry_onto_one_file_or_many(album):
    Image.fromarray(album_picture(2, 20, 60)).save(album / "2.png")
    with browsing(album) as user:
        user.pane.apply(look := Edit(filters=["invert"], crop=(10, 0, 40, 20)))
        user.keys("E Right v ctrl+shift+v")
        assert user.pane.edit == Edit(filters=["invert"], flip="v")
        user.keys("ctrl+shift+a Down Right Enter")
        assert user.pane.edit == look.replace(crop=Rect(0, 5, 20, 10))
        user.keys("ctrl+End * ctrl+Home")
        user.click("Paste...")
        user.click("flagged (1)")
        user.click("Paste##dialog")
        edit_of = user.files.catalogue.edit_of
        assert (edit_of(album / "3.png"), edit_of(album / "4.png")) == (Edit(), Edit(filters=["invert"]))
        user.keys("ctrl+shift+a Right Down Right Enter")
        assert {edit_of(path) for path in album.iterdir()} == {look}
        assert halves(user, 2)[1] == [0, 0, 0]
        user.keys("ctrl+z")
        assert (edit_of(album / "3.png"), edit_of(album / "4.png")) == (Edit(), Edit(filters=["invert"]))


def test_the_view_stays_from_file_to_file_only_when_asked(album):
    with browsing(album, bare=True) as user:
        user.keys("+ + shift+Left Right")
        assert user.pane.view.zoom is None
        user.keys("z + + shift+Left")
        placement = user.pane.placement
        user.keys("Right")
        assert (name_on_screen(user), user.pane.placement) == ("3.png", placement)


def ready(user):
    return [path.name for path, each in user.files.ahead.neighbours.items() if each.pyramid]


def test_with_room_on_the_device_for_one_neighbour_the_way_of_travel_gets_it(album, monkeypatch):
    monkeypatch.setenv("CLVIEW_DECODE_AHEAD_BYTES", str(60 * 40 * 8))
    with browsing(album, bare=True) as user:
        for key, expected in (("Right", "3.png"), ("Left", "4.png")):
            user.keys(key)
            run_until(user.app, lambda expected=expected: ready(user) == [expected])
            assert len(user.files.ahead.neighbours) == 2


def test_files_that_are_stepped_past_are_not_all_decoded(tmp_path, monkeypatch):
    go_on, begun, real = threading.Event(), [], loading.open_input
    with browsing(make_album(tmp_path, 30), bare=True) as user:
        monkeypatch.setattr(
            loading, "open_input", lambda *a, **k: begun.append(a[0]) or (go_on.wait(30) and real(*a, **k))
        )
        for _ in range(25):
            user.files.step(1)
        run_until(user.app, lambda: user.files.path.name == "26.png")
        go_on.set()
        user.app.settle()
        assert name_on_screen(user) == "26.png"
    # Three decoders may be held up by files on the way. The neighbours of the last are decoded ahead.
    assert len({path.name for path in begun} - {"25.png", "26.png", "27.png"}) <= 3


@pytest.mark.parametrize("start", ["", "1.png"])
def test_a_step_to_a_file_that_was_made_ready_takes_one_frame_and_no_filtering(album, start, monkeypatch):
    monkeypatch.setattr("viewer.app.files.requests._PATIENCE_S", 30)
    with browsing(album / start, bare=True, filters=["invert"]) as user:
        app, statistics = user.app, user.workspace.statistics
        run_until(app, lambda: ready(user) == ["2.png", "4.png"])
        completed, complete = [], Pyramid.complete
        monkeypatch.setattr(
            Pyramid, "complete", lambda *a: completed.append(a[0].chain.source) or complete(*a)
        )
        for key, number in (("Right", 2), ("Left", 1)):
            frames = statistics.frames
            app.screen.post(KeyDown(key))
            app.step(0)
            assert (name_on_screen(user), user.pane.renderer.is_current) == (f"{number}.png", True)
            assert statistics.frames == frames + 1
            assert user.pane.document.source not in completed
            assert picture_on_screen(app)[5, 5].tolist() == (255 - album_picture(number)[0, 0]).tolist()


def test_the_command_lists_a_large_folder_only_once_its_first_picture_shows(album, monkeypatch):
    def run(app):
        names.append((app.pane.document.path.name, len(listings)))
        app.press(["ctrl+End"])
        names.append((app.pane.document.path.name, app.workspace.get(Files).shows_filmstrip))

    for number in range(5, 300):
        os.link(album / "4.png", album / f"{number}.png")
    names, listings, real_open, real_list = [], [], startup.open_screen, inputs.list_folder
    monkeypatch.setattr(inputs, "list_folder", lambda *a: listings.append(a) or real_list(*a))
    monkeypatch.setattr(startup, "open_screen", lambda size, **_: real_open(size, headless=True, state=None))
    monkeypatch.setattr(application.Application, "run", run)
    assert main([str(album), "--bare", "--size", "90x60"]) == 0
    (album / "1.png").write_text("not a picture")
    assert main([str(album), "--bare", "--size", "90x60"]) == 0
    assert names == [("1.png", 0), ("299.png", True), ("2.png", 1), ("299.png", True)]


def test_a_dropped_raw_file_with_no_size_opens_as_a_guess(album):
    (path := album / "dump.nv12").write_bytes(bytes(352 * 288 * 3 // 2))
    with browsing(album / "1.png", bare=True) as user:
        user.post(Drop((path,)))
        assert (user.pane.document.source.size, "as 352x288:NV12" in said(user)) == ((352, 288), True)


def test_pasting_can_level_each_page_by_its_own_angle(tmp_path):
    for name, angle_deg in (("1.png", 3), ("2.png", -5)):
        Image.fromarray(scan(angle_deg)).save(tmp_path / name)
    with browsing(tmp_path) as user:
        user.keys("E ctrl+shift+a Left Down Left Enter")
        assert user.pane.levelled_edit.rotate == pytest.approx(-3, abs=0.2)
        user.keys("Right")
        assert user.pane.levelled_edit.rotate == pytest.approx(5, abs=0.2)


@pytest.mark.posix
def test_trashing_the_last_flagged_file_says_that_the_next_is_not_flagged(album):
    with browsing(album, bare=True) as user:
        user.keys("* ctrl+shift+f ctrl+Delete")
        assert (name_on_screen(user), user.files.position) == ("2.png", (1, 3))
        assert "the last flagged file" in said(user)


def test_a_copy_says_that_it_lacks_a_difference_or_corners_on_screen(album):
    with browsing(album, bare=True) as user:
        user.keys("X ctrl+s X ctrl+k ctrl+s")
        assert "not in the file: the difference" in said(user)
        assert "without these corners" in said(user)

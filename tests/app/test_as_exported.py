"""Whatever an edit holds, the window shows what the saved file would show."""

import shutil
import threading

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageDraw

import viewer
from tests.support.display import picture_on_screen, run_until
from tests.support.interface import noise, on_screen, using
from viewer.cli.main import main
from viewer.display.events import Drop, KeyDown
from viewer.editing.edit import Edit
from viewer.engine import loading
from viewer.picture.frame import Frame


@pytest.fixture(scope="module")
def user():
    with using(size=(260, 200), bare=True) as user:
        yield user


def shown(user, path, **edit):
    user.post(Drop((path,)))
    user.pane.apply(Edit(**edit))
    user.keys("1")
    return picture_on_screen(user.app)


@pytest.mark.parametrize(
    "options",
    [
        {"perspective": "10,5,190,20,180,95,4,80"},
        {"fit": "90"},
        {"depth": "16", "filter": "levels:gamma=2"},
        {"colour_space": "display-p3"},
    ],
    ids=lambda options: next(iter(options)),
)
def test_the_window_shows_what_the_saved_file_shows(user, tmp_path, options):
    Image.fromarray(noise()).save(source := tmp_path / "source.png")
    words = [word for key, value in options.items() for word in (f"--{key.replace('_', '-')}", value)]
    assert main(["render", str(source), "-o", str(tmp_path / "saved.png"), *words]) == 0
    edit = {"filters" if key == "filter" else key: value for key, value in options.items()}
    edited = shown(user, source, **edit)
    surface = user.pane.renderer.presented.surface
    np.testing.assert_array_equal(edited, shown(user, tmp_path / "saved.png"))
    assert surface.format == user.pane.document.source.format


def test_each_page_is_levelled_as_its_export_is_and_counted_from_one(tmp_path):
    ImageDraw.Draw(page := Image.new("L", (300, 240), 255)).multiline_text(
        (20, 20), "The quick brown fox jumps over the lazy dog again\n" * 14, 0
    )
    pages = [page.rotate(angle, Image.Resampling.BICUBIC, fillcolor=255) for angle in (4, -3)]
    pages[0].save(path := tmp_path / "scan.tif", save_all=True, append_images=pages[1:])
    with using() as user:
        for index, angle_deg in enumerate((-4, 3)):
            screen = (
                shown(user, path, rotate="auto")
                if index == 0
                else user.keys(".") or picture_on_screen(user.app)
            )
            assert user.pane.levelled_edit.rotate == pytest.approx(angle_deg, abs=0.2)
            np.testing.assert_array_equal(screen[..., 0], viewer.render(path, frame=index, rotate="auto"))
            assert f"page {index + 1} of 2" in user.words()
        assert "dropped" not in user.words()
        assert user.pane.edit == Edit(rotate="auto")
        user.keys("r s u Enter ,")
        assert user.pane.levelled_edit.rotate == pytest.approx(-4, abs=0.2)


def test_a_stacks_planes_are_counted_from_zero_and_a_projection_has_no_bar(tmp_path):
    np.save(path := tmp_path / "stack.npy", np.zeros((6, 30, 40), np.uint8))
    with using() as user:
        user.post(Drop((path,)))
        user.keys(".")
        assert "plane 1 of 0-5" in user.words()
        user.keys("J")
        assert not {"plane", "page"} & set(user.words().split())


def test_pixels_that_are_not_square_keep_their_shape(user, tmp_path):
    tifffile.imwrite(path := tmp_path / "fax.tif", pixels := noise()[:40, :100, 0], resolution=(200, 100))
    np.testing.assert_array_equal(shown(user, path)[..., 0], pixels.repeat(2, axis=0))
    user.wheel(4, anchor := on_screen(user, 20, 10))
    assert on_screen(user, 20, 10) == anchor
    user.drag((100, 100), (110, 120))
    assert on_screen(user, 20, 10) == (anchor[0] + 10, anchor[1] + 20)
    np.testing.assert_array_equal(shown(user, path, rotate=90)[..., 0], np.rot90(pixels.repeat(2, axis=0)))


def test_a_profile_that_cannot_be_read_is_a_problem_until_it_is_taken_back(user, tmp_path):
    Image.fromarray(noise()).save(source := tmp_path / "source.png")
    shown(user, source, colour_space=tmp_path / "missing.icc")
    assert "missing.icc" in user.messages.problems["display"]
    user.keys("ctrl+z")
    assert not user.messages.problems
    assert main([str(source), "--headless", "--colour-space", str(tmp_path / "missing.icc")]) == 1


def test_a_preview_stands_in_for_a_slow_file_and_takes_no_edit(user, tmp_path, monkeypatch):
    Image.fromarray(noise()).save(first := tmp_path / "first.png")
    Image.fromarray(255 - noise()).save(second := tmp_path / "second.png")
    shown(user, first)
    gate, real, preview = threading.Event(), loading._open, np.full((10, 13, 3), 77, np.uint8)
    monkeypatch.setattr(loading, "_open", lambda *arguments: gate.wait(60) and real(*arguments))
    monkeypatch.setattr(loading, "_preview", lambda _: Frame(preview))
    user.app.screen.post(Drop((shutil.copy(second, tmp_path / "slow.png"),)))
    run_until(user.app, lambda: (user.app.screenshot() == 77).all())
    user.app.screen.post(KeyDown("h"))
    user.app.step(0)
    assert user.pane.edit == Edit()
    gate.set()
    user.keys("1")
    np.testing.assert_array_equal(picture_on_screen(user.app), 255 - noise())

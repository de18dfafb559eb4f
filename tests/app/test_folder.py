"""Which files of a picture's folder are touched, when, and on which thread."""

import os
import sys
import threading
from pathlib import Path
from types import SimpleNamespace

import pytest
from PIL import Image

from tests.support.display import run_until, viewing
from tests.support.pictures import RGB8, noise
from viewer.app.files.navigation import Files
from viewer.engine import inputs

_recorders = []
sys.addaudithook(lambda event, arguments: [record(event, arguments) for record in _recorders])


@pytest.fixture
def folder(tmp_path):
    for name in ["1.png", "2.png", "3.png", "4 scan", "5.png", "6.png"]:
        Image.fromarray(noise(8, 6, RGB8)).save(tmp_path / name, "PNG")
    for name in ["1.xmp", "3.zip", "notes"]:
        (tmp_path / name).write_text("not a picture")
    return tmp_path


@pytest.fixture
def touched(folder):
    """The names of the files opened, and the threads that opened a file or listed the folder."""
    seen = SimpleNamespace(names=set(), threads=set())

    def record(event, arguments):
        if event in ("open", "os.scandir") and isinstance(arguments[0], str | Path):
            path = Path(arguments[0])
            if folder in (path, path.parent):
                seen.threads.add(threading.current_thread())
                seen.names |= {path.name} if event == "open" else set()

    _recorders.append(record)
    yield seen
    _recorders.remove(record)


def name_after(app, *keys):
    app.press(keys)
    return app.pane.document.path.name


def test_opening_a_picture_reads_only_its_two_neighbours_and_none_on_the_windows_thread(folder, touched):
    with viewing(folder / "2.png") as app:
        run_until(app, lambda: {"1.png", "3.png"} <= touched.names)
        assert app.workspace.get(Files).position == (2, 5)
        assert touched.names == {"1.png", "2.png", "3.png"}
        assert name_after(app, "Left") == "1.png"
        assert touched.names - {"6.png"} == {"1.png", "1.xmp", "2.png", "3.png"}
    assert threading.current_thread() not in touched.threads


@pytest.mark.parametrize(("start", "key"), [("3.png", "Right"), ("5.png", "Left")])
def test_a_step_finds_a_picture_by_its_content_and_passes_other_files_in_silence(folder, start, key):
    with viewing(folder / start) as app:
        assert name_after(app, key) == "4 scan"
        assert name_after(app, *[key] * 6) == "4 scan"
        assert app.workspace.get(Files).position == (4, 6)
        assert not app.messages.recent


@pytest.mark.parametrize(
    "marks", [{"st_file_attributes": 0x400020}, {"st_file_attributes": 0x1000}, {"st_flags": 0x40000000}]
)
def test_a_file_in_the_cloud_is_read_only_on_a_step_to_it(folder, touched, monkeypatch, marks):
    def stat(path, **options):
        status = os.stat(path, **options)  # noqa: PTH116
        fields = {name: getattr(status, name) for name in dir(status) if name.startswith("st_")}
        return SimpleNamespace(**fields | marks) if path.name in ("1.png", "1.xmp") else status

    monkeypatch.setattr(Path, "stat", stat)
    with viewing(folder / "2.png") as app:
        run_until(app, lambda: "3.png" in touched.names)
        app.settle()
        assert touched.names == {"2.png", "3.png"}
        assert name_after(app, "Left") == "1.png"
    assert folder / "4 scan" in inputs.pictures_in(folder)
    assert "1.xmp" not in touched.names


def test_the_window_answers_while_a_folder_is_slow_and_then_takes_each_step(folder, monkeypatch):
    answered, files_in = threading.Event(), inputs.files_in
    monkeypatch.setattr(inputs, "files_in", lambda path: answered.wait(30) and files_in(path))
    with viewing(folder / "1.png") as app:
        assert name_after(app, "h") == "1.png"
        for _ in range(2):
            app.workspace.get(Files).step(1)
            app.step(0)
        assert app.workspace.get(Files).position is None
        answered.set()
        assert name_after(app) == "3.png"


def test_a_round_of_bad_files_ends_where_it_began(folder):
    for name in ["2.png", "3.png", "4 scan", "5.png", "6.png"]:
        (folder / name).write_text("not a picture")
    with viewing(folder / "1.png") as app:
        document = app.pane.document
        app.press(["Right"])
        assert app.pane.document is document
        assert "6.png: is not a picture" in app.messages.recent[-1].text

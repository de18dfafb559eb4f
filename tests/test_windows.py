"""What Windows does differently. Tests that are not marked `windows` hold on every system."""

import ctypes
import errno
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from tests.journeys.pictures import write_clip
from tests.support.display import clview, environment, opened, picture_on_screen
from tests.support.pictures import RGB8, noise
from tests.support.sharing_double import SharingDouble
from viewer.app.files import copies
from viewer.base.errors import FileError
from viewer.cli import options
from viewer.display import interop
from viewer.media.files import atomic_write, check_writable, takes_files
from viewer.media.opening import open_input
from viewer.runtime.selection import choose_device

PICTURE = noise(97, 61, RGB8)


def access_violation(*_):
    """A real one on Windows. Elsewhere it would be fatal, so this raises what ctypes raises on Windows."""
    if os.name == "nt":
        ctypes.cdll.msvcrt.strlen(ctypes.c_void_p(8))
    raise OSError("exception: access violation reading 0x8")


def crash_in(function, monkeypatch):
    typed = interop._typed
    monkeypatch.setattr(
        interop,
        "_typed",
        lambda library, name: access_violation if name == function else typed(library, name),
    )


@pytest.fixture
def _sharing(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    SharingDouble(monkeypatch, choose_device())


@pytest.mark.usefixtures("_sharing")
def test_an_access_violation_falls_back_to_copying_and_is_remembered(monkeypatch):
    crash_in("clCreateFromGLTexture", monkeypatch)
    for reason in ["crashed in clCreateFromGLTexture (exception: access violation", "was last tried"]:
        with opened(PICTURE, size=(97, 61)) as app:
            np.testing.assert_array_equal(picture_on_screen(app), PICTURE)
            assert reason in app.report()["reason"]


@pytest.mark.usefixtures("_sharing")
def test_an_access_violation_midway_carries_on_by_copy(monkeypatch):
    with opened(PICTURE, size=(97, 61)) as app:
        crash_in("clEnqueueAcquireGLObjects", monkeypatch)
        app.press("v")
        np.testing.assert_array_equal(picture_on_screen(app), PICTURE[::-1])
        assert "stopped working: the driver crashed" in app.report()["reason"]


@pytest.mark.windows
def test_a_folder_that_refuses_files_is_found_out(tmp_path, monkeypatch):
    def refuse(*_):
        raise PermissionError(errno.EACCES, "an access list forbids it")

    (original := tmp_path / "a.png").touch()
    assert takes_files(tmp_path)
    assert list(tmp_path.iterdir()) == [original]
    monkeypatch.setattr(os, "open", refuse)  # No folder is closed to an administrator.
    with pytest.raises(FileError, match="the folder is read-only"):
        check_writable(tmp_path / "b.png", force=False)
    assert copies.beside(original, ".png") == Path("a-edit.png").absolute()


@pytest.mark.windows
def test_a_file_that_is_open_elsewhere_is_explained_and_kept(tmp_path):
    (path := tmp_path / "a").write_text("old")
    with path.open(), pytest.raises(FileError, match="close any program"), atomic_write(path, force=True):
        pass
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


@pytest.mark.windows
@pytest.mark.parametrize(
    ("pattern", "expected"),
    [("*.png", ["a1.png", "a[1].png"]), ("a[1].*", ["a[1].png"]), ("a?.png", ["a1.png"]), ("b*", ["b*"])],
)
@pytest.mark.parametrize("prefix", ["", "\\\\?\\"])
def test_only_stars_and_question_marks_are_wild(tmp_path, prefix, pattern, expected):
    (folder := tmp_path / "trip [2024]").mkdir()
    for name in ("a1.png", "a[1].png"):
        (folder / name).touch()
    assert [Path(name).name for name in options._matches(f"{prefix}{folder / pattern}")] == expected


@pytest.mark.parametrize("name", ["clip.mp4", "clip.y4m"])
def test_a_clip_replaces_its_own_source(tmp_path, name):
    lumas, path = write_clip(str(tmp_path / "clip.mp4")), tmp_path / name
    if not path.exists():
        assert clview("render", tmp_path / "clip.mp4", "-o", path).returncode == 0
    done = clview("render", path, "-o", path, "--flip", "v", "--quality", "100", "--force")
    assert done.returncode == 0, done.stderr
    with open_input(path) as result:
        np.testing.assert_array_equal(result.frame.content.planes[0].reshape(48, -1)[:, :64], lumas[0, ::-1])


def test_a_child_that_waits_for_its_parent_leaves_standard_input_free():
    code = """if True:
        import os, threading
        from viewer.kernel_check.sandbox import _request_stream
        requests = _request_stream()
        request = requests.read(2)
        threading.Thread(target=requests.read, daemon=True).start()
        print(request, os.read(0, 1), flush=True)
        os._exit(0)
    """
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code], env=environment(), bufsize=0, **pipes) as child:
        child.stdin.write(b"go")
        assert child.wait(60) == 0
        assert child.stdout.read().strip() == b"b'go' b''"


@pytest.mark.windows
def test_piped_input_is_read_out_of_the_sight_of_dlls():
    code = """if True:
        import ctypes
        from viewer.media.video.stream import ByteStream
        print(ByteStream(None).read_all(), ctypes.windll.kernel32.GetStdHandle(-10))
    """
    done = subprocess.run(
        [sys.executable, "-c", code], env=environment(), input=b"\r\n\x1a", capture_output=True
    )
    assert done.stdout.strip() == rb"b'\r\n\x1a' 0"

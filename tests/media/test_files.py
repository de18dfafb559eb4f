import errno
import os
import signal
import subprocess
import sys

import pytest

from tests.support.picture_files import by_pillow, noise
from viewer.base.errors import FileError
from viewer.media.files import atomic_write, free_name
from viewer.media.folders import list_folder
from viewer.media.reading import STILL_SUFFIXES, identify
from viewer.media.writing import WRITABLE_SUFFIXES, write_picture
from viewer.picture.frame import Frame


def write(path, *, force=False, meanwhile=lambda: None):
    with atomic_write(path, force=force) as temporary:
        temporary.write_text("new")
        meanwhile()


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def failing(error):
    def fail(*arguments, **options):
        raise error

    return fail


@pytest.mark.parametrize("has_links", [True, False])
def test_nothing_is_replaced_without_force_even_in_a_race(has_links, tmp_path, monkeypatch):
    if not has_links:
        monkeypatch.setattr(os, "link", failing(OSError(errno.EPERM, "no links on FAT")))
    write(tmp_path / "a")
    with pytest.raises(FileError, match=r"already exists.*--force"):
        write(tmp_path / "a", meanwhile=pytest.fail)
    with pytest.raises(FileError, match="already exists"):
        write(tmp_path / "b", meanwhile=lambda: (tmp_path / "b").write_text("theirs"))
    assert contents(tmp_path) == {"a": "new", "b": "theirs"}


def test_ctrl_c_leaves_the_old_file_alone(tmp_path):
    (tmp_path / "a").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write(tmp_path / "a", force=True, meanwhile=failing(KeyboardInterrupt))
    assert contents(tmp_path) == {"a": "old"}


@pytest.mark.parametrize(("ending", "status"), [("signal.raise_signal(15)", -signal.SIGTERM), ("pass", 0)])
@pytest.mark.posix
def test_a_process_that_ends_without_unwinding_leaves_nothing(ending, status, tmp_path):
    code = (
        "import ctypes, pathlib, signal, sys; from viewer.media.files import atomic_write\n"
        "writing = atomic_write(pathlib.Path(sys.argv[1]), force=False)\n"
        "ctypes.pythonapi.Py_IncRef(ctypes.py_object(writing))  # As a daemon thread would hold it.\n"
        f"writing.__enter__().write_text('half'); {ending}"
    )
    assert subprocess.run([sys.executable, "-c", code, tmp_path / "a"], check=False).returncode == status
    assert contents(tmp_path) == {}


@pytest.mark.parametrize("suffix", sorted(WRITABLE_SUFFIXES))
@pytest.mark.posix
def test_running_out_of_room_leaves_nothing(suffix, tmp_path):
    import resource

    pixels = noise(64, 64, 3, dtype="float32" if suffix == ".exr" else "uint8")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2000, limits[1]))
    try:
        with pytest.raises(FileError, match="cannot write it: file too large"):
            write_picture(tmp_path / f"a{suffix}", Frame(pixels))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert contents(tmp_path) == {}


def test_a_late_full_disk_and_a_read_only_folder_are_explained(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "fsync", failing(OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))))
    with pytest.raises(FileError, match=r"no space left.*free some space"):
        write(tmp_path / "a")
    monkeypatch.setattr(os, "access", lambda *arguments: False)  # No folder is read-only to root.
    with pytest.raises(FileError, match="read-only"):
        write(tmp_path / "a")
    assert contents(tmp_path) == {}


@pytest.mark.posix
def test_links_and_permissions_survive(tmp_path):
    (private := tmp_path / "private").touch(0o600)
    (link := tmp_path / "link").symlink_to(private)
    (usual := tmp_path / "usual").touch()
    write(link, force=True)
    write(tmp_path / "fresh")
    assert link.is_symlink()
    assert (private.read_text(), private.stat().st_mode & 0o777) == ("new", 0o600)
    assert (tmp_path / "fresh").stat().st_mode == usual.stat().st_mode


@pytest.mark.posix
def test_a_pipe_is_never_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(FileError, match="pipe or socket"):
        write(tmp_path / "pipe", force=True)


@pytest.mark.parametrize("stem", ["photo-edit", "é" * 125 + "x"])
def test_free_names_count_up_and_fit(stem, tmp_path):
    names = []
    for _ in range(3):
        write(path := free_name(tmp_path / f"{stem}.jpg"))
        names.append(path.name)
    assert [name[-6:] for name in names] == [f"{stem}.jpg"[-6:], "-2.jpg", "-3.jpg"]


def test_a_name_too_long_is_explained(tmp_path):
    with pytest.raises(FileError, match="shorter name"):
        write(tmp_path / ("x" * 300))


def test_folders_are_listed_in_natural_order(tmp_path):
    for name in ("b10.png", "B2.JPG", "a².png", "10.png", "9.png", "notes.txt", "._b2.jpg"):
        (tmp_path / name).touch()
    (tmp_path / "folder.png").mkdir()
    (tmp_path / "scan").write_bytes(by_pillow(noise(2, 2), "PNG"))
    expected = ["9.png", "10.png", "a².png", "B2.JPG", "b10.png"]
    assert [path.name for path in list_folder(tmp_path, STILL_SUFFIXES)] == expected
    assert [path.name for path in list_folder(tmp_path, STILL_SUFFIXES, identify)] == [*expected, "scan"]
    with pytest.raises(FileError, match="cannot list"):
        list_folder(tmp_path / "missing", STILL_SUFFIXES)

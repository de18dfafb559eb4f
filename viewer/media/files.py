"""Writing a file all at once or not at all, under a name that is free."""

from __future__ import annotations

import atexit
import errno
import functools
import itertools
import os
import re
import signal
import socket
import stat
import sys
import threading
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from viewer.base.context_variables import set_within
from viewer.base.errors import FileError, printable

_NAME_BYTES = 255
_HIDDEN_NAME = re.compile(r"\.clview-[0-9a-f]{16}(-(?P<host>[0-9a-f]{8})-(?P<pid>\d{1,9}))?(\.[^.]*)?")
_ABANDONED_S = 24 * 3600
_REMEDIES = {
    errno.ENOSPC: "free some space or choose another disk",
    errno.EFBIG: "choose a smaller format or another disk",
    errno.EROFS: "choose another folder",
    errno.EACCES: "choose another folder, or change this one's permissions",
    errno.ENAMETOOLONG: "choose a shorter name",
}

_unfinished: set[Path] = set()
_on_ready: ContextVar[Callable[[Path], None] | None] = ContextVar("on_ready", default=None)


def reason(error: BaseException) -> str:
    """What went wrong, as one printable line with no file name or error number."""
    text = error.strerror if isinstance(error, OSError) and error.strerror else str(error)
    line = " ".join(text.split()).rstrip(".")[:200] or type(error).__name__
    return printable(line[0].lower() + line[1:] if line[1:2].islower() else line)


def takes_files(folder: Path) -> bool:
    """Whether this user may make a file in `folder`."""
    if sys.platform == "win32":  # There, `os.access` ignores access lists and calls every folder writable.
        try:
            os.close(os.open(folder / _hidden_name(), os.O_CREAT | os.O_EXCL | os.O_WRONLY | os.O_TEMPORARY))
        except OSError:
            return False
    return os.access(folder, os.W_OK | os.X_OK)


def check_writable(path: Path, *, force: bool) -> None:
    """Refuse, before any work is done, a `path` that `atomic_write` would refuse."""
    name = printable(path)
    with _explained(path):
        # Windows would say "file not found", and only once the work is done.
        if os.name == "nt" and len(path.name) > _NAME_BYTES:
            raise OSError(errno.ENAMETOOLONG, "file name too long")
        if path.is_dir():
            raise FileError(f"{name}: is a folder; give a file's name")
        if not force and os.path.lexists(path):
            raise _taken(path)
        target = _target(path)
        if not target.parent.is_dir():
            raise FileError(f"{name}: there is no folder {printable(path.parent)}; make it first")
        if target.exists() and not target.is_file():
            raise FileError(f"{name}: is a device, pipe or socket; give a file's name")
        if not takes_files(target.parent):
            raise FileError(f"{name}: the folder is read-only; {_REMEDIES[errno.EACCES]}")


@contextmanager
def atomic_write(path: Path, *, force: bool) -> Iterator[Path]:
    """Yield an empty hidden file with `path`'s suffix, which becomes `path` if the block ends well.

    Without `force` nothing is replaced, even a file that appears meanwhile. With it, a symbolic link's
    target is replaced, and keeps its permissions. Any OSError becomes a FileError.
    """
    check_writable(path, force=force)
    with _explained(path), _tidy_on_termination():
        target = _target(path)
        _clear_leftovers(target.parent)
        temporary = target.with_name(_hidden_name() + path.suffix[:16])
        _unfinished.add(temporary)
        try:
            # A private file's new content is private from its first byte.
            old_mode = stat.S_IMODE(target.stat().st_mode) & 0o777 if target.exists() else None
            temporary.touch(0o666 if old_mode is None else old_mode | 0o600, exist_ok=False)
            yield temporary
            with temporary.open("rb+") as file:
                os.fsync(file.fileno())
            if old_mode is not None:
                with suppress(OSError):  # FAT and some network disks have no permissions.
                    temporary.chmod(old_mode)
            if on_ready := _on_ready.get():
                on_ready(temporary)
            if force:
                temporary.replace(target)
            else:
                _rename_without_replacing(temporary, target)
        except FileExistsError:
            raise _taken(path) from None
        finally:
            with suppress(OSError):
                temporary.unlink()
            _unfinished.discard(temporary)


def telling(on_ready: Callable[[Path], None]) -> AbstractContextManager[None]:
    """Each `atomic_write` in the block shows `on_ready` its finished file, just before the rename."""
    return set_within(_on_ready, on_ready)


def free_name(path: Path) -> Path:
    """`path` if nothing has that name, else the first free one of `stem-2.suffix`, `stem-3.suffix`...

    The stem is shortened where the name would be too long for a file system.
    """
    for number in itertools.count(1):
        stem, ending = path.stem, f"-{number}{path.suffix}" if number > 1 else path.suffix
        while stem and len(os.fsencode(stem + ending)) > _NAME_BYTES:
            stem = stem[:-1]
        if not os.path.lexists(candidate := path.with_name(stem + ending)):
            break
    return candidate


def _hidden_name() -> str:
    """The name holds the machine and the process, so a later run can tell whether the writer still lives."""
    return f".clview-{os.urandom(8).hex()}-{_host_mark(socket.gethostname())}-{os.getpid()}"


def _host_mark(host_name: str) -> str:
    return f"{zlib.crc32(os.fsencode(host_name)):08x}"


@functools.lru_cache(maxsize=64)
def _clear_leftovers(folder: Path) -> None:
    """Remove the unfinished files of runs that were killed: at once if that is known, else after a day.

    It is not known for another machine's run, or for one whose process number has been given out again.
    """
    with suppress(OSError):
        for path in folder.glob(".clview-*"):
            if match := _HIDDEN_NAME.fullmatch(path.name):
                import psutil

                is_ours = match["host"] == _host_mark(socket.gethostname())
                is_dead = is_ours and not psutil.pid_exists(int(match["pid"]))
                with suppress(OSError):  # The file may be another user's.
                    if is_dead or time.time() - path.stat().st_mtime > _ABANDONED_S:
                        path.unlink()


def _target(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _taken(path: Path) -> FileError:
    return FileError(f"{printable(path)}: already exists; choose another name, or use --force to replace it")


def _rename_without_replacing(source: Path, target: Path) -> None:
    if os.name == "nt":  # Windows never renames over a file.
        source.rename(target)
        return
    try:
        os.link(source, target)
    except FileExistsError:
        raise
    except OSError:  # FAT and some network disks have no hard links: claim the name, then fill it.
        target.touch(exist_ok=False)
        try:
            source.replace(target)
        finally:
            if source.exists():
                target.unlink()


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        remedy = _REMEDIES.get(error.errno or 0)
        if os.name == "nt" and isinstance(error, PermissionError) and error.filename2:
            remedy = "close any program that has it open, or choose another name"
        ending = f"; {remedy}" if remedy else ""
        raise FileError(f"{printable(path)}: cannot write it: {reason(error)}{ending}") from error


@atexit.register
def _remove_unfinished() -> None:
    """The process is ending, and will not unwind the threads that are still writing."""
    for temporary in list(_unfinished):
        with suppress(OSError):
            temporary.unlink()


@contextmanager
def _tidy_on_termination() -> Iterator[None]:
    """Left unhandled, SIGTERM ends the process without unwinding it. Only the main thread can step in."""

    def terminate(number: int, frame: object) -> None:
        _remove_unfinished()
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return
    signal.signal(signal.SIGTERM, terminate)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)

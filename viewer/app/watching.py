"""Notices when files change on disk, whether written in place or replaced by a rename."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Collection
from pathlib import Path

from viewer.base import notices
from viewer.engine.loading import Stamp, stamp_of

_RECHECK_MS = 1000


class Watcher:
    """`wake` is called, on another thread, when `changed` is worth asking."""

    def __init__(self, wake: Callable[[], None]) -> None:
        self._wake = wake
        self._stamps: dict[Path, Stamp] = {}
        self._folders: set[Path] = set()
        self._is_suspect = False
        self._stop = threading.Event()
        self._threads: list[threading.Thread] = []

    def watch(self, stamps: dict[Path, Stamp]) -> None:
        """Watch just these files. Take each stamp before reading its file, and no change can slip between."""
        self._stamps, self._is_suspect = dict(stamps), True
        # Folders, since an editor that saves by renaming makes a new file.
        folders = {each.parent for path in stamps for each in (path.absolute(), Path(os.path.realpath(path)))}
        if folders != self._folders:
            self._stop.set()
            self._folders, self._stop = folders, threading.Event()
            self._threads = [thread for thread in self._threads if thread.is_alive()]
            if folders:
                self._threads.append(notices.start_thread("watcher", self._run, folders, self._stop))

    def changed(self) -> list[Path]:
        """The files that have changed since this was last asked."""
        if not self._is_suspect:
            return []
        self._is_suspect = False
        now = {path: stamp_of(path) for path in self._stamps}
        paths = [path for path, stamp in now.items() if stamp != self._stamps[path]]
        self._stamps = now
        return paths

    def close(self) -> None:
        self._stop.set()
        for thread in self._threads:
            thread.join()

    def _run(self, folders: Collection[Path], stop: threading.Event) -> None:
        try:
            self._watch(folders, stop)
        except (ImportError, OSError, RuntimeError) as error:  # Wine 8 cannot load watchfiles.
            notices.warn(f"changed files will not be reloaded: {error}", topic="watching")

    def _watch(self, folders: Collection[Path], stop: threading.Event) -> None:
        # The import is left until the first picture is up.
        if stop.wait(0.25):
            return
        from watchfiles import watch

        self._compare()
        for _ in watch(
            *filter(Path.is_dir, folders),
            watch_filter=None,
            debounce=200,
            step=40,
            stop_event=stop,
            rust_timeout=_RECHECK_MS,  # A network drive, or a folder that was gone, sends no notifications.
            yield_on_timeout=True,
            recursive=False,
            raise_interrupt=False,
            ignore_permission_denied=True,
        ):
            self._compare()

    def _compare(self) -> None:
        if any(stamp_of(path) != stamp for path, stamp in self._stamps.items()):
            self._is_suspect = True
            self._wake()

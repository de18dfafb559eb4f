"""The database in which edits, flags and recent files last from one run to the next.

Every version ever written must keep opening. Paths are stored as bytes, since a name need not be text.
"""

from __future__ import annotations

import contextlib
import os
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any

from viewer.base import notices
from viewer.base.errors import printable
from viewer.media.files import reason

if TYPE_CHECKING:
    import sqlite3

VERSION = 1
MOST_RECENT_FILES = 20
_NEWEST = f"ORDER BY opened_s DESC LIMIT {MOST_RECENT_FILES}"
_SCHEMA = f"""
CREATE TABLE IF NOT EXISTS files (
    folder BLOB, name BLOB, is_flagged INTEGER NOT NULL DEFAULT 0, recipe TEXT, PRIMARY KEY (folder, name)
);
CREATE TABLE IF NOT EXISTS recent (path BLOB PRIMARY KEY, opened_s REAL NOT NULL);
PRAGMA user_version = {VERSION};
"""
_Statement = tuple[str, Sequence[Sequence[object]]]
"""SQL, and the values of each time that it is run."""


class Store:
    """Several windows may share the file. Writing waits for the disk, so a thread of its own does that."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._writer = ThreadPoolExecutor(1, **notices.pool_options("store"))

    def files_in(self, folder: str) -> list[tuple[str, bool, str | None]]:
        """The name, the flag and the recipe of each file that has either."""
        rows = self._read("SELECT name, is_flagged, recipe FROM files WHERE folder = ?", _real(folder))
        return [(os.fsdecode(name), bool(is_flagged), recipe) for name, is_flagged, recipe in rows]

    def recipe_of(self, path: str) -> str | None:
        folder, name = os.path.split(path)
        query = "SELECT recipe FROM files WHERE folder = ? AND name = ?"
        return next((recipe for (recipe,) in self._read(query, _real(folder), os.fsencode(name))), None)

    def recent(self) -> list[Path]:
        """The newest comes first."""
        return [Path(os.fsdecode(path)) for (path,) in self._read(f"SELECT path FROM recent {_NEWEST}")]

    def set_flags(self, flags: Mapping[str, bool]) -> None:
        self._writer.submit(self._set, "is_flagged", flags)

    def set_recipes(self, recipes: Mapping[str, str | None]) -> None:
        self._writer.submit(self._set, "recipe", recipes)

    def add_recent(self, path: Path) -> None:
        self._writer.submit(
            self._write,
            ("REPLACE INTO recent VALUES (?, ?)", [(os.fsencode(path.absolute()), time.time())]),
            (f"DELETE FROM recent WHERE path NOT IN (SELECT path FROM recent {_NEWEST})", [()]),
        )

    def forget_recent(self) -> None:
        self._writer.submit(self._write, ("DELETE FROM recent", [()]))

    def close(self) -> None:
        self._writer.shutdown()

    def _set(self, column: str, values: Mapping[str, object]) -> None:
        """One column at a time, so that a flag set here never undoes an edit made in another window."""
        places = [os.path.split(path) for path in values]
        real = {folder: _real(folder) for folder in {folder for folder, _ in places}}
        keys = [(real[folder], os.fsencode(name)) for folder, name in places]
        self._write(
            (
                f"INSERT INTO files (folder, name, {column}) VALUES (?, ?, ?) "
                f"ON CONFLICT (folder, name) DO UPDATE SET {column} = excluded.{column}",
                [(*key, value) for key, value in zip(keys, values.values(), strict=True)],
            ),
            ("DELETE FROM files WHERE folder = ? AND name = ? AND NOT is_flagged AND recipe IS NULL", keys),
        )

    def _read(self, query: str, *values: object) -> list[Any]:
        if os.path.isfile(self._path):  # noqa: PTH113 (never raises)
            with self._failure_told("read from"), self._connected() as database:
                return database.execute(query, values).fetchall()
        return []

    def _write(self, *statements: _Statement) -> None:
        with self._failure_told("kept in"):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._path.touch(0o600)
            with self._connected() as database:
                for statement, rows in statements:
                    database.executemany(statement, rows)

    @contextlib.contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        """One transaction."""
        import sqlite3

        with contextlib.closing(sqlite3.connect(self._path)) as database, database:
            (version,) = database.execute("PRAGMA user_version").fetchone()
            if version > VERSION:
                raise sqlite3.DatabaseError("a newer clview wrote it; upgrade clview")
            if version == 0:
                database.executescript(_SCHEMA)
            yield database

    @contextlib.contextmanager
    def _failure_told(self, verb: str) -> Iterator[None]:
        """A read-only or damaged store must not stop the viewing."""
        import sqlite3

        try:
            yield
        except (OSError, sqlite3.Error) as error:
            text = f"edits and flags cannot be {verb} {printable(self._path)}: {reason(error)}"
            notices.warn(text, topic=text)


def _real(folder: str) -> bytes:
    """A folder has the same edits by whichever link it is reached."""
    return os.fsencode(os.path.realpath(folder))

"""A release's folder is never edited, and leans on nothing internal."""

import ast
import hashlib
from pathlib import Path

import pytest

HERE = Path(__file__).parent
# The SHA-256 of each release's own SHA256SUMS.
RELEASES = {"4ddf3e1": "6bcc3accc5df2830558aeab75cca6066aea8ebd5c4e22d92d4294960b2870b87"}


def digest(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


def test_every_folder_is_a_listed_release():
    assert {path.parent.name for path in HERE.glob("*/test_*.py")} == RELEASES.keys()


@pytest.mark.parametrize("release", RELEASES)
def test_no_frozen_file_is_changed_added_or_removed(release):
    folder = HERE / release
    lines = (folder / "SHA256SUMS").read_text("utf-8").splitlines()
    expected = {line[66:]: line[:64] for line in lines} | {"SHA256SUMS": RELEASES[release]}
    found = {
        path.relative_to(folder).as_posix(): digest(path)
        for path in folder.rglob("*")
        if path.is_file() and "__pycache__" not in path.parts and not path.name.startswith(".")
    }
    assert found == expected, "mend clview, not these files: see README.md"


def test_only_the_public_interface_is_imported():
    names = set()
    for path in HERE.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                names |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                names.add(node.module)
    assert {name for name in names if name.startswith(("viewer", "tests"))} == {"viewer", "viewer.sharing"}

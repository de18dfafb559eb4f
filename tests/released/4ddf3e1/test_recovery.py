"""A note of an unsaved edit, left by the release when it was killed, is still offered back whole."""

import hashlib
import json
import os
from pathlib import Path

import pytest

pytestmark = pytest.mark.posix
NOTE = Path(__file__).with_name("recovery-note.json")


@pytest.fixture
def edit_after(type_in_window, folder, monkeypatch):
    """Puts the note where the release would have left it for album/a.png, then opens that picture."""

    def run(*keys):
        monkeypatch.setenv("CLVIEW_FILTERS", str(folder / "own-filters"))
        picture = hashlib.sha256(os.fsencode(folder / "album" / "a.png")).hexdigest()[:24]
        note = Path(os.environ["XDG_STATE_HOME"], "clview", "edits", f"{picture}-5f3a9c01.json")
        note.parent.mkdir(parents=True)
        note.write_bytes(NOTE.read_bytes())
        assert type_in_window("album/a.png", ["--report", "report.json"], keys) == 0
        return json.loads(Path("report.json").read_bytes())["edit"]

    return run


def test_y_restores_it_with_the_users_kernel_off(edit_after, released):
    expected = json.loads(NOTE.read_bytes())
    assert [(step["name"], step["enabled"]) for step in expected["filters"]] == [
        ("median", True),
        ("curves", True),
    ]
    expected["filters"][1]["enabled"] = False
    released.holds(edit_after("y"), expected)


def test_escape_declines_it(edit_after):
    edit = edit_after("Escape", "y", "v")
    assert (edit["filters"], edit["rotate"], edit["flip"]) == ([], 0, "v")

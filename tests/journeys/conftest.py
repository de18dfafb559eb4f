import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps

# An installer that fills a Windows environment from Linux cannot make clview.exe.
CLVIEW = (
    [sys.executable, "-m", "viewer"]
    if sys.platform == "win32"
    else [Path(sysconfig.get_path("scripts"), "clview")]
)
EXIF_ORIENTATION = 0x0112


@pytest.fixture(scope="session")
def environment(tmp_path_factory, pytestconfig):
    """The variables of a new user, who has no filters, no saved state and no built kernels."""
    home = tmp_path_factory.mktemp("home")
    folders = ["CLVIEW_FILTERS", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME"]
    folders += ["WIN_PD_OVERRIDE_APPDATA", "WIN_PD_OVERRIDE_LOCAL_APPDATA"]
    warnings = {"PYTHONWARNINGS": ",".join(pytestconfig.getini("filterwarnings"))}
    return os.environ | {name: str(home / name.lower()) for name in folders} | warnings


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    (folder := tmp_path / "my café pictures").mkdir()
    monkeypatch.chdir(folder)


@pytest.fixture
def run(environment):
    """Runs a command, which must end with `status` and let no library's warning reach the user."""

    def run(*command, status=0):
        done = subprocess.run(
            command, env=environment, input="", capture_output=True, text=True, errors="replace", timeout=300
        )
        assert done.returncode == status, done.stdout + done.stderr
        assert "Warning:" not in done.stderr
        assert "Traceback" not in done.stderr
        return done

    return run


@pytest.fixture
def clview(run):
    return lambda *arguments, **options: run(*CLVIEW, *arguments, **options)


@pytest.fixture
def python(run):
    """Runs a program, and returns what it prints."""

    def python(program):
        Path("program.py").write_text(program, "utf-8")
        return run(sys.executable, "program.py").stdout.strip()

    return python


@pytest.fixture
def photo():
    """Writes photo.jpg, stored on its side as by a phone. Returns its upright pixels, 200x150."""
    y, x = np.mgrid[:200, :150]
    grain = np.random.default_rng(0).integers(0, 50, (200, 150, 3))
    exif = Image.Exif()
    exif[EXIF_ORIENTATION] = 6
    stored = Image.fromarray((np.dstack([x, y, 200 - x]) + grain).astype(np.uint8))
    stored.save("photo.jpg", quality=95, exif=exif)
    with Image.open("photo.jpg") as image:
        return np.asarray(ImageOps.exif_transpose(image))

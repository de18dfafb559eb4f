import subprocess
import sys
import zipfile

import numpy as np
from PIL import Image

from tests.support.display import ROOT, clview
from viewer.model import resources


def test_the_wheel_works_outside_the_checkout(tmp_path):
    # By way of a source archive, so that a file missing from either shows.
    subprocess.run(
        [sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, ROOT],
        check=True,
        capture_output=True,
    )
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site := tmp_path / "site")
        assert "viewer/py.typed" in wheel.namelist()
    options = (
        "--filter",
        "invert",
        "--size",
        "900x600",
        "--keys",
        "p",
        "--screenshot",
        "shot.npy",
        "--report",
        "report.json",
    )
    done = clview("--headless", *options, cwd=tmp_path, PYTHONPATH=site)
    assert done.returncode == 0, done.stderr
    assert str(site / "viewer") in (tmp_path / "report.json").read_text()
    expected = 255 - np.mean(Image.open(resources.SAMPLE))
    assert abs(np.load(tmp_path / "shot.npy")[50:500, 100:800].mean() - expected) < 25

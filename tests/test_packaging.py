import subprocess
import sys
import zipfile

import numpy as np
from PIL import Image

from tests.support.display import ROOT, clview, environment
from viewer.base import resources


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


def test_a_deprecated_call_to_a_codec_fails_even_in_a_child_process():
    program = """
import warnings
from viewer.media.libraries import quiet_codecs

with quiet_codecs:
    warnings.warn_explicit("odd file", UserWarning, "tiff.py", 1, "viewer.media.formats.tiff")
    warnings.warn_explicit("old call", DeprecationWarning, "tiff.py", 2, "viewer.media.formats.tiff")
"""
    done = subprocess.run([sys.executable, "-c", program], env=environment(), capture_output=True, text=True)
    assert (done.returncode, done.stderr.splitlines()[-1]) == (1, "DeprecationWarning: old call")
    assert "UserWarning: odd file" not in done.stderr

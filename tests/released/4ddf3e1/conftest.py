"""Compares what clview does today with what the release did, which is stored in `results/`.

The fixtures that start clview (`clview`, `python`, `start_clview`, `type_in_window`) are in the folder above.
"""

import json
import os
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest

import viewer

HERE = Path(__file__).parent
IS_RECORDING = bool(os.environ.get("RECORD_RELEASE")) and not (HERE / "SHA256SUMS").exists()
SIGNATURES = {
    ".png": b"\x89PNG",
    ".jpg": b"\xff\xd8",
    ".jpeg": b"\xff\xd8",
    ".tif": (b"II", b"MM"),
    ".tiff": (b"II", b"MM"),
    ".webp": b"RIFF",
}


def assert_holds(actual, expected, where="the result"):
    """JSON values are equal, except that an object may have gained keys."""
    if isinstance(expected, dict):
        assert isinstance(actual, dict), where
        for key, value in expected.items():
            assert key in actual, f"{where} has lost {key}"
            assert_holds(actual[key], value, f"{where}.{key}")
    elif isinstance(expected, list):
        assert isinstance(actual, list), where
        assert len(actual) == len(expected), f"{where} is {actual}, and was {expected}"
        for index, pair in enumerate(zip(actual, expected, strict=True)):
            assert_holds(*pair, f"{where}[{index}]")
    elif isinstance(expected, float):
        assert actual == pytest.approx(expected, rel=1e-6, abs=1e-9), where
    else:
        assert actual == expected, f"{where} is {actual!r}, and was {expected!r}"


def assert_close(actual, expected, levels=0, outliers=0.0):
    """A level is 1/255 of white at any depth, and 0 levels is exact. `outliers` is a share of the samples."""
    assert isinstance(actual, np.ndarray)
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    if not (levels or outliers):
        np.testing.assert_array_equal(actual, expected)
        return
    white = np.iinfo(expected.dtype).max if expected.dtype.kind == "u" else 1
    actual, expected = actual.astype(float) / white, expected.astype(float) / white
    errors = np.abs(actual - expected) * 255
    if expected.ndim == 3 and expected.shape[2] in (2, 4):
        errors[..., :-1] *= expected[..., -1:].clip(0, 1)  # Colour counts as much as it can be seen.
    assert np.mean(~(errors <= levels + 1e-6)) <= outliers, f"the largest error is {errors.max():.2f} levels"


class Results:
    """One test file's stored results: JSON values and arrays, by the test's name and a label."""

    def __init__(self, stem):
        self.json_path, self.npz_path = HERE / "results" / f"{stem}.json", HERE / "results" / f"{stem}.npz"
        self.values = json.loads(self.json_path.read_bytes()) if self.json_path.exists() else {}
        self.arrays = {}
        if self.npz_path.exists():
            with np.load(self.npz_path) as arrays:
                self.arrays = dict(arrays)

    def save(self):
        self.json_path.parent.mkdir(exist_ok=True)
        lines = [f"{json.dumps(key)}: {json.dumps(value)}" for key, value in sorted(self.values.items())]
        self.json_path.write_text("{\n" + ",\n".join(lines) + "\n}\n")
        if self.arrays:
            np.savez_compressed(self.npz_path, **self.arrays)


class Released:
    """What the release gave in one test."""

    holds = staticmethod(assert_holds)
    close = staticmethod(assert_close)

    def __init__(self, results, name):
        self._results, self._name = results, name

    def value(self, label, actual):
        actual = json.loads(json.dumps(actual))
        assert_holds(actual, self.stored(label, actual), label)

    def stored(self, label, actual):
        """The release's JSON value, where `actual` is today's."""
        if IS_RECORDING:
            self._results.values[f"{self._name} {label}"] = actual
        return self._results.values[f"{self._name} {label}"]

    def pixels(self, label, actual, levels=0, outliers=0.0):
        key = f"{self._name} {label}".replace("/", " ")
        if IS_RECORDING:
            self._results.arrays[key] = actual
        assert_close(actual, self._results.arrays[key], levels, outliers)

    def file(self, name, levels=0, outliers=0.0):
        """What a file means, and not its bytes, which are an encoder's to choose."""
        path = Path(name)
        suffix, data = path.suffix.lower(), path.read_bytes()
        if suffix == ".json":
            self.value(name, json.loads(data))
        elif suffix == ".npy":
            self.pixels(name, np.load(path), levels)
        elif suffix in SIGNATURES:
            assert data.startswith(SIGNATURES[suffix])
            self.pixels(name, viewer.render(path), levels, outliers)
        else:
            if suffix == ".y4m":
                header, data = data.split(b"\n", 1)
                words = header.decode().split()
                self.value(name, {word.split("=")[0] if word[0] == "X" else word[0]: word for word in words})
            self.pixels(name, np.frombuffer(data, "<u2" if "10le" in name else np.uint8), levels)


@pytest.fixture(scope="module")
def results(request):
    results = Results(request.path.stem.removeprefix("test_"))
    yield results
    if IS_RECORDING:
        results.save()


@pytest.fixture
def released(results, request):
    """A parametrised test's first parameter is the name of its case."""
    case = request.node.callspec.params["case"] if hasattr(request.node, "callspec") else ""
    return Released(results, f"{request.node.originalname.removeprefix('test_')}[{case}]")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """Each test runs in a copy of `inputs/`, as a user with no filters, state or settings."""
    work = Path(shutil.copytree(HERE / "inputs", tmp_path / "work")).resolve()
    monkeypatch.chdir(work)
    for name in [name for name in os.environ if name.startswith("CLVIEW_MAX_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("CLVIEW_FILTERS", str(tmp_path / "no-filters"))
    monkeypatch.setenv("CLVIEW_SCALE", "1")
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    return work


@pytest.fixture
def shell(clview, folder, monkeypatch):
    """Runs `[VARIABLE=VALUE...] WORDS` as clview's arguments. Gives the status, and the files written."""

    def contents():
        paths = [path.relative_to(folder) for path in folder.rglob("*") if path.is_file()]
        seen = [path for path in paths if not any(part.startswith((".", "__")) for part in path.parts)]
        return {path.as_posix(): (folder / path).read_bytes() for path in seen}

    def run(line):
        words, before = shlex.split(line), contents()
        while words[0].startswith("CLVIEW_"):
            monkeypatch.setenv(*words.pop(0).split("=", 1))
        status, _, errors = clview(*words)
        print(errors)  # For pytest to show after a failure.
        after = contents()
        assert before.keys() <= after.keys()
        return status, sorted(name for name, data in after.items() if before.get(name) != data)

    return run

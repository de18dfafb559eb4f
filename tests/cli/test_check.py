import json

import numpy as np
import pytest
from PIL import Image

from tests.support import kernels
from tests.support.display import clview
from tests.support.kernels import buffer_kernel, image_kernel, saved
from tests.support.pictures import RGB8, noise
from viewer.base.geometry import Rect
from viewer.cli.main import main
from viewer.engine.stages import FilterLibrary
from viewer.filters import catalog
from viewer.filters.step import FilterStep
from viewer.kernel_check.conditions import Conditions
from viewer.kernel_check.examination import Subject
from viewer.kernel_check.inspection import inspect
from viewer.pipeline.chain import Stage
from viewer.runtime.drivers.opencl import all_devices

PIXELS = noise(40, 24, RGB8)
# One build each serves every case.
BUFFERS = buffer_kernel(
    """switch (bug) {
    case 0: dst[i] = src[i]; break;
    case 1: if (x < 30 || y < 20) dst[i] = src[i]; break;
    case 2: dst[i] = y == 3 && x >= 5 && x < 8 ? log(src[i] - src[i]) : src[i]; break;
    case 3: dst[i] = src[i]; if (i == width * height - 1) dst[i + 1] = dst[i + 2] = 1; break;
    case 4: dst[i] = src[i]; if (i == 0) dst[-1] = src[-1]; break;
    case 5: dst[i] = src[i + width]; break;
    case 6: if (i) dst[i] = src[i]; dst[0] = i; break;
    case 7: if (x < width / 8 * 8 || width < 50) dst[i] = src[i]; break;
    case 8: dst[i] = src[y * width + max(x - 1, 0)]; break;
    case 9: dst[i] += src[i] + 1; break;
    }  // @reach 0""",
    ", int bug",
    "float",
)
IMAGES = image_kernel(
    """if (bug == 1 && at.x == 7) return;
    write_imagef(dst, at, bug == 2 && at.y == 2 ? sqrt(-1 - c) : c);
    if (bug == 3 && at.x == 0) write_imagef(dst, at - (int2)(1, 0), c);""",
    ", int bug",
)
ALPHA_LEFT_OUT = buffer_kernel("for (int c = 0; c < 3; c++) ((global uchar *)dst)[4 * i + c] = 0xA5;")


@pytest.fixture
def check(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(PIXELS).save("in.png")

    def run(code, settings="", *options, picture="in.png"):
        status = main(["check", f"{saved(tmp_path, code)}:{settings}", picture, "--json", *options])
        report = json.loads(capsys.readouterr().out)
        assert status == (not report["ok"]) == bool(report["faults"])
        return report

    return run


def summary(report):
    return [(f["kind"], f["count"], (f["first"]["x"], f["first"]["y"]), f["size"]) for f in report["faults"]]


@pytest.mark.parametrize(
    ("code", "bug", "expected"),
    [
        (BUFFERS, 0, []),
        (BUFFERS, 1, [("unwritten", 40, (30, 20), "40x24")]),
        (BUFFERS, 2, [("not-finite", 3, (5, 3), "40x24")]),
        (BUFFERS, 3, [("stray-write", 2, (0, 24), "40x24")]),
        (BUFFERS, 4, [("stray-write", 1, (39, -1), "40x24")]),
        (BUFFERS, 5, [("stray-read", 40, (0, 23), "40x24")]),
        (BUFFERS, 6, [("unstable", 1, (0, 0), "40x24")]),
        (BUFFERS, 7, [("unwritten", 3 * 31, (64, 0), "67x31")]),
        (BUFFERS, 8, [("reach", 8, (13, 8), "40x24")]),
        (BUFFERS, 9, [("stray-read", 960, (0, 0), "40x24")]),
        (IMAGES, 0, []),
        (IMAGES, 1, [("unwritten", 24, (7, 0), "40x24")]),
        (IMAGES, 2, [("not-finite", 40, (0, 2), "40x24")]),
        (IMAGES, 3, [("stray-write", 24, (-1, 0), "40x24")]),
    ],
    ids=lambda value: {BUFFERS: "buffers", IMAGES: "images"}.get(value) if isinstance(value, str) else None,
)
def test_each_fault_has_its_count_and_first_place(check, code, bug, expected):
    report = check(code, f"bug={bug}")
    assert summary(report)[: len(expected) or None] == expected
    assert all(fault["size"] != "40x24" for fault in report["faults"][len(expected) :])
    assert {"40x24", "1x1", "257x3"} < set(report["sizes"])
    assert report["device_ms"] > 0


@pytest.mark.parametrize("index", range(len(all_devices())))
def test_on_every_driver(check, index):
    assert check(IMAGES, "bug=0", "--device", str(index))["ok"]
    assert summary(check(ALPHA_LEFT_OUT, "", "--device", str(index))) == [("unwritten", 960, (0, 0), "40x24")]


@pytest.mark.parametrize(
    ("code", "kind", "words"),
    [
        (kernels.BROKEN, "compile", "mine.cl:4: "),
        ("kernel void f(global const float *a) {}", "compile", "read_only image2d_t src"),
        (kernels.CRASH, "crash", "crashed"),
        (kernels.HANG, "hang", "did not finish in 1 s"),
    ],
    ids=["compile", "signature", "crash", "hang"],
)
def test_a_kernel_that_cannot_finish(check, code, kind, words):
    (fault,) = check(code, "", "--timeout", "1" if kind == "hang" else "60")["faults"]
    assert fault["kind"] == kind
    assert words in fault["message"]


def test_render_survives_a_kernel_that_crashes(check, tmp_path):
    done = clview("render", "in.png", "-o", "out.png", "--filter", saved(tmp_path, kernels.CRASH))
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "mine.cl: not loaded, since it crashed" in done.stderr
    assert not (tmp_path / "out.png").exists()


def test_nan_in_the_input_is_not_the_kernels_fault(check):
    np.save("in.npy", np.float32([[0, np.nan, np.inf]]))
    assert check(BUFFERS, "bug=0", picture="in.npy")["ok"]


@pytest.mark.parametrize("name", catalog.filter_files())
def test_the_built_in_filters_are_sound(tmp_path, device, name):
    cube = saved(tmp_path, "LUT_3D_SIZE 2\n" + "0 0.5 1\n1 0 0\n" * 4, "a.cube")
    step = FilterStep.of(name + {"blend": ":with=other.png", "lut": f":file={cube}"}.get(name, ""))
    pictures = {"with": noise(21, 9, seed=1)} if name == "blend" else {}
    stage = (
        Stage(step, step.declaration()) if pictures else FilterLibrary(device).stage(step, step.declaration())
    )
    subject = Subject(stage, noise(21, 9), pictures, 0)
    for size in subject.sizes():
        assert inspect(Conditions(device), subject.call(device, Rect(0, 0, *size))).faults == ()


def test_against_a_reference(check, tmp_path):
    saved(tmp_path, "def reference(image, bug):\n    print('hello')\n    return image + bug\n", "ref.py")
    report = check(IMAGES, "bug=0", "--reference", "ref.py")
    assert report["reference"] == {"largest_error": 0, "psnr_db": None, "tolerance": 1}

    expected = PIXELS.copy()
    expected[2, 5, 1] ^= 8
    expected[4, 1, 0] ^= 2
    Image.fromarray(expected).save("expected.png")
    report = check(
        IMAGES, "bug=0", "--reference", "expected.png", "--tolerance", "2", "--error-map", "map.png"
    )
    assert summary(report) == [("reference", 1, (5, 2), "40x24")]
    assert report["reference"]["largest_error"] == 8
    assert report["reference"]["psnr_db"] == pytest.approx(10 * np.log10(255**2 * PIXELS.size / 68))
    errors = np.asarray(Image.open("map.png"))
    assert (errors[2, 5], errors[4, 1], np.count_nonzero(errors)) == (255, 64, 2)


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("def f(image):\n    return 1 / 0", "ref.py:2: ZeroDivisionError"),
        ("x = 1", "needs a function reference(image)"),
        ("def reference(image): return image[1:]", "the shape (23, 40, 3), not (24, 40, 3)"),
    ],
)
def test_a_bad_reference_is_named(check, tmp_path, capsys, script, message):
    saved(tmp_path, script, "ref.py")
    assert (
        main(["check", f"{saved(tmp_path, IMAGES)}:bug=0", "in.png", "--reference", "ref.py", "--json"]) == 1
    )
    printed = capsys.readouterr()
    (fault,) = json.loads(printed.out)["faults"]
    assert fault["kind"] == "reference"
    assert message in fault["message"]
    assert message in printed.err


@pytest.mark.parametrize("words", ["gray --tolerance 1", "gray --timeout 0", "mine.cl", "gray --marks a.xyz"])
def test_wrong_usage(check, tmp_path, words):
    saved(tmp_path, IMAGES)
    assert main(["check", *words.split()]) == 2


def test_the_report_in_words_and_the_marks(check, tmp_path):
    done = clview("check", f"{saved(tmp_path, IMAGES)}:bug=1", "in.png", "--marks", "marks.png")
    assert (done.returncode, done.stderr) == (1, "")
    assert "unwritten at 40x24: 24 pixels never written, first at (7, 0)" in done.stdout
    assert "launch: 40x24 work-items, one to a pixel" in done.stdout
    assert "src as source, dst as destination" in done.stdout
    expected = PIXELS.copy()
    expected[:, 7] = 255, 0, 255
    assert np.array_equal(Image.open("marks.png"), expected)

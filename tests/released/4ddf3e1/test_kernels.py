"""docs/kernels.md and docs/tutorial.md: shapes, arguments, inferences, annotations and `clview check`."""

import json
import shutil

import pytest

import viewer

# Each case is `INPUT KERNEL[:SETTINGS]`, with its tolerance in levels.
FILTERS = {
    # Shapes.
    "rgba.png image.cl": 0,
    "grey.png image.cl": 1,
    "rgba.png image-uint.cl": 0,
    "rgba.png uchar.cl": 0,
    "grey.png uchar.cl": 0,
    "deep.png uchar.cl": 1,
    "deep.png ushort.cl": 0,
    "rgb.png float.cl": 0,
    "float.npy float.cl": 0.01,
    "rgba.png uchar4.cl": 0,
    "rgb.png uchar4.cl": 0,
    "deep.png ushort4.cl": 0,
    "rgba.png float4.cl": 0,
    "grey.png elements.cl": 0,
    "grey.png no-sides.cl": 0,
    "rgba.png pixel.cl": 1,
    "deep.png pixel.cl": 1,
    # Further arguments.
    "rgb.png arguments.cl:gain=0.5,shift=1 -2,mask=other.png,weights=0.5 1 0.25,steps=0 7,more=0 0.1": 1,
    "rgb.png second-image.cl:mask=other.png": 0,
    "rgb.png sampler.cl:step=1,start=-2.5": 0,
    "rgb.png sampler.cl:step=1,start=0.25,s_filter=linear,s_address=edge,s_normalized=no": 1,
    "rgb.png sampler.cl:step=0.125,start=0.02,s_normalized=yes,s_filter=nearest": 0,
    "rgb.png sampler-normalized.cl": 0,
    "rgba.png sampler-normalized.cl:s_address=border": 0,
    "grey.png sampler-normalized.cl:s_address=repeat": 0,
    "grey.png sampler-normalized.cl:s_address=mirror": 0,
    "grey.png several.cl": 0,
    "grey.png several.cl:kernel=first": 0,
    "grey.png output.cl:output=12x8": 0,
    # The file's text.
    "grey.png conditions.cl": 0,
    "grey.png utf-16.cl": 0,
    "grey.png latin-1.cl": 0,
    "grey.png utf-8-mark.cl": 0,
    # What is inferred.
    "grey.png destination-by-name.cl": 0,
    "grey.png destination-by-writing.cl": 0,
    "grey.png sides-by-index.cl": 0,
    "grey.png width-as-parameter.cl": 0,
    "grey.png count.cl": 0,
    "grey.png count.cl:n=100": 0,
    "grey.png one-dimension.cl": 0,
    "grey.png rows.cl": 0,
    "grey.png columns.cl": 0,
    "grey.png height-by-width.cl": 0,
    "grey.png group-required.cl": 0,
    "grey.png group-macro.cl": 0,
    "grey.png group-by-id.cl": 0,
    "grey.png group-by-array.cl": 0,
    "grey.png group-divides.cl": 0,
    "grey.png margins.cl": 0,
    # Annotations, the tutorial and the examples.
    "grey.png annotations.cl:lift=0,bias=0": 1,
    "grey.png annotations.cl:size=9,mode=soft,gain=2,lift=0.1,bias=-0.05,taps=0 0 0 0 0.4 0 0 0 0": 1,
    "rgb.png sharpen-draft.cl": 1,
    "rgb.png sharpen.cl:amount=1.5": 1,
    "rgb.png emboss.cl": 1,
    "rgb.png swirl.cl": 2,
}
# Each case is the arguments of `clview check`, with a kind of fault that it must find.
FAULTS = {
    "kernels/unfinished.cl": "compile",
    "kernels/faults.cl:bug=0": "not-finite",
    "kernels/faults.cl:bug=1": "unstable",
    "kernels/faults.cl:bug=2": "stray-read",
    "kernels/faults.cl:bug=3": "stray-write",
    "kernels/faults.cl:bug=4": "reach",
}


@pytest.mark.parametrize("case", FILTERS)
def test_filter(case, released):
    picture, kernel = case.split(" ", 1)
    released.pixels("result", viewer.render(picture, filters=[f"kernels/{kernel}"]), FILTERS[case])


def test_groups_are_16_by_16_by_default(released):
    try:
        result = viewer.render("grey.png", filters=["kernels/group-default.cl"])
    except viewer.ViewerError:
        import pyopencl

        devices = [device for platform in pyopencl.get_platforms() for device in platform.get_devices()]
        assert min(device.max_work_group_size for device in devices) < 256
    else:
        released.pixels("result", result)


@pytest.mark.parametrize("case", ["size=4", "size=33", "mode=softest", "taps=1 2", "unknown=1"])
def test_annotations_bound_the_values(case):
    viewer.Edit(filters=["kernels/annotations.cl:lift=0,bias=0"])
    with pytest.raises(viewer.UsageError):
        viewer.Edit(filters=[f"kernels/annotations.cl:lift=0,bias=0,{case}"])


def test_annotations_are_listed(clview, folder, monkeypatch, released):
    shutil.copy("kernels/annotations.cl", "own-filters")
    monkeypatch.setenv("CLVIEW_FILTERS", str(folder / "own-filters"))
    status, output, _ = clview("filters", "--json")
    entry = {entry["name"]: entry for entry in json.loads(output)}["annotations"]
    assert status == 0
    assert (folder / "own-filters" / "annotations.cl").samefile(entry["file"])
    released.value("help", entry["help"])
    released.value("parameters", {parameter["name"]: parameter for parameter in entry["parameters"]})


@pytest.mark.parametrize("case", FAULTS)
def test_check_finds(case, clview):
    status, output, _ = clview("check", case, "grey.png", "--json")
    report = json.loads(output)
    assert (status, report["ok"]) == (1, False)
    fault = {fault["kind"]: fault for fault in report["faults"]}[FAULTS[case]]
    assert fault.keys() >= {"kind", "count", "first", "size", "message"}


def test_check_gives_up_on_a_kernel_at_the_timeout(clview):
    status, output, _ = clview("check", "kernels/endless.cl", "grey.png", "--json", "--timeout", "0.5")
    assert status == 1
    # A GPU's watchdog may end the process first.
    assert json.loads(output)["faults"][0]["kind"] in ("hang", "crash")


def test_the_tutorials_draft_leaves_pixels_unwritten(clview, released):
    status, output, _ = clview(
        "check", "kernels/sharpen-draft.cl", "rgb.png", "--json", "--marks", "marks.png"
    )
    fault = {fault["kind"]: fault for fault in json.loads(output)["faults"]}["unwritten"]
    assert status == 1
    released.value("fault", {key: fault[key] for key in ("count", "first", "size")})
    released.file("marks.png", 1)


def test_the_tutorials_filter_matches_its_reference(clview):
    words = "kernels/sharpen.cl:amount=1.5 rgb.png --reference kernels/reference.py --timeout 120 --json"
    status, output, _ = clview("check", *words.split())
    report = json.loads(output)
    assert (status, report["ok"], report["faults"]) == (0, True, [])
    assert "sharpen" in report["kernel"]
    assert isinstance(report["device"], str)
    assert {"1x1", "24x16"} <= set(report["sizes"])
    assert report["device_ms"] >= 0
    assert report["reference"]["largest_error"] <= report["reference"]["tolerance"] == 1
    assert report["reference"]["psnr_db"] > 48


def test_check_against_a_picture(clview, folder, released):
    (folder / "errors.png").write_bytes(b"old")
    words = "kernels/uchar.cl rgb.png --reference other.png --tolerance 3 --error-map errors.png --json"
    assert clview("check", *words.split())[0] == 1
    assert (folder / "errors.png").read_bytes() == b"old"
    status, output, _ = clview("check", *words.split(), "--force")
    report = json.loads(output)
    assert (status, [fault["kind"] for fault in report["faults"]]) == (1, ["reference"])
    released.value("reference", report["reference"] | {"psnr_db": round(report["reference"]["psnr_db"], 1)})
    released.file("errors.png", 1)


def test_check_uses_the_sample_when_given_no_input(clview):
    status, output, _ = clview("check", "kernels/emboss.cl")
    assert status == 0
    assert "emboss.cl" in output

"""Imports point down."""

import ast
import graphlib
import re
import subprocess
import sys
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "viewer"
# Lowest first. Each may import those that it names, and all that they may.
BUILT_ON = {
    "base": [],
    "picture": ["base"],
    "media": ["picture"],
    "runtime": ["picture"],
    "arrays": ["runtime"],
    "filters": ["runtime"],
    "editing": ["filters"],
    "pipeline": ["editing"],
    "preview": ["pipeline"],
    "display": ["pipeline"],
    "kernel_check": ["pipeline", "media"],
    "engine": ["kernel_check"],
    "app": ["engine", "preview", "display"],
}
MAY_IMPORT = {}
for _layer, _below in BUILT_ON.items():
    MAY_IMPORT[_layer] = set(_below).union(*(MAY_IMPORT[each] for each in _below))
HOMES = {
    "pyopencl": {"runtime", "arrays", "pipeline"},
    **dict.fromkeys(["OpenGL", "glfw"], frozenset({"display"})),
    **dict.fromkeys(
        ["astropy", "av", "imagecodecs", "imageio", "OpenEXR", "pillow_heif", "pydicom", "rawpy", "tifffile"],
        frozenset({"media"}),
    ),
    **dict.fromkeys(["cupy", "cv2", "scipy", "torch"], frozenset()),
}


def imports_of(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


@pytest.mark.parametrize("layer", MAY_IMPORT)
def test_a_layer_imports_only_what_is_below_it(layer):
    def is_allowed(name):
        if name[0] == "viewer":
            return len(name) > 1 and name[1] in {layer, *MAY_IMPORT[layer]}
        return layer in HOMES.get(name[0], {layer})

    files = list((PACKAGE / layer).rglob("*.py"))
    assert files
    assert [
        (path.name, ".".join(name)) for path in files for name in imports_of(path) if not is_allowed(name)
    ] == []


def test_no_modules_import_each_other_in_a_circle():
    modules = {
        ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts): path
        for path in PACKAGE.rglob("*.py")
    }
    graph = {
        module: {".".join(name[:end]) for name in imports_of(path) for end in (-1, None)} & modules.keys()
        for module, path in modules.items()
    }
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(modules)


def test_edits_and_recipes_need_no_driver_and_no_decoder():
    program = "import sys, viewer; viewer.Edit(filters=['median']); print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", program], cwd=PACKAGE.parent, capture_output=True, text=True)
    assert "viewer.editing.edit" in done.stdout.split()
    assert not set(done.stdout.split()) & HOMES.keys()


def test_the_architecture_page_opens_with_every_package():
    page = (PACKAGE.parent / "docs" / "architecture.md").read_text("utf-8")
    drawn = set(re.findall(r"(?m)^\s*([a-z_]+)/ ", page.split("```")[1]))
    assert drawn == {path.parent.name for path in PACKAGE.rglob("*/__init__.py")}

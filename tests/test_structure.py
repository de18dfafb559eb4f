"""Imports point down."""

import ast
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "viewer"
MAY_IMPORT = {
    "model": set(),
    "compute": {"model"},
    "media": {"model"},
    "display": {"model", "compute"},
    "engine": {"model", "compute", "media"},
    "app": {"model", "compute", "media", "display", "engine"},
}
HOMES = {
    "pyopencl": {"compute"},
    **dict.fromkeys(["OpenGL", "glfw"], frozenset({"display"})),
    **dict.fromkeys(
        ["av", "imagecodecs", "imageio", "OpenEXR", "pillow_heif", "tifffile"], frozenset({"media"})
    ),
    **dict.fromkeys(["cv2", "scipy"], frozenset()),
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

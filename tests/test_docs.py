"""The manual is true: its commands run, its links lead somewhere, and its generated pages are current."""

import re
import runpy
import shlex
import shutil
import subprocess
import sys

import pytest
from PIL import Image

from tests.support.clips import write_video
from tests.support.display import ROOT, clview, environment
from tests.support.kernels import image_kernel
from viewer.base import limits, resources
from viewer.cli.parsers import COMMANDS, parser_for

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MANUAL = "\n".join(page.read_text("utf-8") for page in PAGES)


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


@pytest.fixture
def folder(tmp_path):
    Image.open(resources.SAMPLE).reduce(2).save(tmp_path / "photo.jpg")
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    (tmp_path / "mine.cl").write_text(image_kernel("write_imagef(dst, at, c * gain);", ", float gain"))
    (tmp_path / "capture.bin").write_bytes(bytes(1920 * 1080 * 3 // 2))
    write_video(tmp_path / "clip.mp4", 121)
    return tmp_path


@pytest.mark.parametrize(
    "page", ["README.md", "docs/usage.md", "docs/window.md", "docs/kernels.md", "docs/video.md"]
)
def test_the_commands_run(folder, page):
    commands = [shlex.split(line)[2:] for block in blocks(page, "console") for line in block.splitlines()]
    assert commands
    for words in commands:
        done = clview(*words, *([] if words[0] in COMMANDS else ["--headless"]), cwd=folder)
        assert done.returncode == 0, (words, done.stderr)


def test_the_readmes_python_and_the_usage_pages_recipe_run(folder):
    (folder / "recipe.json").write_text(*blocks("docs/usage.md", "json"))
    script = (
        blocks("README.md", "python")[0]
        + "print(turned.shape, viewer.render('photo.jpg', recipe='recipe.json').shape)"
    )
    output = subprocess.check_output([sys.executable, "-c", script], cwd=folder, env=environment(), text=True)
    assert output == "(970, 1080, 3) (240, 320, 3)\n"


def test_the_generated_pages_are_current():
    for name, page in runpy.run_path(ROOT / "scripts" / "make_docs.py")["PAGES"].items():
        assert (ROOT / "docs" / name).read_text("utf-8") == page(), "run scripts/make_docs.py"


def test_every_option_and_limit_is_documented():
    options = {name for command in ("view", *COMMANDS) for name in parser_for(command)._option_string_actions}
    assert {name for name in options if name not in MANUAL} == set()
    for limit in vars(limits).values():
        if isinstance(limit, limits.Limit):
            assert f"| {limit.default:,} | `{limit.variable}` |" in MANUAL


def test_links_lead_somewhere():
    links = [
        (page, target)
        for page in PAGES
        for target in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text("utf-8"))
    ]
    assert links
    assert [(page.name, target) for page, target in links if not (page.parent / target).exists()] == []

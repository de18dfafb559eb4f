"""Writes docs/filters.md and docs/keys.md from the filters' declarations and the table of bindings."""

from __future__ import annotations

from pathlib import Path

from viewer.app.bindings import BINDINGS
from viewer.filters import catalog
from viewer.filters.parameter import value_text

DOCS = Path(__file__).resolve().parents[1] / "docs"
NOTICE = "<!-- Written by scripts/make_docs.py. -->"


def filters_page() -> str:
    lines = [
        f"{NOTICE}\n# Filters\n",
        "Give one as `--filter NAME[:KEY=VALUE,...]`. Filters run in the order given, before any geometry.",
        "Each keeps the channels and sample type, and repeats the edge pixel. `Up` and `Down` change",
        "the first number. To write your own, see [Kernels](kernels.md).",
        "[Editing](editing.md) says what each works on, and what it does with NaN and infinity.",
    ]
    for name in filter(catalog.is_built_in, catalog.filter_files()):
        declaration = catalog.find_filter(name)
        lines += [f"\n## {name}\n", declaration.help]
        if declaration.parameters:
            lines += ["\n| Parameter | Values | Default | Meaning |", "|---|---|---|---|"]
        for parameter in declaration.parameters:
            default = "none" if parameter.default is None else f"`{value_text(parameter.default)}`"
            lines.append(_row(f"`{parameter.name}`", parameter.describe(), default, parameter.help))
    return "\n".join(lines) + "\n"


def keys_page() -> str:
    lines = [
        f"{NOTICE}\n# Keys\n",
        "Keys are bound by the character that they type, so they work on any layout, and they act as seen on",
        "screen. On macOS, Command also serves as `ctrl`. `?` shows this list in the window, and `ctrl+p`",
        "opens the palette, which finds any action by its name, including those with no key.",
    ]
    for title, group in BINDINGS.items():
        lines += [f"\n## {title}\n", "| Keys | Action |", "|---|---|"]
        for binding in group:
            tool = f" (in the {binding.tool} tool)" if binding.tool else ""
            keys = " ".join(f"`{key}`" for key in binding.keys.split())
            lines.append(_row(keys or "palette", binding.help + tool))
    return "\n".join(lines) + "\n"


def _row(*cells: str) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


PAGES = {"filters.md": filters_page, "keys.md": keys_page}

if __name__ == "__main__":
    for file, page in PAGES.items():
        (DOCS / file).write_text(page(), "utf-8")

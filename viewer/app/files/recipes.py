"""Applies a recipe file to the open picture."""

from __future__ import annotations

from pathlib import Path

from viewer.app.messages import Offer
from viewer.app.pane.pane import Pane
from viewer.base.errors import printable
from viewer.editing import screen_edits
from viewer.editing.recipe import read_recipe
from viewer.filters import catalog


def is_recipe(path: Path) -> bool:
    return path.suffix.lower() == ".json"


def apply_recipe(pane: Pane, path: Path) -> None:
    """The recipe replaces the edit, as one step to undo. A kernel is code, so a new kernel is asked about."""
    name, document = printable(path.name), pane.document
    if document is None:
        pane.messages.say(f"Open a picture first, and then {name}")
        return
    edit = read_recipe(path, lambda _: True)  # Reading a recipe runs none of its kernels.

    def apply() -> None:
        if not (pane.document and pane.document.history is document.history):
            pane.messages.say(f"{name} was not applied, since another file is open now")
            return
        fitted = screen_edits.pasted(edit, pane.edit, pane.document.source.size, with_geometry=True)
        pane.apply(fitted)
        pane.select_last_filter()
        pane.messages.say(f"Applied {name}{', with its crop moved to fit' * (fitted.crop != edit.crop)}")

    in_use = {step.name for step in pane.edit.filters}
    if kernels := sorted({step.name for step in edit.filters if catalog.is_path(step.name)} - in_use):
        listed = "\n".join(map(printable, kernels))
        question = f"{name} runs code, which you should read first:\n{listed}\nApply the recipe?"
        pane.messages.offer, pane.screen.needs_redraw = Offer(question, apply), True
    else:
        apply()

"""A piece of memory that a kernel is given."""

from __future__ import annotations

from dataclasses import dataclass

from viewer.base.geometry import Size
from viewer.filters.binding.fences import Fenced
from viewer.filters.binding.form import Form
from viewer.runtime.memory import Block


@dataclass(frozen=True)
class Held:
    """A buffer or an image, with the leases that must last for as long as it is used."""

    block: Block
    fenced: Fenced | None = None
    form: Form | None = None
    """None for scratch memory that is no image."""
    size: Size | None = None

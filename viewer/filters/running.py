"""Runs one filter on one surface. Built-in filters and users' kernels come through this same door."""

from __future__ import annotations

import importlib
from collections.abc import Callable, Mapping

from viewer.filters.binding.call import FilterCall
from viewer.filters.binding.harness import Harness
from viewer.filters.parameter import Value
from viewer.runtime.device import Device
from viewer.runtime.surface import Surface

__all__ = ["FilterCall", "Tuned", "run_filter"]

Tuned = Callable[[Device, Surface, Mapping[str, Value]], Surface | None]
"""What `@tuned MODULE.FUNCTION` names. The function repeats edge pixels, as the plain kernel does. It returns
a new surface with the same rectangle and format, or None to leave the job to the plain kernel."""


def run_filter(device: Device, call: FilterCall) -> Surface:
    """The filtered pixels, in the format of the source."""
    tuned = call.declaration.tuned
    return (tuned and _tuned(tuned)(device, call.source, call.values)) or Harness(device).run(call)


def _tuned(name: str) -> Tuned:
    module, function = name.split(".")
    tuned: Tuned = getattr(importlib.import_module(f"viewer.filters.tuned.{module}"), function)
    return tuned

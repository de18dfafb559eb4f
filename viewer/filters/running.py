"""Runs one filter on one surface. Built-in filters and users' kernels come through this same door."""

from __future__ import annotations

import importlib
from collections.abc import Callable, Mapping

from viewer.filters.binding.call import FilterCall
from viewer.filters.binding.harness import Harness
from viewer.filters.parameter import Value
from viewer.runtime.convert import convert
from viewer.runtime.device import Device
from viewer.runtime.surface import Surface

__all__ = ["FilterCall", "Tuned", "run_filter"]

Tuned = Callable[[Device, Surface, Mapping[str, Value]], Surface | None]
"""What `@tuned MODULE.FUNCTION` names. It repeats the surface's edge pixels, as the plain kernel does, and
returns a new surface with the same rectangle and format, or None to leave the job to the plain kernel."""


def run_filter(device: Device, call: FilterCall) -> Surface:
    """The filtered pixels, in the format of the source."""
    declaration, pixel = call.declaration, call.source.format
    if declaration.tuned and (result := _tuned(declaration.tuned)(device, call.source, call.values)):
        return result
    if not declaration.is_built_in or declaration.shape != "native":
        return Harness(device).run(call)
    # Built-in filters pass `clview check` and guard their own edges, so they need no margins.
    kernel = device.kernel_from(declaration.text.code, declaration.kernel, pixel)
    result = device.surface(call.result_rect, pixel)
    arguments = call.arguments(device, result, lambda _, surface: convert(device, surface, pixel))
    device.launch_pixels(kernel, result.size, *arguments)
    return result


def _tuned(name: str) -> Tuned:
    module, function = name.split(".")
    tuned: Tuned = getattr(importlib.import_module(f"viewer.filters.tuned.{module}"), function)
    return tuned

"""Runs one filter on one surface. Built-in filters and users' kernels come through this same door."""

from __future__ import annotations

import importlib
from collections.abc import Callable, Mapping

from viewer.filters.binding.arguments import Arguments
from viewer.filters.binding.call import FilterCall
from viewer.filters.binding.harness import Harness
from viewer.filters.binding.memory import Allocator
from viewer.filters.parameter import Value
from viewer.filters.settings import Settings
from viewer.runtime.convert import convert
from viewer.runtime.device import Device
from viewer.runtime.surface import Surface

__all__ = ["FilterCall", "Tuned", "run_filter"]

Tuned = Callable[[Device, Surface, Mapping[str, Value]], Surface | None]
"""What `@tuned MODULE.FUNCTION` names. The function repeats edge pixels, as the plain kernel does. It returns
a new surface with the same rectangle and format, or None to leave the job to the plain kernel."""

_NO_SETTINGS = Settings()


def run_filter(device: Device, call: FilterCall) -> Surface:
    """The filtered pixels, in the format of the source."""
    declaration = call.declaration
    if declaration.tuned and (result := _tuned(declaration.tuned)(device, call.source, call.values)):
        return result
    is_one_launch = len(declaration.passes) == 1 and declaration.settings == _NO_SETTINGS
    if declaration.is_built_in and is_one_launch and declaration.shape == "native":
        return _run_directly(device, call)
    return Harness(device).run(call)


def _run_directly(device: Device, call: FilterCall) -> Surface:
    """On a card, the harness's preparations would take longer than a simple built-in filter does."""
    declaration, pixel = call.declaration, call.source.format
    kernel = device.kernel_from(declaration.text.code, declaration.kernel, pixel)
    result = device.surface(call.result_rect, pixel)
    pictures = {name: convert(device, picture, pixel) for name, picture in call.pictures.items()}
    ends = {"source": call.source, "destination": result}
    values = Arguments(Allocator(device, is_trusted=True), call, {}, 0)
    arguments = [ends.get(b.role) or pictures.get(b.name) or values.value(b) for b in declaration.bindings]
    device.launch_pixels(kernel, result.size, *arguments)
    return result


def _tuned(name: str) -> Tuned:
    module, function = name.split(".")
    tuned: Tuned = getattr(importlib.import_module(f"viewer.filters.tuned.{module}"), function)
    return tuned

"""Asks a device's compiler which macros it defines, such as `cl_khr_fp64` and `__OPENCL_VERSION__`."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from viewer.filters.source.preprocessor import Macros, whole_number

if TYPE_CHECKING:
    from viewer.runtime.device import Device

_USUAL = {
    **dict.fromkeys(["__OPENCL_VERSION__", "__OPENCL_C_VERSION__", "CL_VERSION_1_2"], 120),
    **dict.fromkeys(["__IMAGE_SUPPORT__", "__ENDIAN_LITTLE__", "cl_khr_fp64"], 1),
    "CL_VERSION_1_0": 100,
    "CL_VERSION_1_1": 110,
}
_ANSWER_BYTES = 1 << 16
_answers: dict[str, dict[str, int | None]] = {}
"""By the device's name, with the device that was asked last at the end. None stands for undefined."""


def macros_of(device: Device | None, names: Iterable[str] = ()) -> Macros:
    """What is known of the compiler's macros, once it has been asked about any of `names` that are new.

    Without a `device`, the answer is that of the device in use, filled out with what is usual.
    """
    if device is None:
        known = _USUAL | next(reversed(_answers.values()), {})
    else:
        known = _answers[device.name] = _answers.pop(device.name, {})
        if new := sorted(set(names) - known.keys()):
            known |= dict.fromkeys(new) | _ask(device, new)
    return frozenset((name, value) for name, value in known.items() if value is not None)


def are_known(device: Device, names: Iterable[str]) -> bool:
    return _answers.get(device.name, {}).keys() >= set(names)


def _ask(device: Device, names: list[str]) -> dict[str, int]:
    import numpy as np

    from viewer.runtime.drivers.opencl import enqueue_copy

    lines = "".join(f'#ifdef {name}\n"{name}=" CLVIEW_TEXT({name}) ";"\n#endif\n' for name in names)
    code = (
        "#define CLVIEW_QUOTED(x) #x\n#define CLVIEW_TEXT(x) CLVIEW_QUOTED(x)\n"
        f'constant char clview_macros[] =\n{lines}"";\n'
        "kernel void tell_macros(global char *answer, int most)\n"
        "{ for (int i = 0; i < sizeof clview_macros && i < most; i++) answer[i] = clview_macros[i]; }\n"
    )
    block, answer = device.buffer(_ANSWER_BYTES), np.empty(_ANSWER_BYTES, np.uint8)
    device.launch(device.kernel_from(code, "tell_macros"), (1,), (1,), block, _ANSWER_BYTES)
    enqueue_copy(device.queue, answer, block.memory)
    pairs = (
        item.partition("=") for item in answer.tobytes().partition(b"\0")[0].decode("latin-1").split(";")
    )
    return {name: whole_number(value) or 0 for name, _, value in pairs if name in names}

"""`viewer.render`."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Unpack

import numpy.typing as npt

from viewer.compute.device import shared_device
from viewer.compute.export import edited, to_array
from viewer.compute.source import HostSource
from viewer.engine.stages import StageLoader
from viewer.model.edit import Edit, EditOptions
from viewer.model.pixels import Pixels, as_pixels


def render(
    picture: npt.ArrayLike | str | os.PathLike[str],
    edit: Edit | None = None,
    *,
    device: int | str | None = None,
    **options: Unpack[EditOptions],
) -> Pixels:
    """`picture` after `edit`, as a new array. Keywords are edit options, and override `edit`."""
    edit = edit.replace(**options) if edit else Edit(**options)
    on = shared_device(device)
    if isinstance(picture, str | os.PathLike):
        from viewer.engine.frames import frame_source
        from viewer.engine.opening import open_input

        with open_input(Path(picture)) as opened:
            source = frame_source(on, opened.frame)
    else:
        source = HostSource(on, as_pixels(picture))
    return to_array(edited(source, StageLoader(on).stages(edit), edit))

"""The colour space of the monitor, which the window converts pictures to."""

from __future__ import annotations

import importlib
import os
import sys
from pathlib import Path

from viewer.base import notices
from viewer.base.errors import UsageError, ViewerError, suggest
from viewer.base.values import shown
from viewer.editing.edit import is_profile_path
from viewer.picture.colour import NAMED_SPACES, SRGB, ColourSpace
from viewer.picture.profile_file import as_destination, profile_space

VARIABLE = "CLVIEW_MONITOR_PROFILE"
_NAMES = [name for name, space in NAMED_SPACES.items() if not space.is_linear]


def monitor_space(*, headless: bool) -> ColourSpace:
    """A headless window has no monitor, so only the variable changes its pixels."""
    setting = os.environ.get(VARIABLE, "").strip().strip('"')
    if is_profile_path(setting):
        return profile_space(Path(os.path.expanduser(setting))).tagged(VARIABLE)  # noqa: PTH111 (Path's can raise)
    if setting.lower() in _NAMES:
        return NAMED_SPACES[setting.lower()].tagged(VARIABLE)
    if setting:
        choices = suggest(setting, (*_NAMES, "a file ending in .icc"))
        raise UsageError(f"{VARIABLE} cannot be {shown(setting)}; {choices}")
    # Pillow asks no other system, and importing it would slow the start.
    if headless or sys.platform != "win32":
        return SRGB
    try:
        profile = importlib.import_module("PIL.ImageCms").get_display_profile()
        return (
            as_destination(profile.tobytes(), "the monitor's profile").tagged("Windows") if profile else SRGB
        )
    except (OSError, ViewerError) as error:
        notices.warn(f"the monitor is taken for sRGB: {error}")
        return SRGB

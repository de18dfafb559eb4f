"""Where kernels, shaders and the sample are, in a checkout or an install, and where users' files go."""

from __future__ import annotations

import os
from pathlib import Path

import platformdirs

_PACKAGE = Path(__file__).resolve().parents[1]
_DATA = _PACKAGE / "_data" if (_PACKAGE / "_data").is_dir() else _PACKAGE.parent

KERNELS = _DATA / "kernels"
SHADERS = _DATA / "shaders"
SAMPLE = _DATA / "assets" / "sample.jpg"


def user_filter_folder() -> Path:
    """Any `.cl` file here is a filter, known by its stem."""
    chosen = os.environ.get("CLVIEW_FILTERS")
    return Path(chosen) if chosen else platformdirs.user_config_path("clview", appauthor=False) / "filters"


def cache_folder() -> Path:
    """For what can be made again. It may be missing, corrupt or read-only."""
    return platformdirs.user_cache_path("clview", appauthor=False)


def state_folder() -> Path:
    """For what has to outlive a crash. It may be missing or read-only."""
    return platformdirs.user_state_path("clview", appauthor=False)

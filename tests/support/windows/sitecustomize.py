"""Lets tests on Windows move clview's folders with the XDG variables, as they do on other systems.

Windows has one folder for both state and cache, but tests want state of their own and a shared cache.
`conftest.py` puts this file on `PYTHONPATH`, so that every child process runs it as it starts.
"""

import os
from pathlib import Path

import platformdirs


def _movable(variable, usual):
    def folder(name, **options):
        return Path(os.environ[variable], name) if variable in os.environ else usual(name, **options)

    return folder


for _kind in ("cache", "config", "state"):
    _function = f"user_{_kind}_path"
    setattr(platformdirs, _function, _movable(f"XDG_{_kind.upper()}_HOME", getattr(platformdirs, _function)))

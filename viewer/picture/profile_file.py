"""An ICC profile in a file of its own, as a space to convert to: `--colour-space`'s, or the monitor's."""

from __future__ import annotations

import stat
from functools import lru_cache
from pathlib import Path

from viewer.base.errors import FileError, UsageError, printable
from viewer.base.limits import Limit
from viewer.picture.colour import ColourSpace
from viewer.picture.colour_transform import can_convert_to

PROFILE_BYTES = Limit("CLVIEW_MAX_PROFILE_BYTES", 16 << 20, "bytes")


def profile_space(path: Path) -> ColourSpace:
    """The file is read again only if it has changed, since a window asks for every frame."""
    name = printable(path)
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise FileError(f"{name}: a colour profile must be a plain file")
        PROFILE_BYTES.check(status.st_size, name)
        return _read(path, status.st_mtime_ns, status.st_size)
    except OSError as error:
        raise FileError(f"{name}: cannot read the colour profile: {error.strerror}") from error


@lru_cache(maxsize=4)
def _read(path: Path, _modified_ns: int, _size: int) -> ColourSpace:
    return as_destination(path.read_bytes(), printable(path))


def as_destination(icc: bytes, name: str) -> ColourSpace:
    if icc[36:40] != b"acsp":
        raise FileError(f"{name} is not an ICC profile")
    if (model := icc[16:20]) not in (b"RGB ", b"GRAY"):
        kind = printable(model.decode("latin-1").strip())
        raise UsageError(f"{name} is a profile for {kind}, and clview converts only to RGB and grey")
    if not can_convert_to(icc):
        raise FileError(
            f"{name}: colours cannot be converted to this profile, which is damaged or only for input"
        )
    return ColourSpace.from_icc(icc, name)

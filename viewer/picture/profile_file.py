"""An ICC profile in a file of its own, as a space to convert to: `--colour-space`'s, or the monitor's."""

from __future__ import annotations

from pathlib import Path

from viewer.base.errors import FileError, UsageError, printable
from viewer.base.limits import Limit
from viewer.picture.colour import ColourSpace
from viewer.picture.colour_transform import can_convert_to

PROFILE_BYTES = Limit("CLVIEW_MAX_PROFILE_BYTES", 16 << 20, "bytes")
_loaded: dict[Path, ColourSpace] = {}


def load_profile(path: Path) -> ColourSpace:
    """Read and check the file afresh."""
    name = printable(path)
    try:
        if path.exists() and not path.is_file():
            raise FileError(f"{name}: a colour profile must be a plain file")
        PROFILE_BYTES.check(path.stat().st_size, name)
        icc = path.read_bytes()
    except (OSError, ValueError) as error:
        raise FileError(f"{name}: cannot read the profile: {getattr(error, 'strerror', error)}") from error
    _loaded[path] = as_destination(icc, name)
    return _loaded[path]


def profile_space(path: Path) -> ColourSpace:
    """The profile as it was last loaded, so that a window needs no disk to draw a frame."""
    return _loaded.get(path) or load_profile(path)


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

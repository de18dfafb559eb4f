"""The window's `--compare` and `--offset`."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from viewer.base.errors import UsageError
from viewer.base.values import as_integer
from viewer.engine.loading import Load
from viewer.engine.matching import second_options
from viewer.media.opening import Opened
from viewer.media.read_options import ReadOptions


def load_second(options: Namespace, paths: Sequence[Path | None], reading: ReadOptions) -> Load | None:
    if not options.compare:
        return None
    path = None if options.compare == "-" else Path(options.compare)
    if path is None and None in paths and not reading.new:
        raise UsageError("only one of the two can come from standard input")
    return Load(path, second_options(reading, paths[0], path))


def offset_from(options: Namespace, second: Opened | None) -> int:
    offset = as_integer(options.offset or 0, "--offset")
    if offset and not (second and second.clip):
        raise UsageError("--offset shifts a second clip, so it needs --compare CLIP")
    return offset

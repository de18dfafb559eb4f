"""Pictures with several frames."""

from __future__ import annotations

from pathlib import Path
from typing import Protocol

from viewer.media.picture import Metadata
from viewer.model.pixels import Pixels


class Animation(Protocol):
    frame_count: int
    metadata: Metadata

    def read(self, index: int) -> tuple[Pixels, float]: ...
    def close(self) -> None: ...


def open_animation(source: Path | bytes) -> Animation | None:
    return None

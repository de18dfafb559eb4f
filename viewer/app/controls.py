"""All that a key or a widget can reach."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from viewer.app.files import Files
from viewer.app.picture import Picture
from viewer.app.playback import Playback
from viewer.app.saving import Saver
from viewer.app.statistics import Statistics
from viewer.app.tools.crop import Crop
from viewer.app.tools.straighten import Straighten
from viewer.app.workspace import Workspace


@dataclass(frozen=True)
class Controls:
    workspace: Workspace
    picture: Picture
    files: Files
    playback: Playback
    saver: Saver
    statistics: Statistics

    @cached_property
    def crop(self) -> Crop:
        return Crop(self.workspace)

    @cached_property
    def straighten(self) -> Straighten:
        return Straighten(self.workspace)

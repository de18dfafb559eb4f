"""All that a key or a widget can reach."""

from __future__ import annotations

from dataclasses import dataclass

from viewer.app.files import Files
from viewer.app.picture import Picture
from viewer.app.playback import Playback
from viewer.app.saving import Saver
from viewer.app.statistics import Statistics
from viewer.app.workspace import Workspace


@dataclass(frozen=True)
class Controls:
    workspace: Workspace
    picture: Picture
    files: Files
    playback: Playback
    saver: Saver
    statistics: Statistics

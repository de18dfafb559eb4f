"""One open picture or clip."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from pathlib import Path

from viewer.base.geometry import Size
from viewer.editing.edit import Edit
from viewer.editing.history import History
from viewer.engine.frames import frame_source
from viewer.media.opening import Opened
from viewer.media.read_options import ReadOptions
from viewer.picture.frame import Frame
from viewer.picture.metadata import Metadata
from viewer.picture.pixels import PixelFormat
from viewer.picture.yuv import Plane
from viewer.pipeline.source import Source
from viewer.runtime.device import Device


@dataclass(frozen=True)
class Reading:
    """The options with which `clview render` reads a picture, and the size and type that it then gets."""

    options: ReadOptions
    size: Size
    format: PixelFormat


class FileHistory(History):
    """A file's edits, and what else is remembered of the file while another is open."""

    def __init__(self, edit: Edit, opened: Opened) -> None:
        super().__init__(edit)
        self.options = opened.options
        """The options that the file was first opened with, and is opened with again."""
        self.colour_tags: dict[str, str] = {}
        self.copies: frozenset[Path] = frozenset()
        """The copies saved from the file, which are passed over in going through its folder."""
        self.reading = Reading(opened.options, opened.frame.size, opened.frame.format)
        """How the file was being read when it was left."""


@dataclass(eq=False)
class Document:
    name: str
    source: Source
    history: History
    value_range: tuple[float, float] = (0.0, 1.0)
    """The values shown as black and white, with full scale at 1, unless the user chooses others."""
    opened: Opened | None = None
    """None for a picture that a program has handed over."""
    frame: Frame | None = None
    """What `source` was made from, where it came from the host."""
    plane: Plane | None = None
    """The plane of a YUV frame that is shown alone."""
    colour_tags: dict[str, str] = field(default_factory=dict)
    """The `matrix` and `range` that the user has put in place of a YUV clip's own."""
    is_from_device: bool = False
    """A program's array on a device is shown over its type's full scale, unless a range is asked for."""
    has_range: bool = False
    """`value_range` has been found. Until then the picture is not shown, or it would flash."""

    @classmethod
    def of(cls, device: Device, opened: Opened, history: FileHistory, plane: Plane | None = None) -> Document:
        frame = opened.frame.with_colour(**history.colour_tags)
        plane = plane if frame.yuv else None
        source = frame_source(device, frame, plane)
        return cls(
            opened.name,
            source,
            history,
            opened=opened,
            frame=frame,
            plane=plane,
            colour_tags=history.colour_tags,
        )

    @property
    def path(self) -> Path | None:
        return self.opened.path if self.opened else None

    @property
    def metadata(self) -> Metadata:
        return self.frame.metadata if self.frame else Metadata()

    def show_frame(self, frame: Frame) -> None:
        """Also call this with the present frame after changing `plane` or `colour_tags`."""
        self.frame = frame.with_colour(**self.colour_tags)
        self.source = frame_source(self.source.device, self.frame, self.plane)

    @property
    def reading(self) -> Reading:
        """How to read the frame on screen, with all its planes."""
        if not self.opened or not self.frame:
            return Reading(ReadOptions(), self.source.size, self.source.format)
        options, tags = self.opened.options, self.colour_tags
        options = replace(
            options,
            frame=self.frame.index if self.opened.clip else options.frame,
            frames=None,
            matrix=tags.get("matrix", options.matrix),
            range=tags.get("range", options.range),
            deinterlace=True if self.frame.yuv and self.frame.yuv.previous is not None else None,
        )
        return Reading(options, self.frame.size, self.frame.format)

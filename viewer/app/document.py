"""One open picture or clip."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from viewer.compute import transfer
from viewer.compute.device import Device
from viewer.compute.present import Encoding
from viewer.compute.source import Source
from viewer.engine.frames import frame_source
from viewer.engine.opening import Opened
from viewer.media.picture import Metadata
from viewer.model.frame import Frame
from viewer.model.history import History
from viewer.model.pixels import PixelFormat, Pixels
from viewer.model.yuv import Plane, YuvFrame


@dataclass(eq=False)
class Document:
    name: str
    source: Source
    history: History
    encoding: Encoding = field(default_factory=Encoding)
    opened: Opened | None = None
    """None for a picture that a program has handed over."""
    frame: Frame | None = None
    """What `source` was made from, where it came from the host."""
    plane: Plane | None = None
    """The plane of a YUV frame that is shown alone."""
    colour_tags: dict[str, str] = field(default_factory=dict)
    """The `matrix` and `range` that the user has put in place of a YUV clip's own."""

    @classmethod
    def of(cls, device: Device, opened: Opened, history: History) -> Document:
        frame = opened.frame
        encoding = encoding_of(
            device, opened.metadata, None if isinstance(frame.content, YuvFrame) else frame.content
        )
        return cls(opened.name, frame_source(device, frame), history, encoding, opened, frame)

    @property
    def path(self) -> Path | None:
        return self.opened.path if self.opened else None

    @property
    def metadata(self) -> Metadata:
        return self.opened.metadata if self.opened else Metadata()

    def show_frame(self, frame: Frame) -> None:
        """Also call it with the present frame after changing `plane` or `colour_tags`."""
        if self.colour_tags and isinstance(frame.content, YuvFrame):
            frame = replace(frame, content=frame.content.with_colour(**self.colour_tags))
        self.frame, self.source = frame, frame_source(self.source.device, frame, self.plane)

    def reading_arguments(self) -> list[str]:
        """The options with which `clview render` reads what is on screen."""
        if not self.opened or not self.frame:
            return []
        options = (
            replace(self.opened.options, frame=self.frame.index) if self.opened.clip else self.opened.options
        )
        tags = self.colour_tags
        return replace(
            options, matrix=tags.get("matrix", options.matrix), range=tags.get("range", options.range)
        ).arguments()


def encoding_of(device: Device, metadata: Metadata, pixels: Pixels | None) -> Encoding:
    encoding = Encoding(is_linear=metadata.is_linear)
    if pixels is not None and not metadata.is_linear:
        encoding = replace(encoding, range=automatic_range(pixels))
    if metadata.icc and not metadata.is_linear:
        from viewer.media.colour import srgb_table

        if (table := srgb_table(metadata.icc)) is not None:
            encoding = replace(encoding, table=transfer.upload_bytes(device, table), table_side=len(table))
    return encoding


def automatic_range(pixels: Pixels) -> tuple[float, float]:
    """Black and white for data that would otherwise be all but black, or all white."""
    pixel = PixelFormat.of(pixels)
    colour = pixels[..., :-1] if pixel.has_alpha else pixels
    if pixel.sample == "uint16":
        # A sample of the rows settles it for any ordinary picture, without reading it all.
        if int(colour[::16].max()) < 1 << 14 and 0 < (peak := int(colour.max())) < 1 << 14:
            return 0.0, ((1 << peak.bit_length()) - 1) / pixel.full_scale
    elif pixel.is_float:
        is_finite = np.isfinite(colour)
        low, high = (
            float(colour.min(where=is_finite, initial=0)),
            float(colour.max(where=is_finite, initial=0)),
        )
        if high > 2 or low < -0.5:
            return low, high
    return 0.0, 1.0

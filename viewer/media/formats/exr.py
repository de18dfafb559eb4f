"""OpenEXR, by its reference library. Each part of a file is a frame."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from viewer.base.errors import UsageError
from viewer.base.geometry import Rect
from viewer.media.formats.decoder import Decoded, Decoder, UnsupportedError
from viewer.media.formats.stacked import choose_layer, counted
from viewer.media.libraries import quiet_printing, required
from viewer.media.losses import Holding
from viewer.media.samples import unpremultiplied
from viewer.picture.colour import LINEAR, ColourSpace
from viewer.picture.metadata import Metadata, Resolution
from viewer.picture.pixels import Pixels

TEXT_ATTRIBUTES = {"Copyright": "owner", "Description": "comments"}
# The attributes that are read, or that only say how the pixels are stored.
_KNOWN_ATTRIBUTE = re.compile(
    "channels|chromaticities|chunkCount|comments|compression|dataWindow|displayWindow|lineOrder|name|owner"
    "|pixelAspectRatio|screenWindow.*|tiles|type|version|xDensity|.*CompressionLevel"
)


class Exr(Decoder):
    takes = frozenset({"layer"})

    def read_header(self) -> None:
        parts = self._open(header_only=True).parts
        self.frame_count = len(parts)
        for part in parts:
            self.check_size(*_window(part, "dataWindow").size)
            self.check_size(*_window(part, "displayWindow").size)
        # The library decodes every part and every channel; four channels count as a pixel.
        self.check_size(sum(_window(p, "dataWindow").area * -(-len(_channels(p)) // 4) for p in parts), 1)
        self._chosen: list[str] | None = None
        self.layers = tuple(layers := _layers(parts))
        if self.options.layer is not None:
            self.primary, self._chosen = list(layers.values())[choose_layer(self, list(layers), "layer")]
        names = _channels(parts[self.primary])
        colours, alpha = _shown_channels(self._chosen or names)
        hidden = set(names) - {*colours, *alpha}
        holding = Holding("layers", counted(len(hidden), "other channel"), True, "choose them with --layer")
        self.extras = (holding,) if hidden else ()
        if others := sum(not _KNOWN_ATTRIBUTE.fullmatch(key) for key in parts[self.primary].header):
            self.add_extra(Holding("attributes", counted(others, "other attribute")))

    def read(self, index: int) -> Decoded:
        whole = self._open(separate_channels=True)
        if len(whole.parts) != self.frame_count:  # The library drops parts that it cannot decode.
            raise ValueError("its pixels cannot be decoded")
        part = whole.parts[index]
        if "deep" in part.type().name:
            raise UnsupportedError("deep samples")
        if self._chosen and not set(self._chosen) <= set(part.channels):
            raise UsageError(f"frame {index} does not have the layer that --layer names")
        data, display = _window(part, "dataWindow"), _window(part, "displayWindow")
        colours, alpha = _shown_channels(self._chosen or part.channels)
        names = colours + alpha
        pixels = np.zeros((data.height, data.width, len(names)), np.float32)
        for lane, name in enumerate(names):
            if name in part.channels:
                pixels[..., lane] = _at_full_size(part.channels[name], data)
        space = LINEAR.tagged("the EXR format")
        if (xy := part.header.get("chromaticities")) is not None:
            space = ColourSpace.from_chromaticities(np.ravel(xy).tolist(), "its chromaticities", gamma=1)
        if len(colours) == 3 and colours[0].endswith("RY"):
            _rgb_from_chroma(pixels, space)
        if alpha:
            pixels = unpremultiplied(pixels)
        return Decoded(
            _in_display_window(pixels, data, display), None, _metadata(part.header), colour_space=space
        )

    def _open(self, **options: bool) -> Any:
        self.file.seek(0)
        with quiet_printing:
            try:
                return required("OpenEXR").File(self.file, **options)
            except RuntimeError as error:
                raise ValueError("its header cannot be read") from error


def _metadata(header: Any) -> Metadata:
    density, aspect = header.get("xDensity"), header.get("pixelAspectRatio", 1)
    texts = ((keyword, header.get(name)) for keyword, name in TEXT_ATTRIBUTES.items())
    return Metadata(
        texts=tuple((keyword, text) for keyword, text in texts if text and isinstance(text, str)),
        resolution=Resolution.stated(density or 1, (density or 1) * aspect, 1.0 if density else None),
    )


def _window(part: Any, name: str) -> Rect:
    (left, top), (right, bottom) = (corner.tolist() for corner in part.header[name])
    return Rect.between(left, top, right + 1, bottom + 1)


def _channels(part: Any) -> list[str]:
    return [channel.name for channel in part.header["channels"]]


def _layers(parts: Sequence[Any]) -> dict[str, tuple[int, list[str]]]:
    """The part and channels behind each name that `--layer` takes: parts, layers, then single channels."""
    layers = {part.name(): (index, _channels(part)) for index, part in enumerate(parts) if part.name()}
    singles: dict[str, tuple[int, list[str]]] = {}
    for index, part in enumerate(parts):
        names = _channels(part)
        for name in names:
            if layer := name.rpartition(".")[0]:
                layers.setdefault(layer, (index, [n for n in names if n.rpartition(".")[0] == layer]))
            singles.setdefault(name, (index, [name]))
    return layers | {name: single for name, single in singles.items() if name not in layers}


def _shown_channels(names: Collection[str]) -> tuple[list[str], list[str]]:
    """The colour and alpha channels to show. The unnamed layer is preferred, then any layer with colour."""
    if len(names) == 1:
        return list(names), []
    layers = {name[: name.rfind(".") + 1] for name in names}
    for layer in sorted(layers, key=lambda layer: (layer != "", "Combined" not in layer, layer)):
        present = {name.removeprefix(layer) for name in names if name.startswith(layer)}
        if present & {"R", "G", "B"}:
            colours = ["R", "G", "B"]
        elif present >= {"RY", "Y", "BY"}:
            colours = ["RY", "Y", "BY"]
        elif "Y" in present:
            colours = ["X", "Y", "Z"] if "X" in present else ["Y"]
        elif present >= {"r", "g", "b"}:
            return [layer + colour for colour in "rgb"], [layer + "a"] if "a" in present else []
        elif vector := next((each for each in ("xyz", "UVW", "uvw") if present >= set(each[:2])), None):
            colours = list(vector)
        else:
            continue
        return [layer + colour for colour in colours], [layer + "A"] if "A" in present else []
    return [min(names)], []


def _at_full_size(channel: Any, data: Rect) -> Pixels:
    """A channel's samples, interpolated to fill the data window if the channel is subsampled."""
    plane: Pixels = channel.pixels
    if channel.xSampling == channel.ySampling == 1:
        return plane
    plane = plane[: data.height // channel.ySampling, : data.width // channel.xSampling].astype(np.float32)
    for step in (channel.ySampling, channel.xSampling):
        before, remainder = np.divmod(np.arange(len(plane) * step), step)
        after = np.minimum(before + 1, len(plane) - 1)
        weight = (remainder / step).astype(np.float32)[:, None]
        plane = (plane[before] * (1 - weight) + plane[after] * weight).T
    return plane


def _rgb_from_chroma(pixels: Pixels, space: ColourSpace) -> None:
    """Convert (R-Y)/Y, Y and (B-Y)/Y to RGB, in place."""
    x, y = np.reshape(space.chromaticities or (), (4, 2)).T
    xyz = np.array([x, y, 1 - x - y])
    # The standards give these weights to four places.
    luminance = np.round(np.linalg.solve(xyz[:, :3], xyz[:, 3] / y[3]) * y[:3], 4)
    red, green, blue = (pixels[..., lane] for lane in range(3))
    for chroma in (red, blue):
        chroma += 1
        chroma *= green
    green -= red * luminance[0] + blue * luminance[2]
    green /= luminance[1]


def _in_display_window(pixels: Pixels, data: Rect, display: Rect) -> Pixels:
    """The data window's pixels within the display window, which is zero where there are none."""
    if data == display:
        return pixels
    picture = np.zeros((display.height, display.width, pixels.shape[2]), np.float32)
    if (shared := data.clipped(display)).area:
        source = pixels[shared.moved(-data.x, -data.y).slices]
        picture[shared.moved(-display.x, -display.y).slices] = source
    return picture

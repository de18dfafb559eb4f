"""OpenEXR, by its reference library. Each part of a file is a frame."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

import numpy as np

from viewer.base.geometry import Rect
from viewer.media.formats.decoder import Decoded, Decoder, UnsupportedError
from viewer.media.libraries import quiet_openexr, required
from viewer.media.samples import unpremultiplied
from viewer.picture.pixels import Pixels

_LUMINANCE = (0.2126, 0.7152, 0.0722)


class Exr(Decoder):
    def read_header(self) -> None:
        headers = self._open(header_only=True)
        self.frame_count = len(headers.parts)
        for part in headers.parts:
            self.check_size(*_window(part, "dataWindow").size)
            self.check_size(*_window(part, "displayWindow").size)
        # The library decodes every part and every channel; four channels count as a pixel.
        self.check_size(
            sum(_window(p, "dataWindow").area * -(-len(p.header["channels"]) // 4) for p in headers.parts), 1
        )

    def read(self, index: int) -> Decoded:
        whole = self._open(separate_channels=True)
        if len(whole.parts) != self.frame_count:  # The library drops parts that it cannot decode.
            raise ValueError("its pixels cannot be decoded")
        part = whole.parts[index]
        if "deep" in part.type().name:
            raise UnsupportedError("deep samples")
        data, display = _window(part, "dataWindow"), _window(part, "displayWindow")
        colours, alpha = _shown_channels(part.channels)
        names = colours + alpha
        pixels = np.zeros((data.height, data.width, len(names)), np.float32)
        for lane, name in enumerate(names):
            if name in part.channels:
                pixels[..., lane] = _at_full_size(part.channels[name], data)
        if colours[0].endswith("RY"):
            _rgb_from_chroma(pixels)
        if alpha:
            pixels = unpremultiplied(pixels)
        return Decoded(_in_display_window(pixels, data, display), is_linear=True)

    def _open(self, **options: bool) -> Any:
        self.file.seek(0)
        with quiet_openexr:
            try:
                return required("OpenEXR").File(self.file, **options)
            except RuntimeError as error:
                raise ValueError("its header cannot be read") from error


def _window(part: Any, name: str) -> Rect:
    (left, top), (right, bottom) = (corner.tolist() for corner in part.header[name])
    return Rect.between(left, top, right + 1, bottom + 1)


def _shown_channels(names: Collection[str]) -> tuple[list[str], list[str]]:
    """The colour and alpha channels to show. The unnamed layer is preferred, then any layer with colour."""
    layers = {name[: name.rfind(".") + 1] for name in names}
    for layer in sorted(layers, key=lambda layer: (layer != "", "Combined" not in layer, layer)):
        present = {name.removeprefix(layer) for name in names if name.startswith(layer)}
        if present & {"R", "G", "B"}:
            colours = ["R", "G", "B"]
        elif present >= {"RY", "Y", "BY"}:
            colours = ["RY", "Y", "BY"]
        elif "Y" in present:
            colours = ["X", "Y", "Z"] if present >= {"X", "Z"} else ["Y"]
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


def _rgb_from_chroma(pixels: Pixels) -> None:
    """Convert (R-Y)/Y, Y and (B-Y)/Y to RGB, in place."""
    red, green, blue = (pixels[..., lane] for lane in range(3))
    for chroma in (red, blue):
        chroma += 1
        chroma *= green
    green -= red * _LUMINANCE[0] + blue * _LUMINANCE[2]
    green /= _LUMINANCE[1]


def _in_display_window(pixels: Pixels, data: Rect, display: Rect) -> Pixels:
    """The data window's pixels within the display window, which is zero where there are none."""
    if data == display:
        return pixels
    picture = np.zeros((display.height, display.width, pixels.shape[2]), np.float32)
    if (shared := data.clipped(display)).area:
        source = pixels[shared.moved(-data.x, -data.y).slices]
        picture[shared.moved(-display.x, -display.y).slices] = source
    return picture

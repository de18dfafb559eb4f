"""HDR video: the tone-mapping kernel alone, and 4K playback in the window. Run `python -m benchmarks.hdr`."""

from __future__ import annotations

import logging
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import av

import viewer
from viewer.app.application import Application
from viewer.app.files.navigation import Files
from viewer.app.playback.playback import Playback
from viewer.app.workspace import Settings
from viewer.base import resources
from viewer.base.geometry import Size
from viewer.editing.view import Look, Placement, View
from viewer.engine.frames import frame_source
from viewer.media.opening import open_input
from viewer.picture.colour import SRGB, ColourSpace
from viewer.pipeline.colour.present import Presentation
from viewer.runtime.device import Device, shared_device

_CLIP = Size(3840, 2160)
_SPACES = {"SDR": SRGB, "PQ": ColourSpace.from_cicp(9, 16), "HLG": ColourSpace.from_cicp(9, 18)}


def measure(device: Device) -> Iterator[dict[str, Any]]:
    window = _CLIP if device.like_gpu else Size(1280, 720)
    with tempfile.TemporaryDirectory() as scratch:
        for name, space in _SPACES.items():
            path = _clip(Path(scratch, f"{name}.mkv"), space)
            yield {
                "case": f"{_CLIP} 10-bit {name}",
                f"display kernel at {_CLIP}, ms": _display_ms(device, path),
                f"frames a second in a {window} window": _frames_a_second(path, window),
            }


def _clip(path: Path, space: ColourSpace) -> Path:
    """The sample picture, in HEVC. Its frames are all alike, so the decoder has little to do."""
    picture = viewer.render(resources.SAMPLE, resize=_CLIP)
    frame = av.VideoFrame.from_ndarray(picture, "rgb24").reformat(format="yuv420p10le")
    with av.open(path, "w") as container:
        stream = container.add_stream("libx265", 60, {"preset": "ultrafast", "x265-params": "log-level=none"})
        codec = stream.codec_context
        codec.width, codec.height, codec.pix_fmt = *_CLIP, "yuv420p10le"
        codec.color_primaries, codec.color_trc = frame.color_primaries, frame.color_trc = space.cicp
        codec.colorspace = frame.colorspace = 9
        for index in range(60):
            frame.pts = index
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def _display_ms(device: Device, path: Path) -> float:
    with open_input(path) as opened:
        source = frame_source(device, opened.frame)
        surface, screen = source.read_exactly(_CLIP.rect), device.buffer(4 * _CLIP.area)
    assert source.colour_space.is_hdr == (path.stem != "SDR")
    placement = Placement.of(View(), _CLIP, _CLIP)
    presentation = Presentation(surface, None, placement, Look(), source.colour_space)
    for count in (1, 100 if device.like_gpu else 5):  # The first builds the kernel.
        started_s = time.perf_counter()
        for _ in range(count):
            presentation.write(device, screen)
        device.finish()
    return 1000 * (time.perf_counter() - started_s) / count


def _frames_a_second(path: Path, window: Size) -> float:
    """Every frame is decoded, uploaded, converted, tone-mapped and drawn. The swap is left out."""
    warm_up, frames, shown, last, started_s = 20, 160, 0, None, 0.0
    with Application(Settings(size=window, headless=True, is_scripted=True)) as app:
        app.workspace.get(Files).open([path])
        app.settle()
        player, renderer = app.workspace.get(Playback).player, app.pane.renderer
        assert player
        player.unpaced = player.loop = True
        player.toggle()
        while shown < warm_up + frames:
            app.step(0.1)
            if renderer.is_current and renderer.presented is not last:
                shown, last = shown + 1, renderer.presented
                started_s = time.perf_counter() if shown == warm_up else started_s
        return frames / (time.perf_counter() - started_s)


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    for row in measure(shared_device(None)):
        print(row, flush=True)

"""GIF, a frame at a time, each with its own palette. Pillow chooses the colours and codes the indices."""

from __future__ import annotations

import struct
from typing import Any

import numpy as np

from viewer.media.formats.pillow import GIF_XMP_PREFIX
from viewer.media.libraries import required
from viewer.media.losses import Losses
from viewer.media.writers.job import Clock, Job
from viewer.picture.pixels import Pixels

_KEEP, _CLEAR = 1, 2
# XMP is not cut into blocks. This ramp leads a reader that takes it for blocks to the right end.
_XMP_TRAILER = bytes([1, *range(255, -1, -1), 0])


def write(job: Job) -> None:
    file, metadata, has_alpha = job.file, job.first.metadata, job.first.format.has_alpha
    file.write(b"GIF89a" + struct.pack("<HHB2x", *job.first.size, 0x70))
    if job.others is not None and job.plays != 1:
        file.write(b"!\xff\x0bNETSCAPE2.0\3\1" + struct.pack("<Hx", min(max(job.plays - 1, 0), 65535)))
    for text in (text.encode() for keyword, text in metadata.texts if keyword == "Comment"):
        blocks = (text[at : at + 255] for at in range(0, len(text), 255))
        file.write(b"!\xfe" + b"".join(bytes([len(block)]) + block for block in blocks) + b"\0")
    if metadata.xmp:
        file.write(GIF_XMP_PREFIX + metadata.xmp.replace(b"\0", b"") + _XMP_TRAILER)
    clock = Clock(100, 2, 65535)  # Browsers take a delay of 1 to mean 10.
    for frame, changed in job.changes():
        # A transparent pixel shows the frame before, so with alpha each frame is whole, and is then cleared.
        rect = frame.size.rect if has_alpha else changed
        image, options = _indexed(frame.pixels[rect.slices], job.losses)
        if job.others is not None:
            options |= {"duration": 10 * clock.ticks(frame), "disposal": _CLEAR if has_alpha else _KEEP}
        file.writelines(
            required("PIL.GifImagePlugin").getdata(image, rect[:2], include_color_table=True, **options)
        )
    file.write(b";")
    if clock.was_slowed:
        job.losses.change("it was slowed to GIF's 50 frames a second")


def _indexed(pixels: Pixels, losses: Losses) -> tuple[Any, dict[str, int]]:
    """A palette image, and the options that name its transparent index."""
    pillow, rgb = required("PIL.Image"), np.atleast_3d(pixels)[..., :3].copy()
    is_clear = None
    if pixels.ndim == 3 and pixels.shape[2] == 4:
        is_clear = pixels[..., 3] < 128
        if (pixels[..., 3] + 1 > 1).any():  # 255 wraps round to 0.
            losses.change("each pixel was made opaque or transparent")
        rgb[is_clear] = rgb.reshape(-1, 3)[is_clear.argmin()]  # Hidden colours need no place in the palette.
    image, room = (
        pillow.fromarray(rgb if rgb.shape[2] == 3 else pixels).convert("RGB"),
        256 - (is_clear is not None),
    )
    if image.getcolors(room) is None:
        losses.change("colours were reduced to 256 a frame")
    image = image.quantize(room, pillow.Quantize.MEDIANCUT)
    if is_clear is None:
        return image, {}
    palette = image.getpalette()[: 3 * (image.getextrema()[1] + 1)]
    image.putpalette([*palette, 0, 0, 0])
    image.paste(len(palette) // 3, mask=pillow.fromarray(is_clear))
    return image, {"transparency": len(palette) // 3}

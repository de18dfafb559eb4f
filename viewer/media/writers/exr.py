"""OpenEXR, by its reference library: 32-bit floats with ZIP, which lose nothing."""

from __future__ import annotations

import io

import numpy as np

from viewer.media.formats.exr import TEXT_ATTRIBUTES
from viewer.media.libraries import required
from viewer.media.metadata.summary import captions
from viewer.media.writers.job import Job
from viewer.picture.colour import LINEAR


def write(job: Job) -> None:
    library, frame = required("OpenEXR"), job.first
    header = {"type": library.scanlineimage, "compression": library.ZIP_COMPRESSION}
    header |= {
        TEXT_ATTRIBUTES[key]: text for key, text in captions(frame.metadata).items() if key in TEXT_ATTRIBUTES
    }
    if (points := frame.colour_space.chromaticities) and points != LINEAR.chromaticities:
        header["chromaticities"] = points
    if resolution := frame.metadata.resolution:
        header["pixelAspectRatio"] = frame.metadata.pixel_aspect
        header |= {"xDensity": float(resolution.x)} if resolution.is_absolute else {}
    names = ("Y", "YA", "RGB", "RGBA")[frame.format.channels - 1]
    planes = {name: np.atleast_3d(frame.pixels)[..., lane].copy() for lane, name in enumerate(names)}
    for name in names[:-1] if frame.format.has_alpha else ():  # EXR stores colour premultiplied.
        np.multiply(planes[name], planes["A"], out=planes[name])
    data = io.BytesIO()  # The library would not say why a write to the file failed.
    library.File(header, planes).write(data)
    job.file.write(data.getbuffer())

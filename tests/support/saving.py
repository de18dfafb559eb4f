"""Saves an array as the product does: fitted to the format on the device, then encoded."""

from viewer.engine.fitting import fitted
from viewer.media.writing import write_picture
from viewer.picture.colour import SRGB
from viewer.picture.frame import Frame
from viewer.picture.metadata import Metadata
from viewer.pipeline.source import HostSource
from viewer.runtime.device import shared_device


def save(path, pixels, colour_space=SRGB, metadata=None, **options):
    frame = Frame(pixels, colour_space=colour_space, metadata=metadata or Metadata())
    picture = HostSource(shared_device(None), pixels, colour_space)
    write_picture(path, fitted(picture, frame, path), force=True, **options)
    return path

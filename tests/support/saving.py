"""Saves arrays and files as the product does."""

from viewer.editing.edit import EDIT_KEYS, Edit
from viewer.engine import conversion
from viewer.media.opening import Opened
from viewer.media.read_options import READ_KEYS, ReadOptions
from viewer.media.write_options import WriteOptions
from viewer.picture.colour import SRGB
from viewer.picture.frame import Frame
from viewer.picture.metadata import Metadata
from viewer.runtime.device import shared_device


def save(path, pixels, colour_space=SRGB, metadata=None, **options):
    opened = Opened("array", None, Frame(pixels, colour_space=colour_space, metadata=metadata or Metadata()))
    conversion.save(shared_device(None), opened, (), Edit(), path, WriteOptions(force=True, **options))
    return path


def render(source, output, **options):
    """As `clview render --force`, with the options of a read, an edit and a write as keywords."""
    reading, edit = (
        {key: options.pop(key) for key in keys if key in options} for keys in (READ_KEYS, EDIT_KEYS)
    )
    writing = WriteOptions(force=True, **options)
    converter = conversion.Converter(shared_device, Edit(**edit), ReadOptions(**reading), writing)
    converter.convert(source, output, lambda done, total: None)
    return output

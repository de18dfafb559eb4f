import contextlib
from dataclasses import replace

from viewer.editing.edit import Edit
from viewer.engine.stages import FilterLibrary
from viewer.pipeline.download import to_array
from viewer.pipeline.export import edited
from viewer.pipeline.source import HostSource


def render_on(device, pixels, **options):
    edit = Edit(**options)
    return to_array(edited(HostSource(device, pixels), FilterLibrary(device).stages(edit), edit))


@contextlib.contextmanager
def capacity(device, **limits):
    """Forces the device's limits low."""
    original, device.capacity = device.capacity, replace(device.capacity, **limits)
    try:
        yield device
    finally:
        device.capacity = original

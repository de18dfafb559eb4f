import contextlib
from dataclasses import replace

from viewer.compute.export import edited, to_array
from viewer.compute.source import HostSource
from viewer.engine.stages import StageLoader
from viewer.model.edit import Edit


def render_on(device, pixels, **options):
    edit = Edit(**options)
    return to_array(edited(HostSource(device, pixels), StageLoader(device).stages(edit), edit))


@contextlib.contextmanager
def capacity(device, **limits):
    """Forces the device's limits low."""
    original, device.capacity = device.capacity, replace(device.capacity, **limits)
    try:
        yield device
    finally:
        device.capacity = original

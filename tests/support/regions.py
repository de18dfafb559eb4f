"""Built-in filters run in the two ways that must change nothing: on a tile, and from a copy of their file."""

import shutil

from viewer.base import resources
from viewer.filters.running import FilterCall, run_filter
from viewer.filters.step import FilterStep
from viewer.runtime import transfer


def filter_on_tile(device, pixels, option, x, y, width, height):
    """That rectangle of the result, made from no more of `pixels` than the filter's reach asks for."""
    step = FilterStep.of(option)
    reach = step.declaration().halo_px(step.params)
    left, top = max(x - reach, 0), max(y - reach, 0)
    source = transfer.upload(device, pixels[top : y + height + reach, left : x + width + reach], left, top)
    result = transfer.download(
        device, run_filter(device, FilterCall(step.declaration(), step.params, source))
    )
    return result[y - top : y - top + height, x - left : x - left + width]


def plain_copy(name, folder):
    """The path of a user's copy of a built-in filter, which runs the file's own kernel."""
    return str(shutil.copy(resources.KERNELS / "filters" / f"{name}.cl", folder))

from viewer.filters.running import FilterCall, run_filter
from viewer.filters.step import FilterStep
from viewer.runtime import transfer


def apply_filter(device, pixels, option, **pictures):
    """One filter on a whole array. `pictures` are the arrays for its second pictures, by parameter."""
    step = FilterStep.of(option)
    surfaces = {name: transfer.upload(device, array) for name, array in pictures.items()}
    call = FilterCall(step.declaration(), step.params, transfer.upload(device, pixels, borrow=True), surfaces)
    return transfer.download(device, run_filter(device, call), consume=True)

"""Each peer's way to do a case. None where it has none, or where one call would take many seconds."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from benchmarks.cases import ANGLE_DEG, Call, Case
from viewer.picture.pixels import Pixels

Peer = Callable[[Case, Pixels], Call | None]


def _opencv_function(case: Case, pixels: Pixels) -> Callable[[Any], Any] | None:
    import cv2

    height, width = pixels.shape[:2]
    value, edge = case.value, cv2.BORDER_REPLICATE
    match case.operation:
        case "rotate":
            matrix = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), ANGLE_DEG, 1)
            flags = cv2.INTER_LINEAR if value == "linear" else cv2.INTER_CUBIC
            return lambda source: cv2.warpAffine(source, matrix, (width, height), flags=flags)
        case "median" if case.sample == "uint8" or value <= 5:
            return lambda source: cv2.medianBlur(source, value)
        case "gaussian":
            return lambda source: cv2.GaussianBlur(source, (0, 0), value, borderType=edge)
        case "box":
            return lambda source: cv2.blur(source, (value, value), borderType=edge)
        case "erode":
            return lambda source: cv2.erode(source, np.ones((value, value), np.uint8), borderType=edge)
    return None


def opencv(case: Case, pixels: Pixels) -> Call | None:
    function = _opencv_function(case, pixels)
    return function and Call(lambda: function(pixels), np.asarray)


def opencv_umat(case: Case, pixels: Pixels) -> Call | None:
    import cv2

    # Past these it leaves the card for the CPU.
    is_on_card = case.operation == "rotate" or (case.value or 0) <= {"gaussian": 8}.get(case.operation, 5)
    if not (is_on_card and cv2.ocl.haveOpenCL() and (function := _opencv_function(case, pixels))):
        return None
    source = cv2.UMat(pixels)
    return Call(lambda: (function(source), cv2.ocl.finish())[0], cv2.UMat.get)


def cupy_ndimage(case: Case, pixels: Pixels) -> Call | None:
    import cupy
    from cupyx.scipy import ndimage

    source, value = cupy.asarray(pixels), case.value
    functions = {
        "rotate": value == "linear" and (lambda: ndimage.rotate(source, ANGLE_DEG, reshape=False, order=1)),
        "median": case.operation == "median"
        and value <= 9
        and (lambda: ndimage.median_filter(source, (value, value, 1), mode="nearest")),
        "gaussian": lambda: ndimage.gaussian_filter(source, (value, value, 0), mode="nearest"),
    }
    if case.sample != "uint8" or not (function := functions.get(case.operation)):
        return None
    return Call(lambda: (function(), cupy.cuda.runtime.deviceSynchronize())[0], cupy.asnumpy)


def clesperanto(case: Case, pixels: Pixels) -> Call | None:
    import pyclesperanto as cle

    value = case.value
    if case.sample != "uint8":
        return None
    if case == Case("rotate", "linear"):
        function, options = cle.rotate, {"angle_z": -ANGLE_DEG, "interpolate": True}
    elif case.operation == "median" and value <= 5:
        function, options = cle.median, {"radius_x": value // 2, "radius_y": value // 2, "radius_z": 0}
    elif case.operation == "gaussian":
        function, options = cle.gaussian_blur, {"sigma_x": value, "sigma_y": value}
    else:
        return None
    cle.wait_for_kernel_to_finish(True)
    planes = [cle.push(np.ascontiguousarray(pixels[..., channel])) for channel in range(4)]
    return Call(
        lambda: [function(plane, **options) for plane in planes],
        lambda made: np.dstack([*map(cle.pull, made)]),
    )


def npp(case: Case, pixels: Pixels) -> Call | None:
    from benchmarks.npp import npp

    return npp(case, pixels)


ON_CPU: dict[str, Peer] = {"OpenCV": opencv}
ON_GPU: dict[str, Peer] = {
    "NPP": npp,
    "OpenCV UMat": opencv_umat,
    "CuPy": cupy_ndimage,
    "pyclesperanto": clesperanto,
}

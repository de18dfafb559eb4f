"""The photographic filters beside their peers, on the sample picture with grain added.

On a GPU: 3840x2160, already on the card. On a CPU: 1920x1080, from array to array. `differences` are the
largest and the mean, in levels, for each peer in turn.

`python -m benchmarks.photo --denoise-blocks 128x8 256x4` also times denoise with other block sizes.
"""

from __future__ import annotations

import argparse
import re
import tempfile
from collections.abc import Callable, Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

import viewer
from benchmarks.cases import Call, Timing, peer_columns, peer_timings, take_turns
from viewer.base import resources
from viewer.base.values import as_size
from viewer.engine.stages import FilterLibrary
from viewer.filters.cube import read_cube
from viewer.filters.tone import curve_values
from viewer.filters.tuned import denoise
from viewer.picture.pixels import Pixels
from viewer.pipeline.chain import filtered
from viewer.pipeline.source import Resident
from viewer.runtime import transfer
from viewer.runtime.device import Device, shared_device

_LUMA = np.array([0.2126, 0.7152, 0.0722], np.float32)
_CUBE_SIZE = 33


class Case(NamedTuple):
    name: str
    params: dict[str, Any]
    is_grey: bool = False

    def __str__(self) -> str:
        return f"{self.name} {'grey' if self.is_grey else 'RGB'}"


def measure(device: Device, only: str, budget_s: float) -> Iterator[dict[str, Any]]:
    size = (3840, 2160) if device.like_gpu else (1920, 1080)
    grain = np.random.default_rng(0).normal(0, 6, (size[1], size[0], 3))
    photo = (np.asarray(Image.open(resources.SAMPLE).resize(size)) + grain).clip(0, 255).astype(np.uint8)
    peers = dict(_ON_GPU if device.like_gpu else _ON_CPU)
    with tempfile.TemporaryDirectory() as folder:
        for case in (case for case in _cases(Path(folder)) if re.search(only, str(case))):
            pixels = np.ascontiguousarray(photo[..., 1]) if case.is_grey else photo
            on_device, from_array = _ours(device, case, pixels)
            ours = Timing(on_device if device.like_gpu else from_array)
            own = {"clview": ours} | ({} if device.like_gpu else {"kernel alone": Timing(on_device)})
            theirs = peer_timings(peers, case, pixels)
            take_turns([*own.values(), *theirs.values()], budget_s)
            row: dict[str, Any] = {"case": str(case)}
            row |= {f"{name} ms": each.median_ms for name, each in own.items()} | peer_columns(ours, theirs)
            if theirs:
                # OpenCV's denoising mirrors the picture's edge, where clview repeats it.
                errors = (
                    np.abs(ours.result - each.result.astype(int))[16:-16, 16:-16] for each in theirs.values()
                )
                row["differences"] = ", ".join(f"{each.max()} / {each.mean():.2f}" for each in errors)
            yield row


def _cases(folder: Path) -> list[Case]:
    rgb = np.indices([_CUBE_SIZE] * 3).reshape(3, -1)[::-1].T / (_CUBE_SIZE - 1)
    graded = (rgb * 0.7 + 0.3 * (rgb @ _LUMA)[:, None]) ** (0.8, 1, 1.3)
    np.savetxt(folder / "look.cube", graded, "%.6f", header=f"LUT_3D_SIZE {_CUBE_SIZE}", comments="")
    controls = {"exposure": 0.4, "contrast": 0.2, "highlights": -0.5, "shadows": 0.4, "saturation": 0.2}
    return [
        Case("adjust", controls | {"temperature": 0.1, "tint": -0.05}),
        Case("curves", {"points": (0, 0, 0.2, 0.12, 0.8, 0.88, 1, 1), "red": (0, 0, 0.4, 0.48, 1, 1)}),
        Case("lut", {"file": folder / "look.cube"}),
        *(Case("clahe", {"clip": 2, "tiles": 8}, is_grey) for is_grey in (True, False)),
        *(Case("denoise", {"strength": 8, "patch": 7, "search": 21}, is_grey) for is_grey in (True, False)),
    ]


def _ours(device: Device, case: Case, pixels: Pixels) -> tuple[Call, Call]:
    """On the device, and from array to array."""
    edit = viewer.Edit(filters=[{"name": case.name, "params": case.params}])
    source = Resident(device, transfer.upload(device, pixels))
    stages, rect = FilterLibrary(device).stages(edit), source.size.rect
    result = filtered(source, stages, linear=False)

    def run() -> object:
        # A filter of the whole picture keeps its result, so it is set up anew each time.
        surface = (filtered(source, stages, linear=False) if result.halo_px is None else result).read(rect)
        device.finish()
        return surface

    return (
        Call(run, lambda surface: transfer.download(device, surface)),
        Call(lambda: viewer.render(pixels, edit), np.asarray),
    )


def _srgb_tables() -> tuple[Pixels, Pixels]:
    """From 256 levels to light, and from 65536 steps of light to levels."""
    levels, light = np.arange(256) / 255, np.arange(65536) / 65535
    return (
        np.where(levels <= 0.04045, levels / 12.92, ((levels + 0.055) / 1.055) ** 2.4).astype(np.float32),
        (255 * np.where(light <= 0.0031308, light * 12.92, 1.055 * light ** (1 / 2.4) - 0.055)).round(),
    )


def _gains(p: dict[str, Any]) -> Pixels:
    balance = 2.0 ** np.array([p["temperature"], -p["tint"], -p["temperature"]])
    return np.asarray(balance * 2 ** p["exposure"] / (balance @ _LUMA), np.float32)


def _tone_gain(p: dict[str, Any], light: Any) -> Any:
    """Of a NumPy array or a tensor."""
    square, slope = light * light, 2 ** p["contrast"]
    lift = 2 * p["shadows"] / (1 + square / 0.06**2) + 1.5 * p["highlights"] * square / (square + 0.25)
    return (light / 0.18) ** (slope - 1) * 2 ** (lift * slope)


def _opencv_function(case: Case) -> Callable[[Any], Any] | None:
    """The same result from OpenCV's own operations, which run on an array or on a UMat."""
    import cv2

    p = case.params
    if case.name == "adjust":
        to_light, slope = (_srgb_tables()[0][:, None] * _gains(p))[None], 2 ** p["contrast"]
        saturating = (1 + p["saturation"]) * np.eye(3) - p["saturation"] * _LUMA

        def adjust(source: Any) -> Any:
            colour = cv2.LUT(source, to_light)
            light = cv2.max(cv2.transform(colour, _LUMA[None]), 1e-6)
            square = cv2.multiply(light, light)
            dark = cv2.divide(2 * p["shadows"] * 0.06**2, cv2.add(square, 0.06**2))
            lift = cv2.scaleAdd(cv2.divide(square, cv2.add(square, 0.25)), 1.5 * p["highlights"], dark)
            log_gain = cv2.addWeighted(
                cv2.log(light), slope - 1, lift, slope * np.log(2), (1 - slope) * np.log(0.18)
            )
            colour = cv2.transform(cv2.multiply(colour, cv2.merge([cv2.exp(log_gain)] * 3)), saturating)
            # sRGB's straight part is its curve's tangent, so near black the curve is the lower of the two.
            colour = cv2.threshold(colour, 0, 0, cv2.THRESH_TOZERO)[1]
            curved = cv2.pow(cv2.max(colour, (0.0031308,) * 4), 1 / 2.4)
            straight = cv2.convertScaleAbs(colour, alpha=12.92 * 255)
            return cv2.min(cv2.convertScaleAbs(curved, alpha=1.055 * 255, beta=-0.055 * 255), straight)

        return adjust
    if case.name == "curves":
        ramp = np.arange(256) / 255
        channels = [curve_values(p["points"], v) for v in (curve_values(p["red"], ramp), ramp, ramp)]
        table = (np.dstack(channels) * 255).round().astype(np.uint8)
        return lambda source: cv2.LUT(source, table)
    if case.name == "clahe":
        clahe = cv2.createCLAHE(p["clip"], (p["tiles"], p["tiles"]))

        def on_luma(source: Any) -> Any:
            luma = cv2.transform(source, _LUMA[None])
            gain = cv2.subtract(clahe.apply(luma), luma, dtype=cv2.CV_16S)
            return cv2.add(source, cv2.merge([gain] * 3), dtype=cv2.CV_8U)

        return clahe.apply if case.is_grey else on_luma
    if case.name == "denoise":
        return lambda source: cv2.fastNlMeansDenoising(source, None, p["strength"], p["patch"], p["search"])
    return None


def _opencv(case: Case, pixels: Pixels) -> Call | None:
    function = _opencv_function(case)
    return function and Call(lambda: function(pixels), np.asarray)


def _opencv_umat(case: Case, pixels: Pixels) -> Call | None:
    import cv2

    if not (cv2.ocl.haveOpenCL() and (function := _opencv_function(case))):
        return None
    source = cv2.UMat(pixels)

    def run() -> object:
        made = function(source)
        cv2.ocl.finish()
        return made

    return Call(run, cv2.UMat.get)


def _ffmpeg(case: Case, pixels: Pixels) -> Call | None:
    import av

    if case.name == "lut":
        name, options = "lut3d", {"file": str(case.params["file"]), "interp": "tetrahedral"}
    elif case.name == "curves":
        name, options = "curves", {"interp": "pchip"}
        for key, points in zip(("master", "red"), case.params.values(), strict=True):
            options[key] = " ".join(f"{x}/{y}" for x, y in zip(points[::2], points[1::2], strict=True))
    else:
        return None
    graph, (height, width) = av.filter.Graph(), pixels.shape[:2]
    source = graph.add_buffer(width=width, height=height, format="rgb24", time_base=Fraction(1))
    graph.link_nodes(source, graph.add(name, None, **options), graph.add("buffersink")).configure()
    frame = av.VideoFrame.from_ndarray(pixels, "rgb24")

    def run() -> object:
        graph.vpush(frame)
        return graph.vpull()

    return Call(run, av.VideoFrame.to_ndarray)


def _pytorch(case: Case, pixels: Pixels) -> Call | None:
    """PyTorch's table lookup is trilinear."""
    import torch

    source, p = torch.from_numpy(pixels).cuda(), case.params
    to_light, to_level, gains, luma = (
        torch.from_numpy(each).cuda()
        for each in (
            _srgb_tables()[0],
            _srgb_tables()[1].astype(np.uint8),
            _gains(p) if "tint" in p else _LUMA,
            _LUMA,
        )
    )

    def adjust() -> Any:
        colour = to_light[source.int()] * gains
        colour *= _tone_gain(p, (colour * luma).sum(2, keepdim=True).clamp_min(1e-6))
        colour = torch.lerp((colour * luma).sum(2, keepdim=True), colour, 1 + p["saturation"])
        return to_level[(colour.clamp(0, 1) * 65535 + 0.5).int()]

    def lut() -> Any:
        made = torch.nn.functional.grid_sample(cube, source[None, None] / 127.5 - 1, align_corners=True)
        return made[0, :, 0].round().byte().permute(1, 2, 0)

    if case.name == "lut":
        entries = 255 * read_cube(p["file"])[16:].reshape(1, *[_CUBE_SIZE] * 3, 4)[..., :3]
        cube = torch.from_numpy(entries).cuda().movedim(4, 1).contiguous()
    function = {"adjust": adjust, "lut": lut}.get(case.name)
    return function and Call(
        lambda: (function(), torch.cuda.synchronize())[0], lambda made: made.cpu().numpy()
    )


_ON_CPU = {"OpenCV": _opencv, "FFmpeg": _ffmpeg}
_ON_GPU = {"OpenCV UMat": _opencv_umat, "PyTorch": _pytorch}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.photo", description=__doc__)
    parser.add_argument("--only", default="", help="only the cases whose names match this")
    parser.add_argument("--denoise-blocks", nargs="*", default=[], metavar="WxH")
    options, device = parser.parse_args(), shared_device(None)
    print(device.name, *measure(device, options.only, 0.3), sep="\n", flush=True)
    _ON_CPU.clear()
    _ON_GPU.clear()
    for block in options.denoise_blocks:
        denoise.BLOCK_ON_CPU = denoise.BLOCK_ON_GPU = as_size(block, "a block")
        print(block, *measure(device, "denoise", 0.3), flush=True)


if __name__ == "__main__":
    main()

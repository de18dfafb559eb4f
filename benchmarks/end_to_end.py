"""What a user waits for: `viewer.render` from array to array, and a batch from the command line."""

from __future__ import annotations

import importlib
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

import viewer
from benchmarks import peers
from benchmarks.cases import Call, Case, Timing, take_turns
from viewer.base import resources
from viewer.picture.pixels import Pixels
from viewer.runtime.device import Device

Row = dict[str, Any]

_CASES = [Case("rotate", "linear"), Case("median", 3), Case("gaussian", 3)]
_PHOTO_SIZE = 6000, 4000
_OPENCV_BATCH = """
import concurrent.futures, os, pathlib, sys, cv2
def convert(path):
    photo = cv2.medianBlur(cv2.imread(str(path)), 3)
    size = photo.shape[1::-1]
    turn = cv2.getRotationMatrix2D(((size[0] - 1) / 2, (size[1] - 1) / 2), 2, 1)
    photo = cv2.warpAffine(photo, turn, size, flags=cv2.INTER_CUBIC)
    cv2.imwrite(os.path.join(sys.argv[2], path.name), photo, [cv2.IMWRITE_JPEG_QUALITY, 92])
with concurrent.futures.ThreadPoolExecutor(os.cpu_count()) as pool:
    list(pool.map(convert, sorted(pathlib.Path(sys.argv[1]).iterdir())))
"""


def measure(device: Device, budget_s: float) -> Iterator[Row]:
    yield from arrays(device, budget_s)
    yield batch(32 if device.like_gpu else 4)


def arrays(device: Device, budget_s: float) -> Iterator[Row]:
    """4K RGB: NumPy's arrays beside OpenCV on the CPU, and on a card CuPy's and PyTorch's too."""
    pixels = np.random.default_rng(0).integers(0, 256, (2160, 3840, 3), np.uint8)
    for case in _CASES:
        from_numpy = Timing(Call(partial(viewer.render, pixels, case.edit), np.asarray))
        yield _beside(f"NumPy, {case}", from_numpy, "OpenCV", peers.opencv(case, pixels), budget_s)
        for library, upload, fetch in _cuda_libraries() if device.like_gpu else ():
            call, before = Call(partial(viewer.render, upload(pixels), case.edit), fetch), device.host_bytes
            ours = Timing(call)
            row = _beside(f"{library}, {case}", ours, "CuPy", peers.cupy_ndimage(case, pixels), budget_s)
            is_same = np.array_equal(ours.result, from_numpy.result)
            yield row | {"host bytes": device.host_bytes - before, "as NumPy's": is_same}


def batch(count: int) -> Row:
    """`count` JPEGs of 24 megapixels: median 3, a turn of 2° and quality 92, start-up included."""
    with tempfile.TemporaryDirectory() as name:
        photos, ours, theirs = (Path(name, folder) for folder in ("photos", "ours", "theirs"))
        write_photos(photos, count)
        theirs.mkdir()
        options = ["--filter", "median", "--rotate", "2", "--canvas", "same", "--quality", "92", "--force"]
        ours_s, theirs_s = _fastest_s(
            [sys.executable, "-m", "viewer", "render", photos, "-o", ours, *options],
            [sys.executable, "-c", _OPENCV_BATCH, photos, theirs],
        )
        results = (np.asarray(Image.open(folder / "0.jpg")) for folder in (ours, theirs))
        return _row(f"{count} JPEGs", ours_s * 1000, "OpenCV", theirs_s * 1000, *results)


def write_photos(folder: Path, count: int) -> None:
    """The sample, enlarged, with grain so that it compresses as a photograph does."""
    smooth = np.asarray(Image.open(resources.SAMPLE).resize(_PHOTO_SIZE), np.int16)
    grain = np.random.default_rng(0).integers(-6, 7, smooth.shape, np.int16)
    folder.mkdir()
    Image.fromarray((smooth + grain).clip(0, 255).astype(np.uint8)).save(folder / "0.jpg", quality=92)
    for index in range(1, count):
        (folder / f"{index}.jpg").write_bytes((folder / "0.jpg").read_bytes())


def _cuda_libraries() -> Iterator[tuple[str, Callable[[Pixels], Any], Callable[[Any], Pixels]]]:
    try:
        cupy, torch = map(importlib.import_module, ("cupy", "torch"))
    except ImportError as error:
        print(f"CUDA arrays are left out: {error}", file=sys.stderr)
        return
    yield "CuPy", cupy.asarray, cupy.asnumpy
    yield "PyTorch", lambda pixels: torch.from_numpy(pixels).cuda(), lambda tensor: tensor.cpu().numpy()


def _fastest_s(*commands: list[Any]) -> list[float]:
    """Of three turns each, so that builds and the disk's cache are warm."""

    def seconds(command: list[Any]) -> float:
        started_s = time.perf_counter()
        subprocess.run(command, check=True)
        return time.perf_counter() - started_s

    return list(np.min([list(map(seconds, commands)) for _ in range(3)], axis=0))


def _beside(work: str, ours: Timing, peer: str, call: Call | None, budget_s: float) -> Row:
    assert call
    take_turns([ours, theirs := Timing(call)], budget_s)
    return _row(work, ours.median_ms, peer, theirs.median_ms, ours.result, theirs.result)


def _row(work: str, ours_ms: float, peer: str, theirs_ms: float, ours: Pixels, theirs: Pixels) -> Row:
    height, width = ours.shape[:2]
    middle = np.s_[height // 3 : -height // 3, width // 3 : -width // 3]
    errors = np.abs(ours[middle].astype(np.int16) - theirs[middle])
    return {
        "work": work,
        "clview ms": ours_ms,
        "peer": peer,
        "peer ms": theirs_ms,
        "peer / ours": theirs_ms / ours_ms,
        "largest difference": int(errors.max()),
        "mean difference": float(errors.mean()),
    }

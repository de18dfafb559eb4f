"""A simulation that is shown without leaving the device:  python examples/life.py"""

from pathlib import Path

import numpy as np
import pyopencl as cl
import pyopencl.array

import viewer


def play(window: viewer.Window, start: np.ndarray, generations: float = float("inf")) -> None:
    program = cl.Program(window.context, Path(__file__).with_name("life.cl").read_text()).build()
    generation = cl.Kernel(program, "generation")
    cells = pyopencl.array.to_device(window.queue, start)
    spare = pyopencl.array.empty_like(cells)
    height, width = start.shape
    while window.is_open and generations > 0:
        generation(
            window.queue, (width, height), None, cells.data, spare.data, np.int32(width), np.int32(height)
        )
        cells, spare = spare, cells
        window.update(cells)
        generations -= 1


if __name__ == "__main__":
    with viewer.Window(title="Life") as window:
        play(window, np.random.default_rng().choice(np.array([0, 0, 255], np.uint8), (360, 640)))
    print(window.report()["host_bytes_per_frame"], "bytes a frame passed through the host")

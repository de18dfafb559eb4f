"""PSNR and SSIM for every frame of two clips, measured in the background."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import numpy.typing as npt

from viewer.base import notices
from viewer.base.errors import ViewerError
from viewer.engine.comparison import Comparison
from viewer.media.files import reason
from viewer.media.opening import Opened, open_input
from viewer.media.read_options import FrameRange
from viewer.pipeline.measuring.fidelity import Score
from viewer.runtime.device import Device
from viewer.runtime.drivers.opencl import driver_errors
from viewer.runtime.priority import Cancelled

METRICS = ("PSNR", "SSIM")

_REDRAW_AFTER_S = 0.2
_MOST_PLANES = 4


class Graph:
    """Files are opened again and measured from their start. A pipe's frames come by `add`, as they play."""

    def __init__(self, first: Opened, second: Opened, offset: int) -> None:
        self.planes = ""
        """A letter for each plane."""
        self.problem: str | None = None
        """Why the measuring stopped early."""
        self.is_running = False
        self.went_to: int | None = None
        """The frame that the key for the worst last went to."""
        self._inputs, self._offset = (first, second), offset
        self._values = np.full((0, len(METRICS), _MOST_PLANES), np.nan, np.float32)
        self._count = 0
        self._is_stopped = False
        self._join: Callable[[], None] = lambda: None

    @property
    def can_run(self) -> bool:
        """Both inputs can be read a second time."""
        return all(each.path and each.path.is_file() for each in self._inputs)

    def values(self, metric: str) -> npt.NDArray[np.float32]:
        """`(frames, planes)`, from frame 0 to the last that was measured. NaN where there is no figure."""
        return self._values[: self._count, METRICS.index(metric), : len(self.planes)]

    def worst_first(self, metric: str) -> list[int]:
        """The numbers of the measured frames, in rising order of their lowest plane."""
        lowest = np.fmin.reduce(self.values(metric), axis=1, initial=np.nan)
        return list(map(int, np.argsort(lowest, kind="stable")[: np.count_nonzero(~np.isnan(lowest))]))

    def add(self, index: int, score: Score) -> None:
        if index >= len(self._values):
            room = max(index + 1 - len(self._values), len(self._values))
            self._values = np.pad(self._values, [(0, room), (0, 0), (0, 0)], constant_values=np.nan)
        for place, error in enumerate(score.values()):
            self._values[index, :, place] = error.psnr_db, np.nan if error.ssim is None else error.ssim
        self.planes, self._count = "".join(score), max(self._count, index + 1)

    def start(self, device: Device, redraw: Callable[[], None]) -> None:
        self.is_running = True
        self._join = notices.start_thread("graph", self._run, device, redraw).join

    def stop(self) -> None:
        self._is_stopped = True

    def close(self) -> None:
        self.stop()
        self._join()

    def _run(self, device: Device, redraw: Callable[[], None]) -> None:
        try:
            with driver_errors(), device.priority.background(lambda: self._is_stopped), notices.log_only():
                self._measure(device, redraw)
        except Cancelled:
            pass
        except ViewerError as error:
            self.problem = str(error)
        except Exception as error:  # The window must not be left waiting for a thread that has died.
            self.problem = f"internal error: {reason(error)}"
        self.is_running = False
        redraw()

    def _measure(self, device: Device, redraw: Callable[[], None]) -> None:
        with contextlib.ExitStack() as files:
            first, second = (
                files.enter_context(open_input(each.path, replace(each.options, frame=None, frames=None)))
                for each in self._inputs
            )
            wanted = self._inputs[0].options.frame_range or FrameRange()
            # The window has already said how the inputs are unlike.
            comparison = Comparison(device, first, second, wanted, self._offset, warn=lambda note: None)
            drawn_s = 0.0
            for each in comparison.scores():
                self.add(each.frame, each.score)
                if (now_s := time.perf_counter()) > drawn_s + _REDRAW_AFTER_S:
                    drawn_s = now_s
                    redraw()

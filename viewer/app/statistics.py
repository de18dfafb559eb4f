"""What each frame cost."""

from __future__ import annotations

import math
import time
from collections import deque
from collections.abc import Iterable

_FRAMES_KEPT = 100_000


class Statistics:
    def __init__(self, started_s: float) -> None:
        self.frames = 0
        self.first_frame_s: float | None = None
        """From the start of the program to the first frame with a picture in it."""
        self.frame_ms: deque[float] = deque(maxlen=_FRAMES_KEPT)
        """From the input to the finished drawing."""
        self.swap_ms: deque[float] = deque(maxlen=_FRAMES_KEPT)
        self.host_bytes: deque[int] = deque(maxlen=_FRAMES_KEPT)
        self._started_s = started_s
        self._host_bytes_so_far = 0

    def add(self, frame_s: float, swap_s: float, total_host_bytes: int, *, has_picture: bool) -> None:
        if not has_picture:
            return
        self.frames += 1
        self.frame_ms.append(frame_s * 1000)
        self.swap_ms.append(swap_s * 1000)
        self.host_bytes.append(total_host_bytes - self._host_bytes_so_far)
        self._host_bytes_so_far = total_host_bytes
        if self.first_frame_s is None:
            self.first_frame_s = time.perf_counter() - self._started_s

    def summary(self) -> dict[str, object]:
        def spread(values: Iterable[float]) -> dict[str, float]:
            return {"median": round(_rank(values, 0.5), 4), "p99": round(_rank(values, 0.99), 4)}

        return {
            "frames": self.frames,
            "first_frame_s": self.first_frame_s and round(self.first_frame_s, 4),
            "host_bytes_per_frame": _rank(self.host_bytes, 0.5),
            "frame_ms": spread(self.frame_ms),
            "swap_ms": spread(self.swap_ms),
        }


def _rank(values: Iterable[float], share: float) -> float:
    """The smallest value that `share` of the values do not exceed."""
    ordered = sorted(values)
    return ordered[math.ceil(share * len(ordered)) - 1] if ordered else 0

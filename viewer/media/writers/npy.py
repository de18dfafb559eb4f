"""NumPy's .npy: the bare array, with a stack's axes or the frames' count in front."""

from __future__ import annotations

import numpy as np
from numpy.lib import format as npy

from viewer.media.samples import bands
from viewer.media.writers.job import Job


def write(job: Job) -> None:
    pixels = job.first.pixels

    def write_header(*lengths: int) -> None:
        """NumPy leaves room in a header for the first axis to grow."""
        header = {"descr": pixels.dtype.str, "fortran_order": False, "shape": (*lengths, *pixels.shape)}
        job.file.seek(0)
        npy.write_array_header_1_0(job.file, header)

    write_header(*(() if job.others is None else job.axes.values() or [0]))
    count = 0
    for frame in job.like_frames():
        count += 1
        for rows in bands(*pixels.shape[:2]):  # `np.save` would not say why a write failed.
            job.file.write(np.ascontiguousarray(frame.pixels[rows]).data)
    if job.others is not None and not job.axes:
        write_header(count)

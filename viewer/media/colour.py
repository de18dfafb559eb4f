"""ICC profiles as tables."""

from __future__ import annotations

import numpy as np
import numpy.typing as npt


def srgb_table(icc: bytes) -> npt.NDArray[np.float32] | None:
    return None

"""Stated limits on size. Each is checked before the allocation that it guards."""

from __future__ import annotations

import os
from dataclasses import dataclass

from viewer.base import budget
from viewer.base.errors import LimitError, UsageError


@dataclass(frozen=True)
class Limit:
    """A default that the environment `variable` overrides."""

    variable: str
    default: int
    unit: str
    least: int = 1

    @property
    def value(self) -> int:
        text = os.environ.get(self.variable)
        if not text:
            return self.default
        try:
            value = int(float(text))
        except (ValueError, OverflowError):
            value = -1
        if value < self.least:
            raise UsageError(f"{self.variable} must be a number from {self.least} up, not {text!r}")
        return value

    def check(self, amount: int, subject: str) -> None:
        """Refuse an `amount` past the limit. `subject` names the thing measured."""
        if amount > self.value:
            raise LimitError(
                f"{subject}: {amount:,} {self.unit} is over the limit of {self.value:,}; "
                f"set {self.variable} to raise it"
            )


class PixelLimit(Limit):
    """Every picture passes one before it is allocated, so this is where a batch's job waits for memory."""

    # Enough for a source and a result of 16-bit RGBA.
    _JOB_BYTES_PER_PIXEL = 16

    def check(self, amount: int, subject: str) -> None:
        super().check(amount, subject)
        budget.claim(amount * self._JOB_BYTES_PER_PIXEL)


INPUT_PIXELS = PixelLimit("CLVIEW_MAX_INPUT_PIXELS", 1_000_000_000, "pixels")
OUTPUT_PIXELS = PixelLimit("CLVIEW_MAX_OUTPUT_PIXELS", 2_000_000_000, "pixels")
FILTERS = Limit("CLVIEW_MAX_FILTERS", 100, "filters")
RECIPE_BYTES = Limit("CLVIEW_MAX_RECIPE_BYTES", 1 << 20, "bytes")
KERNEL_BYTES = Limit("CLVIEW_MAX_KERNEL_BYTES", 4 << 20, "bytes")
DECODED_AHEAD_BYTES = Limit("CLVIEW_DECODE_AHEAD_BYTES", 256 << 20, "bytes", least=0)
KERNEL_SECONDS = Limit("CLVIEW_MAX_KERNEL_SECONDS", 10, "seconds")
BATCH_BYTES = Limit("CLVIEW_BATCH_BYTES", 8 << 30, "bytes")

"""Scanned pages, drawn and turned by Pillow."""

import functools

import numpy as np
from PIL import Image, ImageDraw, ImageFont

_WORDS = "the quick brown fox jumps over a lazy dog while Seven wizards pack my box with jugs of ink"


@functools.cache
def _typeset(width, columns, lines):
    image, rng = Image.new("L", (width, round(width * 1.41)), 235), np.random.default_rng(0)
    font, pitch, column_px = ImageFont.load_default(width / 55), width / 38, 0.84 * width / columns
    for column, line in np.ndindex(columns, lines):
        words = list(rng.choice(_WORDS.split(), 30))
        text = " ".join(words[: rng.integers(15, 19) // columns])
        # The columns' lines are out of step, as they are beside a heading.
        at = 0.08 * width + column * column_px, 0.1 * width + (line + column / 2) * pitch
        ImageDraw.Draw(image).text(at, text, 30, font)
    return image


def scan(angle_deg, width=800, columns=1, lines=44, grain=4):
    """A grey page turned counter-clockwise by `angle_deg`."""
    turned = _typeset(width, columns, lines).rotate(angle_deg, Image.Resampling.BICUBIC, fillcolor=235)
    noise = np.random.default_rng(1).normal(0, grain, turned.size[::-1])
    return (np.asarray(turned) + noise).clip(0, 255).astype(np.uint8)

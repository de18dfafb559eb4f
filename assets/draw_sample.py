"""Draws sample.jpg: a lighthouse at dusk, taken a little crooked and with a noisy sensor.

Run `python assets/draw_sample.py`. Thin rigging and a zone plate show up interpolation; grain and hot
pixels give the filters something to do; the horizon wants straightening by TILT_DEG.
"""

from __future__ import annotations

from pathlib import Path

import numpy as np
import numpy.typing as npt
from PIL import Image, ImageDraw

Field = npt.NDArray[np.float64]
Rgb = tuple[float, float, float]

WIDTH, HEIGHT = 1800, 1200
TILT_DEG = 3.0
HORIZON = 0.56
SUN = (0.93, 0.43)

rng = np.random.default_rng(7)
_rows, _columns = (np.mgrid[:HEIGHT, :WIDTH] + 0.5) / HEIGHT
_cos, _sin = np.cos(np.radians(TILT_DEG)), np.sin(np.radians(TILT_DEG))
# The scene's coordinates, in picture heights.
X = 0.75 + (_columns - 0.75) * _cos + (_rows - 0.5) * _sin
Y = 0.5 - (_columns - 0.75) * _sin + (_rows - 0.5) * _cos


def noise(x: Field, y: Field, octaves: int) -> Field:
    """Smooth noise about 0, each octave twice as fine and half as strong."""
    total = np.zeros_like(x)
    for octave in range(octaves):
        lattice = rng.uniform(-1, 1, (256, 256))
        (i, u), (j, v) = divmod(x * 2**octave, 1), divmod(y * 2**octave, 1)
        u, v = u * u * (3 - 2 * u), v * v * (3 - 2 * v)
        for di, dj in np.ndindex(2, 2):
            corner = lattice[(j + dj).astype(int) % 256, (i + di).astype(int) % 256]
            total += corner * (u if di else 1 - u) * (v if dj else 1 - v) / 2**octave
    return total


def over(picture: Field, colour: Field | Rgb, coverage: Field) -> Field:
    return picture + (np.asarray(colour) - picture) * np.clip(coverage, 0, 1)[..., None]


def below(edge: Field | float) -> Field:
    return np.clip((Y - edge) * HEIGHT + 0.5, 0, 1)


def sky(x: Field, y: Field) -> Field:
    stops = [-0.05, 0.2, 0.38, 0.48, HORIZON]
    colours = np.array([(16, 30, 74), (62, 72, 134), (196, 112, 128), (250, 152, 104), (255, 206, 128)]) / 255
    picture = np.dstack([np.interp(y, stops, channel) for channel in colours.T])
    radius = np.hypot(x - SUN[0], y - SUN[1])
    return over(picture, (1, 0.84, 0.55), 0.85 * np.exp(-radius * 7))


def with_sun(picture: Field) -> Field:
    radius = np.hypot(X - SUN[0], Y - SUN[1])
    # The sun's rings get finer outwards, up to the finest that pixels can hold.
    rings = 0.5 + 0.5 * np.cos(np.pi * (radius * HEIGHT) ** 2 / (2 * 0.075 * HEIGHT))
    disc = np.dstack([np.ones_like(rings), 0.88 + 0.11 * rings, 0.6 + 0.32 * rings])
    return over(picture, disc, (0.075 - radius) * HEIGHT)


def landscape() -> Field:
    picture = with_sun(sky(X, Y))
    clouds = noise(X * 2.2, Y * 15, 6) - 0.2 - 3 * np.abs(Y - 0.24) ** 1.5
    picture = over(picture, (0.98, 0.62, 0.56), clouds * (0.3 + 1.6 * Y) * (Y < HORIZON))
    for height, colour in ((0.1, (0.56, 0.36, 0.5)), (0.06, (0.34, 0.25, 0.43))):
        ridge = HORIZON - height * (1 + 0.6 * noise(X * 5, X * 0, 7)) * np.clip((0.8 - X) * 2.6, 0, 1)
        picture = over(picture, colour, below(ridge))

    depth = np.maximum(Y - HORIZON, 0) + 0.03
    waves = noise((X - 0.75) / depth * 2.2, 9 / depth, 4)
    water = sky(X + waves * depth * 0.25, HORIZON - depth * 1.1 + waves * 0.07) * (0.72, 0.66, 0.8)
    glitter = np.exp(-(((X - SUN[0]) / (0.035 + depth * 0.22)) ** 2)) * (waves * 2.2 + 0.1)
    picture = over(picture, over(water, (1, 0.86, 0.58), glitter), below(HORIZON))

    rock = 0.715 + 2.6 * np.maximum(X - 0.33, 0) ** 1.7 + 0.016 * noise(X * 16, X * 0, 6)
    lit = np.clip(noise(X * 26 + Y * 12, Y * 30, 5), 0, 1)[..., None] * (0.16, 0.09, 0.07)
    return over(picture, lit + np.array([0.06, 0.06, 0.11]), below(rock))


def built_things() -> Image.Image:
    """The lighthouse, a boat and some birds, drawn large and level, then tilted and reduced."""
    scale = 3 * HEIGHT
    layer = Image.new("RGBA", (3 * WIDTH, scale))
    pen = ImageDraw.Draw(layer)
    ink = (20, 18, 36)

    def shape(colour: tuple[int, ...], *points: tuple[float, float]) -> None:
        pen.polygon([(x * scale, y * scale) for x, y in points], colour)

    def line(*points: tuple[float, float], width: int = 3) -> None:
        pen.line([(x * scale, y * scale) for x, y in points], ink, width)

    for band in range(6):
        top, bottom = 0.34 + band * 0.067, 0.407 + band * 0.067
        upper, lower = 0.026 + band * 0.0035, 0.0295 + band * 0.0035
        paint = np.array((214, 58, 56) if band % 2 else (250, 228, 214))
        for left in np.arange(-1, 1, 0.05):
            shade = tuple((paint * (0.36 + 0.6 * ((left + 1) / 2) ** 2) + (0, 2, 16)).astype(int))
            right = left + 0.05
            shape(
                shade,
                (0.27 + left * upper, top),
                (0.27 + right * upper, top),
                (0.27 + right * lower, bottom),
                (0.27 + left * lower, bottom),
            )
        if band % 2 == 0:
            line((0.272, top + 0.022), (0.272, top + 0.044), width=34)
    shape((255, 240, 170), (0.251, 0.288), (0.289, 0.288), (0.289, 0.336), (0.251, 0.336))
    shape(ink, (0.243, 0.289), (0.27, 0.256), (0.297, 0.289))
    line((0.27, 0.235), (0.27, 0.26), width=5)
    line((0.23, 0.339), (0.31, 0.339), width=26)
    line((0.23, 0.319), (0.31, 0.319))
    for x in np.linspace(0.231, 0.309, 14):
        line((x, 0.319), (x, 0.339))
    for x in np.linspace(0.251, 0.289, 4):
        line((x, 0.288), (x, 0.336), width=5)

    shape(ink, (1.14, 0.69), (1.3, 0.686), (1.275, 0.712), (1.158, 0.712))
    shape((252, 214, 186), (1.214, 0.505), (1.214, 0.676), (1.146, 0.676))
    shape((214, 128, 122), (1.222, 0.53), (1.288, 0.678), (1.226, 0.672))
    line((1.218, 0.49), (1.218, 0.69), width=7)
    for x in (1.141, 1.195, 1.24, 1.299):
        line((1.218, 0.495), (x, 0.689), width=2)
    for x, y, span in rng.uniform((0.52, 0.17, 0.006), (0.8, 0.33, 0.013), (7, 3)):
        line(
            (x - span, y),
            (x - span / 2, y - span / 3),
            (x, y + span / 4),
            (x + span / 2, y - span / 3),
            (x + span, y),
            width=5,
        )
    return layer.rotate(-TILT_DEG, Image.Resampling.BICUBIC).reduce(3)


def main() -> None:
    things = np.asarray(built_things()) / 255
    picture = over(landscape(), things[..., :3], things[..., 3])
    picture = over(picture, (1, 0.9, 0.6), 0.7 * np.exp(-np.hypot(X - 0.27, Y - 0.308) * 42))
    picture += rng.normal(0, 0.018, (HEIGHT, WIDTH, 1)) + rng.normal(0, 0.008, picture.shape)
    picture[rng.random((HEIGHT, WIDTH)) < 0.0006] = 1
    pixels = np.round(np.clip(picture, 0, 1) * 255).astype(np.uint8)
    Image.fromarray(pixels).save(Path(__file__).with_name("sample.jpg"), quality=88, subsampling=0)


if __name__ == "__main__":
    main()

"""The geometry of an edit in float64, written from its definition and sharing no code with the product."""

import math

import numpy as np

SUPPORT = {"linear": 1, "cubic": 2, "lanczos": 3}


def kernel(interp, offset):
    d = np.abs(offset)
    if interp == "linear":
        w = 1 - d
    elif interp == "cubic":
        w = np.where(d < 1, 1.5 * d**3 - 2.5 * d**2 + 1, -0.5 * d**3 + 2.5 * d**2 - 4 * d + 2)
    else:
        w = np.sinc(d) * np.sinc(d / 3)
    return np.where(d < SUPPORT[interp], w, 0)


def to_linear(v):
    return np.where(v <= 0.04045, v / 12.92, ((np.abs(v) + 0.055) / 1.055) ** 2.4)


def to_srgb(v):
    return np.where(v <= 0.0031308, v * 12.92, 1.055 * np.abs(v) ** (1 / 2.4) - 0.055)


def rotate(pixels, angle_deg, interp="cubic", edge="border", background=0.0, output=None, linear=False):
    """On the expanded canvas, scaled to `output` (width, height). Returns 0..1 floats, premultiplied."""
    full = 1.0 if pixels.dtype == np.float32 else np.iinfo(pixels.dtype).max
    source = pixels.reshape(*pixels.shape[:2], -1) / np.float64(full)
    height, width, channels = source.shape
    has_alpha = channels % 2 == 0
    if linear:
        source[..., : channels - has_alpha] = to_linear(source[..., : channels - has_alpha])
    source, background = premultiplied(source), premultiplied(np.broadcast_to(background, (1, 1, channels)))

    cos, sin = math.cos(math.radians(angle_deg)), math.sin(math.radians(angle_deg))
    canvas_w = math.ceil(width * abs(cos) + height * abs(sin) - 1e-6)
    canvas_h = math.ceil(width * abs(sin) + height * abs(cos) - 1e-6)
    out_w, out_h = output or (canvas_w, canvas_h)
    sx, sy = canvas_w / out_w, canvas_h / out_h
    v, u = np.mgrid[:out_h, :out_w] + 0.5
    u, v = u * sx - canvas_w / 2, v * sy - canvas_h / 2
    x, y = cos * u - sin * v + width / 2, sin * u + cos * v + height / 2

    def fetch(i, j):
        def fold(k, n):
            if edge == "repeat":
                return k % n
            return (
                np.minimum(k % (2 * n), 2 * n - 1 - k % (2 * n)) if edge == "mirror" else np.clip(k, 0, n - 1)
            )

        beyond = (edge == "border") & ((i < 0) | (i >= width) | (j < 0) | (j >= height))
        return np.where(beyond[..., None], background, source[fold(j, height), fold(i, width)])

    left, top = np.floor(x).astype(int), np.floor(y).astype(int)
    if interp == "nearest":
        return fetch(left, top)
    shrinks = max(sx, sy) > 1
    radius = math.ceil(SUPPORT[interp] * (1.5 * max(sx, sy) if shrinks else 1)) + 1
    total, weights = 0, 0
    for j in range(-radius, radius + 1):
        for i in range(-radius, radius + 1):
            dx, dy = left + i + 0.5 - x, top + j + 0.5 - y
            if shrinks:
                dx, dy = (cos * dx + sin * dy) / max(sx, 1), (cos * dy - sin * dx) / max(sy, 1)
            w = (kernel(interp, dx) * kernel(interp, dy))[..., None]
            total, weights = total + w * fetch(left + i, top + j), weights + w
    return total / weights


def premultiplied(pixels):
    if pixels.shape[2] % 2:
        return pixels
    return np.concatenate([pixels[..., :-1] * pixels[..., -1:], pixels[..., -1:]], axis=2)


def assert_matches(actual, expected, linear=False):
    """`expected` is what `rotate` returns. Within 1 level in 8 or 16 bits, and 2e-5 in floats.

    Colour is a quotient by alpha, so its allowance grows as alpha nears 0, where it cannot be seen.
    """
    is_float = actual.dtype == np.float32
    full = 1.0 if is_float else np.iinfo(actual.dtype).max
    actual = actual.reshape(*actual.shape[:2], -1).astype(np.float64)
    assert actual.shape == expected.shape
    expected, allowance = expected.copy(), np.full(expected.shape, 2e-5 if is_float else 1.0)
    colour = slice(0, 1 if expected.shape[2] <= 2 else 3)
    if expected.shape[2] % 2 == 0:
        alpha = expected[..., -1:]
        expected[..., colour] /= np.where(alpha == 0, 1, alpha)
        faintness = np.maximum(0.1 / np.maximum(np.abs(alpha), 1e-30), 1)
        allowance[..., colour] *= faintness * (
            np.maximum(np.abs(expected[..., colour]), 1) if is_float else 1
        )
    if linear:
        expected[..., colour] = to_srgb(expected[..., colour])
    expected = expected if is_float else np.clip(expected * full, 0, full)
    assert (np.abs(actual - expected) / allowance).max() <= 1

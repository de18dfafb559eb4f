"""The one resample, as a stage; and the halving that pyramids are made of."""

from __future__ import annotations

import itertools
import math

from viewer.base.geometry import Affine, Rect
from viewer.editing.sampling import Sampling
from viewer.picture.colour_transform import transform_between
from viewer.pipeline.source import Derived, Resident, Source
from viewer.pipeline.taps import taps_for
from viewer.runtime import transfer
from viewer.runtime.convert import convert_into
from viewer.runtime.device import ROWS_EACH, Device
from viewer.runtime.drivers.opencl import cl
from viewer.runtime.surface import Surface

# A filter that is longer than this many source pixels to a tap is applied in passes.
_LONGEST_FILTER = 32
# How much the first of those passes shrinks.
_FIRST_SHRINK = 4
# Wider than any filter reaches.
_MARGIN_PX = 4
# A canvas that an edge mode fills is worked through at up to this many times the source's and result's area.
_MOST_FILLED_AREA = 16


class Resampled(Derived):
    def __init__(self, upstream: Source, sampling: Sampling, *, is_draft: bool = False) -> None:
        super().__init__(upstream, sampling.grid, sampling.format, sampling.colour_space)
        is_past_images = self.device.like_gpu and max(upstream.size) > self.device.capacity.image_side
        self.is_exact = not (is_past_images and is_draft)
        """False for a draft of a picture too large for an image object: buffer reads round differently."""
        self._upstream = _InTiles(upstream) if is_past_images and not is_draft else upstream
        self._sampling = sampling
        self._taps = taps_for(sampling)
        self._transform = transform_between(upstream.colour_space, self.colour_space)
        self._sampled_format = self.format
        if self._transform or self.format.is_grey != upstream.format.is_grey:
            self._sampled_format = upstream.format.with_alpha() if self.format.has_alpha else upstream.format
        self._needs_converting = self._transform is not None or self._sampled_format != self.format
        is_plain = upstream.format == self.format and not (self._needs_converting or self._taps.is_widened)
        self._may_stay_packed = is_plain and self.format.channels == 3 and self.device.on_host
        # Pixels of 16 bytes are bound by memory, which short work-items keep busier.
        self._rows_each = 1 if self.format.device_bytes == 16 else ROWS_EACH
        self._kernels: dict[tuple[bool, bool], cl.Kernel] = {}

    def read(self, rect: Rect) -> Surface:
        held = self._held_for(rect)
        if held and self._stays_packed(held):
            result = transfer.blank(self.device, rect, self.format, 3)
        else:
            result = self.device.surface(rect, self.format)
        self._fill(held, rect, result)
        return result

    def read_into(self, rect: Rect, whole: Surface) -> None:
        self._fill(self._held_for(rect), rect, whole)

    @property
    def halo_px(self) -> int | None:
        halo_px = self._upstream.halo_px
        return halo_px and math.ceil(halo_px / self._sampling.shrink[1])

    def _held_for(self, rect: Rect) -> Surface | None:
        """The source pixels that `rect` is made from, or None if they are too many for one tile."""
        if isinstance(self._upstream, Resident):
            return self._upstream.surface
        needed = self._taps.footprint(rect, self._upstream.size)
        return self._read_upstream(needed) if rect.area <= 1 or self._upstream.fits_one_tile(needed) else None

    def _stays_packed(self, held: Surface) -> bool:
        return self._may_stay_packed and held.samples[1] == 3 and held.rect.area > 1

    def _fill(self, held: Surface | None, rect: Rect, whole: Surface) -> None:
        if held:
            self._launch(held, rect, whole)
        else:
            for half in rect.halves():
                self.read_into(half, whole)

    def _read_upstream(self, needed: Rect) -> Surface:
        upstream, (width, height) = self._upstream, self._upstream.size
        if upstream.size.rect.contains(needed):
            return upstream.read(needed)
        if upstream.fits_one_tile(upstream.size.rect) and needed.area * 4 > width * height:
            return upstream.read(upstream.size.rect)
        wrapped = self.device.surface(needed, upstream.format)
        for dx, dy in itertools.product((0, width), (0, height)):
            if (part := needed.moved(-dx, -dy).clipped(upstream.size.rect)).area:
                piece = upstream.read(part)
                transfer.paste(self.device, piece.placed(piece.rect.x + dx, piece.rect.y + dy), wrapped)
        return wrapped

    def _launch(self, held: Surface, rect: Rect, whole: Surface) -> None:
        if not self._needs_converting:
            self._sample(held, rect, whole)
            return
        # Rounded up, so that a window's changing regions can use each other's memory.
        sampled = self.device.surface(rect, self._sampled_format, 1 << (rect.area - 1).bit_length())
        self._sample(held, rect, sampled)
        convert_into(self.device, sampled, whole, self._transform)

    def _sample(self, held: Surface, rect: Rect, whole: Surface) -> None:
        device, (x, y, width, height), (left, top, pitch, _) = self.device, rect, whole.rect
        as_image = samples_images(device, held)
        is_packed = self._stays_packed(held) and whole.samples[1] == 3
        pictures = (held.samples[0], whole.samples[0]) if is_packed else (held.block, whole.block)
        region = width, height, (y - top) * pitch + x - left, pitch
        device.launch_runs(
            self._kernels.get((as_image, is_packed)) or self._load_kernel(as_image, is_packed),
            (width, height),
            transfer.as_image(device, held) if as_image else pictures[0],
            pictures[1],
            self._taps.job(self._upstream.size, held.rect, rect, region),
            rows_each=self._rows_each,
        )

    def _load_kernel(self, as_image: bool, is_packed: bool) -> cl.Kernel:
        self._kernels[as_image, is_packed] = self.device.kernel(
            *self._taps.kernel,
            SRC_CHANNELS=self._upstream.format.channels,
            SRC_BITS=8 * self._upstream.format.sample_bytes,
            DST_CHANNELS=self._sampled_format.channels,
            DST_BITS=8 * self._sampled_format.sample_bytes,
            TAPS=self._taps.width,
            WIDENED=self._taps.is_widened,
            IMAGE=as_image,
            PACKED=is_packed,
            ROWS_EACH=self._rows_each,
        )
        return self._kernels[as_image, is_packed]


class _InTiles(Derived):
    """Gives regions no larger than an image object can hold, even from a resident picture."""

    def read(self, rect: Rect) -> Surface:
        return self._upstream.read_exactly(rect)

    def fits_one_tile(self, rect: Rect) -> bool:
        return super().fits_one_tile(rect) and self._upstream.fits_one_tile(rect)


def samples_images(device: Device, surface: Surface) -> bool:
    """A GPU's texture cache suits any angle, but is slow to give 16 bytes. On a CPU, images are slow."""
    if not device.like_gpu or surface.format.device_bytes == 16:
        return False
    return surface.twin is not None or transfer.can_be_image(device, surface)


def halved(source: Source, times: int = 1) -> Source:
    for _ in range(times):
        source = _divided(source, 2, 2)
    return source


def from_level(reduced: Source, sampling: Sampling) -> Source:
    """The sampling's grid, from a picture that has been halved as often as its level says."""
    sampling = sampling.at_level(sampling.level)
    while divisors := sampling.uneven_halving:
        reduced, sampling = _divided(reduced, *divisors), sampling.divided(*divisors)
    mapping = sampling.source_from_grid
    if isinstance(mapping, Affine) and sampling.is_widened and sampling.shrink[1] > _LONGEST_FILTER:
        return _shrunk_along_slant(reduced, sampling, mapping)
    return Resampled(reduced, sampling)


def _shrunk_along_slant(source: Source, sampling: Sampling, source_from_grid: Affine) -> Source:
    """For a grid that shrinks far more one way than the other, along a slant that no halving can follow.

    One pass would cost the canvas's area, and a thin picture's canvas is mostly empty. So the picture is
    first laid along a strip, whose columns run the way that shrinks, and then the strip's height is halved.
    """
    is_filled, canvas_area = sampling.edge != "border", sampling.grid.area * math.prod(sampling.shrink)
    most_area = _MOST_FILLED_AREA * (source.size.area + sampling.grid.area)
    while is_filled and canvas_area > max(most_area, 1 << 26):
        source, source_from_grid = halved(source), Affine.scale(0.5, 0.5) @ source_from_grid
        canvas_area /= 4

    across, down = sorted(source_from_grid.stretch)
    strip_from_grid = Affine.scale(min(across, 1), down / _FIRST_SHRINK)
    if source_from_grid.stretch[0] == down:
        strip_from_grid @= Affine(xx=0, xy=1, yx=1, yy=0)
    if is_filled:
        box = strip_from_grid.bounds(sampling.grid.rect.grown(_MARGIN_PX)).grown(_MARGIN_PX)
    else:
        # A shear makes the picture's longer side level, so that the strip is no taller than the picture.
        m, (width, height) = strip_from_grid @ source_from_grid.inverse(), source.size
        shear = Affine(yx=-m.yx / m.xx if abs(m.xx) * width > abs(m.xy) * height else -m.yy / m.xy)
        strip_from_grid, box = shear @ strip_from_grid, (shear @ m).bounds(source.size.rect).grown(_MARGIN_PX)

    floats = sampling._replace(format=sampling.format.with_sample("float32"), colour_space=None)
    while True:
        strip_from_grid = Affine.shift(-box.x, -box.y) @ strip_from_grid
        source_from_strip = source_from_grid @ strip_from_grid.inverse()
        source = Resampled(source, floats._replace(source_from_grid=source_from_strip, grid=box.size))
        source_from_grid = strip_from_grid
        if abs(source_from_grid.yx) + abs(source_from_grid.yy) <= 4 * _FIRST_SHRINK:
            return Resampled(source, sampling._replace(source_from_grid=source_from_grid))
        # Unlike a pyramid's level, a halved strip gains a margin, which keeps the blur of its edges.
        strip_from_grid, floats = Affine.scale(1, 0.5) @ strip_from_grid, floats._replace(interp="linear")
        box = Rect(0, -1, box.width, box.height // 2 + 3)


def _divided(source: Source, across: int, down: int) -> Source:
    """A halving weights four pixels 1, 3, 3, 1, which aliases far less than a box."""
    size = source.size.divided(across, down)
    return Resampled(source, Sampling(Affine.scale(across, down), size, source.format, "linear"))

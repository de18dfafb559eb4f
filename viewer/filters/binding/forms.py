"""How a picture lies in a kernel's buffer or image: its channels' order, its samples' type and its rows."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

from viewer.base.errors import UsageError
from viewer.base.geometry import Size
from viewer.filters.declaration import Declaration
from viewer.filters.expression import evaluate, whole
from viewer.filters.inference.roles import Binding
from viewer.filters.settings import Layout
from viewer.filters.source.argument import INTEGER_RANGES, Argument, scalar_bytes
from viewer.picture.pixels import PixelFormat, Sample

SCALARS: dict[Sample, str] = {"uint8": "uchar", "uint16": "ushort", "float32": "float"}
_SAMPLES = {scalar: sample for sample, scalar in SCALARS.items()}
_MOST_PAD_PX, _MOST_ALIGN_BYTES = 4096, 1 << 16


@dataclass(frozen=True)
class Form:
    layout: Layout | Literal["native"]
    scalar: str
    lanes: int
    """Samples to a pixel, unused ones too."""
    white: float
    access: str = ""
    """For an image: `f`, `ui` or `i`, the ending of the functions that read and write it."""
    pad_px: int = 0
    align_bytes: int = 1

    @property
    def channels(self) -> int:
        return {"planes": 1, "gray": 1, "planar": self.lanes, "native": self.lanes}.get(
            self.layout, len(self.layout)
        )

    @property
    def is_float(self) -> bool:
        return self.scalar not in INTEGER_RANGES

    @property
    def sample_bytes(self) -> int:
        return scalar_bytes(self.scalar)

    def padded(self, size: Size) -> Size:
        return Size(size.width + 2 * self.pad_px, size.height + 2 * self.pad_px)

    def row_bytes(self, size: Size) -> int:
        tight = self.padded(size).width * self.sample_bytes * (1 if self.layout == "planar" else self.lanes)
        return tight + -tight % self.align_bytes

    def nbytes(self, size: Size) -> int:
        return (
            self.row_bytes(size) * self.padded(size).height * (self.lanes if self.layout == "planar" else 1)
        )

    def strides(self, size: Size) -> tuple[int, int, int]:
        """In samples: from pixel to pixel, from row to row, and from lane to lane within a pixel."""
        row = self.row_bytes(size) // self.sample_bytes
        return (1, row, row * self.padded(size).height) if self.layout == "planar" else (self.lanes, row, 1)

    @property
    def colour_lanes(self) -> tuple[int, int, int]:
        """The lanes that hold red, green and blue."""
        return (0, 0, 0) if self.channels == 1 else (2, 1, 0) if self.layout.startswith("bgr") else (0, 1, 2)

    @property
    def has_alpha(self) -> bool:
        return self.layout in ("rgba", "bgra")

    def surface_format(self, pixel: PixelFormat) -> PixelFormat | None:
        """The format of a surface that has the same bytes, if any has. `pixel` is the picture's."""
        if self.layout == "native":
            return pixel
        is_plain = self.scalar in _SAMPLES and not self.pad_px and self.align_bytes == 1
        is_grey = self.lanes == 1 and pixel.channels == 1
        if not is_plain or not (is_grey or (self.layout == "rgba" and self.lanes == 4)):
            return None
        found = PixelFormat(self.lanes, _SAMPLES[self.scalar])
        return found if found.full_scale == self.white else None


class Forms:
    """The forms of one filter's pictures, for one source. `names` are those that expressions may use."""

    def __init__(self, declaration: Declaration, pixel: PixelFormat, names: Mapping[str, Any]) -> None:
        self._declaration, self._pixel, settings = declaration, pixel, declaration.settings
        self._whites = [evaluate(each, names) for each in settings.white]
        if min(self._whites, default=1) <= 0:
            raise UsageError("@white must be above 0")
        self._pad_px = whole(settings.pad, names, "@pad", 0, _MOST_PAD_PX) if settings.pad else 0
        self._align_bytes = (
            whole(settings.align, names, "@align", 1, _MOST_ALIGN_BYTES) if settings.align else 1
        )
        self._result = next(b for b in reversed(declaration.bindings) if b.role == "destination")
        self._source = declaration.binding("source") or declaration.binding("previous") or self._result
        ends = self._source.argument, self._result.argument
        self.is_per_plane = settings.layout[0] == "planes" if settings.layout else all(map(_is_scalar, ends))
        # One @white is for floats and wide integers. It is for bytes only where a kernel has nothing else.
        self._is_all_narrow = all(a.samples and a.samples[0] in ("uchar", "char", "ushort") for a in ends)
        self.source = self._form(self._source, 0)
        self.result = self._form(self._result, 1)
        if declaration.is_in_place:
            if settings.layout and settings.layout[0] != settings.layout[1]:
                raise UsageError("the kernel works in place, so its source and result need one @layout")
            self.source = self.result = self._form(self._result, 0)

    @property
    def result_name(self) -> str:
        return self._result.name

    def elements(self, size: Size) -> int:
        """The length of a flat kernel's buffers, in their own elements: the shorter, where the two differ."""
        pairs = (self._source.argument, self.source), (self._result.argument, self.result)
        tight = [(a.nbytes, size.area * form.lanes * form.sample_bytes) for a, form in pairs if a.nbytes]
        return min((-(-nbytes // each) for each, nbytes in tight), default=size.area)

    def of(self, binding: Binding) -> Form:
        """The form in which `binding`, a picture or a scratch image, is given."""
        if binding.role == "destination":
            return self.result
        if binding.role == "scratch":
            access = self._access(binding)
            return Form("rgba", {"f": "float", "ui": "uint", "i": "int"}[access], 4, 1, access)
        if binding is self._source:
            return self.source
        return self._form(binding, 0, is_set=binding.argument.type == self._source.argument.type)

    def _form(self, binding: Binding, side: int, *, is_set: bool = True) -> Form:
        """`side` is 0 for an input and 1 for the result. Unless `is_set`, only the type tells the layout."""
        argument, pixel, layouts = binding.argument, self._pixel, self._declaration.settings.layout
        if argument.type == "pixel":
            return Form("native", SCALARS[pixel.sample], pixel.lanes, pixel.full_scale)
        layout = layouts[side] if layouts and is_set else None
        white = self._whites[-side] if self._whites else None
        pad_px = self._pad_px if is_set and not side else 0
        if argument.is_image:
            access = self._access(binding)
            if access == "f":
                scalar = "float" if white not in (None, 1) else SCALARS[pixel.sample]
                white = white if scalar == "float" else None
            else:
                scalar = "int" if access == "i" else "uint" if (white or 0) > 255 else "uchar"
            return Form(layout or "rgba", scalar, 4, white or _usual_white(scalar), access, pad_px)

        scalar, count = argument.samples or (SCALARS[pixel.sample], 1)
        scalar = "uchar" if scalar == "char" else scalar  # Hosts hand over a file's bytes, whatever the sign.
        if scalar in ("uchar", "ushort") and len(self._whites) == 1 and not self._is_all_narrow:
            white = None
        layout = layout or _layout_of_type(argument, self.is_per_plane)
        if layout in ("planes", "gray", "planar"):
            lanes = 3 if layout == "planar" and not pixel.is_grey else 1
        elif scalar in ("int", "uint") and count == 1 and white is None:
            scalar, lanes = "uchar", 4
        else:
            lanes = max(count if count <= 4 else 0, len(layout))
        align_bytes = self._align_bytes if is_set else 1
        form = Form(layout, scalar, lanes, white or _usual_white(scalar), "", pad_px, align_bytes)
        if align_bytes % form.sample_bytes and form.sample_bytes % align_bytes:
            raise UsageError(f"@align {align_bytes} would part a {scalar} between rows")
        return form

    def _access(self, binding: Binding) -> str:
        usage = next(each.usage for each in self._declaration.passes if binding in each.bindings)
        return usage.image_access(binding.argument.name)


def in_floats(form: Form) -> Form:
    """An image's form with float samples, which hide no NaN. The kernel cannot tell the difference."""
    return replace(form, scalar="float", white=1) if form.access == "f" and not form.is_float else form


def _is_scalar(argument: Argument) -> bool:
    return argument.type == "sample" or (argument.samples is not None and argument.samples[1] == 1)


def _usual_white(scalar: str) -> float:
    return 65535 if scalar == "ushort" else 255 if scalar in INTEGER_RANGES else 1


def _layout_of_type(argument: Argument, is_per_plane: bool) -> Layout:
    count = sum(field.length for field in argument.fields)
    if count not in (3, 4):
        return "planes" if is_per_plane else "gray"
    is_blue_first = argument.fields[0].path.lower().startswith((".b", ".rgbtblue", ".rgbblue"))
    return ("bgr" if count == 3 else "bgra") if is_blue_first else "rgb" if count == 3 else "rgba"

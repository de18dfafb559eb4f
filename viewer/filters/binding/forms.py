"""Chooses the form of each of a filter's pictures, from its argument's type and the settings."""

from __future__ import annotations

from viewer.base.errors import UsageError
from viewer.base.geometry import Size
from viewer.filters.binding.call import FilterCall
from viewer.filters.binding.form import SCALARS, Form
from viewer.filters.expression import evaluate, whole
from viewer.filters.inference.roles import Binding
from viewer.filters.settings import Layout
from viewer.filters.source.argument import INTEGER_RANGES, Argument

_MOST_PAD_PX, _MOST_ALIGN_BYTES = 4096, 1 << 16


class Forms:
    """The forms of one filter's pictures, for one source."""

    def __init__(self, call: FilterCall) -> None:
        declaration, pixel, names = call.declaration, call.source.format, call.names()
        self._sample_of = {name: picture.format.sample for name, picture in call.pictures.items()}
        self._declaration, self._pixel, settings = declaration, pixel, declaration.settings
        self._whites = [evaluate(each, names) for each in settings.white]
        if min(self._whites, default=1) <= 0:
            raise UsageError("@white must be above 0")
        self._pad_px = whole(settings.pad, names, "@pad", 0, _MOST_PAD_PX) if settings.pad else 0
        self._aligns_bytes = [whole(each, names, "@align", 1, _MOST_ALIGN_BYTES) for each in settings.align]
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
                scalar = (
                    "float"
                    if white not in (None, 1)
                    else SCALARS[self._sample_of.get(binding.name, pixel.sample)]
                )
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
        align_bytes = self._aligns_bytes[-side] if is_set and self._aligns_bytes else 1
        form = Form(layout, scalar, lanes, white or _usual_white(scalar), "", pad_px, align_bytes)
        if align_bytes % form.sample_bytes and form.sample_bytes % align_bytes:
            raise UsageError(f"@align {align_bytes} would part a {scalar} between rows")
        return form

    def _access(self, binding: Binding) -> str:
        usage = next(each.usage for each in self._declaration.passes if binding in each.bindings)
        return usage.image_access(binding.argument.name)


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

"""The buffers and images of one run of a filter, which its passes share by name."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from viewer.base.errors import LimitError, UsageError
from viewer.base.geometry import Size
from viewer.filters.binding import packing
from viewer.filters.binding.call import FilterCall
from viewer.filters.binding.fences import Extent, Fenced, fill_bytes
from viewer.filters.binding.form import Form
from viewer.filters.binding.forms import Forms
from viewer.filters.binding.held import Held
from viewer.filters.expression import whole
from viewer.filters.inference.roles import Binding
from viewer.runtime import transfer
from viewer.runtime.convert import convert
from viewer.runtime.device import Device
from viewer.runtime.memory import Block
from viewer.runtime.surface import Surface


class Allocator:
    """Gives a user's kernel private buffers with margins. A trusted built-in filter needs none."""

    destination_fill = 0
    """The byte that a destination starts from."""
    is_blank = False
    """Pictures are not copied in, since only the kernel's addresses are of interest."""

    def __init__(self, device: Device, *, is_trusted: bool = False) -> None:
        self.device, self.is_trusted = device, is_trusted

    def buffer(self, extent: Extent, *, is_destination: bool = False) -> Fenced:
        if self.is_trusted:
            block = self.device.buffer(extent.nbytes)
            return Fenced(extent, block, block)
        return Fenced.new(self.device, extent)


class Memory:
    def __init__(self, allocator: Allocator, call: FilterCall, forms: Forms, plane: int) -> None:
        self.held: dict[tuple[str, Form | None], Held] = {}
        self._allocator, self._device = allocator, allocator.device
        self._call, self._forms, self._plane = call, forms, plane

    def get(self, binding: Binding, names: Mapping[str, Any]) -> Held:
        """What `binding` is given, made at its first use. `names` serve a scratch buffer's count."""
        is_plain_scratch = binding.role == "scratch" and not binding.argument.is_image
        key = binding.name, (form := None if is_plain_scratch else self._forms.of(binding))
        if key not in self.held:
            self.held[key] = self._new(binding, form, names)
        return self.held[key]

    def snapshot(self, held: Held, into: Held | None) -> Held:
        """A copy of `held` as it now stands, `into` an earlier snapshot of the same if there is one."""
        if into is None and held.fenced:
            fenced = self._allocator.buffer(held.fenced.extent)
            into = Held(fenced.inner, fenced, held.form, held.size)
        elif into is None:
            assert held.form
            assert held.size
            into = Held(packing.new_image(self._device, held.form, held.size), None, held.form, held.size)
        self._copy(into, held)
        return into

    def feed_back(self, source: Held, result: Held) -> None:
        """Make the `result` of a pass the `source` of its next repeat. `source` must be a private copy."""
        if source.size != result.size:
            raise UsageError("a pass that is repeated takes its result for its source, so they need one size")
        if source.form == result.form:
            self._copy(source, result)
        elif not self._allocator.is_blank:
            assert result.form
            call = self._call
            picture = packing.unpack(
                self._device, [self.as_buffer(result)], result.form, call.result_rect, call.source
            )
            self._fill(source, picture)

    def as_buffer(self, held: Held) -> Block:
        """The bytes of a buffer or an image."""
        if held.fenced or not (held.form and held.form.access and held.size):
            return held.block
        block = self._device.buffer(held.form.nbytes(held.size))
        packing.copy_pixels(self._device, block, held.block, held.form.padded(held.size))
        return block

    def keep(self) -> None:
        """Leave the `@buffer ... keep`s for the next frame."""
        settings, after = self._call.declaration.settings, self._call.moment.after
        for (name, _), held in self.held.items():
            if after and (scratch := settings.scratch(name)) and scratch.is_kept:
                after.kept[name, self._plane] = held

    def _new(self, binding: Binding, form: Form | None, names: Mapping[str, Any]) -> Held:
        call, allocator, (argument, role, name) = self._call, self._allocator, binding
        if role == "scratch":
            return self._scratch(binding, form, names)
        assert form
        if role == "destination" and not call.declaration.is_in_place:
            held = self._picture(binding, form, call.result_rect.size)
            if not (allocator.is_trusted or allocator.is_blank):
                self._clear(held, allocator.destination_fill)
            return held
        picture = {"source": call.source, "destination": call.source, "previous": call.previous}.get(role)
        picture = picture or call.pictures[name]
        if role in ("destination", "previous") and picture.size != call.result_rect.size:
            raise UsageError(
                f"{name!r} starts as the source, so output=WxH cannot give the result another size"
            )
        is_written = any(b.name == name and b.argument.is_writable for b in call.declaration.bindings)
        # A second picture of pixel.h's type is given in the source's format.
        same = form.surface_format(call.source.format if form.layout == "native" else picture.format)
        if same and not (is_written or allocator.is_blank):
            if form.access == "f":
                self._check_image(picture.size)
                return Held(
                    transfer.as_image(self._device, convert(self._device, picture, same)),
                    None,
                    form,
                    picture.size,
                )
            if allocator.is_trusted and not argument.is_image:
                return Held(convert(self._device, picture, same).block, None, form, picture.size)
        held = self._picture(binding, form, picture.size)
        if not allocator.is_blank:
            self._fill(
                held, convert(self._device, picture, same) if form.layout == "native" and same else picture
            )
        return held

    def _scratch(self, binding: Binding, form: Form | None, names: Mapping[str, Any]) -> Held:
        call, name = self._call, binding.name
        scratch = call.declaration.settings.scratch(name)
        assert scratch
        if form:
            held = self._picture(binding, form, call.source.size)
        else:
            pixel = call.source.format
            each = binding.argument.nbytes or (
                pixel.device_bytes if binding.argument.type == "pixel" else pixel.sample_bytes
            )
            most = self._device.capacity.allocation_bytes // each
            nbytes = each * whole(scratch.elements or "0", names, f"@buffer {name}", 1, most)
            row_bytes = each * call.source.size.width if nbytes >= each * call.source.size.area else nbytes
            fenced = self._allocator.buffer(Extent(name, nbytes, row_bytes, each))
            held = Held(fenced.inner, fenced)
        last = call.moment.before and call.moment.before.kept.get((name, self._plane))
        extents = [each and each.fenced and each.fenced.extent for each in (last, held)]
        if last and (last.form, last.size, extents[0]) == (held.form, held.size, extents[1]):
            self._copy(held, last)
        else:
            self._clear(held, 0)
        return held

    def _picture(self, binding: Binding, form: Form, size: Size) -> Held:
        """Uninitialised room for a picture."""
        if form.access:
            self._check_image(form.padded(size))
            return Held(packing.new_image(self._device, form, size), None, form, size)
        each = binding.argument.nbytes or form.lanes * form.sample_bytes
        extent = Extent(binding.name, form.nbytes(size), form.row_bytes(size), each)
        fenced = self._allocator.buffer(extent, is_destination=binding.role == "destination")
        if form.align_bytes > 1 and not self._allocator.is_blank:
            fenced.fill_inner(self._device, 0)  # The bytes between rows must not differ from run to run.
        return Held(fenced.inner, fenced, form, size)

    def _check_image(self, size: Size) -> None:
        if max(size) > (side := self._device.capacity.image_side):
            raise LimitError(
                f"{self._call.declaration.path}: {size} is over this device's limit of {side} "
                "a side for images; declare @reach, so that the kernel can run on tiles"
            )

    def _fill(self, held: Held, picture: Surface) -> None:
        assert held.form
        block = self._device.buffer(held.form.nbytes(picture.size)) if held.form.access else held.block
        plane = None if self._call.source.format.is_grey else self._plane
        packing.pack(self._device, picture, held.form, plane, block)
        if held.form.access:
            packing.copy_pixels(self._device, held.block, block, held.form.padded(picture.size))

    def _clear(self, held: Held, byte: int) -> None:
        if held.fenced:
            held.fenced.fill_inner(self._device, byte)
        elif held.form and held.size:
            block = self._device.buffer(held.form.nbytes(held.size))
            fill_bytes(self._device, block, byte)
            packing.copy_pixels(self._device, held.block, block, held.form.padded(held.size))

    def _copy(self, to: Held, source: Held) -> None:
        if to.fenced:
            packing.copy_bytes(self._device, to.block, source.block, to.fenced.extent.nbytes)
        elif to.form and to.size:
            packing.copy_pixels(self._device, to.block, source.block, to.form.padded(to.size))

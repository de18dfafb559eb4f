"""Where a kernel's code leaves its layout or launch in doubt, names the setting that settles it."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator, Sequence

from viewer.base.errors import UsageError
from viewer.filters.inference.data_flow import INTEGER_TYPE, flow_of
from viewer.filters.inference.indexing import Indexing
from viewer.filters.passes import Pass
from viewer.filters.settings import Settings
from viewer.filters.source.syntax import Node

_PICTURE_ROLES = ("source", "destination", "previous")


def check_layout(passes: Sequence[Pass], settings: Settings) -> None:
    """Refuse a picture whose type does not tell its layout, and a layout that cannot apply to the type."""
    for each in passes:
        for argument, role, name in each.bindings:
            subject = f"kernel {each.kernel} takes {name!r} as {argument}"
            scratch = settings.scratch(name) if role == "scratch" else None
            if scratch and not (argument.is_image or scratch.elements):
                raise UsageError(
                    f"{subject}, so @buffer {name} needs a count of elements, such as width*height"
                )
            if role in ("scratch", "local") and not (argument.is_plain_picture or argument.nbytes):
                raise UsageError(f"{subject}, whose size is not known")
            if role not in _PICTURE_ROLES:
                continue
            if argument.type == "pixel" and (
                settings.layout or settings.white or settings.pad or settings.align
            ):
                raise UsageError(
                    f"{subject}, the picture's own, so @layout, @white, @pad and @align do not apply"
                )
            if argument.is_image and settings.layout and settings.layout[role == "destination"] == "planar":
                raise UsageError(
                    f"{subject}, which cannot be planar; @layout takes the source's, then the result's"
                )
            if settings.layout or not argument.samples:
                continue
            scalar, lanes = argument.samples
            if lanes == 1 and scalar in ("int", "uint", "long", "ulong"):
                raise UsageError(
                    f"{subject}; say what an element holds: @layout=rgba or bgra for a packed pixel, "
                    "@layout=gray or planes for one sample, or @layout=rgb,@white=255 for samples in turn"
                )
            if lanes not in (1, 3, 4):
                raise UsageError(f"{subject}; say how the samples lie with @layout, and give the @launch")


def doubts_from_code(passes: Sequence[Pass], settings: Settings) -> Iterator[str]:
    yield from _lost_work(passes, settings)
    for each in passes:
        is_planar = settings.layout and "planar" in settings.layout
        if (
            each.usage.uses_third_id
            and len(each.setting.launch) < 3
            and not (is_planar or each.setting.launch)
        ):
            yield (
                "asks for a third id, which is always 0; if that is the channel, set @layout=planar, "
                "or else give the sizes with '@launch=X Y Z'"
            )
        yield from _image_doubts(each)
        source = each.binding("source") or each.binding("destination")
        reads_floats = (
            source and source.argument.is_buffer and source.argument.type.startswith(("float", "double"))
        )
        if reads_floats and not settings.white and _has_levels(each):
            yield "has the number 255, but its floats have white at 1; set @white=255, or else @white=1"
        if settings.layout:
            continue
        pictures = [binding.argument for binding in each.bindings if binding.role in _PICTURE_ROLES]
        for argument in filter(lambda a: a.is_structure, pictures):
            order = "".join(field.path[1].lower() for field in argument.fields)
            if set("rgb") <= set(order) and not order.startswith(("rgb", "bgr")):
                yield (
                    f"has the fields of {argument.name!r} in the order {order}, but they are given in turn "
                    "as red, green, blue and alpha; @layout=rgba or bgra accepts that"
                )
        scalars = [a for a in pictures if a.samples and a.samples[1] == 1]
        if not each.setting.launch and (
            steps := {
                step
                for a in scalars
                for step in Indexing(each.usage.code).pixel_steps(a.name, is_flat=each.shape == "flat")
            }
        ):
            layout = "rgba" if steps == {"4"} else "rgb"
            yield (
                f"takes its samples {min(steps)} at a time, but is given one channel; if it expects "
                f"interleaved channels set @layout={layout}, or else @layout=planes"
            )
        elif scalars and any(a.is_image for a in pictures):
            yield (
                f"has one sample to a pixel in {scalars[0].name!r} and an RGBA image beside it; "
                "if it works on one "
                "channel set @layout=planes or @layout=gray, or else say both, as in '@layout=rgba gray'"
            )


def _image_doubts(each: Pass) -> Iterator[str]:
    code = each.usage.code
    if "_image" not in code:
        return
    flow = flow_of(code)
    calls = [node for node in flow.nodes if len(node.parts) == 3 and node not in flow.declarators]
    places = [node.parts[2] for node in calls if node.head.startswith("read_image")]
    is_whole = places and all(at.head in flow.integers or INTEGER_TYPE.fullmatch(at.head) for at in places)
    if is_whole and set(re.findall(r"CLK_NORMALIZED_COORDS_(\w+)", code)) == {"TRUE"}:
        yield (
            "reads at whole coordinates through a normalised sampler, which only some drivers forgive; "
            "set @define=CLK_NORMALIZED_COORDS_TRUE=0"
        )
    written = flow.feeding(*(node.parts[1] for node in calls if node.head.startswith("write_image")))
    is_scaled = any(
        n.head == "*" and any(flow.plain(p).head == "get_global_id" for p in n.parts) for n in written
    )
    if is_scaled and not each.setting.launch:
        yield (
            "writes at a multiple of its ids, so a work-item is not one pixel; give the @launch, "
            "and output=WxH if the result has another size"
        )


def _has_levels(each: Pass) -> bool:
    """Whether the code has the number 255, other than to scale samples up, which shows that white is 1."""
    flow = flow_of(each.usage.code)

    def is_255(node: Node) -> bool:
        return re.fullmatch(r"255(?:\.0*)?[fF]?", node.head) is not None

    products = (node.parts for node in flow.nodes if node.head == "*" and len(node.parts) == 2)
    is_scaled_up = any(
        is_255(flow.plain(factor)) and not any(map(is_255, flow.feeding(other)))
        for parts in products
        for factor, other in (parts, parts[::-1])
    )
    return any(map(is_255, flow.nodes)) and not is_scaled_up


def _lost_work(passes: Sequence[Pass], settings: Settings) -> Iterator[str]:
    """Kernels that each take `src` and `dst` are seldom meant to share them."""
    both = [
        (each, result)
        for each in passes
        if each.binding("source") and (result := each.binding("destination"))
    ]
    for (first, written), (later, again) in itertools.pairwise(both):
        argument, source = again.argument, later.binding("source")
        is_unread = argument.is_writable and (
            argument.is_image or Indexing(later.usage.code).is_only_assigned(argument.name)
        )
        if is_unread and source and not settings.destination:
            count = " width*height" * (not argument.is_image)
            yield (
                f"has {later.kernel} write over the result of {first.kernel}, unread; to chain them, set "
                f"'@buffer tmp{count}', '@pass {first.kernel} {written.argument.name}=tmp' and "
                f"'@pass {later.kernel} {source.argument.name}=tmp'; or name the @destination that they share"
            )

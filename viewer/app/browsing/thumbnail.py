"""Makes one thumbnail, with the kernels of any other picture."""

from __future__ import annotations

from pathlib import Path

from viewer.base import budget
from viewer.base.geometry import Affine, Size
from viewer.editing import screen_edits
from viewer.editing.edit import Edit, fitted
from viewer.editing.layout import Layout
from viewer.editing.sampling import Sampling
from viewer.engine.frames import frame_source
from viewer.engine.stages import FilterLibrary
from viewer.filters import catalog
from viewer.media.folders import head_of
from viewer.media.opening import open_input
from viewer.media.picture_file import PictureFile
from viewer.media.read_options import ReadOptions
from viewer.media.reading import identify
from viewer.picture.colour import ColourSpace
from viewer.picture.frame import Frame
from viewer.picture.pixels import Pixels
from viewer.pipeline.chain import filtered
from viewer.pipeline.colour.conversion import deepened
from viewer.pipeline.colour.display import Display, Displayed
from viewer.pipeline.colour.shown_range import FULL_SCALE, known_range, measured_range
from viewer.pipeline.download import to_array
from viewer.pipeline.measuring.skew import levelled
from viewer.pipeline.measuring.value_spread import ValueSpread
from viewer.pipeline.resample import from_level, halved
from viewer.runtime.device import Device

MOST_DECODING_BYTES = 2 << 30
"""As a batch reckons memory, at 16 bytes a pixel. A larger picture gets no thumbnail."""


def decoded(path: Path, options: ReadOptions, edit: Edit) -> Frame:
    """The file's quick preview, unless the edit counts in the pixels of the full picture."""
    steps = _built_in(edit).active_filters
    has_lengths = any("pixels" in each.flags for step in steps for each in step.declaration().parameters)
    has_halo = any(step.declaration().halo_px(step.params) != 0 for step in steps)
    with budget.ceiling(MOST_DECODING_BYTES):
        if not (edit.crop or edit.perspective or has_lengths or has_halo or options.given) and identify(
            head_of(path)
        ):
            with PictureFile(path) as file:
                if preview := file.preview():
                    return preview
        with open_input(path, options) as opened:
            return opened.frame


def thumbnail(device: Device, frame: Frame, edit: Edit, box: Size, monitor: ColourSpace) -> Pixels:
    """The edited picture within `box`, as 8-bit RGB or RGBA. Filters run on a reduced copy if they can."""
    source, edit = frame_source(device, frame), _built_in(edit)
    edit = screen_edits.made_valid(levelled(source, (), edit), source.size)
    stages, layout = FilterLibrary(device).stages(edit), Layout.of(edit, source.size)
    sampling = Sampling.for_export(edit, layout, source.format, source.colour_space)
    (width, height), mapping, metadata = layout.output, layout.source_from_output, frame.metadata
    if metadata.pixel_aspect != 1 and isinstance(mapping, Affine):
        width = max(round(width * metadata.moved(mapping).pixel_aspect), 1)
    sampling = sampling.shrunk_to(fitted(Size(width, height), str(box)))
    level, picture = sampling.level, deepened(source, edit)
    if any(stage.pictures for stage in stages):
        picture = halved(filtered(picture, stages, linear=edit.linear), level)
    else:
        shrunk = [stage.shrunk(1 << level) for stage in stages]
        picture = filtered(halved(picture, level), shrunk, linear=edit.linear)
    result = from_level(picture, sampling)
    ends = known_range(source, None, metadata, is_yuv=bool(frame.yuv))
    if edit.colour_space or (source.format.is_float and not result.format.is_float):
        ends = FULL_SCALE
    ends = ends or measured_range(ValueSpread(source, metadata.no_data), None)
    no_data = metadata.no_data and metadata.no_data / source.format.full_scale
    display = Display(result.format, result.colour_space, ends, no_data=no_data, monitor=monitor)
    return to_array(Displayed(result, display))


def _built_in(edit: Edit) -> Edit:
    """A user's kernel is left out: it runs only on a picture that it has passed a trial for."""
    return edit.replace(filters=[step for step in edit.active_filters if catalog.is_built_in(step.name)])

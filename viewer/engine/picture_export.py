"""Renders an input to one picture, to a file of all its pages or frames, or to numbered pictures."""

from __future__ import annotations

import contextlib
import functools
import math
import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from viewer.base import notices
from viewer.base.errors import FileError, UsageError, printable
from viewer.base.geometry import Affine, Size
from viewer.editing.edit import Edit
from viewer.editing.layout import Layout, filtered_size
from viewer.engine.clip_export import Progress
from viewer.engine.fitting import fitted
from viewer.engine.frames import frame_source, read_for
from viewer.engine.overlap import frames_in_flight, read_ahead, write_behind
from viewer.engine.timeline import Playthrough
from viewer.media.files import check_writable
from viewer.media.losses import Holding, Losses
from viewer.media.metadata import carrying
from viewer.media.opening import Opened
from viewer.media.video.numbered import NumberedClip, Numbering
from viewer.media.write_options import WriteOptions
from viewer.media.writers import Writer
from viewer.media.writing import check_destination, check_fits, write_frames, writer_of
from viewer.picture.frame import Frame
from viewer.picture.metadata import Metadata
from viewer.pipeline.chain import Stage
from viewer.pipeline.colour.shown_range import colour_mapped
from viewer.pipeline.measuring.skew import levelled
from viewer.pipeline.no_data import edited_with_gaps, rescaled
from viewer.pipeline.source import Source
from viewer.runtime.device import Device
from viewer.runtime.drivers.opencl import driver_errors
from viewer.runtime.priority import stop_if_asked


@dataclass
class PictureExport:
    device: Device
    opened: Opened
    stages: tuple[Stage, ...]
    edit: Edit
    output: Path
    writing: WriteOptions
    progress: Progress
    device_turn: contextlib.AbstractContextManager[object]
    """Held while a frame is on the device, and not while it is decoded or encoded."""

    def __post_init__(self) -> None:
        self._losses = Losses(self.output, self.opened.path, self.opened.holdings)
        options = self.opened.options
        # What the user did not choose, the user has left out.
        chosen = {
            "frames": options.frame,
            "reduced": options.frame,
            "planes": options.at,
            "layers": options.layer,
        }
        self._losses.settle(*(key for key, choice in chosen.items() if choice is not None))
        self._losses.settle(*carrying.settled_keys(self.writing.strip))
        if self.opened.frame.gain_map:
            self._losses.settle("gain map")

    def _catch_up(self) -> None:
        """Before any frame is read ahead, since a filter with a memory first reads the earlier frames."""
        with self.device_turn, driver_errors():
            self._playthrough = Playthrough(self.device, self.opened, self.stages, self.edit)

    def to_file(self) -> Callable[[], None]:
        """Returns the rest of the work, for which a single picture no longer needs its source in memory."""
        check_destination(self.output, force=self.writing.force)
        opened, output, writing, losses = self.opened, self.output, self.writing, self._losses
        if isinstance(opened.clip, NumberedClip):
            _refuse_any_read([output], opened.clip.paths)
        is_sequence = self._keeps_frames(writer_of(output))
        if is_sequence or (opened.options.frames is not None and opened.frame_count == 1):
            losses.settle("frames")
        elif opened.is_whole_clip:
            losses.advise("frames", self._frames_remedy())
        losses.guard_source()
        self._catch_up()
        if is_sequence:
            with self._decoded(opened.frames()) as frames:
                write_frames(
                    output, self._pages(frames), writing, losses, count=opened.frame_count, axes=self._axes
                )
            return losses.warn
        frame, coded = self._turned_jpeg() or (self._rendered(opened.frame), None)
        self._release_source()

        def encode() -> None:
            write_frames(output, iter([frame]), writing, losses, coded=coded)
            losses.warn()

        return encode

    def to_numbered(self, numbering: Numbering) -> None:
        """What a cut-off clip has is written, and then a FileError says so."""
        opened, force, done = self.opened, self.writing.force, 0
        first, total = opened.frame.index, opened.frame_count
        check_destination(numbering.path(first), force=force)
        taken = [numbering.path(n) for n in numbering.taken() if first <= n < first + (total or math.inf)]
        for path in taken:
            check_writable(path, force=force)
        _refuse_any_read(taken, opened.clip.paths if isinstance(opened.clip, NumberedClip) else [opened.path])
        self._losses.settle("frames", "reduced")
        self._catch_up()
        faults: list[FileError] = []

        def until_fault() -> Iterator[Frame]:
            try:
                yield from opened.frames()
            except FileError as error:
                faults.append(error)

        threads = os.cpu_count() or 1
        with notices.anew(), self._decoded(until_fault()) as frames, write_behind(threads) as submit:
            for frame in frames:
                path, result = numbering.path(frame.index), iter([self._rendered(frame)])
                submit(functools.partial(write_frames, path, result, self.writing, self._losses))
                done += 1
        self._losses.warn()
        if faults:
            count = f"{done} frames before that are" if done > 1 else "frame before that is"
            raise FileError(f"{faults[0]}\nThe {count} in {printable(self.output)}") from faults[0]

    def _keeps_frames(self, writer: Writer) -> bool:
        """An input keeps its frames in its own format, in a GIF, and wherever the user asks for them."""
        opened = self.opened
        if not (writer.sequence and opened.clip and opened.is_whole_clip and opened.frame_count != 1):
            return False
        source_format = opened.frame.metadata.file_format.removesuffix(" archive")
        if opened.options.frames is not None or source_format == writer.name:
            return True
        if self.writing.keeps_frames and source_format and writer.sequence == "pages":
            return True  # A DICOM's cine loop, too.
        kind = "pages" if opened.clip.has_pages else "animation"
        is_copy = self.writing.keeps_frames and bool(source_format)
        return kind == writer.sequence and (writer.name == "GIF" or is_copy)

    def _frames_remedy(self) -> str:
        if writer_of(self.output).sequence:
            return "--frames all keeps every one"
        numbered = printable(f"{self.output.stem}-%d{self.output.suffix}")
        return f"a name such as {numbered} saves a file for each"

    @property
    def _axes(self) -> dict[str, int]:
        """The axes of a stack that is saved whole."""
        stack, fixed = self.opened.stack, self.opened.options.plane_at
        axes = {axis: n for axis, n in stack.lengths.items() if axis not in fixed} if stack else {}
        return axes if math.prod(axes.values()) == self.opened.frame_count else {}

    @contextlib.contextmanager
    def _decoded(self, frames: Iterator[Frame]) -> Iterator[Iterator[Frame]]:
        """`frames`, decoded ahead and counted."""

        def counted(ahead: Iterator[Frame]) -> Iterator[Frame]:
            self.progress(0, self.opened.frame_count)
            for done, frame in enumerate(ahead, 1):
                yield frame
                self.progress(done, self.opened.frame_count)

        if self.opened.clip:
            with self.device_turn, driver_errors():
                read_for(self.device, self.opened.clip)
        first = self.opened.frame
        with read_ahead(frames, frames_in_flight(first.size.area * first.format.device_bytes)) as ahead:
            yield counted(ahead)

    def _pages(self, frames: Iterator[Frame]) -> Iterator[Frame]:
        clip, first = self.opened.clip, self.opened.frame
        if clip and not clip.has_pages and writer_of(self.output).sequence == "pages":
            self._losses.add(Holding("timing", "the frames' timing"))
        for frame in frames:
            if frame is first or not frame.metadata.is_reduced:
                try:
                    yield self._rendered(frame, is_sequence=True)
                except UsageError as error:  # Such as a crop that lies outside a smaller page.
                    noun = "page" if clip and clip.has_pages else "frame"
                    raise UsageError(f"{self.opened.name}: {noun} {frame.index}: {error}") from error
        for holding in clip.holdings if clip else ():  # A later page may hold what the first did not.
            if holding not in self.opened.holdings:
                self._losses.add(holding)
        self._release_source()

    def _rendered(self, frame: Frame, *, is_sequence: bool = False) -> Frame:
        writing, no_data = self.writing, frame.metadata.no_data
        writer = writer_of(self.output).for_job(is_sequence, writing.quality)
        with self.device_turn, driver_errors():
            stop_if_asked()
            source = frame_source(self.device, frame)
            stages = self._playthrough.at(frame)
            edit = self._levelled(source, stages, frame)
            picture = edited_with_gaps(source, stages, edit, no_data)
            check_fits(self.output, picture.size)
            shown = colour_mapped(
                picture, source, writing.colormap, writing.value_range, frame.metadata, is_yuv=bool(frame.yuv)
            )
            result = fitted(shown, frame, writer, self._losses)
        if no_data is not None:
            no_data = rescaled(no_data, frame.format, picture.format) if shown is picture else None
        return replace(result, metadata=replace(_moved(frame, edit, self._losses), no_data=no_data))

    def _levelled(self, source: Source, stages: tuple[Stage, ...], frame: Frame) -> Edit:
        """Each page has an angle of its own. An animation keeps its first frame's, and so one size."""
        if self.opened.clip and self.opened.clip.has_pages:
            return levelled(source, stages, self.edit, f"{self.opened.name}: page {frame.index}")
        self.edit = levelled(source, stages, self.edit, self.opened.name)
        return self.edit

    def _turned_jpeg(self) -> tuple[Frame, bytes] | None:
        """For a JPEG that is only flipped or turned: a frame that describes the result, and its data."""
        edit, frame, writing = self.edit, self.opened.frame, self.writing
        changes = (
            *(writing.quality, writing.colormap, writing.value_range, frame.gain_map, self.stages),
            *(edit.rotate % 90, edit.auto_rotate, edit.perspective, edit.colour_space),
            edit.depth and str(edit.depth) != "8",
        )
        if any(changes) or not frame.metadata.jpeg_data or writer_of(self.output).name != "JPEG":
            return None
        mapping, output = _source_from_result(edit, frame.size), Layout.of(edit, frame.size).output
        if not mapping or mapping.stretch != (1, 1) or mapping.bounds(output.rect) != frame.size.rect:
            return None
        from viewer.media.writers.jpeg_turns import turned

        if not (coded := turned(frame.metadata.jpeg_data, mapping, self._losses)):
            return None
        shaped = frame.pixels if mapping.xx else frame.pixels.swapaxes(0, 1)
        return replace(frame, content=shaped, metadata=_moved(frame, edit, self._losses)), coded

    def _release_source(self) -> None:
        """Windows replaces no file that is open."""
        if self._losses.replaces_source:
            self.opened.close()


def _refuse_any_read(outputs: Iterable[Path], sources: Iterable[Path | None]) -> None:
    read = {os.path.realpath(path) for path in sources if path}
    for path in outputs:
        if os.path.realpath(path) in read:
            raise FileError(f"{printable(path)}: is read by this save; choose another name")


def _source_from_result(edit: Edit, size: Size) -> Affine | None:
    """None if a perspective makes the mapping other than affine."""
    layout = Layout.of(edit, filtered_size(edit, size))
    mapping = layout.source_from_output
    return Affine.onto(size.rect, layout.source) @ mapping if isinstance(mapping, Affine) else None


def _moved(frame: Frame, edit: Edit, losses: Losses) -> Metadata:
    """The frame's metadata, with the resolution and the place on the map that the result has."""
    metadata = frame.metadata
    if not (metadata.resolution or metadata.georeference):
        return metadata
    if metadata.pixel_aspect != 1 and edit.rotate % 90:
        losses.change("pixels that are not square were turned as if they were, which shears the picture")
    if mapping := _source_from_result(edit, frame.size):
        return metadata.moved(mapping)
    what = "place on the map" if metadata.georeference else "resolution"
    losses.add(Holding("geometry", f"the {what}, which a perspective makes untrue"))
    return replace(metadata, resolution=None, georeference=None)

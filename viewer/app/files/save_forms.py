"""Save As, and the export of several files."""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path

from viewer.app.files.copies import copy_path
from viewer.app.files.dialog import FolderDialog
from viewer.app.files.form import Form, Row
from viewer.app.files.jobs import Batch, can_read_again
from viewer.app.files.navigation import Files
from viewer.app.files.saving import Saver
from viewer.app.pane.document import Document
from viewer.app.workspace import Workspace
from viewer.base import resources
from viewer.base.errors import FileError, UsageError, printable
from viewer.base.values import as_integer
from viewer.editing.edit import Edit, EditOptions
from viewer.editing.layout import Layout
from viewer.media.files import check_writable, free_name
from viewer.media.read_options import FrameRange
from viewer.media.video.containers.structure import MUXERS
from viewer.media.video.numbered import Numbering
from viewer.media.video.writing import holds_yuv
from viewer.media.write_options import STRIPS, WriteOptions
from viewer.media.writers import WRITERS
from viewer.media.writing import WRITABLE_SUFFIXES, check_destination, writer_of
from viewer.picture.colormap import ValueRange

_PICTURES = {writer.name: writer.suffixes.split()[0] for writer in WRITERS}
_VIDEOS = {"MP4": ".mp4", "MKV": ".mkv", "MOV": ".mov", "WebM": ".webm", "Y4M": ".y4m"}
_AS_IS = {"unchanged": ""}
_QUALITY = Row(
    "Quality",
    {"default": "", **{n: n for n in ("60", "75", "85", "92", "100")}},
    "1 to 100",
    "For lossy formats",
)
_RESULT = [
    Row(
        "Size",
        {**_AS_IS, **{n: n for n in ("1024", "2048", "3840", "50%")}},
        "N, WxH or N%",
        "Shrinks to fit a longer side of N or a box of WxH, keeping the shape; or scales by N%",
    ),
    Row(
        "Colour space",
        {
            **_AS_IS,
            "sRGB": "srgb",
            "Display P3": "display-p3",
            "Adobe RGB": "adobe-rgb",
            "Rec. 2020": "rec2020",
            "linear": "linear",
        },
        tip="The result is converted to this space, and tagged with it",
    ),
    Row("Metadata", {"keep all": "", "without the location": "gps", "only the colour profile": "all"}),
]
_IF_TAKEN = "If it exists"


class _SaveForm(Form):
    def _folder_row(self) -> Row:
        def browse() -> None:
            self._shown.dialog = FolderDialog(
                self._shown, "Choose a folder", self._folder, lambda path: self.set("Folder", str(path))
            )

        return Row("Folder", hint="", browse=browse)

    @property
    def _folder(self) -> Path:
        return Path(os.path.expanduser(self.values["Folder"].strip())).absolute()  # noqa: PTH111 (never raises)

    def _value(self, label: str) -> str:
        """Empty while the row is not shown."""
        is_shown = any(row.label == label for row in self.rows())
        return self.values.get(label, "").strip() if is_shown else ""

    def _changes(self) -> EditOptions:
        """What the form puts in place of the edit's own options."""
        changes: EditOptions = {}
        if size := self._value("Size"):
            changes |= {"resize": size, "fit": None} if size.endswith("%") else {"fit": size}
        if space := self._value("Colour space"):
            changes["colour_space"] = space
        Edit(**changes)
        return changes

    def _writing(self) -> WriteOptions:
        quality = as_integer(text, "the quality") if (text := self._value("Quality")) else None
        if quality is not None and not 1 <= quality <= 100:
            raise UsageError(f"the quality is from 1 to 100, not {quality}")
        strip = next((each for each in STRIPS if each == self._value("Metadata")), None)
        return WriteOptions(self._value(_IF_TAKEN) == "replace", quality, strip)


class SaveAs(_SaveForm):
    verb = "Save"

    def __init__(self, workspace: Workspace, document: Document) -> None:
        self._pane, self._saver, self._document = workspace.pane, workspace.get(Saver), document
        values = self._saver.choices.setdefault("save as", {})
        if self._saver.choices_are_for is not document.history:
            self._saver.choices_are_for, path = document.history, self._first_path()
            values |= {"Name": free_name(path).name, "Folder": str(path.absolute().parent)}
            values |= {"Frames": "all", "From": "", "To": "", _IF_TAKEN: ""}
        super().__init__(workspace.shown, "Save as", values)
        self.set("Name", values["Name"])

    def rows(self) -> list[Row]:
        path, document = Path(self.values["Name"].strip()), self._document
        writer = writer_of(path) if path.suffix.lower() in WRITABLE_SUFFIXES else None
        rows = [
            Row("Name", hint="The suffix chooses the format"),
            self._folder_row(),
            Row("Format", _PICTURES),
        ]
        if can_read_again(document) and document.frame:
            rows.append(Row("Video", _VIDEOS))
            if holds_yuv(path) or (writer and (writer.sequence or Numbering.of(path))):
                here = document.frame.index
                rows.append(Row("Frames", {"all": "all", "a range": "range", f"only frame {here}": "one"}))
                if self.values["Frames"] == "range":
                    tip = "A frame's number, or a time such as 2.5s. The form remembers it while you seek"
                    rows.append(
                        Row("From", {"the start": "", f"this frame ({here})": str(here)}, "0 or 2.5s", tip)
                    )
                    rows.append(
                        Row("To", {"the end": "", f"this frame ({here})": str(here)}, "99 or 4s", tip)
                    )
        rows += [_QUALITY] * bool(writer.takes_quality if writer else path.suffix.lower() in MUXERS)
        rows += _RESULT
        if document.source.format.is_grey and (self._pane.look.colormap or self._pane.shown_range != (0, 1)):
            rows.append(Row("Values", {"as stored": "", "as shown, in 8-bit colour": "shown"}))
        return [*rows, Row(_IF_TAKEN, {"ask for another name": "", "replace it": "replace"})]

    def set(self, label: str, value: str) -> None:
        """The name's suffix and the format follow each other."""
        if label in ("Format", "Video"):
            name = self.values["Name"].strip()
            label, value = "Name", (name.rpartition(".")[0] or name) + value
        super().set(label, value)
        path = Path(self.values["Name"].strip())
        is_picture = path.suffix.lower() in WRITABLE_SUFFIXES
        self.values["Format"] = self.values["Video"] = (
            _PICTURES[writer_of(path).name] if is_picture else path.suffix.lower()
        )

    def summary(self) -> str:
        edit = self._pane.levelled_edit.replace(**self._changes())
        size, frames = Layout.of(edit, self._pane.source_size).output, self._frames()
        text = f"{size.width} × {size.height}"
        if self._document.opened and self._document.opened.clip and self._document.frame and not frames:
            text += f", frame {self._document.frame.index} alone"
            is_all_said = self._value("Frames") or not can_read_again(self._document)
            return text if is_all_said else f"{text}. With %04d in the name, each frame gets a file"
        at = self._document.reading.options.at
        return f"{text}, only the planes at {at}" if at else text

    def confirm(self) -> None:
        pane, name = self._pane, self.values["Name"].strip()
        if not (pane.document and pane.document.history is self._document.history):
            raise UsageError("another file has been opened since; cancel, and save that")
        if not name:
            raise UsageError("give the file a name")
        path, writing = self._folder / os.path.expanduser(name), self._writing()  # noqa: PTH111
        if os.path.lexists(path) and not writing.force:
            raise FileError(
                f"{printable(path.name)} exists already; give another name, or choose to replace it"
            )
        (check_writable if holds_yuv(path) else check_destination)(path, force=True)
        if self._value("Values"):
            low, high = (end * pane.document.source.format.full_scale for end in pane.shown_range)
            writing = replace(writing, colormap=pane.look.colormap, value_range=ValueRange(low, high))
        self._saver.save_as(path, pane.edit.replace(**self._changes()), writing, self._frames())

    def _frames(self) -> str | None:
        """As for `--frames`. The form's last frame is included."""
        if (kind := self._value("Frames")) != "range":
            return "all" if kind == "all" else None
        last = self._value("To")
        FrameRange.parse(
            frames
            := f"{self._value('From')}:{int(last) + 1 if last.isdecimal() and len(last) < 20 else last}"
        )
        return frames

    def _first_path(self) -> Path:
        document = self._document
        path = copy_path(document.path, self._pane.edit, document.reading)
        if not (can_read_again(document) and document.path and document.opened and document.opened.clip):
            return path
        own = document.path
        if holds_yuv(own) or (own.suffix.lower() in WRITABLE_SUFFIXES and writer_of(own).sequence):
            return path.with_suffix(own.suffix)
        return path.with_suffix(".tif" if document.opened.clip.has_pages else ".mp4")


class Export(_SaveForm):
    verb = "Export"

    def __init__(self, workspace: Workspace) -> None:
        self._files, self._saver = workspace.get(Files), workspace.get(Saver)
        present = self._files.path
        home = present.absolute().parent if present and present != resources.SAMPLE else Path.cwd()
        values = self._saver.choices.setdefault(f"export from {home}", {"Folder": str(home / "export")})
        values["Files"] = "flagged" if self._files.listing.flagged else "all"
        super().__init__(workspace.shown, "Export several files, each with its own edit", values)
        self._groups = {
            "all": (every := list(filter(None, self._files.listing.files.paths))),
            "flagged": list(filter(None, self._files.listing.flagged)),
            "edited": list(filter(self._files.catalogue.is_edited, every)),
        }

    def rows(self) -> list[Row]:
        suffix = self.values.get("Format", "")
        return [
            Row("Files", {f"{name} ({len(paths):,})": name for name, paths in self._groups.items()}),
            self._folder_row(),
            Row("Format", {"own": "", **_PICTURES}),
            *[_QUALITY] * (not suffix or writer_of(Path("picture" + suffix)).takes_quality),
            *_RESULT,
            Row(
                _IF_TAKEN,
                {"take a new name": "", "replace it": "replace"},
                tip="Nothing is ever replaced in the originals' own folder",
            ),
        ]

    def summary(self) -> str:
        self._changes()
        return "The export runs in the background, and you can go on working"

    def confirm(self) -> None:
        if not (paths := self._groups[self.values["Files"]]):
            raise UsageError(
                f"no file is {self.values['Files']}" if self._groups["all"] else "there is no file"
            )
        files, changes = self._files, self._changes()
        edits: dict[Path, Edit | FileError] = {}
        for path in paths:
            try:
                edits[path] = files.catalogue.edit_of(path).replace(**changes)
            except FileError as error:
                edits[path] = error
        readings = {path: files.options_for(path) for path in paths}
        for path in paths:
            if history := files.histories.get(path.absolute()):
                readings[path] = replace(readings[path], **history.colour_tags)  # type: ignore[arg-type]
        writing = replace(self._writing(), keeps_frames=True)
        drawn_on = {path: files.catalogue.drawn_on(path) for path in paths}
        batch = Batch(edits, drawn_on, readings, self._folder, self._value("Format") or None, writing)
        self._saver.export(batch, files.histories)

"""Asks which files get the copied edit, and whether they get its geometry."""

from __future__ import annotations

from viewer.app.browsing.organiser import Organiser
from viewer.app.files.form import Form, Row
from viewer.app.files.navigation import Files
from viewer.app.workspace import Workspace
from viewer.base.errors import UsageError

_GEOMETRY = Row(
    "Geometry",
    {"each file keeps its own": "", "paste it too": "pasted"},
    tip="The crop, the angle, flips, perspective and the resize",
)


class PasteForm(Form):
    verb = "Paste"

    def __init__(self, workspace: Workspace) -> None:
        files, self._organiser = workspace.get(Files), workspace.get(Organiser)
        self._groups = {"flagged": files.listing.flagged, "all": files.listing.files.paths}
        self._edited = {
            name: sum(map(files.catalogue.is_edited, paths)) for name, paths in self._groups.items()
        }
        super().__init__(
            workspace.shown, "Paste the edit", {"Onto": "flagged" if self._groups["flagged"] else ""}
        )

    def rows(self) -> list[Row]:
        groups = {f"{name} ({len(paths):,})": name for name, paths in self._groups.items()}
        return [Row("Onto", {"this file": "", **groups}), _GEOMETRY]

    def summary(self) -> str:
        edited = self._edited.get(self.values["Onto"])
        return f"Files whose own edit is replaced: {edited:,}. ctrl+z undoes the paste" if edited else ""

    def confirm(self) -> None:
        group, with_geometry = self.values["Onto"], bool(self.values.get("Geometry"))
        if not group:
            self._organiser.paste(with_geometry=with_geometry)
        elif self._groups[group]:
            self._organiser.paste_onto(self._groups[group], with_geometry=with_geometry)
        else:
            raise UsageError("no file is flagged" if self._groups["all"] else "there is no file")

"""Asks which files get the copied edit, and whether they get its geometry."""

from __future__ import annotations

from viewer.app.browsing.organiser import Geometry, Organiser
from viewer.app.files.form import Form, Row
from viewer.app.files.navigation import Files
from viewer.app.workspace import Workspace
from viewer.base.errors import UsageError

_GEOMETRIES: dict[str, Geometry] = {
    "each file's own": "own",
    "paste it too": "copied",
    "level each page": "levelled",
}
_GEOMETRY = Row(
    "Geometry",
    {label: label for label in _GEOMETRIES},
    tip="The crop, the angle, flips, perspective and the resize. Levelling finds each page's own angle",
)


class PasteForm(Form):
    verb = "Paste"

    def __init__(self, workspace: Workspace) -> None:
        files, self._organiser = workspace.get(Files), workspace.get(Organiser)
        self._groups = {"flagged": files.listing.flagged, "all": files.listing.files.paths}
        self._edited = {
            name: sum(map(files.catalogue.is_edited, paths)) for name, paths in self._groups.items()
        }
        values = {"Onto": "flagged" if self._groups["flagged"] else "", "Geometry": next(iter(_GEOMETRIES))}
        super().__init__(workspace.shown, "Paste the edit", values)

    def rows(self) -> list[Row]:
        groups = {f"{name} ({len(paths):,})": name for name, paths in self._groups.items()}
        return [Row("Onto", {"this file": "", **groups}), _GEOMETRY]

    def summary(self) -> str:
        edited = self._edited.get(self.values["Onto"])
        return f"Files whose own edit is replaced: {edited:,}. ctrl+z undoes the paste" if edited else ""

    def confirm(self) -> None:
        group, geometry = self.values["Onto"], _GEOMETRIES[self.values["Geometry"]]
        if not group:
            self._organiser.paste(geometry)
        elif self._groups[group]:
            self._organiser.paste_onto(self._groups[group], geometry)
        else:
            raise UsageError("no file is flagged" if self._groups["all"] else "there is no file")

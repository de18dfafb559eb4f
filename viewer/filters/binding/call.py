"""One call of a filter."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from viewer.base import notices
from viewer.base.geometry import Rect, Size
from viewer.filters.declaration import Declaration
from viewer.filters.moment import Moment
from viewer.runtime.surface import Surface


@dataclass(frozen=True)
class FilterCall:
    """A filter and all that it is given. To the kernel, `source` is the whole picture."""

    declaration: Declaration
    values: Mapping[str, Any]
    """A step's values, with the numbers of each file of numbers in place of its path."""
    source: Surface
    pictures: Mapping[str, Surface] = field(default_factory=dict)
    output: Size | None = None
    moment: Moment = field(default_factory=Moment)

    @property
    def result_rect(self) -> Rect:
        return self.output.rect if self.output else self.source.rect

    @property
    def previous(self) -> Surface:
        """This filter's last result; at first, and once the picture has changed its kind, the source."""
        last = self.moment.before and self.moment.before.result
        is_alike = last and (last.size, last.format) == (self.result_rect.size, self.source.format)
        return last if last and is_alike else self.source

    def names(self) -> dict[str, Any]:
        """What an expression may use before the pictures' forms are known."""
        names: dict[str, Any] = dict(self.declaration.macros)
        for parameter in self.declaration.parameters:
            value = self.values[parameter.name]
            if parameter.kind == "choice":
                names[parameter.name] = parameter.choices.index(value)
            elif parameter.is_number or not isinstance(value, str):
                names[parameter.name] = value
        size, moment = self.source.size, self.moment
        return {"time": moment.time_s, "frame": moment.frame} | names | size._asdict()

    def warn(self, text: str) -> None:
        warn_of(self.declaration, text)


def warn_of(declaration: Declaration, text: str) -> None:
    """Once, however many tiles and frames there are."""
    notices.warn(f"{declaration.path.name} {text}", topic=(declaration.path, text))

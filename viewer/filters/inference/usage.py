"""What a kernel's body shows of the way it expects to be run.

A textbook leaves these things to its host program, so they are read from the text of the code.
"""

from __future__ import annotations

import functools
import re
from dataclasses import dataclass

_GROUP_MACRO = re.compile(
    r"(?:TILE|BLOCK|GROUP|WG|WORK_?GROUP|LOCAL)_?(?:SIZE|DIM)?_?(X|Y|W|H|WIDTH|HEIGHT|)"
)


@dataclass(frozen=True)
class Usage:
    code: str
    """The preprocessed kernel, with the file's constants and the functions that it calls."""
    macros: tuple[tuple[str, int, bool], ...] = ()
    """Each macro that stands for a whole number: its name, its value, and whether the file uses it."""

    @property
    def uses_rows(self) -> bool:
        return self._has(r"\bget_(?:global|group)_id\s*\(\s*[^0\s]")

    @property
    def uses_third_id(self) -> bool:
        return self._has(r"\bget_(?:global|group)_id\s*\(\s*2")

    @property
    def asks_size(self) -> bool:
        return self._has(r"\bget_global_size\b")

    @functools.cached_property
    def needs_groups(self) -> bool:
        """Whether the work-items wait for each other, or the kernel counts on a size for their groups."""
        is_placed_by_group = self._has(r"\bget_group_id\b") and not self._has(r"\bget_local_size\b")
        return is_placed_by_group or self._has(r"\b(?:barrier|async_work_group_\w+)\s*\(")

    def group(self, *, only_if_used: bool) -> tuple[int, int] | None:
        """The width and height that a macro such as `TILE_SIZE` gives its work-groups."""
        sides: dict[str, int] = {}
        for name, side, is_used in self.macros:
            if (
                (match := _GROUP_MACRO.fullmatch(name))
                and 0 < side < 10_000
                and (is_used or not only_if_used)
            ):
                sides.setdefault({"W": "X", "H": "Y"}.get(match[1][:1], match[1][:1]), side)
        either = next(iter(sides.values()), None)
        return (sides.get("X", either), sides.get("Y", either)) if either else None

    @functools.cached_property
    def depends_on_launch_shape(self) -> bool:
        """Whether the kernel could tell if its grid were launched in pieces."""
        return self.needs_groups or self._has(
            r"\bget_(?:global_size|global_offset|group_id|num_groups|local_id|local_size)\b"
        )

    def multiplies(self, first: str, second: str) -> bool:
        return self._has(rf"\b(?:{first}\s*\*\s*{second}|{second}\s*\*\s*{first})\b")

    def image_access(self, name: str) -> str:
        """`f`, `ui` or `i`: the ending of the functions that read or write the image `name`."""
        calls = self._image_calls
        # A helper function may know the image by another name.
        endings = {ending for ending, image in calls if image == name} or {ending for ending, _ in calls}
        return "f" if "f" in endings or not endings else max(endings)

    @functools.cached_property
    def _image_calls(self) -> list[tuple[str, str]]:
        return re.findall(r"\b(?:read|write)_image(f|ui|i)\s*\([\s(]*(\w+)", self.code)

    def _has(self, pattern: str) -> bool:
        return re.search(pattern, self.code) is not None

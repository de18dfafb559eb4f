"""The system's fonts, with more of them loaded as other scripts turn up, and text made safe to show."""

from __future__ import annotations

import contextlib
import os
import struct
import subprocess
from collections.abc import Iterable
from pathlib import Path

from slimgui import imgui

from viewer.base.errors import printable, printable_lines

_EM_PT = 12.5
_MOST_SEARCHES = 12
_LAST_LATIN = "\u024f"
_WINDOWS = Path(os.environ.get("WINDIR", "C:/Windows")) / "Fonts"
_MAC = Path("/System/Library/Fonts")
_LINUX = Path("/usr/share/fonts")
# The usual places, which spare most systems a question to fontconfig at each start.
_SANS = (
    _WINDOWS / "segoeui.ttf",
    _MAC / "HelveticaNeue.ttc",
    *(_LINUX / folder / "NotoSans-Regular.ttf" for folder in ("truetype/noto", "noto", "google-noto")),
    *(_LINUX / folder / "DejaVuSans.ttf" for folder in ("truetype/dejavu", "TTF", "dejavu-sans-fonts")),
)
_MONO = (
    _WINDOWS / "consola.ttf",
    _MAC / "Menlo.ttc",
    *(
        _LINUX / folder / "DejaVuSansMono.ttf"
        for folder in ("truetype/dejavu", "TTF", "dejavu-sans-mono-fonts")
    ),
)
_OTHER_SCRIPTS = (
    *(_WINDOWS / name for name in ("msyh.ttc", "malgun.ttf", "Nirmala.ttf", "seguisym.ttf")),
    _MAC / "Supplemental/Arial Unicode.ttf",
)


class Fonts:
    """Of the current ImGui context. Where the system has none, ImGui's own font serves."""

    def __init__(self) -> None:
        self._loaded: set[Path] = set()
        self._searched: set[int] = set()
        self._wanted: list[str] = []
        self._size_pt = 13.0
        self.mono = self._first_of(_MONO) or imgui.get_io().fonts.add_font_default()
        # ImGui merges further fonts into the last one, so this must be it.
        self.sans = self._first_of(_SANS) or self._first_of(_matching("sans-serif")) or self.mono

    @property
    def is_wanting(self) -> bool:
        return bool(self._wanted)

    def size_px(self, scale: float) -> int:
        return max(round(self._size_pt * scale), 4)

    def plain(self, text: object, *, lines: bool = False) -> str:
        """With what ImGui cannot hold, such as NUL and undecodable bytes, escaped."""
        text = str(text)
        if text.isprintable() and (text.isascii() or max(text) <= _LAST_LATIN):
            return text
        text = printable_lines(text.expandtabs(4)) if lines else printable(text)
        for character in text:
            block = ord(character) >> 7
            if character > _LAST_LATIN and block not in self._searched:
                self._searched.add(block)
                self._wanted.append(character)
        return text

    def for_code(self, text: str) -> imgui.Font:
        """Fixed-width, unless that would lose a script."""
        return self.mono if max(text, default="") <= _LAST_LATIN else self.sans

    def load_wanted(self) -> None:
        """Between frames: a font for each script that `plain` has met."""
        wanted, self._wanted = self._wanted, []
        # One font of Chinese characters has them all, and they span many blocks.
        samples = dict.fromkeys("\u4e2d" if "\u3400" <= c <= "\u9fff" else c for c in wanted)
        for character in list(samples)[:_MOST_SEARCHES]:
            for path in (*_OTHER_SCRIPTS, *_matching(f"sans-serif:charset={ord(character):x}")):
                if path not in self._loaded and len(self._loaded) < _MOST_SEARCHES:
                    self._load(path, merge=True)

    def _first_of(self, paths: Iterable[Path]) -> imgui.Font | None:
        return next(filter(None, map(self._load, paths)), None)

    def _load(self, path: Path, *, merge: bool = False) -> imgui.Font | None:
        try:
            data = path.read_bytes()
            height_em = _height_em(data)
        except (OSError, KeyError, struct.error, ZeroDivisionError):
            return None
        self._loaded.add(path)
        config = imgui.FontConfig()
        config.merge_mode = merge
        if not merge:
            self._size_pt = _EM_PT * height_em
        return imgui.get_io().fonts.add_font_from_memory_ttf(data, _EM_PT * height_em, config)


def _matching(pattern: str) -> list[Path]:
    with contextlib.suppress(OSError, subprocess.SubprocessError):
        command = ["fc-match", "--format=%{file}", f"{pattern}:color=false"]
        found = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL, timeout=2, check=True)
        return [Path(os.fsdecode(found.stdout))]
    return []


def _height_em(data: bytes) -> float:
    """ImGui sizes a font by its line, which differs from one to the next. KeyError for one it cannot draw."""
    start = struct.unpack_from(">I", data, 12)[0] if data.startswith(b"ttcf") else 0
    (count,) = struct.unpack_from(">H", data, start + 4)
    tables = dict(struct.unpack_from(">4s4xI", data, start + 12 + 16 * index) for index in range(count))
    if b"glyf" not in tables and b"CFF " not in tables:
        raise KeyError("outlines")
    (units,) = struct.unpack_from(">H", data, tables[b"head"] + 18)
    ascent, descent = struct.unpack_from(">hh", data, tables[b"hhea"] + 4)
    return float((ascent - descent) / units)

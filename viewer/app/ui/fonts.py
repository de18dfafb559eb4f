"""The interface's font, the system's fonts for other scripts, and text made safe to show."""

from __future__ import annotations

import contextlib
import os
import subprocess
import sys
from pathlib import Path

from font_source_sans_pro import font_directory  # type: ignore[import-untyped]
from slimgui import imgui

from viewer.base.errors import printable, printable_lines

_SIZE_PT = 17
_MOST_FONTS = 12
_LAST_LATIN = "\u024f"
# Pillow finds these by name. Elsewhere, fontconfig is asked for each script.
_OTHER_SCRIPTS = {
    "win32": ("segoeui.ttf", "msyh.ttc", "malgun.ttf", "Nirmala.ttf", "seguisym.ttf"),
    "darwin": ("Arial Unicode.ttf",),
}


class Fonts:
    """The fonts of the current ImGui context."""

    def __init__(self) -> None:
        self._loaded: set[str] = set()
        self._searched: set[int] = set()
        self._wanted: list[str] = []
        self.mono = imgui.get_io().fonts.add_font_default()
        self.bold = _shipped("Semibold")
        self.sans = _shipped("Regular")  # ImGui merges further fonts into the font that was added last.

    @property
    def is_wanting(self) -> bool:
        return bool(self._wanted)

    def size_px(self, scale: float) -> int:
        return max(round(_SIZE_PT * scale), 4)

    def plain(self, text: object, *, lines: bool = False) -> str:
        """`text`, with what ImGui cannot hold, such as NUL and undecodable bytes, escaped."""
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
        """The fixed-width font, unless `text` has a script that it lacks."""
        return self.mono if max(text, default="") <= _LAST_LATIN else self.sans

    def load_wanted(self) -> None:
        """Between frames, load a font for each script that `plain` has met."""
        wanted, self._wanted = self._wanted, []
        # One font of Chinese characters has them all, and they span many blocks.
        samples = dict.fromkeys("\u4e2d" if "\u3400" <= c <= "\u9fff" else c for c in wanted)
        for character in list(samples)[:_MOST_FONTS]:
            with contextlib.suppress(OSError, subprocess.SubprocessError):
                for name in _OTHER_SCRIPTS.get(sys.platform) or [_font_with(character)]:
                    if name not in self._loaded and len(self._loaded) < _MOST_FONTS:
                        self._loaded.add(name)
                        _merge(name)


def _shipped(weight: str) -> imgui.Font:
    data = Path(font_directory, f"SourceSansPro-{weight}.ttf").read_bytes()
    return imgui.get_io().fonts.add_font_from_memory_ttf(data, _SIZE_PT)


def _merge(name: str) -> None:
    from PIL import ImageFont

    with contextlib.suppress(OSError):
        data = Path(os.fsdecode(str(ImageFont.truetype(name).path))).read_bytes()
        # A font with neither of these tables of outlines would break the ImGui context for good.
        if b"glyf" in data[:4096] or b"CFF " in data[:4096]:
            (config := imgui.FontConfig()).merge_mode = True
            imgui.get_io().fonts.add_font_from_memory_ttf(data, _SIZE_PT, config)


def _font_with(character: str) -> str:
    command = ["fc-match", "--format=%{file}", f"sans-serif:charset={ord(character):x}:color=false"]
    return os.fsdecode(subprocess.check_output(command, stdin=subprocess.DEVNULL, timeout=2))

#!/usr/bin/env python3
"""Makes docs/window.webp, the README's animation, by working the real window with a mouse and keys."""

from __future__ import annotations

import sys
from pathlib import Path

from PIL import Image, ImageDraw

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT))

from tests.support.interface import User, on_screen, using  # noqa: E402
from viewer.base import resources  # noqa: E402
from viewer.base.geometry import Point  # noqa: E402
from viewer.display.events import Drop, MouseButton, MouseMove  # noqa: E402

MOST_BYTES = 2_000_000
SIZE = 1200, 720
FRAME_MS = 70
HORIZON = (100, 629), (1700, 714)
ARROW = [(0, 0), (0, 17), (4, 13), (7, 20), (10, 19), (7, 12), (12, 12)]


class Recording:
    """A screenshot has no mouse pointer, so each frame gets an arrow drawn on it."""

    def __init__(self, user: User) -> None:
        self.user = user
        self.frames: list[Image.Image] = []
        self.durations_ms: list[int] = []
        self._mouse: Point = (560, 420)

    def hold(self, duration_ms: int = FRAME_MS) -> None:
        self.user.app.settle()
        frame, (x, y) = Image.fromarray(self.user.app.screenshot()), self._mouse
        ImageDraw.Draw(frame).polygon([(x + dx, y + dy) for dx, dy in ARROW], "white", "black")
        self.frames.append(frame)
        self.durations_ms.append(duration_ms)

    def move(self, to: Point, steps: int = 6, *, is_dragging: bool = False) -> None:
        (x, y), (to_x, to_y) = self._mouse, to
        for step in range(1, steps + 1):
            share = (step / steps) ** 2 * (3 - 2 * step / steps)
            self._mouse = round(x + (to_x - x) * share), round(y + (to_y - y) * share)
            if is_dragging:  # A mouse that rested on a widget would bring up its tip.
                self.user.post(MouseMove(self._mouse))
            self.hold()

    def drag(self, start: Point, end: Point, steps: int) -> None:
        self.move(start)
        self.user.post(MouseMove(start), MouseButton("left", True, start))
        self.move(end, steps, is_dragging=True)
        self.user.post(MouseButton("left", False, end), MouseMove(None))
        self.hold(500)

    def click(self, label: str) -> None:
        self.drag(point := self.user.find(label), point, 0)

    def slide(self, label: str, to_share: float) -> None:
        self.drag(self.user.find(label), self.user.find(label, along=to_share), 4)

    def press(self, keys: str, duration_ms: int = 120) -> None:
        for key in keys.split():
            self.user.keys(key)
            self.hold(duration_ms)


def perform(recording: Recording) -> None:
    user = recording.user
    recording.hold(900)
    recording.click("Straighten")
    recording.drag(*(on_screen(user, *end) for end in HORIZON), 8)
    recording.click("Trim the corners")
    recording.click("Done")
    recording.slide("##adjust shadows", 0.8)
    recording.slide("##adjust saturation", 0.62)
    recording.press("ctrl+p", 600)
    recording.press("d e n o")
    recording.hold(500)
    recording.press("Enter", 600)
    recording.press("1 S", 600)
    middle = user.pane.viewport.centre
    recording.drag(middle, (middle[0] - 250, middle[1]), 7)
    recording.hold(2000)


def main() -> None:
    target = ROOT / "docs" / "window.webp"
    with using(size=SIZE) as user:
        user.post(Drop((resources.SAMPLE,)))
        perform(recording := Recording(user))
    first, *rest = recording.frames
    first.save(target, save_all=True, append_images=rest, duration=recording.durations_ms, quality=90, kmax=0)
    if (size := target.stat().st_size) > MOST_BYTES:
        sys.exit(f"{target} has {size:,} bytes, which is over {MOST_BYTES:,}")


if __name__ == "__main__":
    main()

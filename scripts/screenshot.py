#!/usr/bin/env python3
"""Makes docs/screenshot.png from the real window. With no display, it needs xvfb-run."""

from __future__ import annotations

import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image

from viewer.display.screens import has_display

ROOT = Path(__file__).resolve().parents[1]
MOST_BYTES = 900_000
EDIT = "--rotate 3 --canvas inscribed --filter median:size=3 --filter bilateral:sigma=2,range=0.06"
KEYS = "S < < i"


def main() -> None:
    target = ROOT / "docs" / "screenshot.png"
    with tempfile.TemporaryDirectory() as folder:
        shot = Path(folder) / "window.png"
        display = [] if has_display() else ["xvfb-run", "-a", "-s", "-screen 0 1400x900x24"]
        window = ["--size", "1280x720", "--keys", KEYS, "--screenshot", str(shot)]
        command = [*display, sys.executable, "-m", "viewer", *EDIT.split(), *window]
        subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.DEVNULL)
        with Image.open(shot) as picture:
            picture.save(target, optimize=True)
    if (size := target.stat().st_size) > MOST_BYTES:
        sys.exit(f"{target} has {size:,} bytes, which is over {MOST_BYTES:,}")


if __name__ == "__main__":
    main()

"""Every command's options. Values stay text here; the model checks them."""

from __future__ import annotations

import argparse
import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NoReturn

import viewer
from viewer.base import notices
from viewer.base.errors import UsageError, suggest

_CHECK_LIMITS = """\
It finds compile errors, crashes, hangs, pixels never written, NaN and infinity, writes and reads
out of bounds, results that differ from run to run, and a wrong @reach. The exit status is then 1.
It cannot find a fault that these pictures and values do not bring out, a read whose value is unused
or that is outside an image, misuse of local or private memory, every race, or, without --reference,
a wrong answer."""


class _Store(argparse.Action):
    """Of a repeated option the last counts, as scripts that override one rely on, but not in silence."""

    def __call__(
        self, parser: object, namespace: argparse.Namespace, value: Any, option: str | None = None
    ) -> None:
        given = vars(namespace).setdefault("given", {})
        before = given.get(self.dest, value) if option else value
        if self.dest == "flip" and {before.lower(), value.lower()} == {"h", "v"}:
            value = "hv"
        elif before != value:
            notices.warn(f"{option} is given twice, so {before!r} is dropped")
        given[self.dest] = value
        setattr(namespace, self.dest, value)


class _Parser(argparse.ArgumentParser):
    def __init__(self, prog: str, description: str, epilog: str | None = None) -> None:
        # Abbreviations would stop working whenever an option was added.
        super().__init__(
            prog,
            None,
            description,
            epilog,
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )
        # Left alone, argparse sees options in `--rotate -1e-3`, `--keys '-*3'` and `-scan.png`.
        self._negative_number_matcher = re.compile(r"(?i)-(\.?\d|inf|nan|\*|[^-=][^=]*\.[a-z]\w*\Z)")
        self.register("action", None, _Store)
        self.add_argument("--debug", action="store_true", help="show a traceback when something fails")

    def error(self, message: str) -> NoReturn:
        if unknown := re.match(r"unrecognized arguments: (-[^\s=]+)", message):
            hint = suggest(unknown[1], self._option_string_actions)
            hint = hint if hint.startswith("did") else "a file whose name starts with - is given as ./-name"
            raise UsageError(f"there is no option {unknown[1]}; {hint}")
        raise UsageError(f"{message}; see '{self.prog} --help'")


def parse(command: str, words: Sequence[str]) -> argparse.Namespace:
    """Options and files may come in any order, and after `--` every word is a file."""
    parser = parser_for(command)
    # Mixed parsing forgets `--`, and makes the usage into a format string, which `N%` breaks.
    parser.usage = parser.format_usage().removeprefix("usage: ").replace("%", "%%")
    end = words.index("--") if "--" in words else len(words)
    files = [f"./{word}" if word.startswith("-") and word != "-" else word for word in words[end + 1 :]]
    return parser.parse_intermixed_args([*words[:end], *files])


def _name(text: str) -> str:
    """An unset shell variable must not come to mean this folder, or no recipe."""
    if not text:
        raise argparse.ArgumentTypeError("a file's name cannot be empty")
    # A shell leaves the tilde of --output=~/a.png alone, and Windows' shells leave every tilde.
    is_home = text.startswith(("~/", f"~{os.sep}")) and not Path("~").exists()
    return f"{Path.home()}{text[1:]}" if is_home else text


def parser_for(command: str) -> argparse.ArgumentParser:
    if command == "view":
        return _view()
    summary, add_options = COMMANDS[command]
    parser = _Parser(f"clview {command}", f"{summary[0].upper()}{summary[1:]}.")
    add_options(parser)
    return parser


def _view() -> argparse.ArgumentParser:
    others = "\n".join(f"  clview {name:9}{summary}" for name, (summary, _) in COMMANDS.items())
    parser = _Parser(
        "clview",
        "View and edit pictures and video. Press ? in the window for the keys.",
        f"other commands:\n{others}",
    )
    parser.add_argument(
        "paths",
        nargs="*",
        type=_name,
        metavar="PATH",
        help="files or folders, or - for standard input; with none, a sample",
    )
    parser.add_argument("--version", action="version", version=f"clview {viewer.__version__}")
    _edit(parser)
    _reading(parser)
    _grey(parser)
    add = parser.add_argument_group("window").add_argument
    add(
        "--backend",
        choices=["auto", "shared", "copy"],
        default="auto",
        help="auto falls back to copy and says why; shared fails instead",
    )
    add("--size", metavar="WxH", help="the window's size")
    add("--bare", action="store_true", help="the picture alone, with no panel or overlay")
    add("--compare", type=_name, metavar="FILE", help="a second picture or clip to compare with")
    _offset(add)
    add("--headless", action="store_true", help="draw with nothing shown, then exit")
    add(
        "--keys",
        metavar="KEYS",
        help="press these, such as 'a*30 Tab ctrl+z', let the last settle, then exit",
    )
    add("--screenshot", type=_name, metavar="FILE", help="write the window's last frame at exit")
    add(
        "--report",
        type=_name,
        metavar="FILE",
        help="write the back end, edit and frame times at exit, as JSON",
    )
    add("--force", action="store_true", help="let --screenshot, --report and --save-recipe replace files")
    return parser


def _render(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="*", type=_name, metavar="INPUT", help="files or folders, or - for standard input")
    add("-o", "--output", required=True, type=_name, help="a file, or a folder for several inputs")
    add(
        "--format",
        metavar="SUFFIX",
        help="when writing to a folder, convert to this: png, jpg, tif, webp, npy...",
    )
    add("--quality", metavar="1-100", help="for JPEG (95 if not given), WebP, AVIF, JPEG XL and video")
    add("--strip", metavar="gps|all", help="leave out the location, or all metadata but the colour profile")
    add("--force", action="store_true", help="replace files that exist")
    _edit(parser)
    _reading(parser)
    _grey(parser)


def _compare(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("first", type=_name, metavar="A", help="a picture or clip, or - for standard input")
    add("second", type=_name, metavar="B", help="what it is compared with")
    _offset(add)
    add("--min-psnr", metavar="DB", help="the exit status is 1 if a frame is under this")
    _json(parser)
    add("--csv", action="store_true", help="print a row for each frame")
    _reading(parser)


def _offset(add: Callable[..., object]) -> None:
    add("--offset", metavar="N", help="the second clip is read this many frames later than the first")


def _doctor(parser: argparse.ArgumentParser) -> None:
    _json(parser)
    _device(parser)


def _check(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _CHECK_LIMITS
    add = parser.add_argument
    add("kernel", metavar="KERNEL.cl[:KEY=VALUE,...]", help="as --filter takes it")
    add("input", nargs="?", type=_name, metavar="INPUT", help="a picture; with none, the sample")
    add(
        "--reference",
        type=_name,
        metavar="FILE",
        help="the expected picture, or a .py file with reference(image)",
    )
    add(
        "--tolerance",
        metavar="N",
        help="the largest error allowed, in the input's own units: by default 1 level, or 0.0001 for floats",
    )
    add(
        "--error-map",
        type=_name,
        metavar="FILE",
        help="write each pixel's error against the reference, the largest as white",
    )
    add("--marks", type=_name, metavar="FILE", help="write the result, with its faults in colour")
    add("--force", action="store_true", help="let --error-map and --marks replace files")
    add("--timeout", metavar="SECONDS", help="for each run of the kernel; the default is 10")
    add(
        "--tune",
        nargs="*",
        action="extend",
        metavar="'NAME=A B C'",
        help="time work-group sizes, and these values of the macro NAME, and rank them",
    )
    _json(parser)
    _device(parser)


def _json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def _device(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "--device", metavar="INDEX|NAME", help="an OpenCL device, as 'clview doctor' lists them"
    )


def _edit(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("edit (in the order applied)").add_argument
    add(
        "--filter",
        dest="filters",
        action="append",
        metavar="NAME[:KEY=VALUE,...]",
        help="repeatable; NAME may be a .cl file; see 'clview filters'",
    )
    add(
        "--perspective",
        metavar="X,Y,X,Y,X,Y,X,Y",
        help="four corners, clockwise from top left, that become a rectangle",
    )
    add("--flip", metavar="h|v|hv", help="h swaps left and right")
    add("--rotate", metavar="DEG|auto", help="counter-clockwise; auto levels a page's lines of text")
    add(
        "--canvas",
        metavar="expand|same|inscribed",
        help="all of the picture (default), the source's size, or the largest box with no border",
    )
    add("--crop", metavar="WxH+X+Y", help="in canvas pixels")
    add("--resize", metavar="WxH|N%", help="antialiased when shrinking")
    add("--fit", metavar="N|WxH", help="shrink to fit, keeping the shape; never enlarges")
    add("--interp", metavar="nearest|linear|cubic|lanczos", help="the default is cubic (Catmull-Rom)")
    add(
        "--edge",
        metavar="border|edge|repeat|mirror",
        help="what lies beyond the picture; the default is border",
    )
    add("--background", metavar="COLOUR", help="for the border: a name, #rrggbb[aa] or transparent")
    add("--linear", action=argparse.BooleanOptionalAction, help="filter and resample in linear light")
    add("--depth", metavar="8|16|float", help="the result's samples; the default is the source's")
    add(
        "--colour-space",
        "--color-space",
        metavar="NAME|FILE.icc",
        help="convert to srgb, display-p3, adobe-rgb, rec2020, linear or a profile, and tag the result",
    )
    add(
        "--recipe",
        type=_name,
        metavar="FILE.json",
        help="start from a saved edit; other options override it, and the value none takes a setting away",
    )
    add("--trust-kernels", action="store_true", help="let the recipe run the .cl files that it names")
    add("--save-recipe", type=_name, metavar="FILE.json", help="write the edit there")


def _reading(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reading and running (never in a recipe)")
    add, switch = group.add_argument, argparse.BooleanOptionalAction
    add("--frame", metavar="N", help="which frame or page, from 0")
    add("--frames", metavar="all|A:B", help="frames or pages from A up to B, or times such as 2s:4.5s")
    add(
        "--raw", metavar="WxH:LAYOUT[:STRIDES]", help="read raw YUV or a Bayer mosaic, such as 1920x1080:nv12"
    )
    add("--matrix", metavar="601|709|2020", help="the YUV matrix, in place of the file's")
    add("--range", metavar="limited|full", help="the YUV range, in place of the file's")
    add("--deinterlace", action=switch, help="for interlaced video; by default only the window does")
    add("--gain-map", action=switch, help="apply a photo's gain map, which makes it HDR")
    add("--axes", metavar="LETTERS", help="an array's axes: YX or HW, C for channels, any other for a stack")
    add("--at", metavar="z=2,c=1", help="which plane of a stack")
    add("--layer", metavar="NAME", help="which layer, series or array of an EXR, TIFF, FITS or .npz")
    add("--new", metavar="WxH", help="a black picture in place of an input, for kernels that make their own")
    add("--fps", metavar="N", help="the rate of an input that has no clock; the default is 25")
    _device(group)


def _grey(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("how grey is shown (render then gives 8-bit RGB)").add_argument
    add("--colormap", "--colourmap", metavar="NAME", help="such as viridis, magma or turbo")
    add("--value-range", metavar="LOW:HIGH", help="the map's two ends: the file's own values, or 1%%:99%%")


COMMANDS: dict[str, tuple[str, Callable[[argparse.ArgumentParser], None]]] = {
    "render": ("apply an edit to files, with no display", _render),
    "compare": ("measure how two pictures or clips differ", _compare),
    "check": ("test an OpenCL kernel", _check),
    "filters": ("list every filter and its parameters", _json),
    "doctor": ("test the drivers and sharing, and say what to install", _doctor),
}
"""Each command's summary, and what adds its options. Its work is `run` in the module of its name."""

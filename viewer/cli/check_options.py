"""The options of `clview check`."""

from __future__ import annotations

import argparse

_LIMITS = """\
It finds compile errors, crashes, hangs, pixels never written, NaN and infinity, writes and reads
out of bounds, results that differ from run to run, and a wrong @reach. The exit status is then 1.
It cannot find a fault that these pictures and values do not bring out, a read whose value is unused
or that is outside an image, misuse of local or private memory, every race, or, without --reference,
a wrong answer."""


def add_check_options(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _LIMITS
    add = parser.add_argument
    add("kernel", metavar="KERNEL.cl[:KEY=VALUE,...]", help="as --filter takes it")
    add("input", nargs="?", metavar="INPUT", help="a picture; with none, the sample")
    add("--reference", metavar="FILE", help="the expected picture, or a .py file with reference(image)")
    add(
        "--tolerance",
        metavar="N",
        help="the largest error allowed, in the input's own units: by default 1 level, or 0.0001 for floats",
    )
    add(
        "--error-map",
        metavar="FILE",
        help="write each pixel's error against the reference, the largest as white",
    )
    add("--marks", metavar="FILE", help="write the result, with its faults in colour")
    add("--force", action="store_true", help="let --error-map and --marks replace files")
    add("--timeout", metavar="SECONDS", help="for each run of the kernel; the default is 10")

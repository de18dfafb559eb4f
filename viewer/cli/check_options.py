"""The options of `clview check`."""

from __future__ import annotations

import argparse


def add_check_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("kernel", metavar="KERNEL.cl[:KEY=VALUE,...]")
    parser.add_argument("input", nargs="?", metavar="INPUT", help="a picture; with none, the sample")

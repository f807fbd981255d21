"""The options of `rjacgh.read`, for each command that reads probes."""

import argparse
from collections.abc import Callable
from typing import Any

from rjacgh.cli.fit_options import given_options
from rjacgh.readers import FORMATS, SCALES

_OPTIONS = ("format", "scale", "unit", "normal", "positions", "columns", "table", "encoding")


def add_read_options(parser: argparse.ArgumentParser) -> None:
    """Add a group of options that `read_options` turns into keywords."""
    add = parser.add_argument_group("reading").add_argument
    add(
        "--format",
        choices=list(FORMATS),
        metavar="FORMAT",
        help=f"{', '.join(FORMATS)} (default: recognised from the content)",
    )
    add("--scale", choices=list(SCALES), help="of the values, where the format does not settle it")
    add("--unit", type=str.lower, choices=["bp", "kb", "mb"], help="of the positions")
    add("--normal", metavar="FILE_OR_SAMPLE", help="read counts to divide the input's counts by")
    add("--positions", metavar="FILE", help="probe positions: PFB, manifest or GEO platform table")
    add(
        "--column",
        dest="columns",
        action="append",
        type=_role_and_name,
        metavar="ROLE=NAME",
        help="a column with an unusual name, such as log2=M; may be repeated",
    )
    add("--table", metavar="NAME", help="the sheet or R object (default: all that hold probes)")
    add("--encoding", help="of text that is not UTF-8")


def add_tracks(add: Callable[..., object]) -> None:
    add(
        "--track",
        "--tracks",
        dest="tracks",
        action="append",
        metavar="FILE",
        help="GC content or mappability, as WIG, bedGraph or a table; or a FASTA; may be repeated",
    )


def read_options(args: argparse.Namespace) -> dict[str, Any]:
    """The options that were given, as plain data."""
    options = given_options(args, _OPTIONS)
    if "columns" in options:
        options["columns"] = dict(options["columns"])
    return options


def _role_and_name(text: str) -> tuple[str, str]:
    role, _, name = text.partition("=")
    if not name:
        raise argparse.ArgumentTypeError(f"write {text!r} as ROLE=NAME, such as log2=M")
    return role, name

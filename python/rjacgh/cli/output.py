"""What all commands that write one file share."""

import argparse
import os
from pathlib import Path

from rjacgh.errors import InputError

_NOT_INPUTS = ("output", "format", "sample", "table", "column", "value")


def add_force(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--force", action="store_true", help="replace FILE even if rjacgh did not write it"
    )


def refuse_inputs(args: argparse.Namespace) -> None:
    """An output never replaces a file that the command names, or the results that it reads."""
    output = Path(getattr(args, "output", None) or "").expanduser()
    if not output.is_file():
        return
    given = (value for name, value in vars(args).items() if name not in _NOT_INPUTS)
    words = (word for value in given for word in (value if isinstance(value, list) else [value]))
    paths = [os.path.expanduser(word) for word in words if isinstance(word, str | Path)]  # noqa: PTH111
    if results := getattr(args, "results", None):
        folder = Path(results).expanduser()
        paths += map(
            str, [folder / "summary.tsv", *folder.glob("*.rjacgh"), *folder.glob("fits/*")]
        )
    if any(os.path.isfile(path) and output.samefile(path) for path in paths):  # noqa: PTH113
        raise InputError(f"{output} is an input, and would be replaced. Choose another name.")

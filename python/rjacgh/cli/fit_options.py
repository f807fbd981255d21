"""A command-line option for each field of `Settings` and `Priors`."""

import argparse
import dataclasses
import inspect
import re
from collections.abc import Callable, Iterable
from typing import Any

import polars as pl

from rjacgh.prepare.exclude import read_settings
from rjacgh.readers.intervals import read_intervals
from rjacgh.settings import OPTIONS, Priors, Settings

_HELP = dict(re.findall(r"(?m)^(\w+)\n((?: +.*\n?)+)", inspect.getdoc(Settings) or ""))
_PRIORS = [field.name for field in dataclasses.fields(Priors)]


def add_fit_options(parser: argparse.ArgumentParser) -> None:
    """Add the options that `fit_settings` reads."""
    groups = dict.fromkeys(option.group for option in OPTIONS.values())
    for group in groups:
        names = (name for name, option in OPTIONS.items() if option.group == group)
        add_options(parser.add_argument_group(group).add_argument, names)
    parser.add_argument_group("priors").add_argument(
        "--prior",
        action="append",
        default=[],
        type=_prior,
        metavar="NAME=VALUE",
        help=f"{', '.join(_PRIORS)}; k takes a weight for 1, 2, ... states, as in k=4,2,1",
    )


def add_options(add: Callable[..., object], names: Iterable[str]) -> None:
    """Add some fields of `Settings`, each of which is None unless it is given."""
    for name in names:
        flags, kind, default = [flag(name)], OPTIONS[name].kind, getattr(Settings, name)
        how: dict[str, Any] = {"type": kind, "metavar": "N" if kind is int else "X"}
        if kind is bool:
            how = {"action": argparse.BooleanOptionalAction if default is None else "store_true"}
        elif kind is tuple:
            flags, how = [flags[0][:-1], *flags], {"action": "append", "metavar": "COLUMN"}
        elif kind is str:
            how = {"type": str.lower, "choices": OPTIONS[name].allowed}
        elif kind is list:
            how = {"action": "append", "metavar": "BED"}
        elif kind is object:
            how = {"metavar": "NAME" if name == "patient" else "NAMES"}
        shown = "" if default is None or kind in (bool, tuple, list) else f"Default: {default}."
        text = (_HELP.get(name, "") + shown).replace("`", "").replace("%", "%%")
        add(*flags, dest=name, default=None, help=text, **how)


def given_options(args: argparse.Namespace, names: Iterable[str]) -> dict[str, Any]:
    return {name: getattr(args, name) for name in names if getattr(args, name) is not None}


def fit_settings(args: argparse.Namespace) -> Settings:
    options = given_options(args, OPTIONS) | {"priors": dict(args.prior)}
    if args.exclude:
        options["exclude"] = pl.concat(map(read_intervals, args.exclude))
    return read_settings(options)


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _prior(text: str) -> tuple[str, Any]:
    name, _, value = text.partition("=")
    try:
        numbers = [*map(float, value.split(","))] if name == "k" else float(value)
    except ValueError:
        raise argparse.ArgumentTypeError(f"write {text!r} as NAME=NUMBER") from None
    return name.replace("-", "_"), numbers

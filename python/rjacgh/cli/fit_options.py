"""A command-line option for each field of `Settings` and `Priors`."""

import argparse
import dataclasses
from typing import Any

from rjacgh.settings import CHOICES, Priors, Settings

#: By group: each field's type, and its help.
_GROUPS: dict[str, dict[str, tuple[type, str]]] = {
    "the sample": {
        "sex": (str, "of the sample (default: inferred)"),
        "reference_sex": (str, "of the reference that the sample was divided by"),
        "purity": (float, "the share of tumour cells, up to 1"),
        "ploidy": (float, "the mean copy number of the tumour cells; settles the baseline"),
        "build": (str, "for human data"),
        "covariates": (list, "a column to regress out, besides gc; may be repeated"),
    },
    "calls": {
        "min_shift": (float, "the least distance of a loss or gain from the baseline, in log2"),
        "baseline": (float, "the log2 ratio that counts as normal (default: inferred)"),
        "relative": (bool, "call each chromosome against its own level; needs --scope chromosome"),
    },
    "model and sampler": {
        "model": (str, "paper is as published, and cran has the R package's priors"),
        "scope": (str, "chromosome fits each one alone"),
        "seed": (int, "one seed gives one result"),
        "chains": (int, "independent chains"),
        "burn_in": (int, "the sweeps of each chain to discard"),
        "draws": (int, "the sweeps of each chain to keep (default: until the chains agree)"),
        "k_max": (int, "the most states (default: 16 for robust, otherwise 6)"),
        "distance": (str, "how distances between probes are measured"),
    },
    "models paper and cran": {
        "max_distance": (float, "probes this far apart are independent"),
        "equal_variance": (bool, "one variance for all states (default: only for cran)"),
        "window": (float, "cran: the half-width of the normal band, in standard deviations"),
        "normal_reference": (float, "cran: the middle of the normal band"),
        "single_state": (bool, "cran: give each state its likeliest label alone"),
    },
}
_PRIORS = [field.name for field in dataclasses.fields(Priors)]


def add_fit_options(parser: argparse.ArgumentParser) -> None:
    """Add the options that `fit_settings` reads."""
    defaults = Settings()
    for title, fields in _GROUPS.items():
        add = parser.add_argument_group(title).add_argument
        for name, (kind, text) in fields.items():
            flags, default = [f"--{name.replace('_', '-')}"], getattr(defaults, name)
            how: dict[str, Any] = {"type": kind, "metavar": "N" if kind is int else "X"}
            if kind is bool:
                how = {
                    "action": argparse.BooleanOptionalAction if default is None else "store_true"
                }
            elif kind is list:
                flags, how = [flags[0][:-1], *flags], {"action": "append", "metavar": "COLUMN"}
            elif kind is str:
                how = {"type": str.lower, "choices": CHOICES[name]}
            shown = "" if default is None or kind in (bool, list) else f" (default: {default})"
            add(*flags, dest=name, default=None, help=text + shown, **how)
    parser.add_argument_group("priors").add_argument(
        "--prior",
        action="append",
        default=[],
        type=_prior,
        metavar="NAME=VALUE",
        help=f"{', '.join(_PRIORS)}; k takes a weight for 1, 2, ... states, as in k=4,2,1",
    )


def fit_settings(args: argparse.Namespace) -> Settings:
    given = {name: getattr(args, name) for fields in _GROUPS.values() for name in fields}
    return Settings.of(given | {"priors": dict(args.prior)})


def _prior(text: str) -> tuple[str, Any]:
    name, _, value = text.partition("=")
    try:
        return name.replace("-", "_"), [*map(float, value.split(","))] if name == "k" else float(
            value
        )
    except ValueError:
        raise argparse.ArgumentTypeError(f"write {text!r} as NAME=NUMBER") from None

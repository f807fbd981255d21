"""What must hold of a fit that comes from a file, so that no later question can crash on it."""

from typing import Any

import numpy as np
import polars as pl

from rjacgh import _core
from rjacgh.draws import Draws
from rjacgh.layout import Layout
from rjacgh.probes import distinct
from rjacgh.result import Fit
from rjacgh.settings import CHOICES, MAX_CHAINS, MAX_STATES, Settings
from rjacgh.store.container import ensure

_FIRST_COLUMNS = [
    ("sample", pl.String()),
    ("chrom", pl.String()),
    ("start", pl.Int64()),
    ("end", pl.Int64()),
    ("log2", pl.Float64()),
]
_TEXT_NOTES = ("sex_evidence", "x_status", "y_status", "covariates")
_NUMBER_NOTES = ("x_shift", "covariate_sd")
_SCALARS = ("log_likelihood", "sigma", "rate", "correlation", "outlier_rate")
_LEAST_DRAWS = 4
_LARGEST = 1e100


def check(fit: Fit) -> None:
    """Refuse a fit whose parts do not belong together."""
    _check_table(fit.table)
    _check_layout(fit.layout)
    _check_states(fit.draws, fit.layout, fit.settings)
    _check_paths(fit.draws, fit.layout)
    _check_notes(fit.notes)
    ensure(all(isinstance(text, str) for text in fit.versions.values()), "its versions are wrong")


def _check_notes(notes: dict[str, Any]) -> None:
    ensure(
        all(isinstance(notes.get(name), str | None) for name in _TEXT_NOTES)
        and all(type(notes.get(name, 0.0)) is float for name in _NUMBER_NOTES)
        and {notes.get("sex"), notes.get("reference_sex")} <= {*CHOICES["sex"], None}
        and ("x_shift" in notes) == (notes.get("x_status") in ("adjusted", "undetermined"))
        and (notes.get("sex_evidence") or not notes.keys() & {"x_status", "y_status"})
        and ("covariates" in notes) == ("covariate_sd" in notes),
        "its notes are wrong",
    )


def _check_table(table: pl.DataFrame) -> None:
    types = list(table.schema.items())
    ensure(
        types[:5] == _FIRST_COLUMNS
        and all(kind == (pl.String if name == "probe" else pl.Float64) for name, kind in types[5:]),
        "its table has the wrong columns",
    )
    ensure(
        table.height
        and not (table["sample"].has_nulls() or table["chrom"].has_nulls())
        and len(distinct(table["sample"])) == 1,
        "its table is not that of one sample",
    )


def _check_layout(layout: Layout) -> None:
    backward = layout.start[1:] < layout.start[:-1]
    backward[layout.offsets[1:-1] - 1] = False
    ensure(
        len(set(layout.chroms)) == len(layout.chroms)
        and not backward.any()
        and layout.start.min() >= 0
        and (layout.end >= layout.start).all(),
        "its probes are out of order",
    )
    weights = np.ones(1) if layout.weights is None else layout.weights
    ensure(
        not np.isinf(layout.values).any() and weights.min() >= 0 and weights.max() < np.inf,
        "a value or weight is out of range",
    )


def _check_states(draws: Draws, layout: Layout, settings: Settings) -> None:
    parts = len(layout.chroms) if settings.scope == "chromosome" else 1
    chains, names = draws.n_chains, draws.scalar_names
    ensure(
        type(chains) is int
        and 1 <= chains <= MAX_CHAINS
        and draws.n_draws >= _LEAST_DRAWS * chains
        and draws.n_draws % chains == 0
        and draws.n_parts == parts
        and all(type(count) is int and 0 < count < 2**32 for count in draws.sweeps)
        and type(draws.converged) is bool
        and len(draws.state_offsets) == draws.n_draws * parts + 1,
        "its counts of chains and draws disagree",
    )
    k = draws.k.ravel()
    ensure(
        draws.state_offsets[0] == 0 and k.min() >= 1 and k.max() <= MAX_STATES,
        f"a draw has no state, or more than the limit of {MAX_STATES}",
    )
    ensure(
        len(draws.levels) == len(draws.sds) == k.sum()
        and len(draws.transition) == (k if settings.model == "robust" else k * k).sum()
        and all(isinstance(name, str) for name in names)
        and set(names) >= set(_SCALARS if settings.model == "robust" else _SCALARS[:2])
        and len(draws.scalars) == len(k) * len(names)
        and len(draws.outliers) == len(layout.values),
        "its parameters differ in number",
    )
    ensure(
        np.abs(draws.levels).max() < _LARGEST
        and 1 / _LARGEST < draws.sds.min() <= draws.sds.max() < _LARGEST
        and 0 <= draws.transition.min() <= draws.transition.max() < np.inf
        and np.isfinite(draws.scalars).all()
        and 0 <= draws.outliers.min() <= draws.outliers.max() <= 1,
        "a parameter is out of range",
    )


def _check_paths(draws: Draws, layout: Layout) -> None:
    _core.check_paths(draws, len(layout.values), len(draws.levels))
    is_border = np.zeros(len(layout.values) + 1, np.bool_)
    is_border[layout.offsets] = True
    lasts = np.flatnonzero(is_border[draws.run_ends])
    ensure(len(lasts) == draws.n_draws * len(layout.chroms), "a run spans two chromosomes")
    step = len(layout.chroms) // draws.n_parts
    firsts = np.concatenate([[0], lasts[step - 1 : -1 : step] + 1])
    ensure(
        (np.minimum.reduceat(draws.run_states, firsts) >= draws.state_offsets[:-1]).all()
        and (np.maximum.reduceat(draws.run_states, firsts) < draws.state_offsets[1:]).all(),
        "a run has a state of another draw",
    )

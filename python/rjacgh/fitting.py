"""`fit`: from one sample's log2 ratios to its posterior."""

import warnings
from collections.abc import Mapping
from numbers import Integral
from typing import Any

import numpy as np
import polars as pl

from rjacgh import _core, _engine
from rjacgh.biology.prepare import prepare
from rjacgh.columns import listed
from rjacgh.errors import ConvergenceWarning, InputError
from rjacgh.layout import Layout
from rjacgh.probes import distinct, in_genome_order, to_probes
from rjacgh.progress import progress_bar
from rjacgh.result import Fit
from rjacgh.settings import Settings

MAX_THREADS = 4096


def fit(
    data: Any,
    *,
    chrom: Any = None,
    pos: Any = None,
    start: Any = None,
    end: Any = None,
    weight: Any = None,
    sample: str | None = None,
    threads: int | None = None,
    progress: bool | None = None,
    **options: Any,
) -> Fit:
    """Sample the posterior of one sample's copy-number profile.

    Parameters
    ----------
    data
        A polars or pandas frame, such as `read` returns, or an array or list of log2 ratios.
    chrom, pos, start, end, weight
        A value per probe, or a column's name. Without positions, probes are evenly spaced.
    sample
        The sample's name, or which to take from a table of several.
    threads
        By default, every core that the process may use. The result does not depend on it.
    progress
        Whether long runs show a bar. By default they do on a terminal and in Jupyter.
    **options
        The fields of `Settings`, such as ``seed``, ``model`` or ``min_shift``.

    Warns
    -----
    ConvergenceWarning
        If the chains stopped before they agreed.
    """
    settings = Settings.of(options)
    given = options.get("covariates")
    covariates = given if isinstance(given, Mapping) else settings.covariates
    probes = to_probes(
        data, chrom=chrom, pos=pos, start=start, end=end, weight=weight, sample=sample,
        covariates=covariates,
    )  # fmt: skip
    names = distinct(probes["sample"])
    if len(names) > 1:
        raise InputError(
            f"The data hold {len(names):,} samples ({listed(names)}). Choose one with "
            "sample=, or fit them all with rjacgh.fit_cohort."
        )
    with progress_bar(names[0], "sweep", progress) as report:
        result = fit_probes(probes, settings, threads, report)
    if not result.draws.converged:
        warnings.warn(not_converged(result), ConvergenceWarning, stacklevel=2)
    return result


def fit_probes(
    probes: pl.DataFrame,
    settings: Settings,
    threads: int | None = None,
    progress: _engine.Progress | None = None,
) -> Fit:
    """Fit one sample's probes table, as `to_probes` makes it. Gives no warning."""
    if threads is not None and not (isinstance(threads, Integral) and 1 <= threads <= MAX_THREADS):
        raise InputError(f"threads is {threads!r}; use a whole number from 1 to {MAX_THREADS}.")
    table, notes = prepare(*in_genome_order(probes), settings)
    layout = Layout.of(table, settings)
    draws = _engine.sample(_engine.Job(layout, settings, threads, progress))
    versions = {
        "rjacgh": _core.__version__,
        "numpy": np.__version__,
        "polars": pl.__version__,
        "simd": _core.simd_level(),
    }
    result = Fit(table, settings, draws, notes, versions)
    vars(result)["layout"] = layout
    return result


def not_converged(result: Fit) -> str:
    """The text of the warning for a fit whose chains did not agree."""
    return (
        f"Sample {result.sample!r}: the chains did not agree after {max(result.draws.sweeps):,} "
        "sweeps each, so another seed may give other calls. See diagnostics(), and ask for a "
        "longer run with burn_in and draws."
    )

"""`cross_check`: the model ``"cran"`` beside the R package, on the user's own probes."""

import dataclasses
import functools
import time
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from rjacgh._util.checks import whole
from rjacgh.compat import checks
from rjacgh.compat.rfit import RFit
from rjacgh.compat.running import R_SWEEPS, as_measured, fit_in_r, r_k_max, r_settings
from rjacgh.data.probes import in_genome_order, only_sample, to_probes
from rjacgh.errors import InputError
from rjacgh.fitting import fit_signal
from rjacgh.fitting.result import Fit
from rjacgh.models import model_of
from rjacgh.models.base import limits
from rjacgh.models.distances import distance_scales
from rjacgh.settings import MAX_SWEEPS, Settings

_NUMBERS = ("ours", "r", "difference", "tolerance")


@dataclass(frozen=True, eq=False, repr=False)
class CrossCheck:
    """The result of `cross_check`, with the two fits that it compared."""

    #: ``check ours r difference tolerance verdict note``. A verdict is ``"agree"``, ``"noise"``
    #: (of Monte Carlo), ``"R defect"`` or ``"differ"``.
    table: pl.DataFrame
    ours: Fit
    r: RFit

    @property
    def passed(self) -> bool:
        """Whether every difference has an explanation."""
        return checks.DIFFER not in self.table["verdict"]

    def __repr__(self) -> str:
        def cell(value: Any) -> str:
            return f"{value:.4g}" if isinstance(value, float) else value or ""

        rows = [self.table.columns, *([cell(v) for v in row] for row in self.table.iter_rows())]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
        title = f"{self.ours.sample!r}, {self.ours.table.height:,} probes, against {self.r.version}"
        return "\n".join([title, *lines])


def cross_check(
    data: Any,
    *,
    chrom: Any = None,
    pos: Any = None,
    start: Any = None,
    end: Any = None,
    sample: str | None = None,
    r_sweeps: int = R_SWEEPS,
    **options: Any,
) -> CrossCheck:
    """Fit one sample with ``model="cran"`` and with R, and compare them.

    Both get the probes that have a value, as points, without weights or covariates. R runs twice:
    with its own tuning and jumps, and with the number of states that we find likeliest.

    Parameters
    ----------
    data, chrom, pos, start, end, sample
        As for `rjacgh.fit`.
    r_sweeps
        R's sweeps of burn-in, and again after it.
    **options
        As for `run_r`, but for ``scope``. ``burn_in`` and ``draws`` are for our chains only.
    """
    settings = r_settings(options)
    if settings.scope != "genome":
        raise InputError("cross_check has no scope. To check one chromosome, give only its probes.")
    r_sweeps = whole("r_sweeps", r_sweeps, 100, MAX_SWEEPS)
    table = _common(
        to_probes(data, chrom=chrom, pos=pos, start=start, end=end, sample=sample), settings
    )
    r_table, theirs = _off_grid(table, settings)
    theirs = dataclasses.replace(theirs, burn_in=r_sweeps, draws=r_sweeps)
    r = dataclasses.replace(fit_in_r(r_table, theirs, {}), table=table)
    signal = as_measured(table, settings)
    began = time.process_time()
    ours = fit_signal(signal, settings)
    seconds = time.process_time() - began

    @functools.cache
    def fit_at(k: int) -> Fit:
        priors = dataclasses.replace(settings.priors, k=(0,) * (k - 1) + (1,))
        return fit_signal(signal, dataclasses.replace(settings, k_max=None, priors=priors))

    fixed = fit_at(int(np.bincount(ours.draws.k[:, 0]).argmax()))
    r_fixed = fit_in_r(r_table, theirs, held_at(fixed, r_k_max(settings)))
    y = table["log2"].to_numpy()
    exact = [
        checks.distances(ours, r, r_table is not table),
        checks.likelihoods([r, r_fixed], y),
        checks.viterbi_paths(r, y),
    ]
    excuse = next((row.note for row in exact if row.verdict == checks.DEFECT), None)
    rows = [
        *exact,
        *checks.parameters(fixed, r_fixed, excuse),
        checks.number_of_states(ours, r),
        checks.calls(ours, r, fit_at, excuse),
        checks.times(seconds, ours, r, 2 * r_sweeps),
    ]
    records = [
        vars(row) | {n: float(v) for n in _NUMBERS if (v := getattr(row, n)) is not None}
        for row in rows
    ]
    return CrossCheck(pl.DataFrame(records), ours, r)


def _common(probes: pl.DataFrame, settings: Settings) -> pl.DataFrame:
    """The probes, in a form that the two programs take in the same way."""
    only_sample(probes)
    table = in_genome_order(probes)[0][:, :5].drop_nulls("log2")
    if table.is_empty():
        raise InputError("The sample has no values.")
    if settings.distance == "midpoints":
        middle = (pl.col("start") + pl.col("end")) // 2
        table = in_genome_order(table.with_columns(start=middle, end=middle))[0]
    return table.with_columns(pl.col("log2").clip(*limits(table["log2"].to_numpy())))


def _off_grid(table: pl.DataFrame, settings: Settings) -> tuple[pl.DataFrame, Settings]:
    """Probes and settings from which R gets our distances.

    On a nearly regular grid R fails, or takes the probes as independent (D13), which would leave
    nothing to compare. We subtract a length from every gap there, and do the same for R.
    """
    signal = as_measured(table, settings)
    (scale,) = distance_scales(model_of(signal, settings))
    gaps = np.delete(signal.gaps, signal.offsets[:-1])
    if not gaps.size or np.ptp(gaps) == 0 or scale.offset == (settings.distance == "midpoints"):
        return table, settings
    position = np.cumsum((signal.gaps - scale.offset).clip(0) + 1).astype(np.int64)
    moved = dataclasses.replace(settings, distance="midpoints", max_distance=scale.span)
    return table.with_columns(start=position, end=position), moved


def held_at(fit: Fit, k_max: int) -> dict[str, Any]:
    """R's arguments for a run without jumps, from the best draw of a fit with one k.

    From its own random start, R's one chain often ends in a local mode. The steps are those that
    suit a Gaussian target (Roberts, Gelman and Gilks 1997), which spares R its tuning.
    """
    draws, k = fit.draws, int(fit.draws.k[0, 0])
    levels, variances = draws.levels.reshape(-1, k), draws.sds.reshape(-1, k) ** 2
    beta = draws.transition.reshape(-1, k, k)
    best = draws.trace("log_likelihood").argmax()

    def step(traces: Any) -> Any:
        precision = (1 / traces.var(axis=0)).sum()
        return np.full(k_max, 2.38 / np.sqrt(precision) if precision else 1)

    free = variances[:, :1] if fit.settings.equal_variance is not False else variances
    return {
        "RJ": False,
        "start.k": k,
        "init.mu": levels[best],
        "init.sigma.2": variances[best],
        "init.beta": beta[best],
        "jump.parameters": {
            "sigma.tau.mu": step(levels),
            "sigma.tau.sigma.2": step(np.log(free)),
            "sigma.tau.beta": step(np.log(beta[:, ~np.eye(k, dtype=np.bool_)])),
            "tau.split.mu": 0.1,
        },
    }

"""`run_r`: our probes and options, put so that the R package accepts them."""

import dataclasses
import logging
from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from rjacgh.compat.rfit import RFit, RModel, RPart
from rjacgh.compat.session import RError, call_r
from rjacgh.data.probes import chromosome_runs, in_genome_order, only_sample, to_probes
from rjacgh.errors import InputError
from rjacgh.models.paper import K_MAX
from rjacgh.prepare import Signal
from rjacgh.settings import Settings

log = logging.getLogger(__name__)

R_SWEEPS = 10_000  #: of burn-in, and again after it
#: R's names for the fields of `Settings` and `Priors` that it takes as they are.
_R_NAMES = {
    "burn_in": "burnin", "draws": "TOT", "k_max": "k.max", "max_distance": "max.dist",
    "equal_variance": "var.equal", "level_mean": "mu.alfa", "level_sd": "mu.beta",
    "max_variance": "maxVar",
}  # fmt: skip
_TRANSLATED = ("k", "scope", "seed", "distance", "window", "normal_reference", "single_state")
#: The arguments of ``RJaCGH()`` for which we have no option.
_R_ONLY = (
    "jump.parameters", "RJ", "start.k", "init.mu", "init.sigma.2", "init.beta", "stat", "s1", "s2",
    "NC", "deltaT",
)  # fmt: skip


def run_r(
    data: Any,
    *,
    chrom: Any = None,
    pos: Any = None,
    start: Any = None,
    end: Any = None,
    sample: str | None = None,
    r_arguments: Mapping[str, Any] | None = None,
    **options: Any,
) -> RFit:
    """Fit one sample with the R package RJaCGH. This takes about a minute for 2,000 probes.

    R gets the probes sorted, less those without a value, on chromosomes numbered from 1.

    Parameters
    ----------
    data, chrom, pos, start, end, sample
        As for `rjacgh.fit`. R has no use for weights or covariates.
    r_arguments
        Arguments of ``RJaCGH()`` for which we have no option, such as ``jump.parameters``.
    **options
        Those fields of `Settings` that R has too, with R's defaults.
    """
    probes = to_probes(data, chrom=chrom, pos=pos, start=start, end=end, sample=sample)
    only_sample(probes)
    return fit_in_r(in_genome_order(probes)[0], r_settings(options), r_arguments or {})


def as_measured(table: pl.DataFrame, settings: Settings) -> Signal:
    """A signal of values that are all present. R sets none aside, and adjusts none."""
    reasons = np.zeros(table.height, np.uint8)
    return Signal.of(table, chromosome_runs(table["chrom"]), reasons, settings, {})


def r_settings(options: Mapping[str, Any]) -> Settings:
    """Settings of the model ``"cran"``, with no option that R would have to ignore."""
    settings = Settings.of({"model": "cran", **options})
    defaults = _flat(Settings(model="cran"))
    for name, value in _flat(settings).items():
        if value != defaults[name] and name not in (*_R_NAMES, *_TRANSLATED):
            raise InputError(f"{name}={value!r} has no counterpart in R. Leave it out.")
    return settings


def r_k_max(settings: Settings) -> int:
    return len(settings.priors.k) if settings.priors.k else settings.k_max or K_MAX


def fit_in_r(table: pl.DataFrame, settings: Settings, extra: Mapping[str, Any]) -> RFit:
    """Run ``RJaCGH()`` on one sample in genome order."""
    for name in extra.keys() - _R_ONLY:
        raise InputError(f"r_arguments takes {', '.join(_R_ONLY)}, but not '{name}'.")
    arguments = arguments_for(table, settings)
    labelling = {
        "normal.reference": settings.normal_reference,
        "window": settings.window,
        "singleState": settings.single_state,
    }
    log.info("%s: running R on %s probes", table["sample"][0], f"{len(arguments['y']):,}")
    try:
        found = call_r(
            "fit_array",
            arguments=arguments | _vectors(extra),
            labelling=labelling,
            seed=settings.seed % 2**31,
        )
    except RError as error:
        gaps = np.diff(arguments["Pos"])[np.diff(arguments["Chrom"]) == 0] - 1
        if gaps.size and np.median(gaps) >= (settings.max_distance or gaps.max()):
            raise RError(
                f"{error} R cannot fit probes of which half lie the largest distance apart (defect "
                "D13). Set max_distance well above the usual gap."
            ) from None
        raise
    parts = [
        RPart(
            part["trace"].astype(np.int64), {int(k): RModel(**m) for k, m in part["models"].items()}
        )
        for part in found.pop("parts")
    ]
    # At a chromosome's end R leaves -1, 0 or 1, depending on the input.
    found["distances"][np.diff(arguments["Chrom"], append=0) != 0] = -1
    seconds, version = found.pop("seconds").item(), found.pop("version").item()
    return RFit(table, settings, parts, seconds=seconds, version=version, **found)


def arguments_for(table: pl.DataFrame, settings: Settings) -> dict[str, Any]:
    """The arguments of ``RJaCGH()`` for these probes and settings."""
    observed = table.select("sample", "chrom", "start", "end", "log2").drop_nulls("log2")
    if observed.is_empty():
        raise InputError(f"Sample {table['sample'][0]!r} has no values.")
    signal, prior = as_measured(observed, settings), settings.priors.k
    k_max = r_k_max(settings)
    _require_fittable(signal, settings.scope == "chromosome", k_max)
    # R fails on Start and End (D15), so positions are made to give the same gaps.
    if settings.distance == "midpoints":
        positions = (signal.start + signal.end) // 2
    else:
        positions = np.cumsum(signal.gaps + 1).astype(np.int64)
    sizes = np.diff(signal.offsets)
    # One long probe can have its midpoint past that of the next.
    positions = np.concatenate(
        [np.maximum.accumulate(each) for each in np.split(positions, signal.offsets[1:-1])]
    )
    given = _flat(settings)
    return {r: given[ours] for ours, r in _R_NAMES.items() if given[ours] is not None} | {
        "y": signal.values,
        "Pos": positions,
        "Chrom": np.repeat(np.arange(1, len(sizes) + 1), sizes),
        "model": "Chrom" if settings.scope == "chromosome" else "Genome",
        "k.max": k_max,
        "prob.k": np.divide(prior, sum(prior)) if prior else None,
    }


def _require_fittable(signal: Signal, alone: bool, k_max: int) -> None:
    """Refuse what would make R write past a buffer, or fail with an unrelated message."""
    names = [f"Chromosome {name}" for name in signal.chroms] if alone else ["The sample"]
    parts = np.split(signal.values, signal.offsets[1:-1] if alone else [])
    for name, values in zip(names, parts, strict=True):
        if len(values) < k_max or np.ptp(values) == 0:
            raise InputError(
                f"{name} has {len(values):,} values, {len(np.unique(values)):,} of them distinct. "
                f"R needs at least k_max ({k_max}), and not all equal."
            )


def _flat(settings: Settings) -> dict[str, Any]:
    fields = dataclasses.asdict(settings)
    priors: dict[str, Any] = fields.pop("priors")
    return fields | priors


def _vectors(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Users write vectors as lists."""
    return {
        name: _vectors(value) if isinstance(value, Mapping) else np.asarray(value)
        for name, value in arguments.items()
        if value is not None
    }

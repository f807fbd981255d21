"""`fit`: from one sample's log2 ratios to its posterior."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from rjacgh import _core
from rjacgh._util.checks import whole
from rjacgh._util.memory import release_freed
from rjacgh._util.progress import progress_bar
from rjacgh.data.probes import only_sample, to_probes, without_patient
from rjacgh.fitting.result import Fit
from rjacgh.models import Progress, model_of
from rjacgh.posterior.flags import doubts, warn_of
from rjacgh.posterior.interpretation import interpret
from rjacgh.prepare import Signal, prepare
from rjacgh.prepare.exclude import read_settings
from rjacgh.readers.alleles.sites import read_sites
from rjacgh.references import sources
from rjacgh.settings import Settings

MAX_THREADS = 4096
#: As a setting, this makes all samples one patient's, and leaves the name to the data.
UNNAMED = "unnamed"
#: From this many probes, the memory that sampling has freed is worth the time to hand it back.
_LARGE = 500_000


def fit(
    data: Any,
    *,
    chrom: Any = None,
    pos: Any = None,
    start: Any = None,
    end: Any = None,
    weight: Any = None,
    sample: str | None = None,
    reference: Any = None,
    tracks: Any = None,
    alleles: Any = None,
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
    reference
        A `Reference`, or its file. The data may then be counts, depths or log2 depths.
    tracks
        Files or frames with the GC content, mappability or repeats of the genome, or its FASTA.
        With them, the counts of a whole genome need no normal.
    alleles
        A file or frame of allele counts or frequencies, or a pair of one and its normal, which is
        another or the name of one of its samples. By default, the allele columns of ``data``;
        False ignores those.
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
    settings = read_settings(options)
    given = options.get("covariates")
    covariates = given if isinstance(given, Mapping) else settings.covariates
    probes = to_probes(
        data, chrom=chrom, pos=pos, start=start, end=end, weight=weight, sample=sample,
        covariates=covariates, with_alleles=alleles is None,
    )  # fmt: skip
    name = only_sample(probes, ", or fit them all with rjacgh.fit_cohort")
    probes, settings = of_patient(probes, settings)
    sites = None
    if alleles is not None and alleles is not False:
        sites = read_sites(alleles).of_sample(name, alone=True)
    with progress_bar(name, "sweep", progress) as report:
        signal = prepare(probes, settings, sites, sources=sources(reference, tracks))
        result = fit_signal(signal, settings, checked_threads(threads), report)
    warn_of({name: doubts(result)})
    return result


def of_patient(probes: pl.DataFrame, settings: Settings) -> tuple[pl.DataFrame, Settings]:
    """Moves the patient from one sample's table to its settings, unless those have one."""
    probes, name = without_patient(probes)
    is_open = settings.patient in (None, UNNAMED)
    return probes, replace(settings, patient=name) if name and is_open else settings


def checked_threads(threads: int | None) -> int | None:
    return None if threads is None else whole("threads", threads, 1, MAX_THREADS)


def fit_signal(
    signal: Signal, settings: Settings, threads: int | None = None, progress: Progress | None = None
) -> Fit:
    """Sample and interpret. Gives no warning if the chains disagree."""
    model = model_of(signal, settings)
    draws = model.sample(threads, progress)
    if len(signal.values) >= _LARGE:
        release_freed()
    versions = {
        "rjacgh": _core.__version__,
        "numpy": np.__version__,
        "polars": pl.__version__,
        "simd": _core.simd_level(),
    }
    return Fit(signal, settings, draws, interpret(model, draws), versions)

"""Many samples: `fit_cohort` fits them, and `load` opens what was saved."""

import os
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from rjacgh import references
from rjacgh.batch.saved import load_fit, open_results
from rjacgh.cohort import Cohort
from rjacgh.cohort.patient import Patient
from rjacgh.data.probes import as_frame, to_probes
from rjacgh.errors import InputError, RjacghWarning
from rjacgh.fitting import UNNAMED
from rjacgh.posterior.flags import warn_of
from rjacgh.prepare.exclude import read_settings
from rjacgh.store.reference import recognises

__all__ = ["fit_cohort", "fit_patient", "load"]

_MOST_WARNINGS = 5


def fit_cohort(
    data: Any = (),
    *,
    out: str | os.PathLike[str] | None = None,
    sample_sheet: Any = None,
    sample: str | Sequence[str] | None = None,
    chrom: Any = None,
    pos: Any = None,
    start: Any = None,
    end: Any = None,
    weight: Any = None,
    alleles: Any = None,
    read_options: Mapping[str, Any] | None = None,
    reference: Any = None,
    tracks: Any = None,
    executor: Any = None,
    threads: int | None = None,
    force: bool = False,
    progress: bool | None = None,
    **options: Any,
) -> Cohort:
    """Fit many samples, a few at a time. Each gets the result that `fit` would give it.

    Those of one ``patient`` are fitted together, as by `fit_patient`.
    A sample that cannot be fitted gives a warning, and is listed in `Cohort.failed`.

    Parameters
    ----------
    data
        A long or wide frame, or a probes × samples matrix; a file, a folder or a sample sheet;
        or a list of frames, files and folders.
    out
        A folder to write as ``rjacgh call`` does. A rerun resumes from it. Without one, the fits
        stay in memory, and past 256 MB in temporary files.
    sample_sheet
        A file or frame with a column ``sample``, and any of ``sex reference_sex purity ploidy
        baseline min_shift build``. With a column ``file``, it needs no ``data``.
    sample
        For files, the samples to fit. For a frame or matrix, as in `fit`, or a name per column.
    chrom, pos, start, end, weight
        For a frame or matrix: a value per row, or a column's name.
    alleles
        As in `fit`. Several samples are matched with its samples by name. A sheet gives each its
        own file in the columns ``alleles`` and ``normal_alleles``.
    read_options
        For files: keywords of `read`.
    reference, tracks
        As in `fit`, for all samples.
    executor
        Any `concurrent.futures.Executor`, or a Dask client. By default, threads of this process.
    threads
        For each process that fits. By default, every core that it may use, or a Dask worker's.
    force
        Replace results in ``out`` that were sampled with other settings. Options that only say
        how calls are made, such as ``min_shift``, need no force: they relabel the saved fits.
    progress
        Whether long runs show a bar. By default they do on a terminal and in Jupyter.
    **options
        The fields of `Settings`, such as ``seed``, ``model`` or ``min_shift``.

    Raises
    ------
    InputError
        If no sample could be fitted.
    """
    from rjacgh.batch.plan import Plan
    from rjacgh.batch.run import describe, run

    settings = read_settings(options)
    inputs = list(data) if isinstance(data, Iterator) else data
    if not (isinstance(inputs, list | tuple) and all(map(_is_input, inputs))):
        inputs = [inputs]
    given = options.get("covariates")
    columns = {"chrom": chrom, "pos": pos, "start": start, "end": end, "weight": weight}
    columns["covariates"] = given if isinstance(given, Mapping) else settings.covariates
    columns["with_alleles"] = alleles is None
    chosen: Sequence[str] = ()
    if len(inputs) == 1 and not _is_path(inputs[0]) and not _are_names(sample, inputs[0]):
        columns["sample"] = sample
    elif sample is not None:
        chosen = [sample] if isinstance(sample, str) else sample
    inputs = [each if _is_path(each) else to_probes(each, **columns) for each in inputs]
    folder = None if out is None else Path(out).expanduser().absolute()
    sources = references.sources(reference, tracks)
    plan = Plan(inputs, settings, sample_sheet, chosen, read_options, alleles, sources)
    result = run(plan, folder, executor=executor, threads=threads, force=force, progress=progress)
    failures = [describe(name, reason) for name, reason in result.failed.items()]
    if not result.fitted:
        raise InputError(f"No sample could be fitted. {_some(failures)}")
    if failures:
        text = f"{len(failures):,} of the samples failed; see Cohort.failed. {_some(failures)}"
        warnings.warn(text, RjacghWarning, stacklevel=2)
    warn_of(result.doubts)
    return Cohort(result.fits, result.failed) if folder is None else Cohort(*open_results(folder))


def fit_patient(data: Any = (), *, patient: str | None = None, **options: Any) -> Patient:
    """Fit the samples of one patient together: regions, a relapse, or plasma over time.

    The clearest sample shows the others where to look, so a faint tumour is found and measured.
    Each sample keeps its own purity and events, and gets an ordinary `Fit`. They may differ in
    their probes, and need no alleles. One sample alone gets what `fit` would give it.

    Parameters
    ----------
    patient
        The patient's name. By default, the one that the data give, if any.
    data, **options
        As in `fit_cohort`.

    Raises
    ------
    InputError
        If the data name several patients.
    """
    cohort = fit_cohort(data, patient=patient or UNNAMED, **options)
    return Patient(cohort, cohort.failed)


def load(path: str | os.PathLike[str]) -> Any:
    """Open a saved `Fit` or `Reference`, or a folder of fits as a `Cohort`.

    A cohort reads each fit when it is used. Its folder is that of a finished run, or any that holds
    ``.rjacgh`` files. Loading runs no code from a file, and a damaged one raises `InputError`.
    """
    if not _is_path(path):
        raise InputError(f"Expected the path of a fit or a folder, not {type(path).__name__}.")
    folder = Path(path).expanduser().absolute()
    if folder.is_dir():
        return Cohort(*open_results(folder))
    return references.load(path) if recognises(path) else load_fit(path)


def _is_path(item: object) -> bool:
    return isinstance(item, str | os.PathLike)


def _is_input(item: object) -> bool:
    return _is_path(item) or hasattr(item, "columns")


def _are_names(sample: Any, data: Any) -> bool:
    """Whether ``sample`` picks some samples of a frame, rather than labelling its rows."""
    frame = as_frame(data) if isinstance(sample, list | tuple) else None
    return frame is not None and len(sample) != frame.height


def _some(messages: list[str]) -> str:
    more = len(messages) - _MOST_WARNINGS
    return "\n".join(messages[:_MOST_WARNINGS]) + (f"\n… and {more:,} more." if more > 0 else "")

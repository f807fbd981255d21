"""What a worker does: read its input, fit a sample, and write the results to a scratch folder."""

import dataclasses
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import polars as pl

from rjacgh import _core, store
from rjacgh._util import tsv
from rjacgh.batch import names
from rjacgh.batch.alleles import OwnAlleles
from rjacgh.batch.saved import load_fit
from rjacgh.data.alleles import NO_RATIOS
from rjacgh.data.probes import by_sample, distinct, without_patient
from rjacgh.errors import InputError, RjacghError
from rjacgh.fitting import of_patient
from rjacgh.fitting.result import Fit
from rjacgh.patient import join
from rjacgh.posterior.flags import doubts
from rjacgh.prepare import NO_SOURCES, Signal, Sources, prepare
from rjacgh.prepare.alleles.record import are_equal
from rjacgh.prepare.counts import read
from rjacgh.readers.alleles.sites import read_sites
from rjacgh.settings import CALLING_OPTIONS, Settings

Sampler = Callable[[Signal, Settings], Fit]
#: Tables become text this many rows at a time, which bounds the memory that it takes.
_ROWS_AT_ONCE = 100_000


@dataclass(frozen=True)
class Spilled:
    """One sample's probes, which a worker left in the scratch folder for another."""

    path: Path


@dataclass(frozen=True)
class Task:
    """A file or a table, with any number of samples."""

    source: Path | pl.DataFrame | Spilled
    #: The input file, or "" for a table.
    origin: str = ""
    #: The sample to pick, or the name for the only one.
    name: str | None = None
    #: None while they depend on names that only reading will tell.
    settings: Settings | None = None
    read_options: Mapping[str, Any] = field(default_factory=dict)
    #: In place of any that the source has.
    alleles: OwnAlleles | None = None

    def failed(self, reason: str) -> "Failed":
        return Failed(self.name or Path(self.origin).name, reason)


@dataclass(frozen=True)
class Waiting:
    """A patient's sample that has been read. Any later input may hold another."""

    task: Task


@dataclass(frozen=True)
class Together:
    """All the samples of one patient, each with its name and settings."""

    tasks: list[Task]

    def failed(self, reason: str) -> tuple["Failed", ...]:
        return tuple(task.failed(reason) for task in self.tasks)


@dataclass(frozen=True)
class Folders:
    """The folder of a run, and the one inside it that workers may write to."""

    out: Path
    scratch: Path

    def new_file(self) -> Path:
        """A name that not even a second attempt at the same task would get."""
        return self.scratch / os.urandom(12).hex()


@dataclass(frozen=True)
class Failed:
    name: str
    reason: str


@dataclass(frozen=True)
class Written:
    """A sample's results on disk."""

    #: In the scratch folder, or wherever an earlier run left it.
    fit: Path
    #: Holds the rows of the probes table, then those of the segments table.
    rows: Path
    #: The columns of each, and their size in bytes.
    parts: list[tuple[list[str], int]]
    summary: dict[str, Any]


@dataclass(frozen=True)
class Fitted:
    name: str
    origin: str
    result: Fit | Written
    doubts: dict[str, str]
    #: "fitted", or "relabelled" or "unchanged" if an earlier run had sampled it.
    how: str


#: What became of a task that held one sample, or in a tuple of each of a patient's.
Done = Fitted | Failed | Waiting | tuple[Fitted | Failed, ...]
#: A list holds a task for each sample of the source.
Outcome = Done | list[Task]
_Result = TypeVar("_Result")
_Failure = TypeVar("_Failure")


class _Prepared(NamedTuple):
    signal: Signal
    settings: Settings
    origin: str


def perform(
    task: Task | Together,
    folders: Folders | None,
    sampler: Sampler,
    spill: bool,
    sources: Sources = NO_SOURCES,
) -> Outcome:
    """Do a task. Only what would stop every sample, such as a full disk, is raised."""
    if isinstance(task, Together):
        return _attempt(lambda: _fit_together(task, folders, sampler, sources), task.failed)
    return _attempt(lambda: _open(task, folders, sampler, spill, sources), task.failed)


def _attempt(work: Callable[[], _Result], failed: Callable[[str], _Failure]) -> _Result | _Failure:
    try:
        return work()
    except RjacghError as error:
        return failed(str(error))
    except MemoryError:
        return failed("out of memory.")
    except (OSError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # Rust's panics are not Exceptions.
        return failed(f"{type(error).__name__}: {error}")


def _open(
    task: Task, folders: Folders | None, sampler: Sampler, spill: bool, sources: Sources
) -> Outcome:
    probes = _read(task)
    samples = distinct(probes["sample"])
    if len(samples) > 1 or task.settings is None:
        return [
            Task(_spill(rows, folders) if folders and spill else rows, task.origin, name)
            for name, rows in by_sample(probes)
        ]
    task = dataclasses.replace(task, name=samples[0])
    return _attempt(partial(_take, task, probes, folders, sampler, sources), task.failed)


def _take(
    task: Task, probes: pl.DataFrame, folders: Folders | None, sampler: Sampler, sources: Sources
) -> Fitted | Waiting:
    """Fit one sample, unless it is a patient's."""
    assert task.settings is not None
    probes, settings = of_patient(probes, task.settings)
    task = dataclasses.replace(task, settings=settings)
    if settings.patient is None:
        return _fit([_prepare(task, sources, probes)], folders, sampler)[0]
    if isinstance(task.source, Path):
        task = dataclasses.replace(task, source=_spill(probes, folders) if folders else probes)
    return Waiting(task)


def _fit_together(
    patient: Together, folders: Folders | None, sampler: Sampler, sources: Sources
) -> tuple[Fitted | Failed, ...]:
    """A sample that cannot be used leaves the others to be fitted without it."""
    prepared = [_attempt(partial(_prepare, task, sources), task.failed) for task in patient.tasks]
    usable = [each for each in prepared if isinstance(each, _Prepared)]
    fitted = iter(_fit(usable, folders, sampler))
    return tuple(each if isinstance(each, Failed) else next(fitted) for each in prepared)


def _read(task: Task) -> pl.DataFrame:
    if isinstance(task.source, Spilled):
        return pl.read_ipc(task.source.path.read_bytes())
    if isinstance(task.source, Path):
        probes = read(task.source, sample=task.name, **task.read_options)
        if "log2" not in probes and "count" not in probes:
            raise InputError(f"{task.source}: {NO_RATIOS}")
        return probes
    return task.source


def _spill(probes: pl.DataFrame, folders: Folders) -> Spilled:
    path = folders.new_file()
    probes.write_ipc(path)
    return Spilled(path)


def _prepare(task: Task, sources: Sources, probes: pl.DataFrame | None = None) -> _Prepared:
    assert task.settings is not None
    probes = without_patient(_read(task))[0] if probes is None else probes
    sites = task.alleles
    if isinstance(sites, tuple):
        found = read_sites(sites, task.read_options.get("encoding"))
        sites = found.of_sample(str(task.name), alone=True)
    signal = prepare(probes, task.settings, sites, sources=sources)
    return _Prepared(signal, task.settings, task.origin)


def _fit(samples: list[_Prepared], folders: Folders | None, sampler: Sampler) -> list[Fitted]:
    """One sample, or those of one patient, which are all fitted again if any has changed."""
    earlier = [_earlier_fit(*each[:2], folders.out) for each in samples] if folders else []
    found, paths = [pair[1] for pair in earlier if pair], [pair and pair[0] for pair in earlier]
    fellows = {each.signal.table["sample"][0] for each in samples}
    intact = len(found) == len(samples) and all(
        {*(fit.member.samples if fit.member else [fit.sample])} == fellows for fit in found
    )
    if intact and [fit.settings for fit in found] == [each.settings for each in samples]:
        how, fits = "unchanged", found
    elif intact and len(found) == 1:
        calling = {name: getattr(samples[0].settings, name) for name in CALLING_OPTIONS}
        how, fits = "relabelled", [found[0].relabel(**calling)]
    else:
        how, fits = "fitted", join([sampler(*each[:2]) for each in samples])
    return [
        Fitted(
            fit.sample,
            each.origin,
            _write(fit, paths[i] if how == "unchanged" else None, folders) if folders else fit,
            doubts(fit),
            how,
        )
        for i, (fit, each) in enumerate(zip(fits, samples, strict=True))
    ]


def _earlier_fit(signal: Signal, settings: Settings, out: Path) -> tuple[Path, Fit] | None:
    """An intact fit of just these values, sampled with these settings by this release."""
    paths = [out / names.FITS / file for file in names.file_names(signal.table["sample"][0])]
    if (out / names.EARLIER).is_dir():
        paths.append(out / names.EARLIER / names.earlier_name(signal.table))
    for path in paths:
        try:
            fit = load_fit(path)
        except InputError:
            continue
        if (
            not fit.settings.sampling_differences(settings)
            and fit.versions.get("rjacgh") == _core.__version__
            and fit.table.equals(signal.table)
            and fit.notes.get("reference") == signal.notes.get("reference")
            and are_equal(fit.signal.alleles, signal.alleles)
        ):
            return path, fit
    return None


def _write(fit: Fit, path: Path | None, folders: Folders) -> Written:
    if path is None:
        store.save(fit, path := folders.new_file())
    rows, parts = folders.new_file(), []
    with rows.open("wb") as stream:
        for make in (fit.probes, fit.segments):
            size = 0
            for table in map(tsv.tidy, make().iter_slices(_ROWS_AT_ONCE)):
                size += stream.write(tsv.encode(table))
            parts.append((table.columns, size))
    return Written(path, rows, parts, fit.summary())

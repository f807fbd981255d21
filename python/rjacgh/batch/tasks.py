"""What a worker does: read its input, fit a sample, and write the results to a scratch folder."""

import dataclasses
import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from rjacgh import __version__, readers, store
from rjacgh.batch import names, tsv
from rjacgh.errors import InputError, RjacghError
from rjacgh.fitting import not_converged
from rjacgh.probes import distinct, in_genome_order
from rjacgh.result import Fit
from rjacgh.settings import Settings
from rjacgh.store import container, tables

Sampler = Callable[[pl.DataFrame, Settings], Fit]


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

    def failed(self, reason: str) -> "Failed":
        return Failed(self.name or Path(self.origin).name, self.origin, reason)


@dataclass(frozen=True)
class Places:
    """The folder of a run, and the one inside it that workers may write to."""

    out: Path
    scratch: Path

    def new_file(self) -> Path:
        """A name that not even a second attempt at the same task would get."""
        return self.scratch / os.urandom(12).hex()


@dataclass(frozen=True)
class Failed:
    name: str
    origin: str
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
    warning: str | None


#: A list holds a task for each sample of the source.
Outcome = Fitted | Failed | list[Task]


def perform(task: Task, places: Places | None, sampler: Sampler, spill: bool) -> Outcome:
    """Do a task. Only what would stop every sample, such as a full disk, is raised."""
    try:
        probes = _read(task)
        samples = distinct(probes["sample"])
        if len(samples) > 1 or task.settings is None:
            return [
                Task(_spill(rows, places) if places and spill else rows, task.origin, name)
                for name, rows in _by_sample(probes, samples)
            ]
        task = dataclasses.replace(task, name=samples[0])
        return _fit(probes, task, places, sampler)
    except RjacghError as error:
        return task.failed(str(error))
    except MemoryError:
        return task.failed("out of memory.")
    except (OSError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # Rust's panics are not Exceptions.
        return task.failed(f"{type(error).__name__}: {error}")


def _read(task: Task) -> pl.DataFrame:
    if isinstance(task.source, Spilled):
        with task.source.path.open("rb") as stream:
            return tables.from_arrays(container.unpack(stream)[1])
    if isinstance(task.source, Path):
        return readers.read(task.source, sample=task.name, **task.read_options)
    return task.source


def _spill(probes: pl.DataFrame, places: Places) -> Spilled:
    path = places.new_file()
    with path.open("wb") as stream:
        stream.writelines(container.pack({}, tables.to_arrays(probes)))
    return Spilled(path)


def _by_sample(probes: pl.DataFrame, samples: list[str]) -> Iterator[tuple[str, pl.DataFrame]]:
    """Each sample's rows, in their order. Samples that come in one piece are not copied."""
    codes = probes["sample"].cast(pl.Enum(samples)).to_physical().to_numpy()
    if (codes[1:] < codes[:-1]).any():
        rows = pl.Series(np.argsort(codes, kind="stable"))
        probes = pl.DataFrame([column.gather(rows) for column in probes])
    counts = np.bincount(codes)
    for name, end, count in zip(samples, counts.cumsum().tolist(), counts.tolist(), strict=True):
        yield name, probes.slice(end - count, count)


def _fit(probes: pl.DataFrame, task: Task, places: Places | None, sampler: Sampler) -> Fitted:
    assert task.settings is not None
    path, fit = (places and _earlier_fit(probes, task.settings, places.out)) or (None, None)
    fit = fit or sampler(probes, task.settings)
    warning = None if fit.draws.converged else not_converged(fit)
    return Fitted(fit.sample, task.origin, _write(fit, path, places) if places else fit, warning)


def _earlier_fit(probes: pl.DataFrame, settings: Settings, out: Path) -> tuple[Path, Fit] | None:
    """An intact fit of just these probes, with these settings, by this release."""
    files = names.file_names(probes["sample"][0])
    for path in (*(out / names.FITS / file for file in files), out / names.EARLIER / files[-1]):
        if not path.exists():
            continue
        try:
            fit = store.load(path)
        except InputError:
            continue
        if (
            fit.settings == settings
            and fit.versions.get("rjacgh") == __version__
            and {*fit.table.columns, "adjusted"} == {*probes.columns, "adjusted"}
            and all(c.equals(fit.table[c.name]) for c in in_genome_order(probes)[0])
        ):
            return path, fit
    return None


def _write(fit: Fit, path: Path | None, places: Places) -> Written:
    if path is None:
        path = places.new_file()
        with path.open("wb") as stream:
            stream.writelines(store.encode(fit))
            stream.flush()
            os.fsync(stream.fileno())
    rows, parts = places.new_file(), []
    with rows.open("wb", buffering=0) as raw:
        for make in (fit.probes, fit.segments):
            table, before = make(), raw.tell()
            tsv.write_rows(table, raw, exact=["log2"])
            parts.append((table.columns, raw.tell() - before))
    return Written(path, rows, parts, fit.summary())

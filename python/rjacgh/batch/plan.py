"""From what the user gave (files, folders, tables, a sample sheet) to tasks with settings."""

import dataclasses
import logging
import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from rjacgh.batch.alleles import AlleleFiles
from rjacgh.batch.sheet import Row, Sheet, is_sheet, read_sheet
from rjacgh.batch.tasks import Failed, Task, Together
from rjacgh.data.probes import MAX_SAMPLES
from rjacgh.errors import InputError, listed
from rjacgh.fitting import UNNAMED
from rjacgh.prepare import NO_SOURCES, Sources
from rjacgh.readers.folders import expand
from rjacgh.settings import Settings

log = logging.getLogger(__name__)

#: The options of `read` whose text is never a path.
_NOT_FILES = ("format", "scale", "unit", "sample", "covariates", "table", "encoding")


class Plan:
    """The tasks of a run, and the settings of the samples that they turn out to hold.

    Parameters
    ----------
    inputs
        Files, folders, probes tables, or one sample sheet.
    chosen
        The samples to fit; by default, all. One name also renames the lone sample of one file.
    alleles
        As in `fit`.
    sources
        The reference and the tracks of all samples.
    """

    def __init__(
        self,
        inputs: Sequence[str | os.PathLike[str] | pl.DataFrame],
        settings: Settings,
        sample_sheet: Any = None,
        chosen: Sequence[str] = (),
        read_options: Mapping[str, Any] | None = None,
        alleles: Any = None,
        sources: Sources = NO_SOURCES,
    ) -> None:
        self.sources = sources
        given = [s if isinstance(s, pl.DataFrame) else Path(s).expanduser() for s in inputs]
        lone = given[0] if len(given) == 1 else None
        if sample_sheet is None and isinstance(lone, Path) and is_sheet(lone):
            sample_sheet, given = lone, []
        self._settings, self._chosen = settings, dict.fromkeys(chosen)
        located = {name: _located(name, value) for name, value in (read_options or {}).items()}
        self._read_options = {"covariates": settings.covariates, **located}
        self._sheet = Sheet({}, [], False)
        if sample_sheet is not None:
            self._sheet = read_sheet(sample_sheet, settings)
        if alleles is not None:
            self._read_options["alleles"] = False
        self._alleles = AlleleFiles(alleles, self._sheet.rows, self._read_options.get("encoding"))
        #: Whether the run has one sample, as far as that is known.
        self._alone = len(self._chosen or (self._sheet.rows if not given else ())) == 1
        self._seen: set[str] = set()
        self._unlisted: list[str] = []
        if self._sheet.has_files and not given:
            self.tasks = list(self._sheet_tasks())
        else:
            self._sheet = dataclasses.replace(self._sheet, has_files=False)
            is_file = isinstance(sample_sheet, str | os.PathLike)
            seen = [Path(sample_sheet).expanduser().absolute()] if is_file else []
            raw = bool(sources.reference or "normal" in self._read_options)
            expanded = list(expand(given, raw, seen, self._alleles.paths))
            self.tasks = self._input_tasks(self._alleles.without_amber(expanded))
        if not self.tasks:
            raise InputError(
                f"The sample sheet has no {listed(chosen)}."
                if self._sheet.has_files
                else "There is no input. Give files, a folder, or a sheet with a column 'file'."
            )
        if len(self.tasks) > MAX_SAMPLES:
            raise InputError(f"{len(self.tasks):,} inputs are past the limit of {MAX_SAMPLES:,}.")
        self.files = [
            task.source
            for task in self.tasks
            if isinstance(task, Task) and isinstance(task.source, Path)
        ]
        if len(self.files) == len(self.tasks) and not any(map(os.path.exists, self.files)):
            raise InputError(f"{self.files[0]}: there is no such file or folder.")
        self.files += self._alleles.paths

    def settle(self, parent: Task, found: list[Task]) -> list[Task | Failed]:
        """Of the samples that a task held, those to fit, each with its settings."""
        self._alone |= len(self.tasks) == len(found) == 1
        return [
            self._with_settings(task)
            for task in found
            if self._is_wanted(str(task.name), parent.source)
        ]

    def by_patient(self, samples: list[Task]) -> list[Together]:
        """Samples that have been read, by patient. A second one of a name goes alone, and fails."""
        groups: dict[object, list[Task]] = defaultdict(list)
        seen = set()
        for task in _of_one(samples) if self._settings.patient == UNNAMED else samples:
            assert task.settings
            groups[len(groups) if task.name in seen else task.settings.patient].append(task)
            seen.add(task.name)
        return [*map(Together, groups.values())]

    def missing(self) -> list[Failed]:
        """The samples that were asked for and never found. Warns where sheet and input differ."""
        rows, from_sheet = self._sheet.rows, self._sheet.has_files
        if self._unlisted:
            log.warning("the sample sheet has no row for %s", listed(sorted(self._unlisted)))
        if not (from_sheet or self._chosen) and (
            absent := [n for n in rows if n not in self._seen]
        ):
            log.warning("the input has no %s, which the sample sheet lists", listed(absent))
        wanted = self._chosen or (rows if from_sheet else ())
        reason = "there is no sample of this name in the input that could be read."
        return [Failed(name, reason) for name in wanted if name not in self._seen]

    def differences(self, sample: str, old: Settings) -> list[str]:
        """How the settings of an earlier fit differ from this run's, other than in calling."""
        row = self._sheet.rows.get(sample)
        new = row.settings if row else self._settings
        if isinstance(new, str):
            return []
        # A sample that has left the sheet is not fitted again, whatever its own settings were.
        free = self._sheet.options if row is None and self._sheet.has_files else []
        return [
            f"{name}={getattr(old, name)!r}, not {getattr(new, name)!r}"
            for name in old.sampling_differences(new)
            if name not in (*free, "exclude", "patient")  # Like a change of input, those fit anew.
        ]

    def _is_wanted(self, name: str, source: object) -> bool:
        if self._chosen and name not in self._chosen:
            return False
        rows = self._sheet.rows
        return not self._sheet.has_files or (
            name in rows and rows[name].file == source and name not in self._seen
        )

    def _with_settings(self, task: Task) -> Task | Failed:
        name = str(task.name)
        self._seen.add(name)
        if self._sheet.rows and name not in self._sheet.rows:
            self._unlisted.append(name)
        settings = self._sheet.rows.get(name, Row(None, None, self._settings)).settings
        if isinstance(settings, str):
            return task.failed(settings)
        try:
            alleles = self._alleles.of(name, task.origin, self._alone)
        except InputError as error:
            return task.failed(str(error))
        options = task.read_options or self._read_options
        return dataclasses.replace(task, settings=settings, read_options=options, alleles=alleles)

    def _input_tasks(self, inputs: list[Path | pl.DataFrame]) -> list[Task | Failed]:
        if len(inputs) == len(self._chosen) == 1 and isinstance(inputs[0], Path):
            return [self._with_settings(self._task(inputs[0], next(iter(self._chosen))))]
        settings = None if self._sheet.rows or self._chosen or self._alleles else self._settings
        return [dataclasses.replace(self._task(source), settings=settings) for source in inputs]

    def _sheet_tasks(self) -> Iterator[Task | Failed]:
        """A file that several rows name is read once."""
        groups = defaultdict(list)
        for name, row in self._sheet.rows.items():
            groups[row.file].append(name)
        for file, group in groups.items():
            wanted = [name for name in group if not self._chosen or name in self._chosen]
            normals = {self._sheet.rows[name].normal for name in wanted}
            if file is None:
                self._seen.update(wanted)
                yield from (Failed(name, "the sample sheet gives no file.") for name in wanted)
            elif len(wanted) > 1 and len(normals) == 1:
                yield self._task(file, None, *normals)
            else:
                for name in wanted:
                    yield self._with_settings(self._task(file, name, self._sheet.rows[name].normal))

    def _task(
        self, source: Path | pl.DataFrame, name: str | None = None, normal: Path | None = None
    ) -> Task:
        if isinstance(source, pl.DataFrame):
            return Task(source)
        options = self._read_options | {"normal": normal} if normal else self._read_options
        return Task(source, str(source), name, None, options)


def _of_one(samples: list[Task]) -> Iterator[Task]:
    """Each with the one patient that any of them names. A lone sample needs none."""
    names = dict.fromkeys(task.settings.patient for task in samples if task.settings)
    if len(named := [name for name in names if name != UNNAMED]) > 1:
        raise InputError(
            f"The data hold {len(named):,} patients ({listed(named)}). Choose one's samples, or "
            "fit them all with rjacgh.fit_cohort."
        )
    name = (*named, UNNAMED if samples[1:] else None)[0]
    for task in samples:
        assert task.settings
        yield dataclasses.replace(task, settings=dataclasses.replace(task.settings, patient=name))


def _located(option: str, value: Any) -> Any:
    """A file that an option names gets its whole path, since workers start in other folders."""
    if option in _NOT_FILES or not isinstance(value, str | os.PathLike):
        return value
    path = Path(value).expanduser()
    return str(path.absolute()) if path.is_file() else value

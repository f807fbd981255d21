"""Writes the folder of a run, so that it never holds a mixture that passes for a result.

Workers write only to a scratch folder of the run's own. Fits move from there into place one by
one, which is what a rerun resumes from. The tables go before the first fit changes, and come back
when all is done, the summary last.
"""

import logging
import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from rjacgh import store
from rjacgh._util.fork import require_threads
from rjacgh.batch import names
from rjacgh.batch.lock import locked
from rjacgh.batch.plan import Plan
from rjacgh.batch.tables import GrowingTable
from rjacgh.batch.tasks import Failed, Folders, Written
from rjacgh.errors import InputError, listed
from rjacgh.store.container import NewerFormatError

log = logging.getLogger(__name__)

_SCRATCH = ".rjacgh-partial-"
_ADVICE = "Choose another folder, or replace the results with --force (force=True)."


@contextmanager
def open_folder(out: Path, plan: Plan, force: bool) -> Iterator["Folder"]:
    """Take a folder for a run. Its tables appear if the block ends without an error."""
    require_threads()
    _refuse_clashes(out, plan, force)
    out.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        stack.enter_context(locked(out / names.LOCK))
        owners = _owners(out / names.FITS, plan, force)
        for left in out.glob(f"{_SCRATCH}*"):
            shutil.rmtree(left, ignore_errors=True)
        folders = Folders(out, out / f"{_SCRATCH}{os.urandom(8).hex()}")
        folders.scratch.mkdir()
        stack.callback(shutil.rmtree, folders.scratch, ignore_errors=True)
        (out / names.FITS).mkdir(exist_ok=True)
        folder = Folder(folders, owners)
        stack.callback(folder.close)
        try:
            yield folder
            folder.finish()
        except OSError as error:
            # A failed write names a scratch file, or none; polars gives only text.
            unnamed = error.filename is None or _SCRATCH in str(error.filename)
            if unnamed and (error.errno or "(os error" in str(error)):
                error.strerror, error.filename = error.strerror or str(error), str(out)
            raise


class Folder:
    def __init__(self, folders: Folders, owners: dict[str, str]) -> None:
        self.folders = folders
        self._fits = folders.out / names.FITS
        #: The sample in each file, by folded name.
        self._owners = owners
        self._current: set[str] = set()
        self._tables = {name: GrowingTable(folders.scratch / name) for name in names.TABLES}
        self._is_changed = False
        #: The samples whose earlier fit was of other values.
        self._superseded: list[str] = []

    def add(self, name: str, written: Written) -> None:
        """Put a sample's fit in place, and its rows in the tables."""
        choices = names.file_names(name)
        own = [file for file in choices if self._owners.get(names.folded(file)) == name]
        free = [file for file in choices if names.folded(file) not in self._owners]
        file = [*own, *free, choices[-1]][0]
        self._owners[names.folded(file)] = name
        self._current.add(names.folded(file))
        if written.fit != self._fits / file:
            self._withdraw()
            if (old := _earlier_name(self._fits / file)) and old != _earlier_name(written.fit):
                self._keep(self._fits / file, old)
                self._superseded.append(name)
            written.fit.replace(self._fits / file)
        with written.rows.open("rb") as rows:
            for table, (columns, size) in zip(self._tables.values(), written.parts, strict=False):
                table.add(columns, rows, size)
        written.rows.unlink()
        row = {"sample": name, "status": "ok", **written.summary}
        self._tables[names.SUMMARY].add_row(row | {"file": f"{names.FITS}/{file}", "error": None})

    def add_failure(self, failed: Failed) -> None:
        # The name of a file need not be valid text.
        name, error = (
            t.encode(errors="backslashreplace").decode() for t in (failed.name, failed.reason)
        )
        row = {"sample": name, "status": "failed", "file": None, "error": error}
        self._tables[names.SUMMARY].add_row(row)

    def finish(self) -> None:
        whole = {name: table for name, table in self._tables.items() if table.finish()}
        self._set_aside()
        self._remove_tables()
        for name, table in whole.items():
            table.path.replace(self.folders.out / name)

    def close(self) -> None:
        for table in self._tables.values():
            with suppress(OSError):  # The disk is full, and that error is on its way.
                table.close()

    def _withdraw(self) -> None:
        """Take away what describes the earlier fits, before the first of them changes."""
        if self._is_changed:
            return
        self._is_changed, out = True, self.folders.out
        report = out / names.REPORT
        if (out / names.SUMMARY).exists() and report.is_file() and names.is_report(report):
            self._keep(report, names.REPORT)
        self._remove_tables()

    def _keep(self, path: Path, name: str) -> None:
        (earlier := self.folders.out / names.EARLIER).mkdir(exist_ok=True)
        path.replace(earlier / name)

    def _remove_tables(self) -> None:
        for name in reversed(names.TABLES):
            (self.folders.out / name).unlink(missing_ok=True)

    def _set_aside(self) -> None:
        """Keep the fits that are no part of this run, where nothing takes them for its results."""
        earlier, moved = self.folders.out / names.EARLIER, []
        for path in sorted(self._fits.glob(f"*{store.SUFFIX}")):
            if (key := names.folded(path.name)) not in self._current:
                self._withdraw()
                self._keep(path, _earlier_name(path) or f"{os.urandom(4).hex()}-{path.name}")
                moved.append(self._owners.get(key, path.name))
        if moved:
            log.warning(
                "this run has no fit of %s, so the earlier ones moved to %s. To have samples in "
                "one set of tables, give them in one run; their fits will be reused",
                listed(moved, most=5),
                earlier,
            )
        if self._superseded:
            log.warning(
                "the folder had fits of %s with other values, which moved to %s. If those are "
                "other samples, give each its own name",
                listed(self._superseded, most=5),
                earlier,
            )


def _earlier_name(fit: Path) -> str | None:
    """None for a file that is absent or damaged."""
    try:
        return names.earlier_name(store.load(fit).table)
    except InputError:
        return None


def _refuse_clashes(out: Path, plan: Plan, force: bool) -> None:
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file. The results need a folder.")
    for path in filter(Path.exists, (out / name for name in names.TABLES)):
        if any(file.exists() and file.samefile(path) for file in plan.files):
            raise InputError(f"{path} is an input, and would be replaced. Choose another folder.")
        if not (force or names.is_table(path)):
            raise InputError(f"{path} is not from a run of rjacgh. {_ADVICE}")


def _owners(fits: Path, plan: Plan, force: bool) -> dict[str, str]:
    """The sample in each earlier fit. Refuses those that were sampled with other settings."""
    owners = {}
    for path in sorted(fits.glob(f"*{store.SUFFIX}")):
        try:
            sample, settings = store.peek(path)
        except InputError as error:
            if isinstance(error, NewerFormatError) and not force:
                raise InputError(f"{error} {_ADVICE}") from None
            continue
        if not force and (differences := plan.differences(sample, settings)):
            raise InputError(
                f"{fits.parent} holds results of other settings: sample {sample!r} has "
                f"{'; '.join(differences)}. {_ADVICE}"
            )
        owners[names.folded(path.name)] = sample
    return owners

"""Fits by name that stay on disk until they are asked for."""

import csv
import os
import shutil
import tempfile
import weakref
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from rjacgh import store
from rjacgh.batch import names
from rjacgh.errors import InputError
from rjacgh.fitting.result import Fit

#: Past this, the fits of a run without a folder go to temporary files.
MOST_BYTES_HELD = 256 * 2**20


class Fits(Mapping[str, Fit]):
    """Fits in files, or in memory while they are few."""

    def __init__(self) -> None:
        self._entries: dict[str, Fit | tuple[Path, tuple[int, int]]] = {}
        self._held = 0
        self._temporary: Path | None = None

    def add_file(self, name: str, path: Path) -> None:
        self._entries[name] = path, _stamp(path)

    def add(self, fit: Fit) -> None:
        arrays = [*vars(fit.draws).values(), *getattr(fit.signal.alleles, "__dict__", {}).values()]
        self._held += 2 * int(fit.table.estimated_size())
        self._held += sum(getattr(array, "nbytes", 0) for array in arrays)
        if self._held <= MOST_BYTES_HELD or not self._entries:
            self._entries[fit.sample] = fit
            return
        if self._temporary is None:
            self._temporary = Path(tempfile.mkdtemp(prefix="rjacgh-"))
            weakref.finalize(self, _remove, self._temporary, os.getpid())
        path = self._temporary / f"{len(self)}{store.SUFFIX}"
        store.save(fit, path)
        self.add_file(fit.sample, path)

    def __getitem__(self, name: str) -> Fit:
        entry = self._entries[name]
        if isinstance(entry, Fit):
            return entry
        fit = load_fit(entry[0])
        if _stamp(entry[0]) != entry[1]:
            raise InputError(f"{entry[0]} has changed since its folder was loaded. Load it again.")
        if fit.sample != name:
            raise InputError(f"{entry[0]} holds sample {fit.sample!r}, not {name!r}.")
        return fit

    def __contains__(self, name: object) -> bool:
        return name in self._entries

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def __getstate__(self) -> dict[str, Any]:
        """Temporary files do not outlive this object, so a pickle holds their fits."""
        return (
            {**vars(self), "_entries": dict(self), "_temporary": None}
            if self._temporary
            else vars(self)
        )


def load_fit(path: str | os.PathLike[str]) -> Fit:
    return Fit(**vars(store.load(path)))


def open_results(folder: Path) -> tuple[Fits, dict[str, str]]:
    """The fits of a finished run and its failures, or those of any folder of fit files."""
    fits, failed, summary = Fits(), {}, folder / names.SUMMARY
    if summary.exists() and (folder / names.FITS).is_dir():
        try:
            for row in _records(summary):
                if row["status"] == "ok":
                    file = Path(os.fsdecode(row["file"].encode())).name  # UTF-8 in any locale.
                    fits.add_file(row["sample"], folder / names.FITS / file)
                else:
                    failed[row["sample"]] = row["error"]
        except (KeyError, ValueError, csv.Error):
            raise InputError(f"{summary} has been altered. Run `rjacgh call` again.") from None
    elif _is_unfinished(folder.parent if folder.name == names.FITS else folder):
        raise InputError(
            f"{folder}: the run in this folder has not finished. If it was stopped, run it again "
            "to resume."
        )
    else:
        pattern = f"*{store.SUFFIX}"
        for path in sorted([*folder.glob(pattern), *folder.glob(f"{names.FITS}/{pattern}")]):
            if (name := store.peek(path)[0]) in fits:
                raise InputError(f"{path} is the second fit of sample {name!r} in {folder}.")
            fits.add_file(name, path)
    if not (fits or failed):
        raise InputError(f"{folder} holds no fits. Give the folder that `rjacgh call` wrote.")
    return fits, failed


def _records(path: Path) -> Iterator[dict[str, str]]:
    """The rows of a summary, with its text as it was before `tsv.tidy`."""
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as stream:
        for row in csv.DictReader(stream, delimiter="\t", restval=""):
            yield {name: text.removeprefix("'") for name, text in row.items() if name}


def _is_unfinished(folder: Path) -> bool:
    return (folder / names.LOCK).exists() and not (folder / names.SUMMARY).exists()


def _stamp(path: Path) -> tuple[int, int]:
    """Changes when the file is replaced. A missing file is reported when it is asked for."""
    try:
        status = path.stat()
    except OSError:
        return 0, 0
    return status.st_mtime_ns, status.st_size


def _remove(folder: Path, owner: int) -> None:
    if os.getpid() == owner:  # Not in a forked child.
        shutil.rmtree(folder, ignore_errors=True)

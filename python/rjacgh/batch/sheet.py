"""Sample sheets: a row per sample, with its file and the settings that differ among samples."""

import dataclasses
import logging
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from rjacgh.data import cells, columns
from rjacgh.data.probes import as_frame
from rjacgh.errors import InputError, listed
from rjacgh.readers import read_table
from rjacgh.settings import Settings

log = logging.getLogger(__name__)

_FILE = ("file", "path", "filename", "filepath")
#: The settings that describe a sample. The others hold for a whole run.
_SETTINGS = (
    "patient",
    "sex",
    "reference_sex",
    "purity",
    "ploidy",
    "solution",
    "baseline",
    "min_shift",
    "build",
)
_MEANINGS = {
    **{columns.plain(name): name for name in _SETTINGS},
    **dict.fromkeys(_FILE, "file"),
    **dict.fromkeys(("tumorpurity", "tumourpurity", "cellularity"), "purity"),
    **dict.fromkeys(columns.PATIENT, "patient"),
    "gender": "sex",
    "normalfile": "normal",
    **dict.fromkeys(("alleles", "allelesfile", "allelefile"), "alleles"),
    "normalalleles": "normal_alleles",
}
_SEXES = {"f": "female", "xx": "female", "m": "male", "xy": "male", "u": None, "unknown": None}
_MOST_BYTES = 2**26


@dataclass(frozen=True)
class Row:
    file: Path | None
    normal: Path | None
    #: The sample's settings, or what is wrong with its row.
    settings: Settings | str
    #: Its file of alleles, and the normal's file or name.
    alleles: tuple[Path, Path | str | None] | None = None


@dataclass(frozen=True)
class Sheet:
    rows: dict[str, Row]
    #: The settings that it has columns for.
    options: list[str]
    has_files: bool


def is_sheet(path: Path) -> bool:
    """Whether a file lists the files of samples, rather than probes."""
    if not path.is_file() or path.stat().st_size > _MOST_BYTES:
        return False
    with path.open("rb") as stream:
        start = stream.read(4096).replace(b"\0", b"")
    if not re.search(rb"(?i)^PK\x03\x04|file|path", start):
        return False
    try:
        found = read_table(path).columns
    except InputError:
        return False
    roles = columns.find_roles(found)
    return any(columns.plain(n) in _FILE for n in found) and not roles.keys() & {"chrom", "log2"}


def read_sheet(source: Any, defaults: Settings) -> Sheet:
    """Read a file or a frame. Empty cells keep the defaults; paths start at the file's folder."""
    if isinstance(source, str | os.PathLike):
        table, label, home = read_table(source), str(source), Path(source).expanduser().parent
    elif (frame := as_frame(source)) is not None:
        table, label, home = frame, "The sample sheet", Path()
    else:
        raise InputError(f"A sample sheet is a file or a frame, not {type(source).__name__}.")
    used = _columns(table, label)
    options = [name for name in used if name in _SETTINGS]
    rows: dict[str, Row] = {}
    for values in zip(*(table[column] for column in used.values()), strict=True):
        row = dict(pair for pair in zip(used, values, strict=True) if _is_given(*pair))
        if not row:
            continue
        if "sample" not in row:
            raise InputError(f"{label}: the row with {listed(row.values())} has no sample.")
        name = str(row["sample"]).strip()
        if name in rows:
            raise InputError(f"{label}: sample {name!r} has two rows. Give each its own name.")
        file, normal, alleles, germline = (
            (home / Path(str(row[key])).expanduser()).absolute() if key in row else None
            for key in ("file", "normal", "alleles", "normal_alleles")
        )
        named = germline and (germline if germline.exists() else str(row["normal_alleles"]))
        try:
            given = {key: _value(key, row[key]) for key in options if key in row}
            if named and not alleles:
                raise InputError("normal_alleles needs a file in the column 'alleles'.")
            settings = dataclasses.replace(defaults, **given)
            rows[name] = Row(file, normal, settings, (alleles, named) if alleles else None)
        except InputError as error:
            rows[name] = Row(file, normal, f"{label}: {error}")
    if not rows:
        raise InputError(f"{label} lists no samples.")
    return Sheet(rows, options, "file" in used)


def _columns(table: pl.DataFrame, label: str) -> dict[str, str]:
    """The column for each meaning."""
    roles = columns.find_roles(table.columns)
    sample = roles.get("sample") or next(
        (name for name in table.columns if columns.plain(name) in ("id", "name")), None
    )
    if sample is None:
        raise InputError(f"{label} has no column 'sample', only {listed(table.columns)}.")
    used = {"sample": sample}
    for name in table.columns:
        meaning = _MEANINGS.get(columns.plain(name))
        if meaning and used.setdefault(meaning, name) != name:
            raise InputError(f"{label}: both {used[meaning]!r} and {name!r} give the {meaning}.")
    if ignored := [name for name in table.columns if name not in used.values()]:
        log.info("%s: ignored the columns %s", label, listed(ignored))
    return used


def _is_given(key: str, value: Any) -> bool:
    text = str(value).strip().lower()
    blank = ("",) if key == "sample" else cells.MISSING
    return value is not None and value == value and text not in blank


def _value(option: str, cell: Any) -> Any:
    """A cell as `Settings` takes it. What makes no sense is left for that to refuse."""
    if option == "patient" or not isinstance(cell, str):
        return cell
    text = cell.strip().lower()
    if option.endswith("sex"):
        return _SEXES.get(text, text)
    try:
        number = cells.numbers(pl.Series(option, [text.removesuffix("%")]))[0]
    except InputError:
        return cell
    return number / 100 if number is not None and text.endswith("%") else number

"""The text of a run's tables, which grow by one sample at a time."""

import csv
import io
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, BinaryIO

import polars as pl

_DECIMALS = 8
#: How a spreadsheet's formulas start. Such text, and text with a leading apostrophe, gets one.
_FORMULA = re.compile(r"^([=@']|[-+].)")
#: Up to here, Python's search takes less time than starting that of polars.
_FEW_ROWS = 5000
_COPY_BYTES = 2**22
_BLOCK_BYTES = 2**26


def write_rows(frame: pl.DataFrame, stream: BinaryIO, exact: Sequence[str] = ()) -> None:
    """Write rows without a header. Numbers are rounded, but for the ``exact`` columns."""
    columns = []
    for column in frame:
        if column.dtype == pl.Float64 and column.name not in exact:
            rounded = column.to_numpy().round(_DECIMALS) + 0.0
            column = pl.Series(column.name, rounded, nan_to_null=True)
        elif column.dtype == pl.String and _has_formula(column):
            column = column.str.replace(_FORMULA.pattern, "'${1}")
        columns.append(column)
    pl.DataFrame(columns).write_csv(stream, separator="\t", include_header=False)


def _has_formula(column: pl.Series) -> bool:
    if len(column) > _FEW_ROWS:
        return column.str.contains(_FORMULA.pattern).any()
    return any(map(_FORMULA.match, filter(None, set(column.to_list()))))


def line(cells: Sequence[Any]) -> bytes:
    """One row, spelled as `write_rows` would."""
    text = io.StringIO()
    csv.writer(text, delimiter="\t").writerow(map(_cell, cells))
    return (text.getvalue().removesuffix("\r\n") + "\n").encode(errors="backslashreplace")


def _cell(value: Any) -> Any:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return round(value, _DECIMALS) + 0.0 if value == value else None
    return _FORMULA.sub(r"'\1", value) if isinstance(value, str) else value


def records(path: Path) -> Iterator[dict[str, str]]:
    """The rows of a small table, with its text as it was before `line`."""
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as stream:
        for row in csv.DictReader(stream, delimiter="\t", restval=""):
            yield {name: text.removeprefix("'") for name, text in row.items() if name}


class GrowingTable:
    """A file to which samples add rows. It ends up with every column that any of them has."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._stream = path.open("w+b")
        #: The columns and the size in bytes of each stretch of rows.
        self._blocks: list[tuple[Sequence[str], int]] = []

    def add(self, columns: Sequence[str], source: BinaryIO, size: int) -> None:
        """Copy ``size`` bytes of rows."""
        if not self._blocks:
            self._stream.write(line(columns))
        for done in range(0, size, _COPY_BYTES):
            wanted = min(_COPY_BYTES, size - done)
            if self._stream.write(source.read(wanted)) != wanted:
                raise OSError(f"{source.name} is shorter than its worker reported.")
        if self._blocks and self._blocks[-1][0] == columns and self._blocks[-1][1] < _BLOCK_BYTES:
            size += self._blocks.pop()[1]
        self._blocks.append((columns, size))

    def add_row(self, row: Mapping[str, Any]) -> None:
        text = line(list(row.values()))
        self.add(list(row), io.BytesIO(text), len(text))

    def finish(self) -> bool:
        """Complete the file on disk, and tell whether it has rows."""
        layouts = list(dict.fromkeys(tuple(columns) for columns, _ in self._blocks))
        if len(layouts) > 1:
            widest_first = sorted(layouts, key=len, reverse=True)
            self._widen(list(dict.fromkeys(name for names in widest_first for name in names)))
        self._stream.flush()
        os.fsync(self._stream.fileno())
        self.close()
        return bool(layouts)

    def close(self) -> None:
        self._stream.close()

    def _widen(self, names: list[str]) -> None:
        with self._stream as narrow:
            self.path = self.path.with_suffix(".wide")
            self._stream = self.path.open("w+b")
            self._stream.write(line(names))
            narrow.seek(len(line(self._blocks[0][0])))
            for columns, size in self._blocks:
                text = line(columns) + narrow.read(size)
                rows = pl.read_csv(text, separator="\t", infer_schema=False)
                rows.columns = list(columns)
                empty = pl.Series([None], dtype=pl.String).new_from_index(0, rows.height)
                wide = pl.DataFrame({n: rows[n] if n in columns else empty for n in names})
                self._stream.write(wide.write_csv(separator="\t", include_header=False).encode())

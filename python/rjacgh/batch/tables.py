"""The tables of a run, which grow by one sample at a time."""

import io
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, BinaryIO

import polars as pl

from rjacgh._util import tsv

_COPY_BYTES = 2**22
_BLOCK_BYTES = 2**26
_ROWS_HELD = 256


class GrowingTable:
    """A file to which samples add rows. It ends up with every column that any of them has."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._stream = path.open("w+b")
        #: The columns and the size in bytes of each stretch of rows.
        self._blocks: list[tuple[Sequence[str], int]] = []
        self._rows: list[Mapping[str, Any]] = []

    def add(self, columns: Sequence[str], source: BinaryIO, size: int) -> None:
        """Copy ``size`` bytes of rows."""
        if not self._blocks:
            self._stream.write(_header(columns))
        for done in range(0, size, _COPY_BYTES):
            wanted = min(_COPY_BYTES, size - done)
            if self._stream.write(source.read(wanted)) != wanted:
                raise OSError(f"{source.name} is shorter than its worker reported.")
        if self._blocks and self._blocks[-1][0] == columns and self._blocks[-1][1] < _BLOCK_BYTES:
            size += self._blocks.pop()[1]
        self._blocks.append((columns, size))

    def add_row(self, row: Mapping[str, Any]) -> None:
        """Rows wait for others with their columns, since a table costs far more than a row."""
        if self._rows and (len(self._rows) >= _ROWS_HELD or list(row) != list(self._rows[0])):
            self._add_rows()
        self._rows.append(row)

    def finish(self) -> bool:
        """Complete the file on disk, and tell whether it has rows."""
        if self._rows:
            self._add_rows()
        headers = list(dict.fromkeys(tuple(columns) for columns, _ in self._blocks))
        if len(headers) > 1:
            widest_first = sorted(headers, key=len, reverse=True)
            self._widen(list(dict.fromkeys(name for names in widest_first for name in names)))
        self._stream.flush()
        os.fsync(self._stream.fileno())
        self.close()
        return bool(headers)

    def close(self) -> None:
        self._stream.close()

    def _add_rows(self) -> None:
        text = tsv.encode(tsv.tidy(pl.DataFrame(self._rows, infer_schema_length=None)))
        self.add(list(self._rows[0]), io.BytesIO(text), len(text))
        self._rows.clear()

    def _widen(self, names: list[str]) -> None:
        empty = pl.DataFrame(schema=dict.fromkeys(names, pl.String))
        with self._stream as narrow:
            self.path = self.path.with_suffix(".wide")
            self._stream = self.path.open("w+b")
            self._stream.write(_header(names))
            narrow.seek(len(_header(self._blocks[0][0])))
            for columns, size in self._blocks:
                text = _header(columns) + narrow.read(size)
                rows = pl.read_csv(text, separator="\t", infer_schema=False)
                self._stream.write(tsv.encode(pl.concat([empty, rows], how="diagonal")))


def _header(columns: Sequence[str]) -> bytes:
    return tsv.encode(pl.DataFrame(schema=list(columns)), header=True)

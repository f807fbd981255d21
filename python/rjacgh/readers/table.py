"""What a file holds before its columns have a meaning."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property

import polars as pl

from rjacgh.data.cells import CellError
from rjacgh.data.columns import plain
from rjacgh.errors import InputError


@dataclass(frozen=True)
class Table:
    """One table of a file. Without a header, its columns are ``column1``, ``column2``, ..."""

    frame: pl.DataFrame
    file: str  #: the file's name, without its folder or the suffix of its compression
    source: str  #: how messages refer to the table
    name: str = ""  #: of the sheet or R object
    preamble: str = ""  #: the lines above the header
    has_header: bool = True
    lines: pl.Series | None = None  #: the line of the file for each row
    vcf: bytes | None = None  #: the text of a VCF file, which has no frame yet

    @cached_property
    def names(self) -> dict[str, str]:
        """The columns, by their names in lower case without punctuation."""
        return {plain(name): name for name in reversed(self.frame.columns)}

    def has(self, *names: str) -> bool:
        """Whether there is a column for each of these plain names."""
        return all(name in self.names for name in names)

    def ends(self, *suffixes: str) -> bool:
        """Whether the file's name ends in one of these, in any case."""
        return self.file.lower().endswith(suffixes)

    def __getitem__(self, name: str) -> pl.Series:
        if name not in self.names:
            raise InputError(f"this format needs a column '{name}', and the file has none.")
        return self.frame[self.names[name]]

    def with_columns(self, *columns: pl.Series | pl.Expr) -> "Table":
        """The table with columns added or replaced."""
        return replace(self, frame=self.frame.with_columns(*columns)) if columns else self

    def filter(self, keep: pl.Series) -> "Table":
        """The table with only some rows."""
        lines = None if self.lines is None else self.lines.filter(keep)
        return replace(self, frame=self.frame.filter(keep), lines=lines)

    @contextmanager
    def locating_errors(self) -> Iterator[None]:
        """Start each input error with the file and, for a cell, its line."""
        try:
            yield
        except InputError as error:
            where = self.source
            if isinstance(error, CellError) and self.lines is not None:
                where += f", line {self.lines[error.row]}"
            raise InputError(f"{where}: {error}") from None

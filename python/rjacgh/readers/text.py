"""Delimited text: polars parses what lies under the header, and rows that are no data go."""

import logging
import re
from collections.abc import Collection
from dataclasses import replace

import polars as pl

from rjacgh.data import cells, columns
from rjacgh.data.probes import MAX_SAMPLES
from rjacgh.errors import InputError, counted
from rjacgh.readers import wig
from rjacgh.readers.header import (
    HEAD_BYTES,
    Line,
    column_names,
    find_header,
    first_lines,
    marked_rows,
)
from rjacgh.readers.table import Table

log = logging.getLogger(__name__)

_NUMBER = re.compile(r"[-+]?((\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?|inf)", re.I)
_THOUSANDS = re.compile(r"[1-9]\d{0,2}\.\d{3}")
_TOTAL = re.compile(r"((grand )?total|sum|mean|average):?", re.I)
_OVERFLOW = "\0"
_NOT_UTF8 = "Save it as UTF-8, or name its encoding, such as encoding='utf-16' or 'latin-1'."


def parse(data: bytes, blank: Table, labels: Collection[str | int], header: bool) -> Table:
    """The table in UTF-8 text. Columns of clean numbers are numeric, and all others text."""
    data = data.removeprefix(b"\xef\xbb\xbf")
    if b"\0" in data[:1024] or data.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise InputError(f"is neither UTF-8 text nor a known binary format. {_NOT_UTF8}")
    if data.find(b"\r", 0, HEAD_BYTES) >= 0 and re.search(rb"\r[^\n]", data[:HEAD_BYTES]):
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    data = _copy_number_set(data)
    comment, head = first_lines(data)
    if not head:
        raise InputError("there are no probes or rows: it is empty, or has only comments.")
    if head[0].text.startswith(wig.DECLARATIONS):
        return wig.parse(data, blank)
    separator, top, has_header = find_header(comment, head, header)
    body = [line for line in head if line.number >= top.number + has_header]
    if has_header:
        body = sorted([*body, *marked_rows(data, top, separator)], key=lambda line: line.number)
    rows = [line.split(separator) for line in body]
    if has_header:
        names = column_names(top.split(separator), rows, separator)
    else:
        width = max(len(row) - (not row[-1].strip()) for row in rows)  # Less a last separator.
        names = [f"column{i + 1}" for i in range(max(width, 1))]
    if len(names) > MAX_SAMPLES:
        raise InputError(f"{len(names):,} columns are past the limit of {MAX_SAMPLES:,} samples.")
    preamble = data[: top.start].decode(errors="replace")
    table = replace(blank, preamble=preamble, has_header=has_header)
    if not body:
        return replace(table, frame=pl.DataFrame(schema=dict.fromkeys(names, pl.String)))
    data, skip = _body(data, body[0], separator, preamble)
    schema, missing = _schema(names, rows, labels, has_header)
    start = body[0].start if skip else 0
    frame = _read(data, start, skip, separator, schema, missing)
    lines = pl.int_range(body[0].number, body[0].number + frame.height, dtype=pl.UInt32, eager=True)
    if any(f"{separator} " in line.text or f" {separator}" in line.text for line in body[:5]):
        frame = frame.with_columns(pl.col(pl.String).str.strip_chars())
    table = replace(table, frame=frame, lines=lines)
    if data.find(b"#", start) >= 0:
        table = _without_comments(table)
    return _without_total(_without_filler(table))


def check_decoded(labels: Collection[str]) -> None:
    """Refuse names that lost a letter to the encoding, since two of them might then be one."""
    if garbled := [label for label in labels if "\ufffd" in label]:
        raise InputError(f"the name {garbled[0]!r} is not UTF-8 text. {_NOT_UTF8}")


def _copy_number_set(data: bytes) -> bytes:
    """Of the tables in a file of Affymetrix's Power Tools, that of the ratios, on its own lines."""
    if not data.startswith(b"#%"):
        return data
    for found in re.finditer(rb"\n#%SetName=.*\n(?:#.*\n)*(.*)", data):
        if re.search(rb"(?i)log2 ?ratio", found[1]):
            rows = data[found.start(1) :].partition(b"\n#%")[0]
            return b"\n" * data.count(b"\n", 0, found.start(1)) + rows
    return data


def _body(data: bytes, first: Line, separator: str, preamble: str) -> tuple[bytes, int]:
    """The text that holds the rows, and how many of its lines come before them."""
    if "_table_begin" in preamble:  # GEO closes its table, and may go on to others.
        return data[first.start :].partition(b"\n!")[0], 0
    if "##gff" in preamble:
        return data[first.start :].partition(b"\n##FASTA")[0], 0
    if separator == " ":
        data = data[first.start :].replace(b"\t", b" ")
        while b"  " in data:
            data = data.replace(b"  ", b" ")
        for padded in (b"\n ", b" \n", b" \r"):
            data = data.replace(padded, padded.strip(b" "))
        return data.strip(b" "), 0
    return data, first.number - 1


def _schema(
    names: list[str], rows: list[list[str]], labels: Collection[str | int], has_header: bool
) -> tuple[dict[str, type[pl.DataType]], dict[str, str]]:
    """The likely type of each column, and how those of numbers spell a missing one."""
    schema: dict[str, type[pl.DataType]] = dict.fromkeys(names, pl.String)
    missing = {}
    labels = {columns.plain(names[x] if isinstance(x, int) else x) for x in labels}
    for i, name in enumerate(names):
        role = columns.role(name)
        if not has_header:
            role = {0: "chrom", 1: "start", 2: "end"}.get(i, "")
        if role in columns.LABEL_ROLES or columns.plain(name) in (*labels, *columns.PATIENT):
            continue
        seen = {row[i] for row in rows if i < len(row)}
        absent = {cell for cell in seen if cell.lower() in cells.MISSING}
        whole = role in ("pos", "start", "end")  # As a float, 1.200 would not be 1200.
        dotted = [cell for cell in seen - absent if "." in cell]
        if dotted and all(map(_THOUSANDS.fullmatch, dotted)):
            continue  # These may be positions under another name, or none.
        is_number = str.isdecimal if whole else _NUMBER.fullmatch
        if seen - {""} and all(map(is_number, seen - absent)):
            schema[name] = pl.Int64 if whole else pl.Float64
            if absent - {""}:
                missing[name] = max(absent)
    # Columns of numbers whose first rows are whole most likely spell it as the others do.
    usual = next(iter(missing.values()), "NA")
    return schema, {n: missing.get(n, usual) for n, kind in schema.items() if kind != pl.String}


def _read(
    data: bytes,
    start: int,
    skip: int,
    separator: str,
    schema: dict[str, type[pl.DataType]],
    missing: dict[str, str],
) -> pl.DataFrame:
    """Parse with the likely types; if a later cell breaks them, as text for `cells` to judge.

    The rows begin at byte ``start``, after ``skip`` lines.
    """
    as_text = dict.fromkeys([*schema, _OVERFLOW, _OVERFLOW * 2], pl.String)
    # Looking for missing values slows the parser.
    na = dict.fromkeys(schema, "NA") if data.find(b"N", start) >= 0 else {}
    spelled = na | {name: word for name, word in missing.items() if word != "NA"}
    failure = ""
    for types, quote in ((schema, '"'), (as_text, '"'), (as_text, None)):
        try:
            frame = pl.read_csv(
                data,
                has_header=False,
                separator=separator,
                skip_lines=skip,
                schema=types,
                quote_char=quote,
                null_values=(na if types is as_text else spelled) or None,
                encoding="utf8" if data.isascii() else "utf8-lossy",
                missing_columns="insert",
                extra_columns="ignore" if types is as_text else "raise",
                truncate_ragged_lines=types is as_text,
            )
        except pl.exceptions.PolarsError as error:
            failure = str(error).partition("\n")[0][:120]
            continue
        if not quote:  # Where a quote is unpaired, none can be trusted to hold a separator.
            return frame.select(pl.all().str.strip_chars('"'))
        if not _swallows_rows(frame, data, start, separator, len(schema)):
            return frame
    raise InputError(f"cannot be split into columns ({failure!r}).")


def _swallows_rows(
    frame: pl.DataFrame, data: bytes, start: int, separator: str, width: int
) -> bool:
    """Whether stray quotes have made one cell of several rows. A note may span lines too."""
    if data.find(b'"', start) < 0:
        return False
    lost = data.count(b"\n", start, len(data) - 1) + 1 - frame.height
    for column in frame.select(pl.col(pl.String)) if lost > 0 else ():
        long = column.filter(column.str.contains("\n", literal=True))
        if (long.str.count_matches(separator, literal=True) >= width - 1).any():
            return True
        lost -= int(long.str.count_matches("\n", literal=True).sum())
    return lost > 0


def _without_total(table: Table) -> Table:
    """Drop a last row that sums up the others."""
    last = table.frame.tail(2).to_series().to_list()
    if len(set(last)) < 2 or not _TOTAL.fullmatch(str(last[-1]).strip()):
        return table
    log.warning("%s: dropped the last row, %r", table.source, last[-1])
    return table.filter(pl.int_range(table.frame.height, eager=True) < table.frame.height - 1)


def _without_comments(table: Table) -> Table:
    """Drop lines that start with ``#``, unless that may be how a name starts, as in ``#1``."""
    lead = table.frame.to_series()
    if lead.dtype != pl.String:
        return table
    role = columns.role(lead.name)
    has_names = table.has_header and role not in ("chrom", "pos", "start", "log2")
    comment = lead.str.contains(r"^#(#| \D)" if has_names else "^#").fill_null(False)
    cells_in = table.frame.filter(comment).select(pl.sum_horizontal(pl.all().is_not_null()))
    if rows := (cells_in.to_series() > 2).sum():
        log.warning("%s: dropped %s that # makes comments", table.source, counted(int(rows), "row"))
    return table.filter(~comment)


def _without_filler(table: Table) -> Table:
    """Drop blank rows and rules; refuse rows with more cells than the header."""
    frame = table.frame
    overflow = [name for name in frame.columns if name.startswith(_OVERFLOW)]
    first, *others = frame.columns
    if overflow or all(frame[name].has_nulls() for name in others):
        empty = {
            name: pl.col(name).str.strip_chars(" \t\r\xa0").fill_null("") == ""
            if dtype == pl.String
            else pl.col(name).is_null()
            for name, dtype in frame.schema.items()
        }
        lead = pl.col(first).cast(pl.String).fill_null("")
        alone = pl.all_horizontal(True, *(empty[name] for name in others))
        filler = alone & lead.str.contains(r"^\s*(#|[-=`]{3}|\x1a?$)")
        # In one column of numbers, an empty line between them is a missing value.
        if len(others) > len(overflow):
            table = table.filter(frame.select(~filler).to_series())
        if overflow and table.lines is not None:
            long = table.frame.select(~pl.all_horizontal(empty[n] for n in overflow)).to_series()
            if long.any():
                raise InputError(
                    f"line {table.lines.filter(long)[0]} has more cells than the "
                    f"{frame.width - len(overflow)} columns. Quote cells that hold the separator, "
                    "such as a decimal comma or a comma between thousands."
                )
    return replace(table, frame=table.frame.drop(overflow)) if overflow else table

"""Delimited text: find the separator and the header in the first lines, then let polars parse."""

import csv
import io
import logging
import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from itertools import islice

import polars as pl

from rjacgh.data import cells, columns
from rjacgh.data.probes import MAX_SAMPLES
from rjacgh.errors import InputError, counted, listed
from rjacgh.readers import wig
from rjacgh.readers.table import Table

log = logging.getLogger(__name__)

_SEPARATORS = "\t;,| "
#: Lines above a table: comments, SAM's @HD, GEO's ! and ^, and the lines of genome browsers.
_PREAMBLE = re.compile(r'"?(#|@[A-Z]{2}\b|[!^][A-Za-z]|(track|browser)( |$)|track\t\w+=|sep=.$)')
_BLANK = re.compile(r'[\s,;"]*$|[-=_\s,;|+]*$')
_NUMBER = re.compile(r"[-+]?((\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?|inf)", re.I)
_THOUSANDS = re.compile(r"[1-9]\d{0,2}\.\d{3}")
_TOTAL = re.compile(r"((grand )?total|sum|mean|average):?", re.I)
#: The separator and the header are judged from this many lines, or from this many bytes of them.
_HEAD_LINES, _HEAD_BYTES = 100, 2**18
_TITLE_LINES = 10
#: A SAM header has a line for each contig, and draft genomes have very many.
_MAX_PREAMBLE_LINES = 200_000
#: The header of a table with a million samples fits in this.
_MAX_LINE = 2**26
_OVERFLOW = "\0"
_NOT_UTF8 = "Save it as UTF-8, or name its encoding, such as encoding='utf-16' or 'latin-1'."


@dataclass(frozen=True)
class _Line:
    number: int
    start: int
    end: int
    text: str

    def split(self, separator: str) -> list[str]:
        text = " ".join(self.text.split()) if separator == " " else self.text
        if '"' not in text or "\r" in text:
            return text.split(separator)
        try:
            return next(csv.reader([text], delimiter=separator, skipinitialspace=True))
        except csv.Error:
            return text.split(separator)


def parse(data: bytes, blank: Table, labels: Collection[str | int], header: bool) -> Table:
    """The table in UTF-8 text. Columns of clean numbers are numeric, and all others text."""
    data = data.removeprefix(b"\xef\xbb\xbf")
    if b"\0" in data[:1024] or data.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise InputError(f"is neither UTF-8 text nor a known binary format. {_NOT_UTF8}")
    if data.find(b"\r", 0, _HEAD_BYTES) >= 0 and re.search(rb"\r[^\n]", data[:_HEAD_BYTES]):
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    data = _copy_number_set(data)
    comment, head = _head(data)
    if not head:
        raise InputError("there are no probes or rows: it is empty, or has only comments.")
    if head[0].text.startswith(wig.DECLARATIONS):
        return wig.parse(data, blank)
    separator, top, has_header = _find_header(comment, head, header)
    body = [line for line in head if line.number >= top.number + has_header]
    if has_header:
        body = sorted([*body, *_marked_rows(data, top, separator)], key=lambda line: line.number)
    rows = [line.split(separator) for line in body]
    if has_header:
        names = _names(top.split(separator), rows, separator)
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


def _lines(data: bytes) -> Iterator[_Line]:
    stream, start = io.BytesIO(data), 0
    for number in range(1, _MAX_PREAMBLE_LINES):
        raw = stream.readline(_MAX_LINE)
        if len(raw) == _MAX_LINE:
            raise InputError(f"line {number} is longer than the limit of {_MAX_LINE >> 20} MiB.")
        if not raw:
            return
        yield _Line(number, start, start + len(raw), raw.decode(errors="replace").rstrip("\r\n"))
        start += len(raw)


def _head(data: bytes) -> tuple[_Line | None, list[_Line]]:
    """The first lines with content, and the comment that may be the header.

    That is the one just above them, or one that names columns and has only titles above it.
    """
    comment, head = None, list[_Line]()
    for line in _lines(data):
        if _PREAMBLE.match(line.text):
            if not head or (len(head) < _TITLE_LINES and _follows_titles(line, head)):
                comment = line
        elif not _BLANK.match(line.text):
            head.append(line)
            if len(head) == _HEAD_LINES or (
                len(head) > 5 and line.end - head[0].start > _HEAD_BYTES
            ):
                break
    return comment, head


def _follows_titles(comment: _Line, above: list[_Line]) -> bool:
    def cells_of(line: _Line) -> list[str]:
        return re.split("[\t;,|]", line.text.replace('"', ""))

    return len(_roles(cells_of(comment))) > 1 and not any(
        _has_numbers(fields) or len(_roles(fields)) > 1 for fields in map(cells_of, above)
    )


def _marked_rows(data: bytes, header: _Line, separator: str) -> Iterator[_Line]:
    """The lines just below the header that start like comments, but have a cell for each column."""
    width = len(header.split(separator))
    for line in islice(_lines(data), header.number, header.number + _HEAD_LINES):
        if _PREAMBLE.match(line.text):
            fields = line.split(separator)
            if 1 < len(fields) == width and (separator != " " or _has_numbers(fields[-1:])):
                yield line
        elif not _BLANK.match(line.text):
            return


def _copy_number_set(data: bytes) -> bytes:
    """Of the tables in a file of Affymetrix's Power Tools, that of the ratios, on its own lines."""
    if not data.startswith(b"#%"):
        return data
    for found in re.finditer(rb"\n#%SetName=.*\n(?:#.*\n)*(.*)", data):
        if re.search(rb"(?i)log2 ?ratio", found[1]):
            rows = data[found.start(1) :].partition(b"\n#%")[0]
            return b"\n" * data.count(b"\n", 0, found.start(1)) + rows
    return data


def _find_header(comment: _Line | None, head: list[_Line], header: bool) -> tuple[str, _Line, bool]:
    """The separator, the line that starts the table, and whether that line is a header."""
    tail = head[len(head) // 2 :][-10:]
    widths = {s: Counter(len(x.split(s)) for x in tail).most_common(1)[0][0] for s in _SEPARATORS}
    separators = [s for s in _SEPARATORS if widths[s] > 1] or ["\t"]
    if len(separators) > 1 and " " in separators:
        separators.remove(" ")
    hashed = [comment] if comment and comment.text.lstrip('"').startswith("#") else []
    best, found = 0, None
    for separator in separators:
        for line in hashed + head[: len(head) // 2 + _TITLE_LINES]:
            fields = line.split(separator)
            if not (roles := _roles(fields)):
                continue
            fits = 0 <= widths[separator] - len(fields) <= (line is not comment)
            # One known word may be a cell, such as GFF's "chromosome", unless it leads the line.
            leads = bool(columns.role(fields[0])) and (header or not _has_numbers(fields))
            enough = (len(roles) > 1 and (fits or line is not comment)) or (fits and leads)
            if enough and len(roles) > best:
                best, found = len(roles), (separator, line, True)
        if best > 1:
            break
    # A comment is a header only where there is no other, and then the first line has numbers.
    if found and (found[1] is not comment or best > 1 or _has_numbers(head[0].split(found[0]))):
        return found
    separator = separators[0]
    filled = (sum(bool(cell.strip()) for cell in line.split(separator)) for line in head)
    top = next((x for x, n in zip(head, filled, strict=True) if 2 * n > widths[separator]), head[0])
    return separator, top, header or not _has_numbers(top.split(separator))


def _roles(fields: list[str]) -> set[str]:
    # The first and last few: a wide table may have a million.
    fields = fields[:150] + fields[150:][-20:]
    words = [f for f in fields if len(f) < 40 and not f.lstrip("-")[:1].isdigit()]
    return set(map(columns.role, words)) - {""}


def _has_numbers(fields: list[str]) -> bool:
    return any(
        re.search(r"^[-+]?[\d.,\xa0\u202f]+([eE][-+]?\d+)?$|=\d|^\w+:\d", field.strip())
        for field in fields
    )


def _names(header: list[str], rows: list[list[str]], separator: str) -> list[str]:
    names = [name.strip() for name in [header[0].lstrip("#"), *header[1:]]]
    # R's write.table puts no name above its row names.
    longer = all(len(row) == len(names) + 1 for row in rows) and any(r[-1].strip() for r in rows)
    if longer and separator != "," and len({row[0] for row in rows}) == len(rows):
        names.insert(0, "")
    names = [name or f"column{i + 1}" for i, name in enumerate(names)]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"several columns are called {listed(repeated)}. Rename them.")
    return names


def _body(data: bytes, first: _Line, separator: str, preamble: str) -> tuple[bytes, int]:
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
    has_names = table.has_header and columns.role(lead.name) not in (
        "chrom",
        "pos",
        "start",
        "log2",
    )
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

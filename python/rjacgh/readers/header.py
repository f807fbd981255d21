"""The first lines of delimited text: the header, the separator and the columns' names."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from rjacgh.data import columns
from rjacgh.errors import InputError, listed

_SEPARATORS = "\t;,| "
#: Lines above a table: comments, SAM's @HD, GEO's ! and ^, and the lines of genome browsers.
_PREAMBLE = re.compile(r'"?(#|@[A-Z]{2}\b|[!^][A-Za-z]|(track|browser)( |$)|track\t\w+=|sep=.$)')
_BLANK = re.compile(r'[\s,;"]*$|[-=_\s,;|+]*$')
#: The separator and the header are judged from this many lines, or from this many bytes of them.
_HEAD_LINES, HEAD_BYTES = 100, 2**18
_TITLE_LINES = 10
#: A SAM header has a line for each contig, and draft genomes have very many.
_MAX_PREAMBLE_LINES = 200_000
#: The header of a table with a million samples fits in this.
_MAX_LINE = 2**26


@dataclass(frozen=True)
class Line:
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


def _lines(data: bytes) -> Iterator[Line]:
    stream, start = io.BytesIO(data), 0
    for number in range(1, _MAX_PREAMBLE_LINES):
        raw = stream.readline(_MAX_LINE)
        if len(raw) == _MAX_LINE:
            raise InputError(f"line {number} is longer than the limit of {_MAX_LINE >> 20} MiB.")
        if not raw:
            return
        yield Line(number, start, start + len(raw), raw.decode(errors="replace").rstrip("\r\n"))
        start += len(raw)


def first_lines(data: bytes) -> tuple[Line | None, list[Line]]:
    """The first lines with content, and the comment that may be the header.

    That is the one just above them, or one that names columns and has only titles above it.
    """
    comment, head = None, list[Line]()
    for line in _lines(data):
        if _PREAMBLE.match(line.text):
            if not head or (len(head) < _TITLE_LINES and _follows_titles(line, head)):
                comment = line
        elif not _BLANK.match(line.text):
            head.append(line)
            if len(head) == _HEAD_LINES or (
                len(head) > 5 and line.end - head[0].start > HEAD_BYTES
            ):
                break
    return comment, head


def _follows_titles(comment: Line, above: list[Line]) -> bool:
    def cells_of(line: Line) -> list[str]:
        return re.split("[\t;,|]", line.text.replace('"', ""))

    return len(_roles(cells_of(comment))) > 1 and not any(
        _has_numbers(fields) or len(_roles(fields)) > 1 for fields in map(cells_of, above)
    )


def marked_rows(data: bytes, header: Line, separator: str) -> Iterator[Line]:
    """The lines just below the header that start like comments, but have a cell for each column."""
    width = len(header.split(separator))
    for line in islice(_lines(data), header.number, header.number + _HEAD_LINES):
        if _PREAMBLE.match(line.text):
            fields = line.split(separator)
            if 1 < len(fields) == width and (separator != " " or _has_numbers(fields[-1:])):
                yield line
        elif not _BLANK.match(line.text):
            return


def find_header(comment: Line | None, head: list[Line], header: bool) -> tuple[str, Line, bool]:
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


def column_names(header: list[str], rows: list[list[str]], separator: str) -> list[str]:
    names = [name.strip() for name in [header[0].lstrip("#"), *header[1:]]]
    # R's write.table puts no name above its row names.
    longer = all(len(row) == len(names) + 1 for row in rows) and any(r[-1].strip() for r in rows)
    if longer and separator != "," and len({row[0] for row in rows}) == len(rows):
        names.insert(0, "")
    names = [name or f"column{i + 1}" for i, name in enumerate(names)]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"several columns are called {listed(repeated)}. Rename them.")
    return names

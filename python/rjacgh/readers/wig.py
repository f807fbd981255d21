"""WIG: declarations, each followed by values (fixedStep) or by positions and values."""

from dataclasses import replace

import numpy as np
import polars as pl

from rjacgh.data import cells
from rjacgh.errors import InputError
from rjacgh.readers.table import Table

DECLARATIONS = ("fixedStep", "variableStep")
SEVERAL_TRACKS = "holds several tracks. Give each a file of its own."


def parse(data: bytes, blank: Table) -> Table:
    """The columns ``chrom start end value``. WIG is 1-based; step and span default to 1."""
    first, second, words = _numbers_and_words(data.replace(b"\t", b" "))
    at, text = words["line"].to_numpy(), words["text"]
    declares = text.str.contains("^(fixed|variable)Step").to_numpy()
    heads = at[declares]
    if not len(heads) or (at[text.str.starts_with("track").to_numpy()] > heads[0]).any():
        raise InputError(SEVERAL_TRACKS)
    is_row = np.arange(len(first)) > heads[0]
    is_row[at] = False
    rows = np.flatnonzero(is_row)
    firsts = np.searchsorted(rows, heads)
    sizes = np.diff(firsts, append=len(rows))
    chrom, is_fixed, origin, step, span = _declared(text.filter(declares), heads)
    start = np.repeat(origin - firsts * step, sizes)
    start += np.arange(len(rows)) * np.repeat(step, sizes)
    value = first[is_row]
    if not is_fixed.all():
        fixed = np.repeat(is_fixed, sizes)
        _refuse(rows, ~fixed & ~(value == value.clip(0, cells.MAX_POSITION).round()), "a position")
        start = np.where(fixed, start, value).astype(np.int64)
        value = np.where(fixed, value, second[is_row])
    frame = {
        "chrom": chrom.gather(np.repeat(np.arange(len(heads), dtype=np.uint32), sizes)),
        "start": start,
        "end": start + np.repeat(span - 1, sizes),
        "value": value,
    }
    preamble, lines = text.filter(declares)[0], pl.Series(rows + 1)
    return replace(
        blank, frame=pl.DataFrame(frame, nan_to_null=True), preamble=preamble, lines=lines
    )


def _numbers_and_words(data: bytes) -> tuple[np.ndarray, np.ndarray, pl.DataFrame]:
    """The first and second number of each line; and the index and text of the lines of words."""
    has_pairs = b"variableStep" in data
    numbers = pl.read_csv(
        data,
        has_header=False,
        separator=" ",
        quote_char=None,
        schema=dict.fromkeys("ab"[: 1 + has_pairs], pl.Float64),
        encoding="utf8" if data.isascii() else "utf8-lossy",
        ignore_errors=True,
        missing_columns="insert",
        extra_columns="ignore",
        truncate_ragged_lines=True,
    )
    first, second = (numbers.to_series(i).to_numpy(writable=True) for i in (0, -1))
    # Only the lines that are not plain numbers are looked at as text.
    odd = np.flatnonzero(np.isnan(first) | np.isnan(second))
    ends = np.concatenate([[-1], np.flatnonzero(np.frombuffer(data, np.uint8) == 10), [len(data)]])
    spans = zip(ends[odd].tolist(), ends[odd + 1].tolist(), strict=True)
    text = pl.Series(
        "text", [data[a + 1 : b].decode(errors="replace").strip() for a, b in spans], pl.String
    )
    is_word = text.str.contains(r"^((fixed|variable)Step|track|browser|#|$)").to_numpy()
    pairs = text.filter(~is_word).str.splitn(" ", 2).struct.unnest()
    for column, into in zip(pairs, (first, second), strict=True):
        cell = cells.trimmed(column)
        parsed = cell.cast(pl.Float64, strict=False)
        _refuse(odd[~is_word], (parsed.is_null() & cell.is_not_null()).to_numpy(), "a number")
        into[odd[~is_word]] = parsed.to_numpy()
    return first, second, pl.DataFrame({"line": odd, "text": text}).filter(is_word)


def _declared(
    words: pl.Series, at: np.ndarray
) -> tuple[pl.Series, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """For each declaration: the chromosome, whether it is fixedStep, start, step and span."""
    fixed = words.str.starts_with("fixedStep").to_numpy()
    chrom = words.str.extract(r"\schrom=(\S+)")
    _refuse(at, chrom.is_null().to_numpy(), "chrom=")

    def number(key: str, required: np.ndarray | bool = False) -> np.ndarray:
        found = words.str.extract(rf"\s{key}=(\S+)")
        value = found.fill_null("1").cast(pl.Float64, strict=False).to_numpy()  # R writes 1e+06.
        bad = ~(value == value.clip(0, 2**40)) | (found.is_null().to_numpy() & required)
        _refuse(at, bad, f"a number for {key}=")
        return value.astype(np.int64)

    return chrom, fixed, number("start", fixed), number("step"), number("span")


def _refuse(lines: np.ndarray, bad: np.ndarray, wanted: str) -> None:
    if bad.any():
        raise InputError(f"line {lines[bad.argmax()] + 1} needs {wanted}.")

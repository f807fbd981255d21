"""WIG: declarations, each followed by values (fixedStep) or by positions and values."""

from dataclasses import replace

import numpy as np
import polars as pl

from rjacgh import cells
from rjacgh.errors import InputError
from rjacgh.readers.table import Table

DECLARATIONS = ("fixedStep", "variableStep")


def parse(data: bytes, blank: Table) -> Table:
    """The columns ``chrom start end value``. WIG is 1-based; step and span default to 1."""
    lines = pl.read_csv(
        data,
        has_header=False,
        separator="\x1f",
        quote_char=None,
        schema={"value": pl.String},
        encoding="utf8-lossy",
        extra_columns="ignore",
        truncate_ragged_lines=True,
    ).to_series()
    values = lines.cast(pl.Float64, strict=False)
    odd = values.is_null().arg_true()  # The few lines of a fixedStep file that need a closer look.
    words = lines.gather(odd).str.strip_chars().fill_null("")
    is_word = words.str.contains(r"^((fixed|variable)Step|track|browser|#|$)")
    declares = words.str.contains("^(fixed|variable)Step")
    heads = odd.filter(declares).to_numpy()
    if not len(heads) or (odd.filter(words.str.starts_with("track")) > heads[0]).any():
        raise InputError("holds several tracks. Give each a file of its own.")
    is_row = np.arange(len(lines)) > heads[0]
    is_row[odd.filter(is_word).to_numpy()] = False
    rows = np.flatnonzero(is_row)
    firsts = np.searchsorted(rows, heads)
    block = np.repeat(np.arange(len(heads)), np.diff(firsts, append=len(rows)))
    chrom, is_fixed, origin, step, span = _declared(words.filter(declares), heads)
    table = replace(blank, preamble=words.filter(declares)[0], lines=pl.Series(rows + 1))
    start = pl.Series((origin - firsts * step)[block] + np.arange(len(rows)) * step[block])
    value = (values if is_word.all() else lines).gather(rows)
    if not is_fixed.all():
        fixed = pl.Series(is_fixed[block])
        pair = lines.gather(rows).str.strip_chars().str.replace_many(["\t"], [" "])
        position, rest = pair.str.splitn(" ", 2).struct.unnest()
        value = pair.zip_with(fixed, rest)
        given = position.cast(pl.UInt32, strict=False).cast(pl.Int64)
        if (bad := ~fixed & (given.is_null() | rest.is_null())).any():
            raise InputError(f"line {rows[bad.arg_true()[0]] + 1} needs a position and a value.")
        start = start.zip_with(fixed, given)
    end = start + pl.Series(span[block] - 1)
    frame = {"chrom": chrom.gather(block), "start": start, "end": end, "value": value}
    return replace(table, frame=pl.DataFrame(frame))


def _declared(
    words: pl.Series, at: np.ndarray
) -> tuple[pl.Series, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """For each declaration: the chromosome, whether it is fixedStep, start, step and span."""

    def number(key: str, default: pl.Series | str) -> pl.Series:
        # R writes a million as 1e+06.
        found = words.str.extract(rf"\s{key}=(\S+)").fill_null(default)
        value = found.cast(pl.Float64, strict=False)
        return value.set(~value.is_between(0, cells.MAX_POSITION).fill_null(False), None)

    fixed = words.str.starts_with("fixedStep")
    chrom = words.str.extract(r"\schrom=(\S+)")
    fields = [number("start", fixed.replace_strict({True: "", False: "1"})), number("step", "1")]
    fields.append(number("span", "1"))
    bad = pl.DataFrame([chrom, *(f.alias(str(i)) for i, f in enumerate(fields))]).select(
        pl.any_horizontal(pl.all().is_null())
    )
    if bad.to_series().any():
        line = at[bad.to_series().arg_true()[0]] + 1
        raise InputError(f"line {line} needs chrom=, and numbers for start=, step= and span=.")
    start, step, span = (field.cast(pl.Int64).to_numpy() for field in fields)
    return chrom, fixed.to_numpy(), start, step, span

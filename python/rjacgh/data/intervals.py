"""Intervals against probes, and against cytobands."""

import numpy as np
import polars as pl

from rjacgh._util.arrays import Ints
from rjacgh._util.frames import blanked
from rjacgh.data.genome import chromosome_key, matching_keys
from rjacgh.data.probes import distinct


def chromosome_numbers(chrom: pl.Series, names: list[str], build: str | None) -> Ints:
    """For each row, the index among ``names`` of its chromosome in any spelling, or -1."""
    if chrom.is_empty():
        return np.zeros(0, np.int64)
    own = {key: i for i, key in enumerate(matching_keys(names, build).values())}
    # A few intervals do not tell whether their 23 is X, so the name as it stands comes first.
    own |= {chromosome_key(name): i for i, name in enumerate(names)}
    own.setdefault("XY", own.get("X", -1))  # Illumina's name for a part of X.
    keys = matching_keys(distinct(chrom), build)
    number = {name: own.get(chromosome_key(name), own.get(key, -1)) for name, key in keys.items()}
    return np.array([number[name] for name in chrom.to_list()], np.int64)


def overlaps(starts: Ints, ends: Ints, start: Ints, end: Ints) -> tuple[Ints, Ints]:
    """The run of probes that each interval overlaps, on one chromosome."""
    last = np.searchsorted(starts, end, side="right")
    first = np.searchsorted(np.minimum.accumulate(ends[::-1])[::-1], start)
    # A long probe may reach the interval over shorter ones that start later and end before it.
    longest = np.searchsorted(np.maximum.accumulate(ends), start)
    nested = (first >= last) & (longest < last)
    return np.where(nested, longest, np.minimum(first, last)), np.where(nested, longest + 1, last)


def short_name(chrom: pl.Expr) -> pl.Expr:
    return chrom.str.replace("(?i)^chr", "")


def arms_of(bands: pl.DataFrame) -> pl.DataFrame:
    """``arm chrom start end``, with names such as ``17q``."""
    arm = short_name(pl.col("chrom")) + pl.col("band").str.extract("([pq])")
    arms = bands.group_by(arm.alias("arm"), maintain_order=True)
    return arms.agg(pl.first("chrom"), pl.min("start"), pl.max("end")).drop_nulls("arm")


def band_names(intervals: pl.DataFrame, bands: pl.DataFrame) -> pl.Series:
    """Names such as ``17q12`` or ``9p21.3-p21.2``; null off the banded chromosomes."""
    names = distinct(bands["chrom"])
    bands = bands.with_columns(number=chromosome_numbers(bands["chrom"], names, None))
    bands = bands.sort("number", "start")
    number = chromosome_numbers(intervals["chrom"], names, None)
    # One axis for the whole genome, on which no chromosome reaches the next.
    limit = int(bands["end"].to_numpy().max()) + 1
    own = bands["number"].to_numpy()
    starts, ends = (own * limit + bands[edge].to_numpy() for edge in ("start", "end"))
    low, high = (number * limit + intervals[e].to_numpy().clip(0, limit) for e in ("start", "end"))
    first, last = np.searchsorted(ends, low), np.searchsorted(starts, high, side="right") - 1
    band = pl.col("band").str.extract("([pq].*)")
    text = bands.select(band, full=short_name(pl.col("chrom")) + band)
    outside = first > last
    first, last = first.clip(0, bands.height - 1), last.clip(0)
    onward = blanked("-" + text["band"][last], first == last).fill_null("")
    return blanked((text["full"][first] + onward).alias("band"), outside)

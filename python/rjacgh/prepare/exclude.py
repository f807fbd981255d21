"""The regions that the user leaves out, such as a blacklist."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np
import polars as pl

from rjacgh._util.arrays import Ints, Mask
from rjacgh.data.genome import chromosome_key
from rjacgh.data.intervals import chromosome_numbers
from rjacgh.prepare.chromosomes import Genome
from rjacgh.readers.intervals import read_intervals
from rjacgh.settings import Settings


def read_settings(options: Mapping[str, Any]) -> Settings:
    """Settings from keywords, of which ``exclude`` may be a file or any other form of regions."""
    if options.get("exclude") is None:
        return Settings.of(options)
    table = read_intervals(options["exclude"])
    keys = map(chromosome_key, table["chrom"].to_list())
    merged: list[list[Any]] = []
    for key, start, end in sorted(zip(keys, table["start"], table["end"], strict=True)):
        if merged and merged[-1][0] == key and start <= merged[-1][2] + 1:
            merged[-1][2] = max(merged[-1][2], end)
        else:
            merged.append([key, start, end])
    return Settings.of({**options, "exclude": ["{}:{}-{}".format(*each) for each in merged]})


def excluded(genome: Genome, settings: Settings) -> Mask | None:
    """The rows that overlap a region by a base or more."""
    if not settings.exclude:
        return None
    (offsets, names), regions = genome.runs, _by_chromosome(settings.exclude)
    numbers = chromosome_numbers(pl.Series(list(regions)), names, settings.build)
    start, end = genome.table["start"].to_numpy(), genome.table["end"].to_numpy()
    marked = np.zeros(len(start), np.bool_)
    for number, (starts, ends) in zip(numbers, regions.values(), strict=True):
        if number >= 0:
            rows = slice(offsets[number], offsets[number + 1])
            begun = np.searchsorted(starts, end[rows], side="right")
            marked[rows] |= begun > np.searchsorted(ends, start[rows])
    return marked


@lru_cache(maxsize=1)  # A cohort's samples share one list.
def _by_chromosome(regions: tuple[str, ...]) -> dict[str, Ints]:
    """The starts and the ends on each chromosome, each in rising order."""
    spans: dict[str, list[list[int]]] = {}
    for region in regions:
        chrom, _, span = region.rpartition(":")
        spans.setdefault(chrom, []).append([*map(int, span.split("-"))])
    return {chrom: np.sort(np.array(each).T) for chrom, each in spans.items()}

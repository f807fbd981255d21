"""`Signal`: one sample as the model sees it. Draws number their probes as it does."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rjacgh._util.arrays import Codes, Floats, Indices, Ints, Mask, Record, relative, stored
from rjacgh.data.genome import CHROMOSOME_LENGTHS, chromosome_key, is_human
from rjacgh.data.probes import Runs
from rjacgh.prepare.alleles.record import Alleles
from rjacgh.prepare.chromosomes import identify
from rjacgh.prepare.mask import Reason
from rjacgh.settings import Settings

Notes = dict[str, Any]

#: A longer run of probes without values is evidence of nothing, and gets no results.
MAX_MISSING_RUN = 50
#: In kb, no human position is as large.
_IN_BASE_PAIRS = 1e6
#: These values are set aside where their neighbours were measured, so they leave no such run.
_AMID_VALUES = (
    Reason.NONE,
    Reason.DUPLICATE,
    Reason.ZERO_FOR_MISSING,
    Reason.SPLIT_BIN,
    Reason.POOLED,
)
_IS_MISSING = np.array([reason not in _AMID_VALUES for reason in Reason])


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Signal(Record):
    """A *row* is one of the input. The *probes* are the rows about which there is evidence."""

    #: The input in genome order, with a column ``adjusted`` if any value was changed.
    table: pl.DataFrame
    #: The `Reason` for which each row's value is set aside, or 0.
    reasons: Codes = stored(np.uint8, "row")
    #: Which rows are probes.
    rows: Mask = stored(np.bool_, "row")
    #: The log2 ratios as fitted; NaN where set aside.
    values: Floats = stored(np.float64, "probe")
    #: Precisions, relative to the median one; None if all are equal.
    weights: Floats | None = stored(np.float64, "probe", optional=True)
    #: The first probe of each chromosome, then the number of probes.
    offsets: Indices = stored(np.uint32)
    #: The chromosomes that have probes, in the user's spelling.
    chroms: list[str]
    #: For each of them, "X", "Y", "Z", "W", or "" for an autosome.
    kinds: list[str]
    #: Which probes lie in the pseudoautosomal regions, if any are known to.
    pseudoautosomal: Mask | None = stored(np.bool_, "probe", optional=True)
    #: How distances are measured; see `Settings`.
    distance: str
    #: What was inferred and adjusted, such as the sex.
    notes: Notes
    #: None if the input has no alleles, or none that are evidence.
    alleles: Alleles | None = None

    @property
    def trusted_alleles(self) -> Alleles | None:
        """Those that the default model fits. A second person's would make false events."""
        return None if self.alleles is None or self.alleles.contaminated else self.alleles

    @classmethod
    def of(
        cls,
        table: pl.DataFrame,
        runs: Runs,
        reasons: Codes,
        settings: Settings,
        notes: Notes,
        pseudoautosomal: Mask | None = None,
    ) -> "Signal":
        """The signal of a table in genome order, whose values have been judged and adjusted."""
        values = table["adjusted" if "adjusted" in table else "log2"].to_numpy()
        offsets, names = runs
        rows = np.ones(len(values), np.bool_)
        if reasons.any():
            values = np.where(reasons, np.nan, values)
            rows = _with_evidence(reasons, offsets)
        kept = slice(None) if rows.all() else rows
        chroms, offsets_of_probes = chromosomes_of(rows, offsets, names)
        sex, weights = identify(table, runs, settings)[0], None
        if "weight" in table:  # A value without one counts as a typical one.
            weights = np.nan_to_num(relative(table["weight"].to_numpy()), nan=1.0)[kept]
        return cls(
            table=table,
            reasons=reasons,
            rows=rows,
            values=values[kept],
            weights=weights,
            offsets=offsets_of_probes,
            chroms=chroms,
            kinds=[sex.get(name, "") for name in chroms],
            pseudoautosomal=None if pseudoautosomal is None else pseudoautosomal[kept],
            distance=settings.distance,
            notes=notes,
        )

    @cached_property
    def start(self) -> Ints:
        return self._of_probes("start")

    @cached_property
    def end(self) -> Ints:
        return self._of_probes("end")

    @cached_property
    def gaps(self) -> Floats:
        """Each probe's distance from the one before, in bases; 0 where a chromosome starts."""
        gaps = np.zeros(len(self.start))
        gaps[1:] = self.start[1:] - self.end[:-1]
        if self.distance == "midpoints":
            gaps[1:] += self.end[1:] - self.start[:-1]
            gaps /= 2
        gaps[self.offsets[:-1]] = 0
        return np.maximum(gaps, 0, out=gaps)

    @property
    def autosomal(self) -> Mask:
        """Whether each chromosome may set the baseline."""
        return np.array([not kind for kind in self.kinds])

    def on(self, *kinds: str) -> Mask:
        """The probes of these kinds of sex chromosome, less the pseudoautosomal ones."""
        probes = np.repeat([kind in kinds for kind in self.kinds], np.diff(self.offsets))
        return probes if self.pseudoautosomal is None else probes & ~self.pseudoautosomal

    def normal_copies(self, ploidy: int) -> Codes:
        """The copies of each probe in normal cells that have so many of an autosome."""
        copies = np.full(len(self.values), ploidy, np.uint8)
        if any(self.kinds):
            halved = {"male": "X", "female": "Z"}.get(self.notes.get("sex") or "", "Y")
            copies[self.on(halved)] = (ploidy + 1) // 2
            copies[self.on("Y", "W")] = max(ploidy // 2, 1)
        return copies

    @property
    def set_aside(self) -> dict[str, int]:
        """The number of rows for each reason."""
        counts = (int(np.count_nonzero(self.reasons == reason.value)) for reason in Reason)
        return {r.name.lower(): count for r, count in zip(Reason, counts, strict=True) if r}

    def nearest_build(self, stated: str | None) -> str | None:
        """For a human genome in base pairs, the ``stated`` build or that of the nearest lengths."""
        last = self.end[self.offsets[1:] - 1].tolist()
        ends = dict(zip(map(chromosome_key, self.chroms), last, strict=True))
        if max(last) < _IN_BASE_PAIRS or not (stated or is_human(ends)):
            return None

        def misfit(build: str) -> int:
            lengths = CHROMOSOME_LENGTHS[build]
            return sum(max(end - lengths.get(key, end), 0) for key, end in ends.items())

        return stated or min(CHROMOSOME_LENGTHS, key=misfit)

    def chromosome_of(self, probes: NDArray[np.integer]) -> NDArray[np.intp]:
        """The index in ``chroms`` of each of these probes."""
        return np.searchsorted(self.offsets, probes, side="right") - 1

    def _of_probes(self, column: str) -> Ints:
        values = self.table[column].to_numpy()
        return values if len(values) == len(self.values) else values[self.rows]


def chromosomes_of(rows: Mask, offsets: Ints, names: list[str]) -> tuple[list[str], Indices]:
    """The names and offsets of the chromosomes, if only the marked rows count."""
    counts = np.add.reduceat(rows, offsets[:-1], dtype=np.int64)
    kept = np.flatnonzero(counts)
    return [names[i] for i in kept], np.append(0, counts[kept].cumsum()).astype(np.uint32)


def _with_evidence(reasons: Codes, offsets: Ints) -> Mask:
    """False in a run without values that is long, is a whole chromosome, or has excluded rows."""
    missing = _IS_MISSING.take(reasons)
    edges = np.union1d(offsets, np.flatnonzero(missing[1:] != missing[:-1]) + 1)
    lengths, at_border = np.diff(edges), np.isin(edges, offsets)
    void = missing[edges[:-1]] & ((lengths > MAX_MISSING_RUN) | at_border[:-1] & at_border[1:])
    void |= np.logical_or.reduceat(reasons == Reason.EXCLUDED, edges[:-1])
    return np.repeat(~void, lengths)
